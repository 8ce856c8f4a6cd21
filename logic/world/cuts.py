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
_WARPED_EYE_HEIGHT, _WARPED_Z = 4.0, -32768.0


def read_cuts(recording: Mapping[str, Any]) -> Cuts:
    """Reads the cuts that a recording marks. If it marks none, they are derived from its states."""
    length = len(recording["actions"])
    if "cuts" in recording:
        return np.asarray(recording["cuts"][:], bool).reshape(length)
    if "states" not in recording:
        return np.zeros(length, bool)
    states, turns = [json.loads(text) for text in recording["states"][:]], recording["actions"][:]["turn"]
    cuts, speed, climb = np.zeros(length, bool), 0.0, 0.0
    for index in range(1, length):
        before, now = states[index - 1]["player"], states[index]["player"]
        step, rise = math.hypot(now["x"] - before["x"], now["y"] - before["y"]), abs(now["eye_z"] - before["eye_z"])
        # A player who has just teleported cannot turn, so not turning at all is no jump.
        stray = min(abs(math.remainder(now["angle"] - before["angle"] - turn, 360)) for turn in (0, turns[index]))
        cuts[index] = (
            states[index]["tic"] != states[index - 1]["tic"] + 1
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
