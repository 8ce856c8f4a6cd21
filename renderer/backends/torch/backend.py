"""Keeps streams and the device's `Tensors` in step: sends what has changed, and hands back frames and verdicts."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from logic.wad.art import Art
from logic.world.camera import HEIGHT, WIDTH
from renderer.appearance.look_up import Appearance
from renderer.appearance.memory import TILES
from renderer.backends.backend import DriftCheck, FrameBatch, MemoryWrite
from renderer.backends.torch.appearance import Appearances
from renderer.backends.torch.memory import Memories
from renderer.backends.torch.repair import Counters
from renderer.backends.torch.reprojection import describe_motion
from renderer.backends.torch.tensors import Tensors
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.conditions.pixel_fields import STANDARD
from renderer.conditions.reprojection import Motion
from renderer.conditions.request import Request
from renderer.conditions.spec import Conditions, ConditionSpec
from renderer.conditions.vector_fields import is_plain
from renderer.gbuffer.status_bar import bar_choices
from renderer.gbuffer.tensors import WORDS
from renderer.models.frame_model import FrameModel
from renderer.repair.counters import CounterRepair

_MIN_ACTORS, _MIN_ROOM = 1 << 10, 1 << 20
_MAX_KEPT = 4  # sets of tensors, each with its graphs


class TorchBackend:
    def __init__(
        self, art: Art, learned: Appearance, device: torch.device, precision: torch.dtype = torch.float16
    ) -> None:
        self._art, self._learned, self._device, self._precision = art, learned, device, precision
        self._kept: dict[tuple, Tensors | None] = {}
        self.needs_memory = False  # at `materials` the memory is left out until a surface has no appearance
        self.latest: Tensors | None = None

    @torch.inference_mode()
    def open_batch(self, model: FrameModel, requests: Sequence[Request]) -> FrameBatch | None:
        can_compute = all(field in STANDARD.pixels or field.compute_on_device for field in model.spec.pixels)
        is_usual = all(
            request.appearance.colours is self._learned.colours
            and not (request.tic.gbuffer.tints and request.level == Grounding.MATERIALS)  # their number has no bound
            and (not request.memory or request.memory.tiles == TILES)
            for request in requests
        )
        return _Batch(self, model, requests) if can_compute and is_usual and self.tensors_for(model, requests) else None

    def path(self, model: FrameModel) -> str:
        precision = str(self._precision).removeprefix("torch.")
        return f"torch backend on {self._device.type}, {model.name} in {precision}"

    def tensors_for(self, model: FrameModel, requests: Sequence[Request]) -> Tensors | None:
        """A graph's shapes are fixed, so sizes are rounded up, and each set of sizes has tensors of its own."""
        games, sampling, sees_texels = len(requests), requests[0].sampling, model.spec.level == Grounding.MATERIALS
        actors = _rounded_up(max(len(request.tic.state.actors) for request in requests), _MIN_ACTORS)
        own_texels = max(len(request.appearance.codes) for request in requests) - len(self._learned.codes)
        room = _rounded_up(own_texels, _MIN_ROOM)
        has_memory = any(
            request.memory and (self.needs_memory if sees_texels else not request.memory.is_empty)
            for request in requests
        )
        key = model, sampling, games, actors, room, has_memory
        if key not in self._kept or ((kept := self._kept[key]) and not kept.network.fits(requests)):
            tensors = None
            if network := model.device_network(requests, self._precision):
                appearances = Appearances(self._learned, games, room, self._device) if sees_texels else None
                memories = Memories(self._art, games, self._device) if has_memory else None
                relight = torch.tensor(requests[0].relight, device=self._device)
                tensors = Tensors(model.spec, network, appearances, memories, relight, games, actors)
            self._kept = dict(list(self._kept.items())[1 - _MAX_KEPT :]) | {key: tensors}
        self.latest = self._kept[key]
        return self.latest


class _HeldConditions(Conditions):
    """Their pixels are fetched from the device only if someone looks."""

    def __init__(self, spec: ConditionSpec, pixels: Tensor, vector: NDArray[np.float32]) -> None:
        vars(self).update(spec=spec, held=pixels, vector=vector)

    @cached_property
    def pixels(self) -> NDArray[np.uint8]:  # type: ignore[override]
        return vars(self)["held"].cpu().numpy()


