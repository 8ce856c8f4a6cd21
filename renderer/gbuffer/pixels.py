"""`GBuffer`: what the world state says about each pixel. It holds no colours."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.wad.surfaces import WHITE
from logic.world.camera import Camera

SHADES = 32
SKY_DEPTH = 32768.0
NO_SURFACE = -1


class PixelClass(IntEnum):
    WALL = 0
    FLOOR = 1
    CEILING = 2
    SKY = 3
    ACTOR = 4
    WEAPON = 5
    STATUS_BAR = 6


PIXEL = np.dtype(
    [
        ("depth", "f4"),  # map units along the view axis; 0 for the weapon and the status bar
        ("u", "i4"),  # texels across the material, not wrapped: they go on counting where a surface tiles it
        ("v", "i4"),  # texels down
        ("surface", "i4"),  # which piece of wall, floor or ceiling; for an actor, its row in the state
        ("material", "i2"),  # index into `Art`
        ("shade", "u1"),  # 0 is full bright and 31 is darkest
        ("kind", "u1"),  # PixelClass
        ("style", "u1"),  # Style
        ("normal_x", "i1"),  # on the map's axes, times 127; zero for what is not a surface
        ("normal_y", "i1"),
        ("normal_z", "i1"),
    ]
)


class Tint(NamedTuple):
    """All that changes a texel's colour, apart from its shade."""

    colour: int = WHITE  # of the sector's light, as 0xRRGGBB
    fade: int = 0  # of its fog
    desaturation: float = 0.0
    translation: tuple[str, ...] = ()
    alpha: float | None = None  # None leaves it to the style


PLAIN = Tint()


class Tints(NamedTuple):
    listed: tuple[Tint, ...]  # the first is PLAIN
    pixels: NDArray[np.int32]  # (240, 320) places in that list
    behind: NDArray[np.int32]


@dataclass(frozen=True)
class GBuffer:
    pixels: NDArray[np.void]  # (240, 320) PIXEL, the nearest thing
    behind: NDArray[np.void]  # (240, 320) PIXEL, the solid thing behind it; filled only where its style is not solid
    camera: Camera
    tints: Tints | None = None  # None if every pixel is plain


@njit(cache=True, inline="always")
def shade_of(light: float, depth: float) -> int:
    return min(SHADES - 1, max(0, math.floor(64 - (light + 12) / 4 - min(24.0, 1280 / depth))))


@njit(cache=True, inline="always")
def put(pixel: np.void, kind: int, material: int, u: int, v: int, depth: float, shade: int, surface: int) -> None:
    pixel["kind"], pixel["material"], pixel["u"], pixel["v"] = kind, material, u, v
    pixel["depth"], pixel["shade"], pixel["surface"] = depth, shade, surface
    pixel["style"] = pixel["normal_x"] = pixel["normal_y"] = pixel["normal_z"] = 0


@njit(cache=True, inline="always")
def wrap(coordinate: int, size: int) -> int:
    # Nearly all sizes are powers of two, and a mask is several times quicker than a remainder.
    return coordinate & (size - 1) if size & (size - 1) == 0 else coordinate % size


@njit(cache=True, inline="always")
def texel_of(shape: np.void, u: int, v: int) -> int:
    """Where a material's texel lies in the flat arrays that hold all materials."""
    return shape["start"] + wrap(v, shape["height"]) * shape["width"] + wrap(u, shape["width"])


@njit(cache=True)
def texels_of(pixels: NDArray[np.void], shapes: NDArray[np.void]) -> NDArray[np.int32]:
    texels = np.empty(pixels.shape, np.int32)
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            pixel = pixels[y, x]
            texels[y, x] = texel_of(shapes[pixel["material"]], pixel["u"], pixel["v"])
    return texels
