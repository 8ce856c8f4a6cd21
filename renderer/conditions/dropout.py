"""Conditions with a part left out: what guidance steers away from, and what training shows so that it can."""

from dataclasses import replace

import numpy as np

from renderer.conditions.builder import Conditions
from renderer.conditions.channels import BEFORE_LAST, CARRIED, CHANNELS, LAST
from renderer.conditions.vector import ACTIONS, HAS_PAST, LEVELS, VECTOR_SIZE


def without_actions(conditions: Conditions, marked: bool) -> Conditions:
    """A model that was trained with actions dropped knows a mark for it. To any other they are at rest."""
    vector = conditions.vector.copy()
    vector[ACTIONS] = vector[VECTOR_SIZE:] = 0
    if marked:
        vector[ACTIONS.stop - 1] = -1  # no weapon's slot
    return replace(conditions, vector=vector)


def without_state(conditions: Conditions) -> Conditions:
    """As at the `history` level. A first frame has nothing but the state to be drawn from, and keeps it."""
    if not conditions.vector[HAS_PAST]:
        return conditions
    pixels, vector = np.zeros_like(conditions.pixels), conditions.vector.copy()
    for kept in (slice(LAST, BEFORE_LAST + 3), slice(CHANNELS, None)):
        pixels[..., kept] = conditions.pixels[..., kept]
    pixels[..., CARRIED : CARRIED + 3] = pixels[..., LAST : LAST + 3]
    vector[: ACTIONS.start] = vector[LEVELS] = 0
    return replace(conditions, pixels=pixels, vector=vector)
