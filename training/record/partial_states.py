"""States for a table that has only a few of the player's numbers. What it lacks is marked as hidden."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from logic.engines.native.engine import NativeEngine
from logic.engines.native.terrain import Terrain
from logic.io.errors import UserError
from logic.wad.art import Art
from logic.wad.level import Level
from logic.world.edits import FARTHEST
from logic.world.hiding import FIELDS, hide
from logic.world.state import AMMO, WorldState

_COLUMNS = {"health": ["health"], "armor": ["armor"], "ammo": ["ammo"], "pose": ["pos_x", "pos_y", "angle"]}
STATE_COLUMNS = [*(name for names in _COLUMNS.values() for name in names), "pos_z"]


def fields_in(columns: Collection[str]) -> set[str]:
    return {field for field, names in _COLUMNS.items() if {*names} <= {*columns}}


class PartialStates:
    """`level` gives the walls, as they are at its start, if the table `is_of_level`. If not, it is a placeholder."""

    def __init__(self, columns: Collection[str], art: Art, level: Level, is_of_level: bool) -> None:
        self._known, self._terrain = fields_in(columns), Terrain(level) if is_of_level else None
        if is_of_level and "pose" not in self._known:
            raise UserError("a map is of use only with the columns pos_x, pos_y and angle.")
        lacks = {*FIELDS} - self._known - ({"map", "map_name", "light"} if is_of_level else set())
        self._start = hide(NativeEngine(art, level).state, frozenset(lacks))

    def state(self, tic: int, row: Mapping[str, Any]) -> WorldState:
        player = self._start.player
        changes: dict[str, Any] = {name: max(int(_number(row, name)), 0) for name in self._known - {"pose"}}
        if "ammo" in changes:  # the table does not say of which kind, and the pistol's is what a game starts with
            changes["ammo"] = dict.fromkeys(AMMO, 0) | {AMMO[0]: changes["ammo"]}
        if "pose" in self._known:
            x, y, z = _number(row, "pos_x"), _number(row, "pos_y"), player.z
            if self._terrain:
                if not (sector := self._terrain.sector_at(x, y)):
                    raise UserError(f"({x:.0f}, {y:.0f}) is outside {self._start.map}. Give the map that was played.")
                changes["sector"], z = sector.index, float(self._start.sectors.columns["floor"][sector.index])
            z = _number(row, "pos_z") if "pos_z" in row else z
            changes |= {
                "x": x,
                "y": y,
                "z": z,
                "eye_z": z + player.eye_z - player.z,
                "angle": _number(row, "angle") % 360,
            }
        return replace(self._start, tic=tic, clock=tic, player=replace(player, **changes))


def _number(row: Mapping[str, Any], name: str) -> float:
    if not (isinstance(value := row[name], int | float) and math.isfinite(value) and abs(value) <= FARTHEST):
        raise UserError(f"{name} is {value!r:.40}, which is not a number in Doom's range.")
    return float(value)