class _Batch:
    def __init__(self, backend: TorchBackend, model: FrameModel, requests: Sequence[Request]) -> None:
        self._backend, self._model, self._requests = backend, model, requests

    @torch.inference_mode()
    def build_conditions(self) -> list[Conditions]:
        vectors, spec = np.stack([request.vector() for request in self._requests]), self._model.spec
        tensors = self._build(vectors)
        if tensors.appearances and not tensors.memories and (tensors.has_unknown & tensors.recalls).any():
            self._backend.needs_memory = True
            tensors = self._build(vectors)
        self._tensors = tensors
        return [_HeldConditions(spec, *each) for each in zip(tensors.pixels.clone(), vectors, strict=True)]

    @torch.inference_mode()
    def predict(self) -> None:
        self._tensors.network.load(self._requests)
        self._tensors.predict()

    @torch.inference_mode()
    def repair_counters(self, repairs: Sequence[CounterRepair | None]) -> list[int]:
        if not (repair := next(filter(None, repairs), None)):
            return [0] * len(repairs)
        if repair not in self._tensors.counters:
            self._tensors.counters[repair] = Counters(repair, self._tensors.frames)
        counters, states = self._tensors.counters[repair], [request.tic.state for request in self._requests]
        _send(counters.wanted, [each is not None for each in repairs])
        _send(counters.is_plain, [is_plain(state.player) for state in states])
        _send(counters.truth, [bar_choices(state) for state in states])
        _send(counters.true_bars, [repair.true_bar(state) for state in states])
        return [repair.count_counters(np.flatnonzero(wrong)) for wrong in counters.repair().cpu().numpy()]

    @torch.inference_mode()
    def check_drift(self, checks: Sequence[DriftCheck]) -> list[bool]:
        if not any(checks):
            return [False] * len(checks)
        _send(self._tensors.checks, checks)
        return self._tensors.check_drift().tolist()

    @torch.inference_mode()
    def remember(self, writes: Sequence[MemoryWrite]) -> None:
        if self._tensors.memories and any(writes):
            _send(self._tensors.writes, writes)
            self._tensors.remember()
        elif MemoryWrite.ALL in writes:  # a first frame, from before the memory was needed on the device
            for write, request, frame in zip(writes, self._requests, self.frames(), strict=True):
                if request.memory and write == MemoryWrite.ALL:
                    request.memory.remember(frame, request.tic.gbuffer)

    def frames(self) -> list[Frame]:
        return list(self._tensors.frames.to("cpu", copy=True).numpy())

    def _build(self, vectors: NDArray[np.float32]) -> Tensors:
        tensors, requests = self._backend.tensors_for(self._model, self._requests), self._requests
        assert tensors
        motion = np.zeros(tensors.motion.shape, np.float32)
        for game, request in enumerate(requests):
            state, _, gbuffer = request.tic
            if tensors.appearances:
                tensors.appearances.load(game, request.appearance)
            if tensors.memories and request.memory:
                tensors.memories.load(game, request.memory)
            if past := request.past:
                moved = Motion.of(past, state, request.relight)
                describe_motion(motion[game], moved, past.gbuffer.camera, gbuffer.camera)
                _send(tensors.last[game], past.last)
                _send(tensors.before_last[game], past.before_last)
                if past.gbuffer is tensors.held[game]:
                    tensors.old_gbuffers[game].copy_(tensors.gbuffers[game])
                else:
                    _send(tensors.old_gbuffers[game], _words(past.gbuffer.pixels))
            _send(tensors.gbuffers[game], _words(gbuffer.pixels))
            tensors.held[game] = gbuffer
            if gbuffer.pixels["style"].any():
                _send(tensors.behind[game], _words(gbuffer.behind))
        _send(tensors.vectors, vectors)
        _send(tensors.motion, motion)
        _send(tensors.headings, [(each.tic.gbuffer.camera.cos, each.tic.gbuffer.camera.sin) for each in requests])
        _send(tensors.levels, [request.level for request in requests])
        _send(tensors.has_past, [request.past is not None for request in requests])
        _send(tensors.recalls, [request.memory is not None for request in requests])
        tensors.build_conditions()
        return tensors


def _send(tensor: Tensor, values: object) -> None:
    tensor.copy_(torch.from_numpy(np.require(values, requirements=["C", "W"])))  # type: ignore[call-overload]


def _words(pixels: NDArray[np.void]) -> NDArray[np.int32]:
    return pixels.view(np.int32).reshape(HEIGHT, WIDTH, WORDS)


def _rounded_up(count: int, least: int) -> int:
    return max(1 << count.bit_length(), least)
