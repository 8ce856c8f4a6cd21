"""Finds, for each screen column, the lines that its ray crosses, nearest first."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.world.camera import CENTRE_X, FOCAL_X, WIDTH, Camera, to_view

_NEAR = 0.01
_EDGE = (CENTRE_X + 1) / FOCAL_X  # the slope of a ray just outside the view
_NUDGE = 1e-4  # keeps a ray from passing exactly through a vertex
CROSSING = np.dtype(
    [
        ("depth", "f8"),
        ("along", "f8"),  # 0..1 from the left end of the side that faces us
        ("line", "i4"),
        ("from_front", "?"),
        ("top", "i4"),  # the rows in which an actor beyond this line can show
        ("bottom", "i4"),
    ],
    align=True,
)


@njit(cache=True)
def find_crossings(
    lines: NDArray[np.void], camera: Camera, crossings: NDArray[np.void], counts: NDArray[np.int32], cut: float = 0.0
) -> None:
    """Lines are cut away where they are nearer than `cut`. A column that is full has lost its farthest lines."""
    counts[:], in_view = 0, _lines_in_view(lines, camera)
    # Solid walls go first, so that the many openings behind them are never sorted.
    for solid in (True, False):
        for index in in_view:
            line = lines[index]
            if (line["back"] < 0) != solid:
                continue
            right1, depth1 = to_view(camera, line["x1"], line["y1"])
            right2, depth2 = to_view(camera, line["x2"], line["y2"])
            from_front = right1 * depth2 < right2 * depth1
            if max(depth1, depth2) <= _NEAR or (solid and not from_front):
                continue
            if not from_front:
                right1, depth1, right2, depth2 = right2, depth2, right1, depth1
            left = CENTRE_X + FOCAL_X * right1 / depth1 if depth1 > _NEAR else 0.0
            right = CENTRE_X + FOCAL_X * right2 / depth2 if depth2 > _NEAR else WIDTH
            for x in range(math.floor(min(max(left, 0.0), WIDTH)), math.floor(max(min(right + 1, WIDTH), 0.0))):
                slope = (x - CENTRE_X + _NUDGE) / FOCAL_X
                span = (right2 - right1) - slope * (depth2 - depth1)
                if span <= 0:
                    continue
                along = (slope * depth1 - right1) / span
                depth = depth1 + along * (depth2 - depth1)
                if 0 <= along < 1 and depth > max(_NEAR, cut):
                    counts[x] = _insert(crossings, x, counts[x], lines, index, from_front, depth, along)


@njit(cache=True)
def _lines_in_view(lines: NDArray[np.void], camera: Camera) -> NDArray[np.intp]:
    """All but those that lie wholly beyond one edge of the view."""
    found, count = np.empty(len(lines), np.intp), 0
    for index in range(len(lines)):
        line = lines[index]
        right1, depth1 = to_view(camera, line["x1"], line["y1"])
        right2, depth2 = to_view(camera, line["x2"], line["y2"])
        reach1, reach2 = _EDGE * depth1, _EDGE * depth2
        found[count] = index
        count += not (((right1 > reach1) & (right2 > reach2)) | ((-right1 > reach1) & (-right2 > reach2)))
    return found[:count]


@njit(cache=True, inline="always")
def _insert(
    crossings: NDArray[np.void],
    x: int,
    count: int,
    lines: NDArray[np.void],
    line: int,
    from_front: bool,
    depth: float,
    along: float,
) -> int:
    """Keeps a column sorted, ending at its nearest solid wall. Returns its new length."""
    if count:
        last = crossings[x, count - 1]
        if depth >= last["depth"] and (count == crossings.shape[1] or lines[last["line"]]["back"] < 0):
            return count
        if lines[line]["back"] < 0 or count == crossings.shape[1]:
            count -= 1
    place = count
    while place > 0 and crossings[x, place - 1]["depth"] > depth:
        crossings[x, place] = crossings[x, place - 1]
        place -= 1
    crossing = crossings[x, place]
    crossing["depth"], crossing["along"], crossing["line"], crossing["from_front"] = depth, along, line, from_front
    return count + 1
