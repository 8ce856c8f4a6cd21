"""Puts the start, the exit, keys, monsters and enough ammo to kill them into a layout."""

import math
from dataclasses import replace
from random import Random

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from logic.generate.blueprint import CELL
from logic.generate.layout import Layout
from logic.generate.spec import LevelSpec, Theme
from logic.io.errors import UserError
from logic.language.names import spoken
from logic.rules.loader import RulesFile, load_rules
from logic.wad.level import PLAYER_START

_RANKS = ("zombieman", "doomimp", "shotgunguy", "doomimp", "demon", "chaingunguy", "cacodemon", "hellknight")
_BOX_DAMAGE, _MARGIN = 1400, 1.6  # of a box of shells if all hit; and how much more than the monsters' health there is
_PAD = 2  # cells from the exit's middle to its edge


class _Furnisher:
    """Places things on the free cells of a layout."""

    def __init__(self, layout: Layout, random: Random) -> None:
        self._blueprint, self._random, self.kinds = layout.blueprint, random, load_rules(RulesFile()).actors
        self._free = layout.blueprint.cells.copy()

    def find(self, room: int, clearance: int, taken: int | None = None) -> tuple[int, int] | None:
        """A corner of cells with so many free all round. The nearest `taken` of them are then no longer free."""
        rows, columns = np.nonzero(self._free == room)
        if not len(rows) or min(np.ptp(rows), np.ptp(columns)) + 1 < 2 * clearance:
            return None
        fits = self._free[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] == room
        for axis in (0, 1):
            fits = sliding_window_view(fits, 2 * clearance, axis).all(2)
        if not fits.any():
            return None
        y, x = (
            self._random.choice(np.argwhere(fits).tolist()) + np.array([rows.min(), columns.min()]) + clearance
        ).tolist()
        reach = clearance if taken is None else taken
        self._free[y - reach : y + reach, x - reach : x + reach] = 0
        return x, y

    def put(self, name: str, rooms: list[int], clearance: int = 0) -> bool:
        """Places a thing in the first of `rooms` that has space."""
        kind = self.kinds[name]
        own = math.ceil((kind.radius + 1) / CELL) if kind.solid else 1
        for room in rooms:
            if place := self.find(room, max(own, clearance, 2), own):
                self._blueprint.things.append(
                    (kind.number or 0, *(CELL * each for each in place), 45 * self._random.randrange(8))
                )
                return True
        return False


def furnish(layout: Layout, spec: LevelSpec, theme: Theme, random: Random) -> None:
    blueprint, rooms, furnisher = layout.blueprint, layout.rooms, _Furnisher(layout, random)
    pad, start = furnisher.find(rooms[-1], _PAD + 1), furnisher.find(rooms[0], 2)
    if not (pad and start):
        raise UserError("The rooms are too narrow to hold a start and an exit.")
    around = blueprint.area(rooms[-1])
    sign = replace(around, floor=around.floor + 8, light=255, floor_flat="GATE4", is_exit=True)
    sign = replace(sign, ceiling=around.ceiling - 16, ceiling_flat="TLITE6_5", face="EXITSIGN")
    blueprint.add(sign, np.s_[pad[1] - _PAD : pad[1] + _PAD, pad[0] - _PAD : pad[0] + _PAD])
    y, x = np.argwhere(blueprint.cells == rooms[0]).mean(0) - start[::-1]
    blueprint.things.append(
        (PLAYER_START, start[0] * CELL, start[1] * CELL, round(math.degrees(math.atan2(y, x))) % 360)
    )
    for colour, room in layout.keys.items():
        furnisher.put(f"{colour}card", [room])

    def anywhere(among: list[int]) -> list[int]:
        return random.sample(among, len(among))

    furnisher.put("shotgun", rooms)
    monsters = _cast(spec, len(rooms), random)
    placed = [name for name in monsters if furnisher.put(name, anywhere(rooms[1:] or rooms))]
    if len(placed) < len(monsters) and any(spec.cast.values()):
        raise UserError(f"There is no room for all of the {spoken(monsters[-1])}s. Ask for fewer, or for an arena.")
    health = sum(furnisher.kinds[name].health for name in placed)
    supplies = ["shellbox"] * math.ceil(_MARGIN * health / _BOX_DAMAGE) + ["medikit", "stimpack"] * (len(placed) // 5)
    for name in supplies + ["greenarmor", "chaingun", "clipbox"] * (len(placed) > 8):
        furnisher.put(name, anywhere(rooms))
    for room in rooms:
        furnisher.put(theme.lamp, [room], clearance=5)  # which leaves a way past it on every side


def _cast(spec: LevelSpec, rooms: int, random: Random) -> list[str]:
    """Kinds that are named with no number share the usual count."""
    usual = round(spec.monsters * max(rooms - 1, 1))
    wanted = {name: count for name, count in spec.cast.items() if count != 0}
    ranks = [name for name in _RANKS[: 4 + int(spec.monsters)] if spec.cast.get(name) != 0] or [_RANKS[-1]]
    if not wanted:
        wanted = {} if "" in spec.cast else {"": None}
    share = max(usual // max(len(wanted), 1), bool(usual))
    return [name or random.choice(ranks) for name, count in wanted.items() for _ in range(count or share)]
