"""Adapts a researcher's `observe`/`predict` class to `FrameModel`. docs/reference/agents.md describes that class."""

import copy
import pkgutil
import runpy
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np

from logic.io.errors import UserError
from logic.io.files import Unsaved
from logic.world.action import Action
from logic.world.state import WorldState
from renderer.conditions.history import Frame, History, Tic
from renderer.conditions.request import Request
from renderer.conditions.spec import Conditions, ConditionSpec
from renderer.gbuffer.pixels import GBuffer
from renderer.models.frame_model import FrameModel

_REPLAYED = 256  # frames that a new instance is shown when a stream goes back to a snapshot


class WorldModel(Protocol):
    def observe(self, frame: Frame, action: Action, state: WorldState) -> None:
        """Adds to its history a frame, true or its own, with the action that led to it and the state that it shows."""

    def predict(self, action: Action, state: WorldState) -> Frame:
        """Returns the frame that follows its history, which it leaves as it was."""


def find_class(name: str) -> type:
    return find_object(name, "world model", "Class")


@cache
def find_object(name: str, what: str, kind: str) -> Any:
    source, _, attribute = name.rpartition(":")
    if not source:
        raise UserError(f"A {what} is named as mine.py:{kind} or package.module:{kind}, not {name!r}.")
    try:
        return runpy.run_path(source)[attribute] if source.endswith(".py") else pkgutil.resolve_name(name)
    except (OSError, ImportError, AttributeError, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"The {what} {name} cannot be loaded: {error!r}.") from error


def as_frame_model(given: Any) -> FrameModel:
    """Takes a `FrameModel` or a `WorldModel`: an instance, or a class that is called with no arguments."""
    is_factory = isinstance(given, type) or not hasattr(given, "predict") and callable(given)
    first = given() if is_factory else given
    if isinstance(first, FrameModel):
        return first
    if missing := [name for name in ("observe", "predict") if not hasattr(first, name)]:
        raise UserError(f"The world model {type(first).__name__} has no method {missing[0]}.")
    if is_factory:
        return WorldModelAdapter(first, given)
    try:
        unused = copy.deepcopy(first)
    except (TypeError, RuntimeError, copy.Error) as error:
        raise UserError(f"{type(first).__name__} cannot be copied for a fresh start. Give its class.") from error
    return WorldModelAdapter(first, lambda: copy.deepcopy(unused))


class WorldModelAdapter(FrameModel):
    """Gives each stream an instance of its own, which is that stream's history."""

    spec = ConditionSpec()
    needs_first_frame = True

    def __init__(self, first: WorldModel, make: Callable[[], WorldModel]) -> None:
        self._name, self._unused, self._make = type(first).__name__, [first], make

    @property
    def name(self) -> str:
        return self._name

    def open_history(self) -> History:
        return _InstanceHistory(lambda: self._unused.pop() if self._unused else self._make())

    def predict(self, requests: Sequence[Request], conditions: Sequence[Conditions]) -> Sequence[Frame]:
        instances: list[Any] = [request.history for request in requests]
        return [
            np.array(history.instance.predict(request.tic.action, request.tic.state))
            for history, request in zip(instances, requests, strict=True)
        ]


class _InstanceHistory(History):
    def __init__(self, make: Callable[[], WorldModel]) -> None:
        super().__init__()
        self._make = make
        self.clear()

    def push(self, frame: Frame, tic: Tic, real: bool = False) -> None:
        super().push(frame, tic, real)
        self._observe(frame, tic.action, tic.state)

    def clear(self) -> None:
        super().clear()
        self.instance: WorldModel | None = None
        self._seen: deque[tuple[Frame, Action, WorldState]] = deque(maxlen=_REPLAYED)

    def export(self) -> dict[str, Any]:
        return super().export() | {"seen_by_model": Unsaved(self._seen)}

    def restore(self, saved: dict[str, Any], state: WorldState, gbuffer: GBuffer) -> None:
        """A snapshot holds the latest frames with their states. A file holds only the last frame's."""
        super().restore(saved, state, gbuffer)
        if self.past:
            for seen in saved.get("seen_by_model") or [(self.past.last, self.past.action, state)]:
                self._observe(*seen)

    def _observe(self, frame: Frame, action: Action, state: WorldState) -> None:
        if self.instance is None:
            self.instance = self._make()
        self._seen.append((frame, action, state))
        self.instance.observe(frame.copy(), action, state)
