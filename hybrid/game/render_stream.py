"""`RenderStream`: the picture of one game. Only this module of `hybrid` drives the renderer."""

import copy
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np

from hybrid.game.add_ons import all_learned, how_to_learn, unlearned_in
from hybrid.game.hud import Hud
from hybrid.game.rasterizers import open_rasterizer
from hybrid.prompts.footage import Source, last_frames
from logic.io.errors import UserError
from logic.io.limits import check_seed
from logic.wad.art import Art
from logic.wad.catalogue import Catalogue
from logic.wad.level import Level
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.decor import Decor, is_decor
from logic.world.edits import Edit
from logic.world.state import WorldState
from logic.world.view import with_body
from renderer.appearance.dreams import Progress, show_progress
from renderer.appearance.look_up import Appearance
from renderer.appearance.prompts import PicturePrompts
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame, Tic
from renderer.devices import load_model
from renderer.looks.stylist import Stylist
from renderer.models.folder import Model
from renderer.models.frame_model import FrameModel
from renderer.models.guidance import Guidance, GuidanceLike
from renderer.models.hub import find_model
from renderer.models.sampling import Sampling
from renderer.models.world_model import WorldModel, as_frame_model
from renderer.pipeline import Pipeline, usable_level
from renderer.stopwatch import Stopwatch
from renderer.stream import Drawing

ModelLike = str | Path | FrameModel | WorldModel | type | None  # a folder, or a researcher's model or its class


