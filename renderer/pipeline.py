"""From states to frames, for one stream or a batch of them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from logic.world.action import Action
from logic.world.art import Art
from logic.world.state import WorldState
from logic.world.stopwatch import Stopwatch
from logic.world.wad import WadStack
from renderer.appearance.dreams import Dreams
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.look_up import Appearance
from renderer.appearance.memory import SurfaceMemory
from renderer.conditions.builder import Conditions
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.device.drawer import DeviceDrawer
from renderer.guide.pixels import Guide
from renderer.guide.rasterizer import Rasterizer
from renderer.model.folder import Model
from renderer.model.guidance import GuidanceLike
from renderer.model.sampler import Sampler
from renderer.repair.counters import CounterRepair
from renderer.stream import Stream
from renderer.threads import follow_torch


@dataclass(frozen=True)
class Drawing:
    """A frame, and what it was drawn from."""

    frame: Frame
    guide: Guide
    conditions: Conditions


class Pipeline:
    def __init__(
        self,
        model: Model,
        art: Art,
        steps: int = 1,
        animate: bool = True,
        learned: TexelEmbedding | None = None,
        guidance: GuidanceLike = 1.0,
        rasterizer: Rasterizer | None = None,
    ) -> None:
        """`learned` is the model's embedding with any add-ons. `animate` is for the default rasteriser, numba's."""
        self.model, self.art = model, art
        self.rasterizer = rasterizer or Rasterizer(art, animate)
        self.rasterizer.uses_threads = True
        follow_torch()
        self.appearance = Appearance(art, learned or model.embedding)
        self.dreams = Dreams(model, art, self.appearance, self.rasterizer)
        self.sampler = Sampler(model.denoiser, steps, guidance)
        self.stopwatch = Stopwatch()
        self.on_device = DeviceDrawer(self.rasterizer, self.appearance) if self.sampler.device.type == "cuda" else None

    def open_stream(self, grounding: Grounding, seed: int = 0, repair: bool = True, memory: bool = True) -> Stream:
        surfaces, counters = SurfaceMemory(self.art) if memory else None, self._counters if repair else None
        random, context = np.random.default_rng(seed), self.model.denoiser.config.context
        return Stream(self.appearance, self.usable(grounding), random, surfaces, counters, repair, context=context)

    def usable(self, grounding: Grounding) -> Grounding:
        if grounding > Grounding.HISTORY and self.model.denoiser.config.history_only:
            warnings.warn("This model was trained on history alone, so it draws at that level.", stacklevel=1)
            return Grounding.HISTORY
        return grounding

    def restore_stream(self, saved: dict[str, Any], state: WorldState) -> Stream:
        """The stream that was exported when its last frame showed `state`."""
        stream = self.open_stream(Grounding.named(saved["grounding"]), 0, saved["repair"], saved["memory"])
        stream.restore(saved, state, self.rasterizer.draw(state))
        return stream

    def draw(self, streams: Sequence[Stream], states: Sequence[WorldState], actions: Sequence[Action]) -> list[Drawing]:
        """The next frame of each stream. Streams that are given the same state share its guide."""
        with self.stopwatch("guide"):
            distinct = list(dict.fromkeys(states))
            guides = dict(zip(distinct, self.rasterizer.draw_many(distinct), strict=True))
        tics = [(state, action, guides[state]) for state, action in zip(states, actions, strict=True)]
        if self.on_device and self.on_device.can_draw(self.sampler, streams):
            with self.stopwatch("model"):
                drawn = self.on_device.draw(self.sampler, streams, tics)
            return [Drawing(frame, guides[state], given) for (frame, given), state in zip(drawn, states, strict=True)]
        with self.stopwatch("conditions"):
            conditions = [stream.prepare(*tic) for stream, tic in zip(streams, tics, strict=True)]
        with self.stopwatch("model"):
            frames = self.sampler.sample(conditions, [stream.random for stream in streams])
        with self.stopwatch("repair and memory"):
            for stream, frame, tic, given in zip(streams, frames, tics, conditions, strict=True):
                stream.finish(frame, *tic, given)
        return [
            Drawing(frame, guides[state], given) for frame, state, given in zip(frames, states, conditions, strict=True)
        ]

    @cached_property
    def _counters(self) -> CounterRepair | None:
        if CounterRepair.can_draw(self.art, self.appearance):
            return CounterRepair(self.art, self.appearance)
        # A game with a status bar of its own still gets readable counters, in the glyphs that were learned.
        art = Art(WadStack())
        if CounterRepair.can_draw(art, appearance := Appearance(art, self.model.embedding)):
            return CounterRepair(art, appearance)
        warnings.warn("This model has not learned the status bar's glyphs, so counters are not repaired.", stacklevel=2)
        return None
