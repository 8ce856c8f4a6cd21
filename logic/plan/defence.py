"""What an agent that has only the state shoots at, and with what."""

import math
from collections import Counter

import numpy as np

from logic.world.rays import in_sight
from logic.world.state import SLOT_AMMO, WEAPON_SLOTS, Actor, Player, WorldState

_BEST_FIRST = ("plasmarifle", "chaingun", "supershotgun", "shotgun", "pistol")  # none whose blast can hurt its owner
_THREAT, _RANGE, _ARMS_LENGTH = 640.0, 1000.0, 72.0
_STEEPEST, _CHEST = 0.5, 32.0  # the slope that aiming reaches; the height of a gun, and of where it is aimed
_PATIENCE = 400  # tics for one foe. After that it is taken to be out of harm's way.


class Defence:
    def __init__(self) -> None:
        self._tics = Counter[int]()

    def foe(self, state: WorldState, quarry: int | None = None) -> Actor | None:
        """The nearest threat that a shot would reach. The `quarry` is one from farther off, and for longer."""
        player, actors = state.player, state.actors.columns
        gaps, is_quarry = np.hypot(actors["x"] - player.x, actors["y"] - player.y), actors["id"] == quarry
        reach = np.where(is_quarry, _RANGE, _THREAT) if _loaded(player) else _ARMS_LENGTH
        rows = np.flatnonzero((actors["monster"] | is_quarry) & actors["alive"] & (gaps < reach))
        for actor in (state.actors[row] for row in rows[np.argsort(gaps[rows])]):
            if (actor.id == quarry or self._tics[actor.id] < _PATIENCE) and _can_hit(state, actor):
                self._tics[actor.id] += 1
                return actor
        return None

    @staticmethod
    def slot(player: Player) -> int:
        """To raise, or 0 if what is in hand will do."""
        wanted = WEAPON_SLOTS[_loaded(player) or "fist"]
        return wanted * (wanted != player.weapon)


def _loaded(player: Player) -> str:
    owned = (name for name in _BEST_FIRST if name in player.weapons)
    return next((name for name in owned if player.ammo[SLOT_AMMO[WEAPON_SLOTS[name]]] > (name == "supershotgun")), "")


def _can_hit(state: WorldState, actor: Actor) -> bool:
    player = state.player
    if abs(actor.z - player.z) > _CHEST + _STEEPEST * math.hypot(actor.x - player.x, actor.y - player.y):
        return False
    gun, chest = (player.x, player.y, player.z + _CHEST), (actor.x, actor.y, actor.z + _CHEST)
    return in_sight(state.level.lines, state.sectors.columns, gun, chest)
