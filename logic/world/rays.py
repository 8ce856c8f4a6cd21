"""Rays along the floor of a level: what can be seen, walked to or used."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

STEP_HEIGHT = 24.0
BODY_HEIGHT = 56.0
USE_RANGE = 64.0


@njit(cache=True)
def crossings(
    lines: NDArray[np.void], x: float, y: float, degrees: float, reach: float
) -> list[tuple[float, int, bool]]:
    """The lines that a ray crosses, nearest first: distance, line, and whether it is met from the front."""
    dx, dy = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    found: list[tuple[float, int, bool]] = []
    for index in range(len(lines)):
        line = lines[index]
        start = (line["x1"] - x) * dy - (line["y1"] - y) * dx
        end = (line["x2"] - x) * dy - (line["y2"] - y) * dx
        if (start > 0) == (end > 0):
            continue
        along = start / (start - end)
        distance = (line["x1"] + along * (line["x2"] - line["x1"]) - x) * dx
        distance += (line["y1"] + along * (line["y2"] - line["y1"]) - y) * dy
        if 0 <= distance <= reach:
            found.append((distance, index, end > 0))
            place = len(found) - 1
            while place and found[place - 1][0] > distance:  # numba takes seconds to compile a call of sort
                found[place - 1], found[place] = found[place], found[place - 1]
                place -= 1
    return found


@njit(cache=True)
def walk(
    lines: NDArray[np.void], sectors: NDArray[np.void], x: float, y: float, degrees: float, reach: float
) -> tuple[float, int]:
    """How far one can walk in a direction, and the line in the way (or -1)."""
    for distance, index, from_front in crossings(lines, x, y, degrees, reach):
        line = lines[index]
        if line["back"] < 0 or line["blocking"]:
            return distance, index
        front, back = sectors[line["front_sector"]], sectors[line["back_sector"]]
        rise = back["floor"] - front["floor"] if from_front else front["floor"] - back["floor"]
        gap = min(front["ceiling"], back["ceiling"]) - max(front["floor"], back["floor"])
        if rise > STEP_HEIGHT or gap < BODY_HEIGHT:
            return distance, index
    return reach, -1


@njit(cache=True)
def in_sight(
    lines: NDArray[np.void], sectors: NDArray[np.void], eye: tuple[float, float, float], to: tuple[float, float, float]
) -> bool:
    reach = max(math.hypot(to[0] - eye[0], to[1] - eye[1]), 1.0)
    bearing = math.degrees(math.atan2(to[1] - eye[1], to[0] - eye[0]))
    for distance, index, _ in crossings(lines, eye[0], eye[1], bearing, reach):
        line = lines[index]
        if line["back"] < 0:
            return False
        front, back = sectors[line["front_sector"]], sectors[line["back_sector"]]
        z = eye[2] + (to[2] - eye[2]) * distance / reach
        if not max(front["floor"], back["floor"]) < z < min(front["ceiling"], back["ceiling"]):
            return False
    return True
