"""What the player is told of a tic, under either engine. What a rule says is in the picture, if its font allows."""

import numpy as np

from hybrid.game.hud import can_write
from logic.language.names import spoken
from logic.wad.level import LOCKED_LINES
from logic.world.state import WorldState

_FORMS = {
    "locked": "Locked. The key that it needs: {}",
    "stopped": "Stopped {}, which sets itself off for ever",
    "secret": "You found a secret",
}
_REACH = 72.0  # the two radii, and a tic of running


def messages(before: WorldState | None, state: WorldState) -> list[str]:
    """`before` is the state of the tic before, if there was one."""
    texts = [_FORMS[event.type].format(event.text) for event in state.events if event.type in _FORMS]
    texts += [text for event in state.events if event.type == "say" and not can_write(text := event.text or "")]
    if before:
        texts += [f"Picked up: {spoken(kind)}" for kind in _picked_up(before, state)]
    return [text.replace("\0", "") for text in texts]  # a font cannot draw a null


def lock_colours(specials: np.ndarray) -> dict[str, np.ndarray]:
    return {colour: np.isin(specials, numbers) for colour, numbers in LOCKED_LINES.items()}


def _picked_up(before: WorldState, state: WorldState) -> list[str]:
    old, player = before.actors.columns, state.player
    if not player.bonus:
        return []
    near = old[old["pickup"] & (np.maximum(abs(old["x"] - player.x), abs(old["y"] - player.y)) < _REACH)]
    return [kind.decode("latin-1") for kind in near["kind"][~np.isin(near["id"], state.actors.columns["id"])]]
