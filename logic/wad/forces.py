"""What a map's sectors do to those who are in them: damage, gravity, friction, conveyors, wind and currents."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from logic.wad.mapfile.blocks import Blocks
from logic.wad.statics import Static, StaticLine, Tags, scroll_of

SECTOR_FORCES = np.dtype(
    [
        ("damage", "i4"),  # a negative amount heals
        ("damage_every", "i4"),  # tics
        ("leak", "f8"),  # the chance that it gets through a radiation suit
        ("gravity", "f8"),  # as a share of the world's
        ("friction", "f8"),  # the share of its speed that a body keeps each tic, or 0 for the world's
        ("wind", "f8", 2),  # what it adds to a player's speed each tic
        ("current", "f8", 2),
    ]
)
PUSHER, PULLER = 5001, 5002  # thing types
HAS_FRICTION, HAS_PUSH = 8, 16  # of a sector's flags
_PUSH_UNIT = 128  # map units of a line's length, for one unit of speed
_FIXED = 65536


class Conveyor(NamedTuple):
    east: float
    north: float
    timer: int  # as in surfaces.py


class PointForce(NamedTuple):
    """It pushes away, or pulls if `sign` is negative, and reaches twice as far as it is strong."""

    x: float
    y: float
    strength: int
    sign: int
    tag: int  # it acts only if it stands in a sector that has this tag; 0 for anywhere


@dataclass(frozen=True, eq=False)
class Forces:
    sectors: NDArray[np.void]  # SECTOR_FORCES
    conveyors: dict[int, list[Conveyor]]  # by sector
    points: list[PointForce]

    @cached_property
    def blows(self) -> bool:
        return bool(self.points or self.sectors["wind"].any() or self.sectors["current"].any())


def read_forces(
    given: Blocks, things: NDArray[np.void], lines: NDArray[np.void], statics: list[StaticLine], tags: Tags
) -> Forces:
    forces = Forces(sectors := np.zeros(given.count, SECTOR_FORCES), {}, [])
    sectors["damage"] = given.integers("damageamount").clip(-1_000_000, 1_000_000)
    sectors["damage_every"] = given.integers("damageinterval", 32).clip(1, 32767)
    sectors["leak"], sectors["gravity"] = given.numbers("leakiness") / 256, given.numbers("gravity", 1).clip(-100, 100)
    for static in statics:
        line, (tag, second, third, by_line, _) = lines[static.line], static.arguments
        dx, dy, tagged = line["x2"] - line["x1"], line["y2"] - line["y1"], tags[tag]
        length = int(approximate_length(dx, dy))
        match static.special:
            case Static.SCROLL_FLOOR if third:
                for sector in tagged:
                    forces.conveyors.setdefault(sector, []).append(Conveyor(*scroll_of(static, line)))
            case Static.FRICTION:
                sectors["friction"][tagged] = min(0x1EB8 * (second or length) // 128 + 0xD001, _FIXED) / _FIXED
            case Static.WIND | Static.CURRENT:
                angle = third * math.tau / 256
                push = (dx, dy) if by_line else (second * math.cos(angle), second * math.sin(angle))
                sectors[static.special.name.lower()][tagged] += np.floor(np.round(push, 6)) / _PUSH_UNIT
            case Static.POINT_PUSH:
                sources = things[np.isin(things["type"], (PUSHER, PULLER)) & ((things["id"] == second) | bool(tag))]
                for x, y, kind in sources[["x", "y", "type"]].tolist():
                    forces.points.append(PointForce(x, y, length if by_line else third, 1 - 2 * (kind == PULLER), tag))
    return forces


def approximate_length(dx: float, dy: float) -> float:
    """Doom's, which is up to 12% too long."""
    return abs(dx) + abs(dy) - min(abs(dx), abs(dy)) / 2