class RenderStream:
    """Turns a game's states into frames, and holds the history, the surface memory and the dreams behind them.

    `for_wads`, `started` and `restored` return a new stream, so that a game which fails halfway keeps its old one.
    """

    def __init__(
        self,
        wads: WadStack,
        model: ModelLike = None,
        grounding: str = "materials",
        steps: int = 1,
        repair: bool = True,
        memory: bool = True,
        dream: int | None = None,
        device: str = "auto",
        guidance: GuidanceLike = 1.0,
        rasterizer: str = "auto",
        hide: str | Sequence[str] = (),
    ) -> None:
        self.dream = None if dream is None else check_seed(dream, "dream")
        level_of_grounding = Grounding.named(grounding)
        sampling = Sampling(int(steps) if isinstance(steps, Integral) else steps, Guidance.of(guidance))
        folder = find_model(model) if isinstance(model, str | Path) and model else None
        self._own_model = None if model is None or isinstance(model, str | Path) else as_frame_model(model)
        self.model_folder = str(folder.absolute()) if folder else None
        self.pipeline, self.hud = _open_art(load_model(folder, device), wads, rasterizer)
        self.dream_progress: Progress = show_progress  # wraps the tiles that have to be dreamed
        self.drawing: Drawing | None = None  # the latest frame, with the G-buffer and conditions that it came from
        self.bare_frame: Frame | None = None  # the same frame, with no message or readout over it
        self.rerolls: dict[int, int] = {}  # by material, the seed that it is dreamed from in place of `dream`
        self._stream = self.pipeline.open_stream(level_of_grounding, 0, repair, memory, sampling, self._own_model, hide)
        # What the appearance has tiles for: materials that edits brought in, and those made from words or pictures.
        self._changed_materials: frozenset[int] = frozenset()
        self._decor_materials: tuple = ()
        self._has_prompts = False

    @property
    def art(self) -> Art:
        return self.pipeline.art

    @property
    def stylist(self) -> Stylist:
        return self.pipeline.stylist

    @property
    def stopwatch(self) -> Stopwatch:
        return self.pipeline.stopwatch

    @property
    def appearance(self) -> Appearance:
        """What each material looks like on this level, whether learned or dreamed."""
        return self._stream.appearance

    @property
    def repairs(self) -> int:
        return self._stream.repairs

    @property
    def restarts(self) -> int:
        return self._stream.restarts

    @property
    def model(self) -> FrameModel:
        """The one that draws at the present level."""
        return self._stream.model

    @property
    def sampling(self) -> Sampling:
        return self._stream.sampling

    @property
    def grounding(self) -> str:
        return self._stream.grounding.label

    @grounding.setter
    def grounding(self, name: str) -> None:
        self._stream.grounding = usable_level(self._stream.models, Grounding.named(name))

    @property
    def levels(self) -> list[str]:
        """Those that its model draws, from the lowest."""
        return [level.label for level in sorted(self._stream.models)]

    def home_notice(self, level: Level) -> str:
        """Says that the model has memorised other maps than this one, and is otherwise empty."""
        homes = self.model.home_maps_missed(level)
        return f"not its home map; it learned {', '.join(homes)}" if homes else ""

    @staticmethod
    def draw(streams: Sequence["RenderStream"], states: Sequence[WorldState], actions: Sequence[Action]) -> list[Frame]:
        """Draws the next frame of each stream in one batch."""
        pipeline = streams[0].pipeline
        if any(each.art is not pipeline.art for each in streams):
            raise UserError("Only a game and its forks can be drawn together.")
        for each, state in zip(streams, states, strict=True):
            has_tiles = pipeline.rasterizer.changed_materials(state) <= each._changed_materials
            takes_prompts = each._takes_prompts(each._stream.grounding)
            is_current = state.decor.materials == each._decor_materials and each._has_prompts == takes_prompts
            if not (has_tiles and is_current):
                each._update_appearance(state, each.dream, each.rerolls)
        drawings = pipeline.draw([each._stream for each in streams], states, actions)
        frames = []
        for each, drawing, state in zip(streams, drawings, states, strict=True):
            each.bare_frame = drawing.frame
            each.drawing = replace(drawing, frame=each.hud.over(drawing.frame, state))
            frames.append(each.drawing.frame.copy())  # the original may be the model's history
        return frames

    def open_preview(self) -> Callable[[WorldState], Frame]:
        """Returns a function that draws any state of this level, and leaves this stream's history and memory alone."""
        own, pipeline = self._stream, self.pipeline
        # Any state must be drawn from nothing, which a model that sees the texels can do only at `materials`.
        draws_itself = not (own.sees_texels or own.model.needs_first_frame)
        level, model = (own.grounding, self._own_model) if draws_itself else (max(pipeline.frame_models), None)
        stream = pipeline.open_stream(level, own.seed, memory=False, own_model=model)
        stream.appearance = self.appearance
        return lambda state: pipeline.draw([stream], [state], [Action()])[0].frame

    def clear_history(self) -> None:
        """The next frame will be drawn from the state alone."""
        self._stream.history.clear()

    def start_from(self, source: Source, state: WorldState) -> None:
        """Replaces the history with a screenshot, or with the end of a clip or a recording."""
        frames = last_frames(source, self._stream.history.context)
        self.clear_history()
        for frame, action in frames:
            tic = self._stream.see(Tic(with_body(state), action, self.pipeline.gbuffer(state)))
            self._stream.history.push(frame, tic, real=True)

    def set_dreams(self, state: WorldState, dream: int | None, rerolls: Mapping[int, int]) -> None:
        dream = None if dream is None else check_seed(dream, "dream")
        rerolls = {int(material): check_seed(seed) for material, seed in rerolls.items()}
        self._update_appearance(state, dream, rerolls)
        self._stream.forget()
        self.dream, self.rerolls = dream, rerolls

    def dreamed_tile(self, seed: int, material: int) -> Frame:
        """The picture that this seed dreams for a material, in RGB."""
        return self.pipeline.dreams.tile(seed, material)

    def prepare_for(self, edits: Sequence[Edit], level: Level) -> None:
        """Raises now if these edits ask for a look or a camera that cannot be drawn, before it is in the state."""
        if wanted := [edit for edit in edits if is_decor(edit) and edit.set]:
            self.pipeline.prepare_for(Decor().after(wanted, level.sizes))

    def warm_up(self, state: WorldState, grounding: str, dream: int | None) -> None:
        """Does the slow part of drawing the state with these settings. It changes nothing, so play may go on."""
        if model := self._stream.models.get(level := Grounding.named(grounding)):
            self.pipeline.warm_up(model, self._appearance_for(state, level, dream, self.rerolls), state)

    def draw_trial(self, state: WorldState) -> None:
        """Draws on a copy, so that this stream's first frames are quick and yet the same."""
        trial = self.started(state, 0)
        for _ in range(1 + self.model.needs_first_frame):
            self.draw([trial], [state], [Action()])

    def warn_of_unlearned_art(self, wads: WadStack, level: Level) -> None:
        if self._stream.grounding == Grounding.GEOMETRY and (
            unlearned := unlearned_in(self.art, level, self.pipeline.known)
        ):
            warnings.warn(how_to_learn(wads, unlearned), stacklevel=1)

    def for_wads(self, old: WadStack, new: WadStack) -> Self:
        """This stream if the new WADs hold the same art. Otherwise a new one, which must be started or restored."""
        if new.besides_maps == old.besides_maps and not self.art.lacks_loose_pictures(new):
            return self
        other, pipeline = copy.copy(self), self.pipeline
        other.pipeline, other.hud = _open_art(pipeline.model, new, pipeline.rasterizer.name)
        names, ids = self.art.names, other.art.ids
        other.rerolls = {ids[names[each]]: seed for each, seed in self.rerolls.items() if names[each] in ids}
        return other

    def started(self, state: WorldState, seed: int) -> Self:
        """A stream with the same settings, at the start of a level."""
        other, old = copy.copy(self), self._stream
        settings = old.recovers, old.memory is not None, old.sampling, self._own_model, old.hidden
        other._stream = self.pipeline.open_stream(old.grounding, seed, *settings)
        other._begin_at(state)
        return other

    def export(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """This stream's part of a snapshot's `settings`, and the snapshot's `picture`."""
        settings = {
            "model": self.model_folder,
            "model_identity": self.pipeline.model.identity,
            "steps": self.sampling.steps,
            "guidance": asdict(self.sampling.guidance),
            "dream": self.dream,
            "rerolls": list(self.rerolls.items()),
        }
        return settings, self._stream.export()

    def restored(self, settings: dict[str, Any], picture: dict[str, Any], state: WorldState) -> Self:
        """The stream that was exported when its last frame showed `state`. It shares this one's model."""
        if settings["model_identity"] != self.pipeline.model.identity:
            warnings.warn("This was saved with other weights: the world is exact, its pictures differ.", stacklevel=2)
        sampling = Sampling(settings["steps"], Guidance.of(settings.get("guidance", 1.0)))
        self.pipeline.prepare_for(state.decor)
        other = copy.copy(self)
        other._stream = self.pipeline.restore_stream(picture, state, sampling, self._own_model)
        other.dream, other.rerolls = settings["dream"], dict(settings.get("rerolls", ()))
        other._begin_at(state)
        return other

    def _begin_at(self, state: WorldState) -> None:
        self.drawing, self._decor_materials = None, state.decor.materials
        self._update_appearance(state, self.dream, self.rerolls)

    def _update_appearance(self, state: WorldState, dream: int | None, rerolls: Mapping[int, int]) -> None:
        changed = self.pipeline.rasterizer.changed_materials(state)
        self._stream.appearance = self._appearance_for(state, self._stream.grounding, dream, rerolls)
        if self._stream.memory and state.decor.materials != self._decor_materials:
            self._stream.memory.clear()  # a spare material may now stand for another
        self._changed_materials, self._decor_materials = changed, state.decor.materials
        self._has_prompts = self._takes_prompts(self._stream.grounding)

    def _appearance_for(
        self, state: WorldState, level: Grounding, dream: int | None, rerolls: Mapping[int, int]
    ) -> Appearance:
        """Dreams a tile for each material in the level that needs one."""
        pipeline, changed = self.pipeline, self.pipeline.rasterizer.changed_materials(state)
        prompted = pipeline.prompted if self._takes_prompts(level) else None
        dreamed = pipeline.dreams.cover(state.level, dream, self.dream_progress, changed, rerolls, prompted)
        return pipeline.dreams.decorate(dreamed, state.decor)

    def _takes_prompts(self, level: Grounding) -> bool:
        return self.pipeline.prompted is not None and level == Grounding.MATERIALS


def _open_art(model: Model, wads: WadStack, rasterizer: str) -> tuple[Pipeline, Hud]:
    art = Art(wads, catalogue := Catalogue(wads))
    prompts = PicturePrompts.of(
        wads, catalogue, art, np.isin(art.hashes, model.embedding.renamed(art.by_older_hash).hashes)
    )
    learned = all_learned(model.embedding, wads, art)
    return Pipeline(model, art, True, learned, open_rasterizer(rasterizer, art), prompts), Hud(catalogue)
