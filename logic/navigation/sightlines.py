"""Whether a use press or a shot reaches its aim, at any heights that floors and ceilings can take."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.navigation.flood import HIGH, LOW
from logic.navigation.plan_state import CEILING, FLOOR

_EYE_STEP = 8  # between the heights that are tried on a moving floor


@njit(cache=True, nogil=True)
def first_in_reach(
    rays: NDArray[np.float64],
    own: int,
    segments: NDArray[np.float64],
    sides: NDArray[np.int32],
    planes: NDArray[np.float64],
    is_usable: NDArray[np.bool_],
) -> int:
    """The first row of x, y, aim x and aim y that no closed line stops, nor one that would take the press. Or -1."""
    near = _lines_near(rays, segments, own)
    for row, (x, y, aim_x, aim_y) in enumerate(rays):
        for line in near:
            if _share(segments, line, x, y, aim_x, aim_y) > 0:
                bottom, top = _opening(sides, planes, line)
                faces = (x - segments[line, 0]) * segments[line, 3] >= (y - segments[line, 1]) * segments[line, 2]
                if top <= bottom or (is_usable[line] and faces):
                    break
        else:
            return row
    return -1


@njit(cache=True, nogil=True)
def first_in_sight(
    rays: NDArray[np.float64],
    own: int,
    segments: NDArray[np.float64],
    sides: NDArray[np.int32],
    planes: NDArray[np.float64],
    guns: NDArray[np.float64],
    feet: float,
    head: float,
    steepest: float,
) -> int:
    """Likewise for a shot that must arrive between two heights. `guns` has each row's lowest and highest muzzle."""
    near = _lines_near(rays, segments, own)
    for row, (x, y, aim_x, aim_y) in enumerate(rays):
        most = steepest * math.hypot(aim_x - x, aim_y - y)
        for step in range(int((guns[row, 1] - guns[row, 0]) // _EYE_STEP) + 1):
            gun = guns[row, 0] + step * _EYE_STEP
            low, high = max(feet - gun, -most), min(head - gun, most)  # as heights at the aim's distance
            for line in near:
                if high < low:
                    break
                share = _share(segments, line, x, y, aim_x, aim_y)
                if share > 0:
                    bottom, top = _opening(sides, planes, line)
                    low = max(low, (bottom - gun) / share)
                    high = min(high, (top - gun) / share) if top > bottom else -np.inf
            if high >= low:
                return row
    return -1


@njit(cache=True, nogil=True)
def _lines_near(rays: NDArray[np.float64], segments: NDArray[np.float64], own: int) -> list[int]:
    left, right, bottom, top = rays[:, ::2].min(), rays[:, ::2].max(), rays[:, 1::2].min(), rays[:, 1::2].max()
    near = []
    for line in range(len(segments)):
        x, y, dx, dy = segments[line, 0], segments[line, 1], segments[line, 2], segments[line, 3]
        is_across = min(x, x + dx) <= right and max(x, x + dx) >= left
        if is_across and min(y, y + dy) <= top and max(y, y + dy) >= bottom and line != own:
            near.append(line)
    return near


@njit(cache=True, inline="always")
def _share(segments: NDArray[np.float64], line: int, x: float, y: float, aim_x: float, aim_y: float) -> float:
    """Returns the fraction of the way to the aim at which the line is met, or zero if it is not."""
    east, north, dx, dy = segments[line, 0] - x, segments[line, 1] - y, segments[line, 2], segments[line, 3]
    turn = (aim_x - x) * dy - (aim_y - y) * dx
    if not turn:
        return 0.0
    share, along = (east * dy - north * dx) / turn, (east * (aim_y - y) - north * (aim_x - x)) / turn
    return share if 0 < share < 1 and 0 <= along <= 1 else 0.0


@njit(cache=True, inline="always")
def _opening(sides: NDArray[np.int32], planes: NDArray[np.float64], line: int) -> tuple[float, float]:
    front, back = sides[line, 0], sides[line, 1]
    if back < 0:
        return 0.0, 0.0
    bottom = max(planes[front, FLOOR, LOW], planes[back, FLOOR, LOW])
    return bottom, min(planes[front, CEILING, HIGH], planes[back, CEILING, HIGH])
