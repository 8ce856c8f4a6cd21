"""`Stream`, one sequence of frames, and `draw_frames`, the algorithm of a frame. All of its policy is here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from logic.io.errors import UserError
from logic.world.action import Action
from logic.world.decor import ISOMETRIC
from logic.world.hiding import PLACE_FIELDS, hide
from logic.world.state import WorldState
from renderer.appearance.look_up import LINEAR_RELIGHT, Appearance
from renderer.appearance.memory import SurfaceMemory
from renderer.backends.backend import Backend, DriftCheck, MemoryWrite
from renderer.backends.numba.backend import NumbaBackend
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame, Tic
from renderer.conditions.request import Request
from renderer.conditions.spec import Conditions
from renderer.conditions.vector_fields import is_plain
from renderer.gbuffer.pixels import GBuffer
from renderer.models.frame_model import FrameModel
from renderer.models.sampling import Sampling
from renderer.repair import recovery
from renderer.repair.counters import CounterRepair
from renderer.stopwatch import Stopwatch

CPU = NumbaBackend()


@dataclass(frozen=True)
class Drawing:
    """A frame, and what it was drawn from."""

    frame: Frame
    gbuffer: GBuffer
    conditions: Conditions
    path: str = ""  # the backend and the code that drew it


class Stream:
    """Holds one viewer's settings, history and surface memory, and decides what is done with each of its frames.

    `counters` gives the counter repair for a model. Without it, nothing is repaired and history never restarts.
    `rasterize` draws the G-buffer again once a field has been hidden.
    """

    def __init__(
        self,
        models: Mapping[Grounding, FrameModel],
        grounding: Grounding,
        appearance: Appearance,
        seed: int = 0,
        memory: SurfaceMemory | None = None,
        counters: Callable[[FrameModel], CounterRepair | None] | None = None,
        sampling: Sampling | None = None,
        rasterize: Callable[[WorldState], GBuffer] | None = None,
    ) -> None:
        self.models, self._grounding, self.appearance = models, grounding, appearance
        self.memory, self._counters, self.sampling = memory, counters, sampling or Sampling()
        self.seed, self.random, self.history = seed, np.random.default_rng(seed), self.model.open_history()
        self.recovers = counters is not None
        self.hidden, self._rasterize = frozenset[str](), rasterize
        self.repairs = self.restarts = 0  # counters redrawn; times that history started again from the state
        self.failed_checks = 0  # drift checks in a row

    @property
    def model(self) -> FrameModel:
        return self.models[self._grounding]

    @property
    def grounding(self) -> Grounding:
        return self._grounding

    @grounding.setter
    def grounding(self, level: Grounding) -> None:
        """One model gets no help from another: it inherits neither history nor memory."""
        _check_can_hide(self.hidden, self.models[level], level)
        before, self._grounding = self.model, level
        if self.model is not before:
            self.history = self.model.open_history()
            self.forget()

    @property
    def sees_texels(self) -> bool:
        """True if the model is ever given the texel table. Any other never has it read on its behalf either."""
        return self.model.spec.level == Grounding.MATERIALS

    @property
    def counters(self) -> CounterRepair | None:
        return self._counters(self.model) if self._counters else None

    def hide(self, fields: frozenset[str]) -> None:
        _check_can_hide(fields, self.model, self.grounding)
        self.hidden = fields

    def see(self, tic: Tic) -> Tic:
        """The tic as the model may have it."""
        if (state := hide(tic.state, self.hidden | self.model.hidden)) is tic.state:
            return tic
        return Tic(state, tic.action, self._rasterize(state) if self._rasterize else tic.gbuffer)

    def request(self, tic: Tic) -> Request:
        """Drops a history that does not lead to this tic, and says what its frame is to be made from."""
        self.check_history(tic.state)
        # A first frame has no history to be drawn from, so it gets all that the model has a use for.
        spec = self.model.spec
        level = self.grounding if self.history.past else max(self.grounding, spec.level)
        memory = self.memory if level >= Grounding.GEOMETRY else None
        relight = self.appearance.relight if self.sees_texels else LINEAR_RELIGHT
        settings = self.random, self.seed, self.sampling
        return Request(spec, level, tic, self.history, self.appearance, memory, relight, *settings)

    def check_history(self, state: WorldState) -> None:
        if not (past := self.history.past):
            return
        camera, can_restart = state.decor.camera, not self.model.needs_first_frame
        is_lost = self.failed_checks >= recovery.MAX_FAILED_CHECKS or recovery.has_jumped(past.state, state)
        if past.state.level is not state.level:
            self.forget()
        elif self.model.spec.pixels and (past.state.decor.camera != camera or (camera == ISOMETRIC and can_restart)):
            self.history.clear()  # history is reprojected in perspective, which an isometric view has not
        elif self.recovers and can_restart and not past.real and self.model.home_maps_missed(state.level):
            self.history.clear()  # with no memorised places to hold them, its own frames grow streaks
        elif is_lost and self.recovers and can_restart:
            self.history.clear()
            self.failed_checks, self.restarts = 0, self.restarts + 1

    def drift_check(self, state: WorldState) -> DriftCheck:
        """What the backend is to compare the frame with."""
        if not (self._is_check_due(state) and self.sees_texels):
            return DriftCheck.NONE
        has_appearance = self.grounding == Grounding.MATERIALS or (self.grounding == Grounding.GEOMETRY and self.memory)
        return DriftCheck.CONDITIONS if has_appearance else DriftCheck.TEXELS

    def record_drift_check(self, request: Request, backend_failed: bool) -> None:
        """A model that is never given the texel table checks its own frame, against the state."""
        if self._is_check_due(request.tic.state):
            failed = backend_failed if self.sees_texels else self.model.has_drifted(request)
            self.failed_checks = self.failed_checks + 1 if failed else 0

    def memory_write(self, state: WorldState) -> MemoryWrite:
        """For a frame of the model's own. One that draws from its weights alone would only remember its mistakes."""
        if not (self.sees_texels and self._can_remember(state)):
            return MemoryWrite.NONE
        is_first = self.grounding == Grounding.GEOMETRY and not self.history.past  # and so was drawn at `materials`
        return MemoryWrite.ALL if is_first else MemoryWrite.UNKNOWN

    def show(self, frame: Frame, tic: Tic) -> None:
        """Takes a recorded frame in place of a sampled one. Training and evaluation do; play never does."""
        tic = self.see(tic)
        if self.memory and self._can_remember(tic.state):
            self.memory.remember(frame, tic.gbuffer, real=True)
        self.history.push(frame, tic, real=True)

    def forget(self) -> None:
        self.history.clear()
        self.failed_checks = 0
        if self.memory:
            self.memory.clear()

    def export(self) -> dict[str, Any]:
        """Returns all that the next frames depend on but the state, the appearance and the sampling."""
        memory = self.memory.export() if self.memory else {}
        return {
            "frame_model": self.model.name,
            "grounding": self.grounding.label,
            "repair": self.recovers,
            "memory": self.memory is not None,
            "seed": self.seed,
            "hide": sorted(self.hidden),
            "random": self.random.bit_generator.state,
            "tally": {"repairs": self.repairs, "restarts": self.restarts, "strikes": self.failed_checks},
            **self.history.export(),
            **{f"memory/{name}": array for name, array in memory.items()},
        }

    def restore(self, saved: dict[str, Any], state: WorldState, gbuffer: GBuffer) -> None:
        self.forget()
        self.hide(frozenset(map(str, saved.get("hide", ()))))
        state, _, gbuffer = self.see(Tic(state, Action(), gbuffer))
        self.seed, self.random.bit_generator.state = int(saved["seed"]), saved["random"]
        self.repairs, self.restarts = int(saved["tally"]["repairs"]), int(saved["tally"]["restarts"])
        if saved["frame_model"] == self.model.name:
            self.failed_checks = int(saved["tally"]["strikes"])
            self.history.restore(saved, state, gbuffer)
            if self.memory:
                self.memory.restore({key.removeprefix("memory/"): saved[key] for key in saved if "memory/" in key})

    def _is_check_due(self, state: WorldState) -> bool:
        return self.recovers and state.tic % recovery.CHECK_EVERY == 0 and recovery.can_be_checked(state)

    def _can_remember(self, state: WorldState) -> bool:
        # A flash would be remembered as paint.
        return self.memory is not None and self.grounding >= Grounding.GEOMETRY and is_plain(state.player)


