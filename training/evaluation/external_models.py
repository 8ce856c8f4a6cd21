"""Scores a user's own world model as one more row beside ours. docs/reference/agents.md has the protocol."""

import pkgutil
import runpy
from collections import deque
from collections.abc import Callable
from functools import cache
from typing import Any, Protocol

import numpy as np

from logic.io.errors import UserError
from logic.world.action import Action
from logic.world.camera import HEIGHT, WIDTH
from logic.world.state import WorldState
from renderer.appearance.look_up import Appearance
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.gbuffer.pixels import GBuffer
from renderer.pipeline import Drawing
from renderer.stream import Stream

_REPLAYED = 256  # frames, when a suite goes back to an earlier moment


class WorldModel(Protocol):
    """The two methods that an external model must have."""

    def observe(self, frame: Frame, action: Action, state: WorldState) -> None:
        """Adds to its history a frame, true or its own, with the action that led to it and the state that it shows."""

    def predict(self, action: Action, state: WorldState) -> Frame:
        """The frame that follows its history, which it leaves as it was."""


@cache
def load_model_class(name: str) -> Callable[[], WorldModel]:
    source, _, attribute = name.rpartition(":")
    if not source:
        raise UserError(f"A world model is named as mine.py:Class or package.module:Class, not {name!r}.")
    try:
        return runpy.run_path(source)[attribute] if source.endswith(".py") else pkgutil.resolve_name(name)
    except (OSError, ImportError, AttributeError, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"The world model {name} cannot be loaded: {error!r}.") from error


class ExternalStream(Stream):
    """A stream whose frames an external model predicts."""

    def __init__(self, name: str, appearance: Appearance) -> None:
        super().__init__(appearance, Grounding.HISTORY, np.random.default_rng(0))
        self._name = name
        self.forget()

    def guess(self, state: WorldState, action: Action) -> Frame:
        frame = np.array(self._model.predict(action, state))
        if frame.shape != (HEIGHT, WIDTH, 3) or frame.dtype != np.uint8:
            raise UserError(f"{self._name} predicted {frame.dtype} {frame.shape}, and not uint8 {HEIGHT, WIDTH, 3}.")
        return frame

    def draw(self, state: WorldState, action: Action, gbuffer: GBuffer) -> Drawing:
        drawing = Drawing(self.guess(state, action), gbuffer, self.prepare(state, action, gbuffer))
        self.show(drawing.frame, state, action, gbuffer)
        return drawing

    def show(self, frame: Frame, state: WorldState, action: Action, gbuffer: GBuffer) -> None:
        super().show(frame, state, action, gbuffer)
        self._seen.append((frame, action, state))
        self._model.observe(frame.copy(), action, state)

    def forget(self) -> None:
        super().forget()
        self._model = load_model_class(self._name)()
        self._seen: deque[tuple[Frame, Action, WorldState]] = deque(maxlen=_REPLAYED)
        if missing := [name for name in ("observe", "predict") if not hasattr(self._model, name)]:
            raise UserError(f"The world model {self._name} has no method {missing[0]}.")

    def export(self) -> dict[str, Any]:
        return {"seen": list(self._seen)}

    def restore(self, saved: dict[str, Any], state: WorldState, gbuffer: GBuffer) -> None:
        self.forget()
        for frame, action, shown in saved["seen"]:
            self.show(frame, shown, action, gbuffer)
