"""What the blend denoiser is given, and the same with a part left out, as guidance and its training need."""

from functools import cache

import numpy as np

from logic.world.action import Action
from logic.world.camera import HEIGHT, WIDTH
from renderer.conditions import vector_fields as fields
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import CONTEXT, Frame
from renderer.conditions.pixel_fields import STANDARD
from renderer.conditions.request import Request
from renderer.conditions.spec import Conditions, ConditionSpec, Field

_VECTOR = (
    *(fields.EFFECTS, fields.PREVIOUS_EFFECTS, fields.MOTION, fields.POSE),
    *(fields.COUNTERS, fields.WEAPON, fields.HELD_KEYS, fields.MAP),
    *(fields.ACTION, fields.PREVIOUS_ACTION, fields.LEVELS, fields.HAS_PAST, fields.PAST_IS_REAL, fields.PAST_NOISE),
)


@cache
def blend_spec(context: int = CONTEXT) -> ConditionSpec:
    """Each frame of context past the second adds its colours and its action at the end."""
    if (earlier := context - CONTEXT) <= 0:
        return ConditionSpec(STANDARD.pixels, _VECTOR, context)
    frames = Field("earlier_frames", 3 * earlier, Grounding.HISTORY, "history", _earlier_frames)
    actions = Field("earlier_actions", fields.ACTION.size * earlier, Grounding.HISTORY, "actions", _earlier_actions)
    return ConditionSpec((*STANDARD.pixels, frames), (*_VECTOR, actions), context)


SPEC = blend_spec()


def without_actions(conditions: Conditions, marked: bool) -> Conditions:
    """A model that was trained with actions dropped knows a mark for it. To any other they are at rest."""
    hidden = conditions.hiding(lambda field: field.source == "actions")
    if marked:
        hidden["previous_action"][-1] = -1  # no weapon has this slot
    return hidden


def without_state(conditions: Conditions) -> Conditions:
    """As at the `history` level. A first frame has nothing but the state to be drawn from, and keeps it."""
    if not conditions["has_past"]:
        return conditions
    hidden = conditions.hiding(lambda field: field.level > Grounding.HISTORY)
    hidden["reprojected"][...] = hidden["last"]
    return hidden


def _earlier(request: Request) -> list[tuple[Frame, Action]]:
    """A history that is still short is filled up as if the player had stood still before it."""
    past, count = request.past, request.spec.context - CONTEXT
    if not past:
        return [(np.zeros((HEIGHT, WIDTH, 3), np.uint8), Action())] * count
    oldest = past.earlier[-1][0] if past.earlier else past.before_last
    return [*past.earlier, *[(oldest, Action())] * count][:count]


def _earlier_frames(request: Request) -> Frame:
    return np.concatenate([frame for frame, _ in _earlier(request)], 2)


def _earlier_actions(request: Request) -> list[float]:
    return [value for _, action in _earlier(request) for value in fields.action_vector(action)]
