"""From states to frames, for one stream or a batch of them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from logic.wad.art import Art
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.decor import FIRST_PERSON, ISOMETRIC, Decor
from logic.world.state import WorldState
from logic.world.view import View, with_body
from renderer.appearance.dreams import Dreams
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.look_up import Appearance
from renderer.appearance.memory import SurfaceMemory
from renderer.backends.torch.drawer import DeviceDrawer, Tic
from renderer.conditions.builder import Conditions
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.gbuffer.gl.rasterizer import GlRasterizer
from renderer.gbuffer.pixels import GBuffer
from renderer.gbuffer.rasterizer import Rasterizer
from renderer.looks.stylist import Stylist, has_style
from renderer.models.blend.sampler import Sampler
from renderer.models.folder import Model
from renderer.models.guidance import GuidanceLike
from renderer.repair.counters import CounterRepair
from renderer.stopwatch import Stopwatch
from renderer.stream import Stream
from renderer.threads import follow_torch


@dataclass(frozen=True)
class Drawing:
    """A frame, and what it was drawn from."""

    frame: Frame
    gbuffer: GBuffer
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
        self._opengl = self.rasterizer if isinstance(self.rasterizer, GlRasterizer) else None
        follow_torch()
        self.appearance = Appearance(art, learned or model.embedding)
        self.dreams = Dreams(model, art, self.appearance, self.rasterizer)
        self.sampler = Sampler(model.denoiser, steps, guidance)
        self.stylist = Stylist(model.folder, self.sampler.device)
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
        stream.restore(saved, with_body(state), self.gbuffer(state))
        return stream

    def prepare_for(self, decor: Decor) -> None:
        """Fetches and makes all that drawing it takes, and so raises now whatever drawing it would."""
        if decor.look:
            self.stylist.strengths(decor.look)
        if decor.camera == ISOMETRIC:
            self._tilting()
        self.dreams.decorate(self.appearance, decor)

    def gbuffer(self, state: WorldState) -> GBuffer:
        """From the state's own camera. Only numba's rasteriser cuts a near wall away, and only moderngl's tilts."""
        view = View.of(state)
        if state.decor.camera == FIRST_PERSON:
            return self.rasterizer.draw(state)
        if view.parallel:
            return self._tilting().draw(with_body(state), view)
        return Rasterizer.draw(self.rasterizer, with_body(state), view)

    def draw(self, streams: Sequence[Stream], states: Sequence[WorldState], actions: Sequence[Action]) -> list[Drawing]:
        """The next frame of each stream. Streams that are given the same state share its guide."""
        with self.stopwatch("guide"):
            seen = {state: with_body(state) for state in states}
            usual = [state for state in seen if state.decor.camera == FIRST_PERSON]
            gbuffers = dict(zip(usual, self.rasterizer.draw_many(usual), strict=True)) if usual else {}
            gbuffers |= {state: self.gbuffer(state) for state in seen if state not in gbuffers}
        tics = [(seen[state], action, gbuffers[state]) for state, action in zip(states, actions, strict=True)]
        drawings = self._denoise(streams, tics)
        if not any(map(has_style, seen)):
            self.stopwatch.seconds.pop("look", None)
            return drawings
        with self.stopwatch("look"):
            return [
                replace(each, frame=self.stylist.style(each.frame, gbuffer, state, View.of(state), stream.appearance))
                for each, stream, (state, _, gbuffer) in zip(drawings, streams, tics, strict=True)
            ]

    def _denoise(self, streams: Sequence[Stream], tics: Sequence[Tic]) -> list[Drawing]:
        if self.on_device and self.on_device.can_draw(self.sampler, streams):
            with self.stopwatch("model"):
                drawn = self.on_device.draw(self.sampler, streams, tics)
            return [Drawing(frame, gbuffer, given) for (frame, given), (*_, gbuffer) in zip(drawn, tics, strict=True)]
        with self.stopwatch("conditions"):
            conditions = [stream.prepare(*tic) for stream, tic in zip(streams, tics, strict=True)]
        with self.stopwatch("model"):
            frames = self.sampler.sample(conditions, [stream.random for stream in streams])
        with self.stopwatch("repair and memory"):
            for stream, frame, tic, given in zip(streams, frames, tics, conditions, strict=True):
                stream.finish(frame, *tic, given)
        return [
            Drawing(frame, gbuffer, given) for frame, (*_, gbuffer), given in zip(frames, tics, conditions, strict=True)
        ]

    def _tilting(self) -> GlRasterizer:
        self._opengl = self._opengl or GlRasterizer(self.art)
        return self._opengl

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
