"""A level as quads. They hold no heights and no materials, so they are built once."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from logic.wad.level import Level
from logic.world.state import Style


class Part(IntEnum):
    UPPER = 0
    LOWER = 1
    MIDDLE = 2
    # A ray that crosses a line below its floor has met that floor first. So a sheet hung below each line, and painted
    # as the floor, draws floors as Doom does: also where a sector is not closed, or a step has no texture.
    BELOW = 3
    ABOVE = 4
    # A camera outside the level, or one that looks straight down, needs the flats themselves.
    GROUND = 5
    ROOF = 6
    BACKDROP = 7


VERTEX = np.dtype(
    [
        ("corner", "f4", 3),  # x, y, and 1 at the top
        ("ends", "f4", 4),  # of its line, from the left as its side is seen
        ("offsets", "f4", 4),  # the part's x and y, and how fast they scroll
        ("look", "f4", 4),  # the part's two scales; the side's light, and 1 if that is its own
        ("piece", "i4", 4),  # Part, side, its sector, and the sector beyond or -1
        ("flags", "i4", 4),  # 1 if the upper is unpegged and 2 if the lower is; its timer; whether it wraps; its Style
    ]
)
LAYOUT = "3f 4f 4f 4f 4i 4i"


def build_mesh(level: Level) -> tuple[NDArray[np.void], NDArray[np.uint32]]:
    """The vertices, and the triangles' indices."""
    sides, backdrop = _sides(level), np.zeros((1, 4), VERTEX)
    backdrop["piece"][..., 0], backdrop["corner"] = Part.BACKDROP, [(-1, 0, 0), (1, 0, 0), (1, 0, 1), (-1, 0, 1)]
    two_sided, ground = sides[sides["piece"][:, 0, 3] >= 0], _ground(level)
    groups = {Part.UPPER: two_sided, Part.LOWER: two_sided, Part.MIDDLE: sides, Part.BELOW: sides, Part.ABOVE: sides}
    parts = []
    for part, quads in (groups | {Part.GROUND: ground, Part.ROOF: ground}).items():
        parts.append(quads.copy())
        parts[-1]["piece"][..., 0] = part
        if part <= Part.MIDDLE:
            own = level.sides[quads["piece"][..., 1]]
            parts[-1]["offsets"][..., :2], parts[-1]["look"][..., :2] = (
                own["offsets"][..., part, :],
                own["scales"][..., part, :],
            )
    quads = np.concatenate([*parts, backdrop])
    return quads.ravel(), (4 * np.arange(len(quads))[:, None] + [0, 1, 2, 0, 2, 3]).astype(np.uint32)


def _sides(level: Level) -> NDArray[np.void]:
    faces = []
    for own, other, ends in (("front", "back", ("x1", "y1", "x2", "y2")), ("back", "front", ("x2", "y2", "x1", "y1"))):
        lines = level.lines[level.lines[own] >= 0]
        quads, sides = np.zeros((len(lines), 4), VERTEX), level.sides[lines[own]]
        styles = np.where(
            sides["is_additive"], Style.GLOWING, np.where(sides["alpha"] < 1, Style.TRANSLUCENT, Style.SOLID)
        )
        for field, columns in {
            "ends": [lines[name] for name in ends],
            "offsets": [*sides["scroll"].T] * 2,
            "look": [sides["light"] + lines["contrast"][:, int(own == "back")], sides["has_own_light"]] * 2,
            "piece": [0 * lines[own], lines[own], lines[f"{own}_sector"], lines[f"{other}_sector"]],
            "flags": [lines["upper_unpegged"] + 2 * lines["lower_unpegged"], sides["timer"], sides["wraps"], styles],
        }.items():
            quads[field] = np.stack(columns, 1)[:, None]
        quads["corner"][..., :2] = quads["ends"][:, 0].reshape(-1, 2, 2)[:, [0, 1, 1, 0]]
        quads["corner"][..., 2] = [0, 0, 1, 1]
        faces.append(quads)
    return np.concatenate(faces)


def _ground(level: Level) -> NDArray[np.void]:
    edges: dict[int, list[list[float]]] = {}
    sides = _sides(level)[:, 0]
    for (_, _, own, other), ends in zip(sides["piece"].tolist(), sides["ends"].tolist(), strict=True):
        if own != other and ends[1] != ends[3]:
            edges.setdefault(own, []).append(ends)
    found = [(sector, corners) for sector, own in edges.items() for corners in _trapezoids(own)]
    quads = np.zeros((len(found), 4), VERTEX)
    quads["corner"][..., :2] = np.reshape([corners for _, corners in found], (-1, 4, 2))
    quads["piece"][..., 2:] = np.reshape([sector for sector, _ in found], (-1, 1, 1))
    return quads


def _trapezoids(edges: list[list[float]]) -> Iterator[list[tuple[float, float]]]:
    """A sector lies to the right of its edges, so in an east-west strip it runs from a northward to a southward one."""
    for low, high in pairwise(sorted({y for edge in edges for y in edge[1::2]})):
        crossing = [
            ([x1 + (x2 - x1) * (y - y1) / (y2 - y1) for y in (low, high)], y2 > y1)
            for x1, y1, x2, y2 in edges
            if min(y1, y2) <= low and high <= max(y1, y2)
        ]
        for (west, opens), (east, goes_on) in pairwise(sorted(crossing, key=lambda each: (sum(each[0]), each[1]))):
            if opens and not goes_on:
                yield [(west[0], low), (east[0], low), (east[1], high), (west[1], high)]
