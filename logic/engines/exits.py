"""Which exit was taken. ViZDoom does not say, so it is taken to be the one that the player was nearest."""

import numpy as np

from logic.wad.order import map_after, map_numbered
from logic.wad.stack import WadStack
from logic.world.state import WorldState

_TO_NUMBERED_MAP, _TO_THE_END = 74, 75  # in Hexen's numbering
_SECRET_EXITS = {True: (51, 124, 198), False: (244,)}  # by whether the numbering is Doom's
_OTHER_EXITS = {True: (11, 52, 197), False: (243, _TO_NUMBERED_MAP, _TO_THE_END)}
_NEAR = 128.0  # farther than this, a boss or a script has ended the level


def took_secret_exit(state: WorldState) -> bool:
    line = _exit_taken(state)
    return line is not None and state.level.lines["special"][line] in _SECRET_EXITS[state.level.doom_numbering]


def map_ahead(wads: WadStack, state: WorldState, is_secret: bool) -> str | None:
    """Where play goes on from this state, or None if the game has ended."""
    line = None if state.level.doom_numbering else _exit_taken(state)
    special, number = (0, 0) if line is None else state.level.lines[["special", "tag"]][line].item()
    numbered = map_numbered(wads, number) if special == _TO_NUMBERED_MAP and number else None
    return None if special == _TO_THE_END else numbered or map_after(wads, state.map, is_secret)


def _exit_taken(state: WorldState) -> int | None:
    level, player = state.level, state.player
    exits = *_SECRET_EXITS[level.doom_numbering], *_OTHER_EXITS[level.doom_numbering]
    lines = level.lines[numbers := np.flatnonzero(np.isin(level.lines["special"], exits))]
    if state.outcome != "exited" or not len(lines):
        return None
    dx, dy, x, y = lines["x2"] - lines["x1"], lines["y2"] - lines["y1"], player.x - lines["x1"], player.y - lines["y1"]
    along = ((x * dx + y * dy) / (dx * dx + dy * dy).clip(1)).clip(0, 1)
    gaps = np.hypot(x - along * dx, y - along * dy)
    return int(numbers[gaps.argmin()]) if gaps.min() < _NEAR else None
