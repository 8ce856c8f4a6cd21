"""What stands in the middle of a room: a pool, a dais, a pit, pillars or a vault. A way is left all round it."""

from dataclasses import replace
from itertools import cycle
from random import Random

import numpy as np
from scipy import ndimage

from logic.generate.blueprint import VOID, Area, Blueprint
from logic.generate.rooms import Room
from logic.generate.shapes import Mask
from logic.generate.spec import LevelSpec
from logic.generate.themes import LIQUIDS, Theme
from logic.wad.surfaces import SKY_FLAT

_RIM, _TERRACE, _MOAT, _PILLAR_PITCH = 5.5, 3, 7, 8  # cells
_SNUG = 20  # cells across a last room that has space for more than the exit
_WIDE = 72  # cells across a room whose terraces leave a floor for the exit and a boss
_HURTING = 7  # Doom's sector special for 5 health every 32 tics


def add_interiors(
    blueprint: Blueprint, rooms: list[Room], spec: LevelSpec, theme: Theme, random: Random
) -> dict[int, list[int]]:
    """Returns, by each room's label, those of its other floors that things can stand on. The first room stays bare."""
    unwanted = {"pool"} if spec.pools is not None or theme.liquid in spec.banned_liquids else set()
    unwanted |= {"dais", "pit"} if not spec.relief or spec.has_stairs is False or spec.has_pillars else set()
    unwanted |= {"pillars", "boulders"} if spec.has_pillars is False else set()
    usual = [each for each in theme.style.interiors if each not in unwanted] or ["vault"]
    allowed = [each for each in (theme.liquid, *LIQUIDS) if each not in spec.banned_liquids]
    liquids, platforms = cycle(spec.liquids or allowed[:1] or ["water"]), {}
    by_size = sorted(
        rooms[1:] or rooms, key=lambda room: (min(room.mask.shape) < _SNUG and room is rooms[-1], -int(room.mask.sum()))
    )
    pools = max(round(spec.pools * len(by_size)), len(spec.liquids), 1) if spec.pools else 0
    for rank, room in enumerate(by_size):
        interior, kind = _Interior(blueprint, room), "pool" if rank < pools else random.choice(usual)
        if room is rooms[-1] and min(room.mask.shape) < _SNUG and len(rooms) > 2:
            continue
        if kind == "pool":
            interior.pool(next(liquids), depth=16 * bool(spec.relief))
        elif kind in ("dais", "pit") and (room is not rooms[-1] or min(room.mask.shape) >= _WIDE):
            interior.terraces(random.choice((8, 12, 16)) * (1 if kind == "dais" else -1), random.choice(theme.floors))
        elif kind == "vault" and not spec.headroom:
            interior.vault()
        if kind == "pillars" or spec.has_pillars:
            interior.pillars()
        elif kind == "boulders" or (room is rooms[-1] and spec.has_pillars is None):  # cover for the last fight
            interior.boulders(random)
        platforms[room.label] = interior.platforms
    return platforms


class _Interior:
    """Draws in one room, by the distance from its walls, so that what it draws follows the room's shape."""

    def __init__(self, blueprint: Blueprint, room: Room) -> None:
        self._blueprint, self._room, self.platforms = blueprint, room, list[int]()
        self._depth = ndimage.distance_transform_edt(np.pad(room.mask, 1))[1:-1, 1:-1]
        self._y, self._x = np.indices(room.mask.shape) + 0.5 - np.divide(room.mask.shape, 2)[:, None, None]

    def pool(self, liquid: str, depth: int) -> None:
        """A large one is a moat with bridges to an island."""
        area, deepest = self._room.area, self._depth.max()
        where = self._depth > min(_RIM, deepest - 2.5)
        if deepest > _RIM + _MOAT + 3:
            where &= (self._depth < _RIM + _MOAT) & (abs(self._x) > 3) & (abs(self._y) > 3)
        special = 0 if liquid == "water" else _HURTING
        self._add(replace(area, floor=area.floor - depth, floor_flat=LIQUIDS[liquid], special=special), where)

    def terraces(self, rise: int, flat: str) -> None:
        area = self._room.area
        for step in range(1, min(int((self._depth.max() - _RIM) / _TERRACE), 4) + 1):
            lift = max(rise * step, 0) * (area.ceiling_flat != SKY_FLAT)
            own = replace(area, floor=area.floor + rise * step, ceiling=area.ceiling + lift, floor_flat=flat)
            own = replace(own, light=min(area.light + 4 * step * np.sign(rise).item(), 255))
            self.platforms += self._add(own, self._depth > _RIM + _TERRACE * (step - 1))

    def vault(self) -> None:
        area = self._room.area
        if area.ceiling_flat != SKY_FLAT:
            own = replace(area, ceiling=area.ceiling + 32, light=min(area.light + 16, 255))
            self.platforms += self._add(own, self._depth > _RIM)

    def pillars(self) -> None:
        """A colonnade along the walls, or one pillar in the middle of a room that is too small for that."""
        squares = (abs(abs(self._x) % _PILLAR_PITCH - 4) < 1) & (abs(abs(self._y) % _PILLAR_PITCH - 4) < 1)
        ring = self._whole(squares & (self._depth > _RIM - 1) & (self._depth < _RIM + _PILLAR_PITCH), 2)
        self._fill(ring if ring.any() else (abs(self._x) < 1) & (abs(self._y) < 1))

    def boulders(self, random: Random) -> None:
        places = np.argwhere((self._depth > _RIM + 2.5) & (self._depth < _RIM + 6))
        for _ in range(6):
            if len(places):
                place = places[random.randrange(len(places))]
                rows, columns = np.indices(self._depth.shape) + 0.5 - place[:, None, None]
                self._fill(np.hypot(rows, columns) < 2.3)
                places = places[np.hypot(*(places - place).T) > 18]

    def _fill(self, where: Mask) -> None:
        """A pillar that straddled two floors would leave slivers of them, so only the others are built."""
        cells, (parts, count) = self._blueprint.cells[self._room.box], ndimage.label(where)
        for part in (parts == each for each in range(1, count + 1)):
            if len(np.unique(cells[ndimage.binary_dilation(part, np.ones((3, 3)))])) == 1:
                cells[part] = VOID

    def _add(self, area: Area, where: Mask) -> list[int]:
        where = self._whole(where, 3)
        return [self._blueprint.add(area, self._room.cells_of(where))] if where.any() else []

    @staticmethod
    def _whole(where: Mask, side: int) -> Mask:
        return ndimage.binary_opening(where, np.ones((side, side)))
