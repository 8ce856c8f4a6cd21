"""From states to frames, for one stream or a batch of them."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from logic.wad.art import Art
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.decor import FIRST_PERSON, ISOMETRIC, Decor
from logic.world.hiding import read_fields
from logic.world.state import WorldState
from logic.world.view import View, with_body
from renderer.appearance.dreams import Dreams
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.look_up import Appearance
from renderer.appearance.memory import SurfaceMemory
from renderer.appearance.prompts import NO_PROMPTS, PicturePrompts
from renderer.appearance.tinting import tint_frame
from renderer.backends.backend import Backend
from renderer.backends.torch.backend import TorchBackend
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Tic
from renderer.gbuffer.gl.rasterizer import GlRasterizer
from renderer.gbuffer.pixels import GBuffer
from renderer.gbuffer.rasterizer import Rasterizer
from renderer.looks.stylist import Stylist, has_style
from renderer.models.folder import Model
from renderer.models.frame_model import FrameModel
from renderer.models.sampling import Sampling
from renderer.repair.counters import CounterRepair
from renderer.stopwatch import Stopwatch
from renderer.stream import CPU, Drawing, Stream, draw_frames
from renderer.threads import follow_torch


class Pipeline:
    """What all the streams of one model and one set of art share: the rasteriser, the frame models and the looks."""

    def __init__(
        self,
        model: Model,
        art: Art,
        animate: bool = True,
        learned: TexelEmbedding | None = None,
        rasterizer: Rasterizer | None = None,
        prompts: PicturePrompts = NO_PROMPTS,
    ) -> None:
        """`learned` is the model's embedding with any add-ons. `animate` is for the default rasteriser, numba's."""
        self.model, self.art = model, art
        self.rasterizer = rasterizer or Rasterizer(art, animate)
        self.rasterizer.uses_threads = True
        self._opengl = self.rasterizer if isinstance(self.rasterizer, GlRasterizer) else None
        follow_torch()
        self.appearance = Appearance(art, learned or model.embedding)
        self.prompted = self.appearance.with_prompts(prompts) if len(prompts.materials) else None  # for `materials`
        self.frame_models = model.frame_models(art)
        own = [pictures.known for each in self.frame_models.values() if (pictures := each.own_pictures())]
        self.known = np.logical_or.reduce([self.appearance.known, *own])  # by material: some model has learned it
        self.dreams = Dreams(model, art, self.appearance, self.known, self.rasterizer)
        self.stylist, self.stopwatch = Stylist(model.folder, model.device), Stopwatch()
        self.backends: list[Backend] = [CPU]
        if model.device.type == "cuda":
            self.backends.insert(0, TorchBackend(art, self.appearance, model.device))
        self._counters: dict[FrameModel, CounterRepair | None] = {}

    def open_stream(
        self,
        grounding: Grounding,
        seed: int = 0,
        repair: bool = True,
        memory: bool = True,
        sampling: Sampling | None = None,
        own_model: FrameModel | None = None,
        hide: str | Iterable[str] | None = None,
    ) -> Stream:
        """`own_model` is a researcher's, which then draws at every level that it has a use for."""
        models = self.frame_models
        if own_model:
            models = {level: own_model for level in Grounding if level <= own_model.spec.level}
            grounding = min(grounding, own_model.spec.level)
        surfaces, counters = SurfaceMemory(self.art) if memory else None, self._counters_for if repair else None
        level = usable_level(models, grounding)
        stream = Stream(models, level, self.appearance, seed, surfaces, counters, sampling, self._gbuffer_of_seen)
        stream.hide(read_fields(hide, self.model.own_fields))
        return stream

    def restore_stream(
        self, saved: dict[str, Any], state: WorldState, sampling: Sampling, own_model: FrameModel | None = None
    ) -> Stream:
        """Returns the stream that was exported when its last frame showed `state`."""
        grounding = Grounding.named(saved["grounding"])
        stream = self.open_stream(grounding, 0, saved["repair"], saved["memory"], sampling, own_model)
        stream.restore(saved, with_body(state), self.gbuffer(state))
        return stream

    def prepare_for(self, decor: Decor) -> None:
        """Fetches and makes all that drawing it takes, and so raises now whatever drawing it would."""
        if decor.look:
            self.stylist.strengths(decor.look)
        if decor.camera == ISOMETRIC:
            self._tilting()
        self.dreams.decorate(self.appearance, decor)

    def warm_up(self, model: FrameModel, appearance: Appearance, state: WorldState) -> None:
        """Does ahead what would slow the first frame of this state. Another thread may be drawing meanwhile."""
        self.prepare_for(state.decor)
        model.prepare(appearance)
        self._counters_for(model)
        if state.decor.camera == ISOMETRIC:
            self.gbuffer(state)  # the driver compiles its shaders at the first use

    def gbuffer(self, state: WorldState) -> GBuffer:
        """From the state's own camera. Only numba's rasteriser cuts a near wall away, and only moderngl's tilts."""
        return self._gbuffer_of_seen(with_body(state))

    def _gbuffer_of_seen(self, state: WorldState) -> GBuffer:
        """`state` has the player's body among its actors, if the camera shows that."""
        view = View.of(state)
        if state.decor.camera == FIRST_PERSON:
            return self.rasterizer.draw(state)
        if view.parallel:
            return self._tilting().draw(state, view)
        return Rasterizer.draw(self.rasterizer, state, view)

    def draw(self, streams: Sequence[Stream], states: Sequence[WorldState], actions: Sequence[Action]) -> list[Drawing]:
        """Draws the next frame of each stream. Streams that are given the same state share its G-buffer."""
        with self.stopwatch("G-buffer"):
            seen = {state: with_body(state) for state in states}
            usual = [state for state in seen if state.decor.camera == FIRST_PERSON]
            gbuffers = dict(zip(usual, self.rasterizer.draw_many(usual), strict=True)) if usual else {}
            gbuffers |= {state: self.gbuffer(state) for state in seen if state not in gbuffers}
        tics = [Tic(seen[state], action, gbuffers[state]) for state, action in zip(states, actions, strict=True)]
        tics = list(map(Stream.see, streams, tics))
        drawings = [
            replace(each, frame=tint_frame(each.frame, each.gbuffer))
            if stream.grounding == Grounding.GEOMETRY
            else each
            for each, stream in zip(self._draw_by_model(streams, tics), streams, strict=True)
        ]
        if not any(map(has_style, seen)):
            self.stopwatch.seconds.pop("look", None)
            return drawings
        with self.stopwatch("look"):
            return list(map(self._styled, drawings, streams, tics))

    def _draw_by_model(self, streams: Sequence[Stream], tics: Sequence[Tic]) -> list[Drawing]:
        batches: dict[tuple[FrameModel, Sampling], list[int]] = defaultdict(list)
        drawings: dict[int, Drawing] = {}
        for index, (stream, tic) in enumerate(zip(streams, tics, strict=True)):
            stream.check_history(tic.state)
            if stream.model.needs_first_frame and not stream.history.past:
                drawings[index] = self._draw_first_frame(stream, tic)
            else:
                batches[stream.model, stream.sampling].append(index)
        for batch in batches.values():
            drawn = draw_frames([streams[i] for i in batch], [tics[i] for i in batch], self.backends, self.stopwatch)
            drawings |= dict(zip(batch, drawn, strict=True))
        return [drawings[index] for index in range(len(streams))]

    def _draw_first_frame(self, stream: Stream, tic: Tic) -> Drawing:
        """A model that cannot draw from nothing starts from one frame of ours, and is then on its own."""
        ours = self.open_stream(max(self.frame_models), stream.seed, stream.recovers, memory=False)
        ours.appearance = stream.appearance
        (drawing,) = draw_frames([ours], [tic], self.backends, self.stopwatch)
        stream.history.push(drawing.frame, tic)
        return drawing

    def _styled(self, drawing: Drawing, stream: Stream, tic: Tic) -> Drawing:
        appearance = stream.appearance if stream.sees_texels else None
        frame = self.stylist.style(drawing.frame, tic.gbuffer, tic.state, View.of(tic.state), appearance)
        return replace(drawing, frame=frame)

    def _tilting(self) -> GlRasterizer:
        self._opengl = self._opengl or GlRasterizer(self.art)
        return self._opengl

    def _counters_for(self, model: FrameModel) -> CounterRepair | None:
        if model not in self._counters:
            self._counters[model] = self._open_counters(model)
        return self._counters[model]

    def _open_counters(self, model: FrameModel) -> CounterRepair | None:
        own = model.own_pictures() or (self.prompted if model.spec.level == Grounding.MATERIALS else None)
        if CounterRepair.can_draw(self.art, pictures := own or self.appearance):
            return CounterRepair(self.art, pictures)
        # A game with a status bar of its own still gets readable counters, in the glyphs that were learned.
        art = Art(WadStack())
        twins = [each.own_pictures() for each in self.model.frame_models(art).values() if each.name == model.name]
        if CounterRepair.can_draw(art, pictures := next(filter(None, twins), Appearance(art, self.model.embedding))):
            return CounterRepair(art, pictures)
        warnings.warn("This model has not learned the status bar's glyphs, so counters are not repaired.", stacklevel=2)
        return None


def usable_level(models: Mapping[Grounding, FrameModel], grounding: Grounding) -> Grounding:
    """The level that was asked for if a model draws it, and otherwise the highest that one does."""
    if grounding not in models:
        grounding = max(models)
        warnings.warn(f"This model does not draw that level, so it draws at {grounding.label}.", stacklevel=1)
    return grounding
