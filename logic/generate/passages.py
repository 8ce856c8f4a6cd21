"""Passages between rooms, with their doors, stairs and lifts."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from logic.generate.blueprint import VOID, Area, Blueprint
from logic.generate.rooms import MOUTH, Port, Room, Way, to_grid
from logic.generate.themes import Theme
from logic.wad.surfaces import SKY_FLAT

WALL = 2  # cells: the thinnest that is left between two areas
BENDING_WIDTH = 6  # cells. A narrower passage would pinch at a bend, since the player is a square.
_DOORWAY, _TREAD, _PLATFORM = 5, 2, 4  # cells: two jambs of two with the door between; a step; a lift
_LANDING = 3  # cells at each end of stairs: no one fits on a step and under a lintel at once
_RISER, _HEADROOM = 16, 112  # map units
_MAX_SLANT = 0.6  # cells across for each along
_TRIMS = {"blue": "DOORBLU", "yellow": "DOORYEL", "red": "DOORRED"}


@dataclass(frozen=True)
class Fittings:
    """What a passage holds."""

    width: int
    rise: int = 0
    lock: str | None = None  # its door's key colour, or "" for a door without one
    has_lift: bool = False
    is_winding: bool = False

    @property
    def head(self) -> int:
        """The cells at its start that must be level and straight."""
        return _LANDING + _DOORWAY * (self.lock is not None)

    @property
    def steps(self) -> int:
        return 0 if self.has_lift else math.ceil(abs(self.rise) / _RISER)

    @property
    def least_length(self) -> int:
        return self.head + (_PLATFORM if self.has_lift else self.steps * _TREAD) + _LANDING if self.rise else _DOORWAY

    def most_drift(self, length: int) -> int:
        if self.has_lift or self.width < BENDING_WIDTH:
            return 0
        return max(int((length - self.head - _LANDING) * _MAX_SLANT), 0)


@dataclass(frozen=True)
class Passage:
    """A way from a port of one room to another room, which lies `drift` cells to one side."""

    way: Way
    port: Port
    length: int
    fittings: Fittings
    drift: int = 0

    def cells(self, start: int, end: int, width: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The rows and columns of a stretch. It may begin before the passage does, and end after it."""
        along, head = np.arange(start, end)[:, None], self.fittings.head
        share = np.clip((along + 0.5 - head) / max(self.length - head - _LANDING, 1), 0, 1)
        middle = self.drift * share
        if self.fittings.is_winding:  # the bend takes what slant the drift has left
            bend = min((self.fittings.most_drift(self.length) - abs(self.drift)) / math.pi, 5)
            middle = middle + bend * (-1) ** sum(self.port) * np.sin(np.pi * share) ** 2
        across = self.port[1] + np.round(middle).astype(int) + np.arange(width) - width // 2
        return to_grid(self.way, along + self.port[0] + 0 * across, across)

    def is_clear(self, blueprint: Blueprint, *rooms: Room) -> bool:
        near = blueprint.cells[self.cells(-MOUTH, self.length + MOUTH, self.fittings.width + 2 * WALL)]
        is_solid = not blueprint.cells[self.cells(0, self.length, self.fittings.width + 2)].any()
        return is_solid and set(np.unique(near).tolist()) <= {VOID, *(room.label for room in rooms)}

    def open_mouth(self, blueprint: Blueprint, room: Room, is_at_end: bool = False) -> None:
        """Digs the room's wall back, so that it meets the passage squarely."""
        start = self.length if is_at_end else -MOUTH
        blueprint.cells[self.cells(start, start + MOUTH, self.fittings.width)] = room.label

    def dig(self, blueprint: Blueprint, one: Room, other: Room, theme: Theme) -> None:
        own, floor = self.fittings, one.area.floor
        self.open_mouth(blueprint, one)
        self.open_mouth(blueprint, other, is_at_end=True)
        one.neighbours.append(other)
        other.neighbours.append(one)
        roofs = [each for each in (one.area.ceiling_flat, other.area.ceiling_flat) if each != SKY_FLAT]
        is_open = not roofs and own.lock is None
        roof = SKY_FLAT if is_open else [*roofs, theme.ceilings[0]][0]
        plain = replace(one.area, ceiling_flat=roof, light=min(one.area.light, other.area.light) - 8, special=0)

        def at(height: int) -> Area:
            top = floor + max(own.rise, 0) if own.has_lift else height
            ceiling = max(one.area.ceiling, other.area.ceiling) if is_open else top + _HEADROOM
            return replace(plain, floor=height, ceiling=ceiling)

        def lay(area: Area, start: int, end: int = self.length, width: int = own.width) -> None:
            blueprint.add(area, self.cells(start, end, width))

        lay(at(floor), 0 if own.lock is None else _DOORWAY)
        for step in range(own.steps):
            lay(at(floor + round(own.rise * (step + 1) / own.steps)), own.head + step * _TREAD)
        if own.has_lift:
            lay(at(floor + own.rise), own.head)
            lift = replace(at(floor + max(own.rise, 0)), floor_flat="STEP1", riser="PLAT1", is_lift=True)
            lay(replace(lift, wall="SUPPORT3", light=plain.light + 24), own.head, own.head + _PLATFORM)
        if own.lock is not None:
            is_wide = own.width >= 8
            width, height = (8, _HEADROOM) if is_wide else (4, 72)
            jamb = replace(plain, ceiling=floor + height, wall=_TRIMS.get(own.lock, plain.wall))
            jamb = replace(jamb, light=max(plain.light, 160)) if own.lock else jamb
            lay(jamb, 0, _DOORWAY, width)
            door = replace(jamb, ceiling=floor, wall="DOORTRAK", face=theme.doors[is_wide], lock=own.lock)
            lay(door, _DOORWAY // 2, _DOORWAY // 2 + 1, width)
