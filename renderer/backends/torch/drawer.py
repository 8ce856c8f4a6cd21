"""Keeps streams and a `Batch` in step: sends what has changed, and hands back frames and verdicts."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from logic.world.action import Action
from logic.world.camera import HEIGHT, WIDTH
from logic.world.state import WorldState
from renderer.appearance.look_up import Appearance
from renderer.appearance.memory import TILES
from renderer.backends.torch.appearance import Appearances
from renderer.backends.torch.batch import Batch, Drawn, Told
from renderer.backends.torch.gbuffers import WORDS
from renderer.backends.torch.memory import Memories
from renderer.backends.torch.repair import Counters
from renderer.backends.torch.reprojection import describe_motion
from renderer.conditions.builder import Conditions
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import CONTEXT, Frame, History
from renderer.conditions.reprojection import Past
from renderer.conditions.vector import build_vector, is_plain
from renderer.gbuffer.pixels import GBuffer
from renderer.gbuffer.rasterizer import Rasterizer
from renderer.models.blend.sampler import Sampler, noise_offset
from renderer.models.guidance import Guidance
from renderer.repair.counters import CounterRepair
from renderer.stream import Stream

Tic = tuple[WorldState, Action, GBuffer]
_MIN_ACTORS, _MIN_ROOM = 1 << 10, 1 << 20
_MAX_BATCHES = 4


class HeldConditions(Conditions):
    """Their pixels are fetched from the device only if someone looks."""

    def __init__(self, pixels: Tensor, vector: NDArray[np.float32], has_unknown_surfaces: bool) -> None:
        vars(self).update(_held=pixels, vector=vector, has_unknown_surfaces=has_unknown_surfaces)

    @cached_property
    def pixels(self) -> NDArray[np.uint8]:  # type: ignore[override]
        return vars(self)["_held"].cpu().numpy()


class DeviceDrawer:
    def __init__(self, rasterizer: Rasterizer, learned: Appearance, precision: torch.dtype = torch.float16) -> None:
        self._art, self._bar, self._learned, self._precision = rasterizer.art, rasterizer.status_bar, learned, precision
        self._batches: dict[tuple, tuple[Batch, list[History | None]]] = {}  # with the history that each game has there
        self._met_unknown = False  # at `materials` the memory is idle, and left out, until a surface has no appearance
        self.batch: Batch | None = None  # the latest

    def can_draw(self, sampler: Sampler, streams: Sequence[Stream]) -> bool:
        """Guidance, a long context, a borrowed status bar and the like go through the CPU's conditions instead."""
        config = sampler.denoiser.config
        is_usual = sampler.guidance == Guidance() and config.context <= CONTEXT and not config.own_network
        return is_usual and all(
            stream.appearance.colours is self._learned.colours
            and (not stream.counters or stream.counters.art is self._art)
            and (not stream.memory or stream.memory.tiles == TILES)
            for stream in streams
        )

    @torch.inference_mode()
    def draw(self, sampler: Sampler, streams: Sequence[Stream], tics: Sequence[Tic]) -> list[tuple[Frame, Conditions]]:
        """All that `Stream.prepare`, the sampler and `Stream.finish` do."""
        levels = [stream.begin(state) for stream, (state, _, _) in zip(streams, tics, strict=True)]
        games = list(zip(streams, levels, tics, strict=True))
        vectors = np.stack(
            [build_vector(level, state, action, stream.history) for stream, level, (state, action, _) in games]
        )
        told = np.array([self._tell(stream, level, state) for stream, level, (state, _, _) in games], np.int64)
        while True:
            batch, held = self._batch_for(sampler, streams, tics)
            drawn = self._run(batch, held, streams, tics, vectors, told)
            verdicts = drawn.verdicts.cpu().numpy()
            if batch.memories or not (verdicts[:, 0] * told[:, Told.RECALLS]).any():
                break
            self._met_unknown = True
        frames, conditions, results = drawn.frames.cpu().numpy(), drawn.conditions.clone(), []
        for game, (stream, (state, action, gbuffer)) in enumerate(zip(streams, tics, strict=True)):
            unknown, lost, *wrong = verdicts[game].tolist()
            stream.tally.repairs += len(
                {cell.counter for cell, is_wrong in zip(self._bar.cells, wrong, strict=True) if is_wrong}
            )
            if stream.is_checked(state):
                stream.judge(lost)
            stream.push(frames[game], state, action, gbuffer)
            held[game] = stream.history
            results.append((frames[game], HeldConditions(conditions[game], vectors[game], unknown)))
        return results  # type: ignore[return-value]

    def _tell(self, stream: Stream, level: Grounding, state: WorldState) -> list[int]:
        told = {
            Told.NOISE: noise_offset(stream.random),
            Told.HAS_PAST: stream.history is not None,
            Told.HAS_GEOMETRY: level >= Grounding.GEOMETRY,
            Told.HAS_MATERIALS: level == Grounding.MATERIALS,
            Told.RECALLS: level >= Grounding.GEOMETRY and stream.memory is not None,
            Told.REMEMBERS: stream.remembers(state),
            Told.REMEMBERS_ALL: stream.grounding == Grounding.GEOMETRY and not stream.history,
            Told.TRUSTS_MEMORY: stream.trusts_conditions,
            Told.REPAIRS: stream.counters is not None,
            Told.IS_PLAIN: is_plain(state.player),
        }
        return [*(told[column] for column in Told), *self._bar.choices(state)]

    def _batch_for(
        self, sampler: Sampler, streams: Sequence[Stream], tics: Sequence[Tic]
    ) -> tuple[Batch, list[History | None]]:
        """A graph's shapes are fixed, so sizes are rounded up, and each set of them has a batch of its own."""
        games, device = len(streams), sampler.device
        actors = _rounded_up(max(len(state.actors) for state, _, _ in tics), _MIN_ACTORS)
        room = _rounded_up(max(len(each.appearance.codes) for each in streams) - len(self._learned.codes), _MIN_ROOM)
        has_memory = any(
            each.memory and (self._met_unknown or each.grounding == Grounding.GEOMETRY) for each in streams
        )
        repair: CounterRepair | None = next((each.counters for each in streams if each.counters), None)
        key = sampler.denoiser, len(sampler.sigmas), games, actors, room, has_memory, repair is not None
        if key not in self._batches:
            appearances = Appearances(self._learned, games, room, device)
            parts = (
                Counters(repair, device) if repair else None,
                Memories(self._art, games, device) if has_memory else None,
            )
            batch = Batch(sampler, appearances, *parts, (games, actors, len(self._bar.cells)), self._precision)
            self._batches = dict(list(self._batches.items())[1 - _MAX_BATCHES :]) | {key: (batch, [None] * games)}
        self.batch = self._batches[key][0]
        return self._batches[key]

    def _run(
        self,
        batch: Batch,
        held: list[History | None],
        streams: Sequence[Stream],
        tics: Sequence[Tic],
        vectors: NDArray[np.float32],
        told: NDArray[np.int64],
    ) -> Drawn:
        motion = np.zeros(batch.motion.shape, np.float32)
        for game, (stream, (state, _, gbuffer)) in enumerate(zip(streams, tics, strict=True)):
            batch.appearances.load(game, stream.appearance)
            if batch.memories and stream.memory:
                batch.memories.load(game, stream.memory)
            _send(batch.gbuffers[game], _words(gbuffer.pixels))
            if gbuffer.pixels["style"].any():
                _send(batch.behind[game], _words(gbuffer.behind))
            if past := stream.history:
                describe_motion(
                    motion[game], Past.of(past, state, self._learned.relight), past.gbuffer.camera, gbuffer.camera
                )
                if past is not held[game]:
                    _send(batch.last[game], past.last)
                    _send(batch.before_last[game], past.before_last)
                    _send(batch.old_gbuffers[game], _words(past.gbuffer.pixels))
            held[game] = None
        headings = np.array([(gbuffer.camera.cos, gbuffer.camera.sin) for _, _, gbuffer in tics], np.float32)
        for tensor, values in (
            (batch.vectors, vectors),
            (batch.told, told),
            (batch.motion, motion),
            (batch.headings, headings),
        ):
            _send(tensor, values)
        return batch.draw()


def _send(tensor: Tensor, values: np.ndarray) -> None:
    tensor.copy_(torch.from_numpy(np.require(values, requirements=["C", "W"])))


def _words(pixels: NDArray[np.void]) -> NDArray[np.int32]:
    return pixels.view(np.int32).reshape(HEIGHT, WIDTH, WORDS)


def _rounded_up(count: int, least: int) -> int:
    return max(1 << count.bit_length(), least)
