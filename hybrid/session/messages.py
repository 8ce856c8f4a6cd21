"""What the player is told of a tic, under either engine."""

import numpy as np

from logic.language.names import spoken
from logic.wad.level import LOCKED_LINES
from logic.world.rays import USE_RANGE, crossings
from logic.world.state import WorldState

_FORMS = {
    "say": "{}",
    "locked": "Locked. The key that it needs: {}",
    "stopped": "Stopped {}, which sets itself off for ever",
    "secret": "You found a secret",
}
_REACH = 72.0  # the two radii, and a tic of running


def messages(before: WorldState | None, state: WorldState, began_using: bool = False) -> list[str]:
    """`before` is the state of the tic before, if there was one."""
    texts = [_FORMS[event.type].format(event.text) for event in state.events if event.type in _FORMS]
    if before:
        texts += [f"Picked up: {spoken(kind)}" for kind in _picked_up(before, state)]
    if began_using and state.kills is None:  # ViZDoom has no events
        texts += [_FORMS["locked"].format(colour) for colour in _lock_ahead(state)]
    return [text.replace("\0", "") for text in texts]  # a font cannot draw a null


def lock_colours(specials: np.ndarray) -> dict[str, np.ndarray]:
    return {colour: np.isin(specials, numbers) for colour, numbers in LOCKED_LINES.items()}


def _picked_up(before: WorldState, state: WorldState) -> list[str]:
    old, player = before.actors.columns, state.player
    if not player.bonus:
        return []
    near = old[old["pickup"] & (np.maximum(abs(old["x"] - player.x), abs(old["y"] - player.y)) < _REACH)]
    return [kind.decode("latin-1") for kind in near["kind"][~np.isin(near["id"], state.actors.columns["id"])]]


def _lock_ahead(state: WorldState) -> list[str]:
    player, lines = state.player, state.level.lines
    ahead = [
        index for _, index, _ in crossings(lines, player.x, player.y, player.angle, USE_RANGE) if lines[index]["usable"]
    ]
    locks = lock_colours(lines["special"][ahead[:1]]) if state.level.doom_numbering else {}
    return [
        colour
        for colour, is_it in locks.items()
        if is_it.any() and not any(key.startswith(colour) for key in player.keys)
    ]