def _check_can_hide(fields: frozenset[str], model: FrameModel, level: Grounding) -> None:
    if (places := sorted(fields & PLACE_FIELDS.keys())) and not model.reads_only_its_vector:
        cause = f"{model.name} is given it through the G-buffer or the whole state"
        raise UserError(
            f"{places[0]} can be hidden only from our model at state or history. At {level.label}, {cause}."
        )


def draw_frames(
    streams: Sequence[Stream], tics: Sequence[Tic], backends: Sequence[Backend] = (CPU,), timer: Stopwatch | None = None
) -> list[Drawing]:
    """Draws the next frame of streams that share a model and its sampling, on the first backend that can."""
    tics = list(map(Stream.see, streams, tics))
    model, timer, states = streams[0].model, timer or Stopwatch(), [tic.state for tic in tics]
    with timer("conditions"):
        requests = list(map(Stream.request, streams, tics))
        backend, batch = next((each, found) for each in backends if (found := each.open_batch(model, requests)))
        conditions = batch.build_conditions()
    with timer("model"):
        batch.predict()
    with timer("repair and memory"):
        repairs = batch.repair_counters([stream.counters for stream in streams])
        failures = batch.check_drift(list(map(Stream.drift_check, streams, states)))
        batch.remember(list(map(Stream.memory_write, streams, states)))
        frames = batch.frames()
        for stream, request, frame, repaired, failed in zip(streams, requests, frames, repairs, failures, strict=True):
            stream.repairs += repaired
            stream.record_drift_check(request, failed)
            stream.history.push(frame, request.tic)
    path = backend.path(model)
    return [Drawing(*each, path) for each in zip(frames, (tic.gbuffer for tic in tics), conditions, strict=True)]


def predict_frame(stream: Stream, tic: Tic) -> Drawing:
    """The model's next frame, which is not repaired and does not enter history."""
    batch = CPU.open_batch(stream.model, [stream.request(tic := stream.see(tic))])
    (conditions,) = batch.build_conditions()
    batch.predict()
    return Drawing(batch.frames()[0], tic.gbuffer, conditions)
