"""The conditions that hold for the whole frame: actions, the state vector, and which conditions are given."""

import math
import zlib

import numpy as np
from numpy.typing import NDArray

from logic.world.action import Action
from logic.world.state import AMMO, KEYS, Player, WorldState
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import History

EFFECTS = 12  # the vector begins with this tic's effects, and then the last frame's
VECTOR_SIZE = 80  # a longer context adds an action for each earlier frame
ACTION_SIZE = 7
ACTIONS, LEVELS, HAS_PAST = slice(60, 74), slice(74, 77), 77  # where these lie; all before them is the state
_TIMED_POWERS = ("invulnerability", "invisibility", "radiationsuit", "lightamp")
_BERSERK_FRESH_TICS = 1024
_MAP_BITS = 8


def effects(player: Player) -> list[float]:
    """What is happening to the player that may show in the picture. All zero when nothing is."""
    hurt, berserk = player.hurt / 100, player.powers.get("berserk", _BERSERK_FRESH_TICS)
    freshness = max(1 - berserk / _BERSERK_FRESH_TICS, 0)
    return [
        *(hurt > 0, 2 * hurt, 2 * math.sqrt(hurt), math.log1p(player.hurt) / 2),
        *(player.bonus > 0, player.bonus / 4),
        *(player.shows(power) for power in _TIMED_POWERS),
        *(freshness > 0, freshness),
    ]


def is_plain(player: Player) -> bool:
    """Whether the picture is free of flashes and power-ups."""
    return not any(effects(player))


def build_vector(grounding: Grounding, state: WorldState, action: Action, past: History | None) -> NDArray[np.float32]:
    before = past.state.player if past else state.player
    told = np.array([*effects(state.player), *effects(before), *_motion(before, state.player), *_standing(state)])
    always = [
        *action_vector(action),
        *action_vector(past.action if past else Action()),
        *(grounding >= level for level in (Grounding.STATE, Grounding.GEOMETRY, Grounding.MATERIALS)),
        *((True, past.real, 10 * past.noise) if past else (0, 0, 0)),
    ]
    return np.concatenate([told * (grounding >= Grounding.STATE), always], dtype=np.float32)


def _motion(before: Player, now: Player) -> list[float]:
    dx, dy, heading = now.x - before.x, now.y - before.y, math.radians(before.angle)
    ahead, aside = dx * math.cos(heading) + dy * math.sin(heading), dx * math.sin(heading) - dy * math.cos(heading)
    turn = (now.angle - before.angle + 180) % 360 - 180
    return [math.tanh(change) for change in (ahead / 16, aside / 16, (now.eye_z - before.eye_z) / 8, turn / 10)]


def _standing(state: WorldState) -> list[float]:
    player, map_code = state.player, zlib.crc32(state.map.encode())
    heading = math.radians(player.angle)
    return [
        *(math.tanh(player.x / 4096), math.tanh(player.y / 4096), math.tanh(player.z / 512)),
        *(math.cos(heading), math.sin(heading)),
        *(min(count / 200, 3) for count in (player.health, player.armor, *(player.ammo[name] for name in AMMO))),
        *(player.weapon == slot for slot in range(1, 8)),
        *(key in player.keys for key in KEYS),
        *((map_code >> bit & 1) / 4 for bit in range(_MAP_BITS)),
    ]


def action_vector(action: Action) -> list[float]:
    moves = action.forward, action.strafe, math.tanh(action.turn / 10)
    return [*moves, action.attack, action.use, action.run, action.weapon / 7]
