"""Notices when the picture has stopped agreeing with the state, so that history can start again from the state."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.world.camera import VIEW_HEIGHT, WIDTH
from logic.world.state import WorldState
from renderer.conditions.history import Frame
from renderer.conditions.pixel_fields import STANDARD

LIT, KNOWN = STANDARD.starts("lit", "known")
CHECK_EVERY = 7  # tics
MAX_FAILED_CHECKS = 2  # so many in a row restart history
_FASTEST_STEP = 96.0  # map units a tic; running and a rocket's push together stay below it
_FASTEST_RUN, _MAX_TICS_APART = 24.0, 6  # for tics that were not drawn
BLOCK = 8
MIN_BLOCKS = 200
MIN_CONTRAST = 3.0  # grey levels; a flat or black view has no layout to agree with
MIN_CORRELATION = 0.7


def has_jumped(before: WorldState, now: WorldState) -> bool:
    tics = min(max(now.tic - before.tic, 1), _MAX_TICS_APART)
    farthest = _FASTEST_STEP + (tics - 1) * _FASTEST_RUN
    return math.dist((before.player.x, before.player.y), (now.player.x, now.player.y)) > farthest


def can_be_checked(state: WorldState) -> bool:
    """A flash keeps the layout of light and dark. These two power-ups rightly do not."""
    return not (state.player.shows("invulnerability") or state.player.shows("lightamp"))


def disagrees(frame: Frame, conditions: NDArray[np.uint8]) -> bool:
    """Whether the frame's coarse layout of light and dark is unlike that of the appearance in `conditions`."""
    return layouts_disagree(*_known_blocks(frame, conditions))


def layouts_disagree(drawn: NDArray[np.floating], expected: NDArray[np.floating]) -> bool:
    """Each holds the grey levels of the same blocks of the view."""
    if len(expected) < MIN_BLOCKS or expected.std() < MIN_CONTRAST:
        return False
    covariance = np.mean((drawn - drawn.mean()) * (expected - expected.mean()))
    return bool(covariance <= MIN_CORRELATION * drawn.std() * expected.std())


@njit(cache=True)
def _known_blocks(frame: Frame, conditions: NDArray[np.uint8]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    sums = np.zeros((3, VIEW_HEIGHT // BLOCK * (WIDTH // BLOCK)))
    for y in range(VIEW_HEIGHT):
        for x in range(WIDTH):
            if conditions[y, x, KNOWN]:
                block = y // BLOCK * (WIDTH // BLOCK) + x // BLOCK
                for channel in range(3):
                    sums[0, block] += frame[y, x, channel]
                    sums[1, block] += conditions[y, x, LIT + channel]
                sums[2, block] += 3
    mostly_known = sums[2] > 3 * BLOCK**2 / 2
    return sums[0][mostly_known] / sums[2][mostly_known], sums[1][mostly_known] / sums[2][mostly_known]
