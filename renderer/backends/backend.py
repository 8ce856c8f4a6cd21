"""`Backend`: the operations of a frame. It holds no policy: `renderer.stream` says which to run, and for whom."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Protocol

from renderer.conditions.history import Frame
from renderer.conditions.request import Request
from renderer.conditions.spec import Conditions
from renderer.models.frame_model import FrameModel
from renderer.repair.counters import CounterRepair


class DriftCheck(IntEnum):
    """What a frame is compared with."""

    NONE = 0
    CONDITIONS = 1  # the appearance that the model was given
    TEXELS = 2  # the appearance that the texel table holds


class MemoryWrite(IntEnum):
    """Which of a frame's pixels go into the surface memory."""

    NONE = 0
    UNKNOWN = 1  # those that had no appearance: the others can show nothing new
    ALL = 2


class FrameBatch(Protocol):
    """The next frames of some streams that share a model. Each list has an entry for each of them."""

    def build_conditions(self) -> list[Conditions]:
        """Looks up the appearance, reprojects the last frame, and recalls from the surface memory."""

    def predict(self) -> None:
        """Runs the model."""

    def repair_counters(self, repairs: Sequence[CounterRepair | None]) -> list[int]:
        """Redraws the counters that are wrong, and returns how many there were."""

    def check_drift(self, checks: Sequence[DriftCheck]) -> list[bool]:
        """Returns whether each frame disagrees with what it is compared with."""

    def remember(self, writes: Sequence[MemoryWrite]) -> None: ...

    def frames(self) -> list[Frame]: ...


class Backend(Protocol):
    def open_batch(self, model: FrameModel, requests: Sequence[Request]) -> FrameBatch | None:
        """Returns None if this backend cannot draw these, and then the next one is asked."""

    def path(self, model: FrameModel) -> str:
        """Names the code that draws the model's frames here."""
