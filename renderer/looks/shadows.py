"""Chooses the lights that matter to a view, and finds how far each shines in each direction."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.world.camera import Camera
from logic.world.lights import RADIUS, X, Y, Z

MAX_LIGHTS, BEARINGS = 8, 256
_FARTHEST = 2048.0


def nearest_lights(lights: NDArray[np.float64], camera: Camera, sees_behind: bool) -> NDArray[np.float64]:
    dx, dy = lights[:, X] - camera.x, lights[:, Y] - camera.y
    gaps = np.hypot(dx, dy) - lights[:, RADIUS]
    gaps[(dx * camera.cos + dy * camera.sin < -lights[:, RADIUS]) & (not sees_behind)] = np.inf
    chosen = np.argsort(gaps, kind="stable")[:MAX_LIGHTS]
    return lights[chosen[gaps[chosen] < _FARTHEST]]


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def bearing_of(dx: float, dy: float) -> int:
    """Round a diamond, not a circle, which needs no arc tangent."""
    share = dy / (abs(dx) + abs(dy) + 1e-6)
    return int((1 + share if dx >= 0 else 3 - share) * (BEARINGS / 4)) % BEARINGS


@njit(cache=True, error_model="numpy")
def cast_shadows(
    lights: NDArray[np.float64], lines: NDArray[np.void], sectors: NDArray[np.void]
) -> NDArray[np.float32]:
    """(lights, BEARINGS): the distance to the first line that is solid at the light's own height."""
    reaches = np.full((len(lights), BEARINGS), np.inf, np.float32)
    for number, light in enumerate(lights):
        for line in lines:
            x1, y1, x2, y2 = line["x1"] - light[X], line["y1"] - light[Y], line["x2"] - light[X], line["y2"] - light[Y]
            if max(min(x1, x2), min(y1, y2), -max(x1, x2), -max(y1, y2)) > light[RADIUS]:
                continue
            front, back = sectors[line["front_sector"]], sectors[line["back_sector"]]
            is_open = max(front["floor"], back["floor"]) < light[Z] < min(front["ceiling"], back["ceiling"])
            if line["back"] < 0 or not is_open:
                _shade(reaches[number], x1, y1, x2, y2)
    return reaches


@njit(cache=True, error_model="numpy")
def _shade(reaches: NDArray[np.float32], x1: float, y1: float, x2: float, y2: float) -> None:
    """A wall must not shade itself, so each bearing takes the farther of its two edges."""
    if x1 * y2 < x2 * y1:
        x1, y1, x2, y2 = x2, y2, x1, y1
    first, ends = bearing_of(x1, y1), max(math.hypot(x1, y1), math.hypot(x2, y2))
    for step in range((bearing_of(x2, y2) - first) % BEARINGS + 1):
        farthest = 0.0
        for edge in (first + step, first + step + 1):
            turn = edge % BEARINGS * 4 / BEARINGS
            dy = turn - 1 if turn < 2 else 3 - turn
            dx = (1 - abs(dy)) * (1 if turn < 2 else -1)
            along = (x1 * y2 - x2 * y1) / (dx * (y2 - y1) - dy * (x2 - x1)) * math.hypot(dx, dy)
            farthest = max(farthest, min(along, ends) if along > 0 else ends)
        reaches[(first + step) % BEARINGS] = min(reaches[(first + step) % BEARINGS], farthest)
