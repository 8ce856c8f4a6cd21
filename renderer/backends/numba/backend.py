"""The operations of a frame on the CPU. It can draw any model, on whichever device that model runs."""

from collections.abc import Sequence

import numpy as np

from logic.io.errors import UserError
from logic.world.camera import HEIGHT, WIDTH
from renderer.backends.backend import DriftCheck, FrameBatch, MemoryWrite
from renderer.backends.numba.conditions import build_standard, select_conditions
from renderer.conditions.history import Frame
from renderer.conditions.pixel_fields import STANDARD
from renderer.conditions.request import Request
from renderer.conditions.spec import Conditions
from renderer.models.frame_model import FrameModel
from renderer.repair import recovery
from renderer.repair.counters import CounterRepair


class NumbaBackend:
    def open_batch(self, model: FrameModel, requests: Sequence[Request]) -> FrameBatch:
        return _Batch(model, requests)

    def path(self, model: FrameModel) -> str:
        return f"numba backend, {model.path}"


class _Batch:
    def __init__(self, model: FrameModel, requests: Sequence[Request]) -> None:
        self._model, self._requests = model, requests

    def build_conditions(self) -> list[Conditions]:
        self._standard, self._has_unknown = zip(*map(build_standard, self._requests), strict=True)
        self._conditions = list(map(select_conditions, self._requests, self._standard))
        return self._conditions

    def predict(self) -> None:
        self._frames = [np.ascontiguousarray(each) for each in self._model.predict(self._requests, self._conditions)]
        for frame in self._frames:
            if frame.shape != (HEIGHT, WIDTH, 3) or frame.dtype != np.uint8:
                wanted = f"uint8 {HEIGHT, WIDTH, 3}"
                raise UserError(f"{self._model.name} predicted {frame.dtype} {frame.shape}, and not {wanted}.")

    def repair_counters(self, repairs: Sequence[CounterRepair | None]) -> list[int]:
        return [
            repair.repair(frame, request.tic.state) if repair else 0
            for repair, frame, request in zip(repairs, self._frames, self._requests, strict=True)
        ]

    def check_drift(self, checks: Sequence[DriftCheck]) -> list[bool]:
        failed = []
        for check, frame, request, expected in zip(checks, self._frames, self._requests, self._standard, strict=True):
            if check == DriftCheck.TEXELS:
                expected = np.zeros((HEIGHT, WIDTH, STANDARD.channels), np.uint8)
                request.appearance.look_up(request.tic.gbuffer, expected)
            failed.append(check != DriftCheck.NONE and recovery.disagrees(frame, expected))
        return failed

    def remember(self, writes: Sequence[MemoryWrite]) -> None:
        for index, (write, request) in enumerate(zip(writes, self._requests, strict=True)):
            if request.memory and write == MemoryWrite.ALL:
                request.memory.remember(self._frames[index], request.tic.gbuffer)
            elif request.memory and write == MemoryWrite.UNKNOWN and self._has_unknown[index]:
                request.memory.remember(self._frames[index], request.tic.gbuffer, self._standard[index])

    def frames(self) -> list[Frame]:
        return self._frames
