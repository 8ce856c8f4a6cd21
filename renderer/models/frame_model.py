"""`FrameModel`: the one way in which a model is played, scored and timed."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor

from logic.wad.level import Level
from renderer.appearance.look_up import Appearance
from renderer.conditions.history import Frame, History
from renderer.conditions.request import Request
from renderer.conditions.spec import Conditions, ConditionSpec
from renderer.gbuffer.tensors import GBuffers
from renderer.repair.counters import Pictures


class DeviceNetwork(Protocol):
    """A model's sampling for a fixed number of streams, in a form that a CUDA graph can record."""

    def fits(self, requests: Sequence[Request]) -> bool:
        """False if these need larger tensors than it has, and then a new one is made."""

    def load(self, requests: Sequence[Request]) -> None:
        """Sends the device whatever else the next frames need, such as where their noise starts."""

    def __call__(self, pixels: Tensor, vectors: Tensor, gbuffers: GBuffers, behind: GBuffers) -> Tensor:
        """Returns (streams, 240, 320, 3) bytes. It may read only tensors that last, and nothing of the host's."""


@runtime_checkable
class FrameModel(Protocol):
    """Draws the next frame of a batch of streams. A subclass needs only `spec` and `predict`."""

    spec: ConditionSpec
    needs_first_frame: bool = False  # it cannot draw from nothing, so it is shown one frame to start from
    reads_only_its_vector: bool = False  # and not the G-buffer or the state, so the pose and the map can be hidden
    hidden: frozenset[str] = frozenset()  # the fields of the state that it was trained without

    def predict(self, requests: Sequence[Request], conditions: Sequence[Conditions]) -> Sequence[Frame]:
        """Returns a new frame for each request, and leaves every history as it was."""

    @property
    def name(self) -> str:
        """Saves hold this, so that one model never goes on from another's history."""
        return type(self).__name__

    @property
    def path(self) -> str:
        """The code that `predict` runs, which `bench` reports."""
        return type(self).__name__

    def count_multiplies(self, conditions: Conditions) -> float:
        """The multiply-adds of one denoising step, for `bench`. It is 0 if the model does not say."""
        return 0.0

    def prepare(self, appearance: Appearance) -> None:
        """Does ahead what would slow its first frame. Another thread calls it, so it must run no parallel kernel."""
        return

    def open_history(self) -> History:
        return History(self.spec.context)

    def has_drifted(self, request: Request) -> bool:
        """Whether the frame that it has just predicted has left the state, for a model that can tell by itself."""
        return False

    def home_maps_missed(self, level: Level) -> list[str]:
        """For a model that memorises the maps that it trains on: their names, if `level` is not among them."""
        return []

    def own_pictures(self) -> Pictures | None:
        """The glyphs that counters are repaired with, if they are not to come from the texel table."""
        return None

    def device_network(self, requests: Sequence[Request], precision: torch.dtype) -> DeviceNetwork | None:
        """The same frames as `predict` draws, for the torch backend. Without this, the numba backend is used."""
        return None
