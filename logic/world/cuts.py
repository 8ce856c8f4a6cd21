"""Cuts: tics whose frame does not follow from the one before, as after a teleport or a move by the console.

The tics from one cut up to the next are a shot. No clip and no history of frames reaches outside its shot.
"""

import itertools
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Cuts = NDArray[np.bool_]  # (tics,); the first is never set

MAX_SPEED_GAIN = 20.0  # map units a tic, over the last tic's speed: running adds 2, and a rocket's blast 16
MAX_CLIMB_GAIN = 32.0  # likewise for the eye's height: a step is at most 24 high
MAX_STRAY_TURN = 10.0  # degrees that the action does not account for, such as the chainsaw's pull
_READ_AT_ONCE = 1024  # tics
_WARPED_EYE_HEIGHT, _WARPED_Z = 4.0, -32768.0


def read_cuts(recording: Mapping[str, Any]) -> Cuts:
    """Reads the cuts that a recording marks. If it marks none, they are derived from its states."""
    length = len(recording["actions"])
    if "cuts" in recording:
        return np.asarray(recording["cuts"][:], bool).reshape(length)
    if "states" not in recording:
        return np.zeros(length, bool)
    texts, turns = recording["states"], recording["actions"][:]["turn"]
    states = (
        json.loads(text) for first in range(0, length, _READ_AT_ONCE) for text in texts[first : first + _READ_AT_ONCE]
    )
    cuts, speed, climb = np.zeros(length, bool), 0.0, 0.0
    for index, (earlier, later) in enumerate(itertools.pairwise(states), 1):
        before, now = earlier["player"], later["player"]
        step, rise = math.hypot(now["x"] - before["x"], now["y"] - before["y"]), abs(now["eye_z"] - before["eye_z"])
        # A player who has just teleported cannot turn, so not turning at all is no jump.
        stray = min(abs(math.remainder(now["angle"] - before["angle"] - turn, 360)) for turn in (0, turns[index]))
        cuts[index] = (
            later["tic"] != earlier["tic"] + 1
            or step > speed + MAX_SPEED_GAIN
            or rise > climb + MAX_CLIMB_GAIN
            or stray > MAX_STRAY_TURN
            or is_warped(before)
            or is_warped(now)
        )
        if not cuts[index]:
            speed, climb = step, rise
    return cuts


def shots_of(cuts: Cuts) -> list[range]:
    return [range(*ends) for ends in itertools.pairwise([0, *np.flatnonzero(cuts).tolist(), len(cuts)])]


def is_warped(player: dict[str, Any]) -> bool:
    """ViZDoom's `warp`, however short, drops the eye to the floor for a tic, or until a player who is stuck moves."""
    return player["z"] == _WARPED_Z or player["eye_z"] - player["z"] == _WARPED_EYE_HEIGHT
