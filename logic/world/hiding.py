"""Hides a field of the state, for ablations, and for recordings that never had it.

The field is overwritten with a constant before anything is drawn from the state. So it reaches no model by any way:
not as a number, and not through the G-buffer, the status bar or repair.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

from logic.io.errors import UserError, suggest
from logic.world.state import AMMO, Actor, Player, Sector, Table, WeaponPose, WorldState

_USUAL_LIGHT = 160
_OF_THE_PLAYER: dict[str, Callable[[Player], dict[str, Any]]] = {
    "health": lambda _: {"health": 100, "hurt": 0},
    "armor": lambda _: {"armor": 0, "armor_class": 0},
    "ammo": lambda _: dict.fromkeys(("ammo", "max_ammo"), dict.fromkeys(AMMO, 0)),
    "keys": lambda _: {"keys": ()},
    "weapon": lambda _: {"weapon": 0, "weapon_kind": "", "weapons": (), "own_weapons": {}, "pose": WeaponPose()},
    "effects": lambda _: {"hurt": 0, "bonus": 0, "powers": {}},
    "light": lambda player: {"pose": replace(player.pose, light=0)},
}
# There is no G-buffer without these, so they stay in the state. These are the conditions that hold each.
PLACE_FIELDS = {"pose": ("pose", "step", "motion"), "map": ("map", "rays"), "map_name": ("map",)}
FIELDS = (*_OF_THE_PLAYER, "actors", *PLACE_FIELDS)


def read_fields(given: str | Iterable[str] | None, own: Collection[str] = ()) -> frozenset[str]:
    """The names of fields as a user has typed them. `own` are the fields that a model has of its own."""
    known = {name.lower(): name for name in (*FIELDS, *own)} | {"armour": "armor"}
    typed = " ".join(map(str, given if isinstance(given, list | tuple | set | frozenset) else [given or ""]))
    names = typed.lower().replace(",", " ").replace("-", "_").split()
    if unknown := [name for name in names if name not in known]:
        raise UserError(f"There is no field {unknown[0]!r} to hide.{suggest(unknown[0], (*FIELDS, *own))}")
    return frozenset(known[name] for name in names)


def hide(state: WorldState, fields: frozenset[str]) -> WorldState:
    """The same object, if they are hidden already."""
    if fields <= state.hidden:
        return state
    player, changes = state.player, dict[str, Any](events=(), message="", hud=())  # these may tell of any field
    for name in fields & _OF_THE_PLAYER.keys():
        player = replace(player, **_OF_THE_PLAYER[name](player))
    if "actors" in fields:
        changes |= {"actors": Table(state.actors.columns[:0], Actor), "kills": None, "items": None}
        changes |= {"scales": {}, "tints": {}, "guises": {}}
    if "light" in fields:
        sectors = state.sectors.columns.copy()
        sectors["light"] = _USUAL_LIGHT
        changes["sectors"] = Table(sectors, Sector)
    return replace(state, player=player, hidden=state.hidden | fields, **changes)
