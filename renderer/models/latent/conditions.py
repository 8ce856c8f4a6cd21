"""What the latent transformer is given. No field is per pixel, and the `history` level's come first."""

import math
import zlib
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from logic.wad.art import Art
from logic.world.state import WeaponPose
from renderer.conditions import vector_fields as standard
from renderer.conditions.grounding import Grounding
from renderer.conditions.rays import CODES, RAY_SIZE, RAYS, cast_rays, map_code
from renderer.conditions.request import Request
from renderer.conditions.spec import ConditionSpec, Field
from renderer.gbuffer.status_bar import DIGITS, FIELD_OF_CELL, KEY_COLOURS, WEAPON_NUMBERS, bar_choices, face_glyph
from renderer.models.latent.history import RECENT_ACTIONS, LatentHistory, recent_actions
from renderer.models.own_code import field_function, field_name, field_values

_HISTORY, _STATE = Grounding.HISTORY, Grounding.STATE
# The fields that modulate the transformer's layers as they are. The others reach it through `cell_inputs`.
_GLOBAL_FIELDS = (
    *("has_actions", "action", "previous_action", "recent_actions", "has_past", "past_is_real", "past_noise"),
    *("effects", "previous_effects", "motion", "weapon"),
)


def latent_spec(
    context: int, level: Grounding = _STATE, art: Art | None = None, own: Sequence[tuple[str, int]] = ()
) -> ConditionSpec:
    """The fields up to `level`. Without `art`, it can be stored and checked but not computed.

    A researcher's `own` come last. Each is a function's name and how many numbers it gives.
    """
    fields = (
        Field("has_actions", 1, _HISTORY, "actions", lambda request: [1]),  # standing still is all zeros too
        *(standard.ACTION, standard.PREVIOUS_ACTION),
        Field("recent_actions", RECENT_ACTIONS, _HISTORY, "actions", _recent_actions),
        Field("turns", 2, _HISTORY, "actions", _turns),
        *(standard.HAS_PAST, standard.PAST_IS_REAL, standard.PAST_NOISE),
        *(standard.EFFECTS, standard.PREVIOUS_EFFECTS, standard.MOTION, standard.WEAPON),
        Field("step", 4, _STATE, "state", standard.step),
        Field("pose", 5, _STATE, "state", _pose),
        Field("weapon_pose", 3, _STATE, "state", _weapon_pose),
        # These three give what each place on the status bar shows. They count from 1, and 0 is not given.
        Field("counters", DIGITS, _STATE, "state", partial(_on_bar, slice(DIGITS))),
        Field(
            "inventory", len(WEAPON_NUMBERS) + len(KEY_COLOURS), _STATE, "state", partial(_on_bar, slice(DIGITS, None))
        ),
        Field("face", 1, _STATE, "state", _face),
        Field("map", 1, _STATE, "state", lambda request: [map_code(request.tic.state.level)]),
        Field(
            "rays",
            RAYS * RAY_SIZE,
            _STATE,
            "state",
            lambda request: cast_rays(request.tic.state, cast(Art, art)).ravel(),
        ),
        *(Field(field_name(name), size, _STATE, "state", partial(_own, field_function(name))) for name, size in own),
    )
    return ConditionSpec(vector=tuple(each for each in fields if each.level <= level), context=context)


def _own(function: Any, request: Request) -> NDArray[np.float32]:
    return field_values(function, request.tic.state)


def _recent_actions(request: Request) -> NDArray[np.float32]:
    return recent_actions(cast(LatentHistory, request.history).recent_actions, request.tic.action)


def _turns(request: Request) -> list[float]:
    return [math.radians(request.tic.action.turn), math.radians(request.past.action.turn if request.past else 0)]


def _pose(request: Request) -> list[float]:
    player = request.tic.state.player
    return [
        player.x,
        player.y,
        player.eye_z,
        math.cos(math.radians(player.angle)),
        math.sin(math.radians(player.angle)),
    ]


def _weapon_pose(request: Request) -> list[float]:
    pose = request.tic.state.player.pose
    return [sprite_code(pose), pose.x, pose.y]


def sprite_code(pose: WeaponPose) -> int:
    return _code(pose.sprite + pose.flash)


def _on_bar(places: slice, request: Request) -> list[int]:
    state = request.tic.state
    cells = zip(FIELD_OF_CELL[places], bar_choices(state)[places], strict=True)
    return [0 if field in state.hidden else choice + 1 for field, choice in cells]


def _face(request: Request) -> list[int]:
    return [0 if "health" in request.tic.state.hidden else _code(face_glyph(request.tic.state)[:6])]


def _code(name: str) -> int:
    return zlib.crc32(name.encode()) % CODES + 1


LAYOUT = latent_spec(1)  # where each field lies, which the context does not change
GLOBAL_LAYOUT = ConditionSpec(vector=tuple(each for each in LAYOUT.vector if each.name in _GLOBAL_FIELDS))
GLOBALS = np.concatenate([np.r_[LAYOUT[each.name]] for each in GLOBAL_LAYOUT.vector])
