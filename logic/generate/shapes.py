"""The outlines of rooms. Each is a mask around the room's middle, from which all of it can be seen or nearly so."""

from collections.abc import Callable
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Mask = NDArray[np.bool_]
Plane = NDArray[np.float64]  # each cell's x or y, from -1 to 1
Shape = Callable[[Plane, Plane, Random], Mask]
_CORE, _THINNEST = 6, 4  # cells: from the middle to the nearest wall; across the narrowest corner


def octagon(x: Plane, y: Plane, random: Random) -> Mask:
    return abs(x) + abs(y) < random.uniform(1.45, 1.7)


def ell(x: Plane, y: Plane, random: Random) -> Mask:
    return ((x < random.uniform(0.2, 0.45)) | (y < random.uniform(0.2, 0.45))) & (x + y > -1.7)


def tee(x: Plane, y: Plane, random: Random) -> Mask:
    return (abs(x) < random.uniform(0.45, 0.65)) | (y < random.uniform(0, 0.35))


def cross(x: Plane, y: Plane, random: Random) -> Mask:
    arm = random.uniform(0.5, 0.68)
    return (abs(x) < arm) | (abs(y) < arm)


def oval(x: Plane, y: Plane, random: Random) -> Mask:
    return np.hypot(x, y) < 1.02


def apse(x: Plane, y: Plane, random: Random) -> Mask:
    return (y < 0.3) | (np.hypot(x, y - 0.3) < random.uniform(0.62, 0.72))


def bay(x: Plane, y: Plane, random: Random) -> Mask:
    return (y < 0.65) | (abs(x) + y < random.uniform(1.25, 1.45))


def turrets(x: Plane, y: Plane, random: Random) -> Mask:
    return (np.maximum(abs(x), abs(y)) < 0.8) | (np.hypot(abs(x) - 0.66, abs(y) - 0.66) < 0.35)


def blob(x: Plane, y: Plane, random: Random) -> Mask:
    angle = np.arctan2(y, x)
    waves = sum(random.uniform(0.1, 0.3) / n * np.sin(n * angle + random.uniform(0, 7)) for n in (2, 3, 4, 5, 7))
    return np.hypot(x, y) < 0.9 + waves


def shard(x: Plane, y: Plane, random: Random) -> Mask:
    points = 2 * random.randint(5, 7)
    angles = [(n + random.uniform(-0.3, 0.3)) * 2 * np.pi / points for n in range(points)]
    radii = [random.uniform(1.0, 1.2) if n % 2 else random.uniform(0.65, 0.8) for n in range(points)]
    return np.hypot(x, y) < np.interp(np.arctan2(y, x), angles, radii, period=2 * np.pi)


def draw_shape(shape: Shape, reach: tuple[int, int], random: Random) -> Mask:
    """`reach` is the cells from the middle to the walls. The mask is twice that, and turned any of four ways."""
    y, x = np.mgrid[-reach[1] : reach[1], -reach[0] : reach[0]] + 0.5
    mask = shape(x / reach[0], y / reach[1], random) | (np.maximum(abs(x), abs(y)) < _CORE)
    parts = ndimage.label(ndimage.binary_opening(mask, np.ones((_THINNEST, _THINNEST))))[0]
    return np.rot90(parts == parts[reach[1], reach[0]], random.randrange(4))
