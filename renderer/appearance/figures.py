"""A sprite that was never learned is drawn as a plain, bright figure in its own shape."""

import colorsys
import zlib

import numpy as np
from numpy.typing import NDArray

from logic.wad.art import Art

_HUES = (0.0, 0.08, 0.15, 0.33, 0.66, 0.83)  # those that Doom's palette has brightly
_DEPTH = 6  # texels from the outline to the brightest part
_OUTLINE = 0.2  # its brightness


def plain_figure(art: Art, material: int) -> NDArray[np.uint8]:
    """In RGB. All frames of a sprite share a hue, and a dark outline sets the figure off from a bright wall."""
    hue = _HUES[zlib.crc32(art.names[material][1][:4].encode()) % len(_HUES)]
    inside = art.mask(material)
    depth = np.zeros(inside.shape, np.uint8)
    for _ in range(_DEPTH):
        around = np.pad(inside, 1)
        inside = inside & around[2:, 1:-1] & around[:-2, 1:-1] & around[1:-1, 2:] & around[1:-1, :-2]
        depth += inside
    brightness = np.array([_OUTLINE, *np.linspace(0.7, 1, _DEPTH)])
    return (255 * brightness[:, None] * colorsys.hsv_to_rgb(hue, 0.9, 1)).astype(np.uint8)[depth]
