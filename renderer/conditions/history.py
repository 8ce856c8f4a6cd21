"""The frames that came before."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from logic.world.action import Action
from logic.world.camera import HEIGHT, WIDTH
from logic.world.state import WorldState
from renderer.gbuffer.pixels import GBuffer

Frame = NDArray[np.uint8]  # (240, 320, 3)
CONTEXT, MAX_CONTEXT = 2, 64  # past frames that a model sees: as a rule, and at most


class Tic(NamedTuple):
    """What a frame is to show: a state, the action that led to it, and its G-buffer."""

    state: WorldState
    action: Action
    gbuffer: GBuffer


@dataclass(frozen=True)
class Past:
    """The latest frames of a stream, and the tic that the last of them shows."""

    last: Frame
    before_last: Frame
    state: WorldState
    action: Action
    gbuffer: GBuffer
    real: bool = False  # the last frame is a recorded one, not the model's own
    noise: float = 0.0  # added to the frames in training, as a share of their range
    earlier: tuple[tuple[Frame, Action], ...] = ()  # newest first, each with the action that followed it


class History:
    """What a model keeps of one stream. A model that keeps more than frames, such as a cache, extends it."""

    def __init__(self, context: int = CONTEXT) -> None:
        self.context = context
        self.past: Past | None = None

    def push(self, frame: Frame, tic: Tic, real: bool = False) -> None:
        past = self.past
        earlier = ((past.before_last, past.action), *past.earlier)[: max(self.context - CONTEXT, 0)] if past else ()
        self.past = Past(frame, past.last if past else frame, *tic, real, earlier=earlier)

    def clear(self) -> None:
        self.past = None

    def export(self) -> dict[str, Any]:
        """Returns arrays, and values that JSON can hold."""
        if not (past := self.past):
            return {}
        frames = np.stack([past.last, past.before_last, *(frame for frame, _ in past.earlier)])
        actions = {"action": asdict(past.action), "earlier_actions": [asdict(action) for _, action in past.earlier]}
        return {"frames": frames, "real": past.real, **actions}

    def restore(self, saved: dict[str, Any], state: WorldState, gbuffer: GBuffer) -> None:
        """Takes back what `export` returned when the last frame showed `state`."""
        self.clear()
        if "frames" in saved:
            last, before_last, *frames = saved["frames"].reshape(-1, HEIGHT, WIDTH, 3).astype(np.uint8)
            earlier = tuple(zip(frames, (Action(**each) for each in saved.get("earlier_actions", ())), strict=True))
            action, real = Action(**saved["action"]), bool(saved.get("real"))
            self.past = Past(last, before_last, state, action, gbuffer, real, earlier=earlier)
