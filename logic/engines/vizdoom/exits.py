"""Which exit was taken. ViZDoom does not say, so it is taken to be the one that the player was nearest."""

import numpy as np

from logic.world.state import WorldState

_EXITS = {True: ((11, 52, 197), (51, 124, 198)), False: ((243, 74, 75), (244,))}  # by numbering: normal, secret
_NEAR = 128.0  # farther than this, a boss or a script has ended the level


def took_secret_exit(state: WorldState) -> bool:
    (normal, secret), player = _EXITS[state.level.doom_numbering], state.player
    lines = state.level.lines[np.isin(state.level.lines["special"], (*normal, *secret))]
    if state.outcome != "exited" or not len(lines):
        return False
    dx, dy, x, y = lines["x2"] - lines["x1"], lines["y2"] - lines["y1"], player.x - lines["x1"], player.y - lines["y1"]
    along = ((x * dx + y * dy) / (dx * dx + dy * dy).clip(1)).clip(0, 1)
    gaps = np.hypot(x - along * dx, y - along * dy)
    return bool(lines["special"][gaps.argmin()] in secret and gaps.min() < _NEAR)
