"""The fields that hold for a whole frame: the state vector, the actions, and which conditions are given."""

import math
import zlib

from logic.world.action import Action
from logic.world.state import AMMO, KEYS, Player
from renderer.conditions.grounding import Grounding
from renderer.conditions.request import Request
from renderer.conditions.spec import Field

_TIMED_POWERS = ("invulnerability", "invisibility", "radiationsuit", "lightamp")
_BERSERK_FRESH_TICS = 1024
_MAP_BITS = 8


def effects(player: Player) -> list[float]:
    """What is happening to the player that may show in the picture. They are all zero when nothing is."""
    hurt, berserk = player.hurt / 100, player.powers.get("berserk", _BERSERK_FRESH_TICS)
    freshness = max(1 - berserk / _BERSERK_FRESH_TICS, 0)
    return [
        *(hurt > 0, 2 * hurt, 2 * math.sqrt(hurt), math.log1p(player.hurt) / 2),
        *(player.bonus > 0, player.bonus / 4),
        *(player.shows(power) for power in _TIMED_POWERS),
        *(freshness > 0, freshness),
    ]


def is_plain(player: Player) -> bool:
    """True if the picture is free of flashes and power-ups."""
    return not any(effects(player))


def action_vector(action: Action) -> list[float]:
    moves = action.forward, action.strafe, math.tanh(action.turn / 10)
    return [*moves, action.attack, action.use, action.run, action.weapon / 7]


def _player(request: Request) -> Player:
    return request.tic.state.player


def _previous_player(request: Request) -> Player:
    return (request.past or request.tic).state.player


def step(request: Request) -> list[float]:
    """How far the eye has moved since the last frame: ahead, to the right, up, and to the left in radians."""
    before, now = _previous_player(request), _player(request)
    dx, dy, heading = now.x - before.x, now.y - before.y, math.radians(before.angle)
    ahead, aside = dx * math.cos(heading) + dy * math.sin(heading), dx * math.sin(heading) - dy * math.cos(heading)
    return [ahead, aside, now.eye_z - before.eye_z, math.radians((now.angle - before.angle + 180) % 360 - 180)]


def motion_of(step: list[float]) -> list[float]:
    ahead, aside, rise, turn = step
    return [math.tanh(change) for change in (ahead / 16, aside / 16, rise / 8, math.degrees(turn) / 10)]


def _pose(request: Request) -> list[float]:
    player, heading = _player(request), math.radians(_player(request).angle)
    return [*map(math.tanh, (player.x / 4096, player.y / 4096, player.z / 512)), math.cos(heading), math.sin(heading)]


def _counters(request: Request) -> list[float]:
    player = _player(request)
    return [min(count / 200, 3) for count in (player.health, player.armor, *(player.ammo[name] for name in AMMO))]


def _map_code(request: Request) -> list[float]:
    code = zlib.crc32(request.tic.state.map.encode())
    return [(code >> bit & 1) / 4 for bit in range(_MAP_BITS)]


def _previous_action(request: Request) -> list[float]:
    return action_vector(request.past.action if request.past else Action())


_HISTORY, _STATE = Grounding.HISTORY, Grounding.STATE
EFFECTS = Field("effects", 12, _STATE, "state", lambda request: effects(_player(request)))
PREVIOUS_EFFECTS = Field("previous_effects", 12, _STATE, "state", lambda request: effects(_previous_player(request)))
MOTION = Field("motion", 4, _STATE, "state", lambda request: motion_of(step(request)))
POSE = Field("pose", 5, _STATE, "state", _pose)
COUNTERS = Field("counters", 6, _STATE, "state", _counters)
WEAPON = Field("weapon", 7, _STATE, "state", lambda request: [_player(request).weapon == n for n in range(1, 8)])
HELD_KEYS = Field("keys", 6, _STATE, "state", lambda request: [key in _player(request).keys for key in KEYS])
MAP = Field("map", _MAP_BITS, _STATE, "state", _map_code)
ACTION = Field("action", 7, _HISTORY, "actions", lambda request: action_vector(request.tic.action))
PREVIOUS_ACTION = Field("previous_action", 7, _HISTORY, "actions", _previous_action)
LEVELS = Field("levels", 3, _STATE, "level", lambda request: [request.level >= level for level in list(Grounding)[1:]])
HAS_PAST = Field("has_past", 1, _HISTORY, "history", lambda request: [request.past is not None])
PAST_IS_REAL = Field("past_is_real", 1, _HISTORY, "history", lambda request: [bool(request.past and request.past.real)])
PAST_NOISE = Field(
    "past_noise", 1, _HISTORY, "history", lambda request: [request.past.noise * 10 if request.past else 0]
)
