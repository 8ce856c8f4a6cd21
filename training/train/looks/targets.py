"""What each look should be like. No game has these looks, so they are painted on real frames from their G-buffers.

Only training and evaluation use this. In play the branch draws.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from torch import Tensor

from logic.world.camera import VIEW_HEIGHT
from logic.world.looks import LOOKS
from renderer.conditions.history import Frame
from renderer.looks import hints as h

GLOW = h.HINTS  # a real frame's hints are followed by three channels of its blurred highlights
_GLOW_SPREAD = 7.0  # pixels


def with_glow(hints: NDArray[np.uint8], real: Frame) -> NDArray[np.uint8]:
    view = real[:VIEW_HEIGHT] / np.float32(255)
    glow = gaussian_filter(view * np.sqrt(view.max(2, keepdims=True)), (_GLOW_SPREAD, _GLOW_SPREAD, 0), truncate=2.5)
    return np.concatenate([hints, (255 * glow + 0.5).astype(np.uint8)], 2)


def paint(pixels: Tensor, codes: Tensor) -> Tensor:
    """(batch, pixels, channels of `with_glow`) and (batch, looks) to colours. All are in 0..1."""

    def hint(channel: int, count: int = 1) -> Tensor:
        return pixels[..., channel : channel + count]

    def rgb(*values: float) -> Tensor:
        return pixels.new_tensor(values)

    def grey(colour: Tensor) -> Tensor:
        return colour.mean(-1, keepdim=True)

    def hazed(colour: Tensor, haze: Tensor, distance: float) -> Tensor:
        return colour.lerp(haze, 1 - (-depth / distance).exp())

    of = {name: codes[:, number, None, None] for number, name in enumerate(LOOKS)}
    nearness, is_open, is_sky, through = (hint(each) for each in (h.NEARNESS, h.IS_OPEN, h.IS_SKY, h.THROUGH_OPEN))
    depth, tint, colour = h.HALF_NEAR * (1 / nearness.clamp(min=0.01) - 1), hint(h.TINT, 3), hint(h.COLOUR, 3)
    colour = colour.where(tint.amax(-1, keepdim=True) == 0, 1.7 * grey(colour) * tint)
    mirrored = 0.55 * colour + (0.6 + 0.25 * hint(h.WAVES)) * hint(h.MIRRORED, 3) + 0.03
    colour = colour.lerp(mirrored.where(hint(h.IS_FLOOR) > 0, colour * rgb(0.7, 0.76, 0.86)), of["wet floors"])
    sunlit = colour * rgb(1.45, 1.3, 1.0) * (1 + 0.7 * is_open * hint(h.FACING)) + is_sky * rgb(0.25, 0.25, 0.3)
    colour = colour.lerp(sunlit + rgb(0.04, 0.03, 0), of["sunlight"])
    overcast = hazed(0.75 * colour.lerp(grey(colour), 0.6) * rgb(0.8, 0.95, 1.2), rgb(0.24, 0.27, 0.33), 1500)
    colour = colour.lerp(overcast, of["rain"])
    cold = colour.lerp(grey(colour), 0.5) * rgb(1.0, 1.1, 1.3) + rgb(0.03, 0.04, 0.06)
    cold = cold.lerp(0.7 + 0.4 * grey(colour), 0.85 * is_open * hint(h.IS_FLOOR) + 0.6 * is_sky)
    colour = colour.lerp(cold, of["snow"])
    colour = colour.lerp(colour.lerp(grey(colour), 0.5) * rgb(0.3, 0.38, 0.7) * (1 - 0.5 * is_sky), of["night"])
    heat = (0.8 + 0.4 * hint(h.FLICKER)) * (0.6 + 0.6 * nearness)
    colour = colour.lerp(colour * rgb(1, 0.7, 0.45) + heat * (grey(colour) + 0.12) * rgb(0.9, 0.3, 0), of["fire glow"])
    colour = colour + 1.3 * hint(h.LAMPLIGHT, 3) + of["bloom"] * 1.3 * hint(GLOW, 3)
    sunken = colour * rgb(0.45, 0.9, 1.0) + hint(h.WAVES) * (grey(colour) + 0.1) * rgb(0.2, 0.45, 0.45)
    colour = colour.lerp(hazed(sunken, rgb(0.02, 0.22, 0.32), 450), of["underwater"])
    colour = colour.lerp(hazed(colour, rgb(0.62, 0.64, 0.66) * (1 - 0.7 * of["night"]), 420), of["fog"])
    colour = colour.lerp(rgb(0.7, 0.75, 0.85), 0.6 * of["rain"] * through * hint(h.STREAKS))
    return colour.lerp(torch.ones_like(colour), of["snow"] * through * hint(h.SPECKS)).clamp(0, 1)
