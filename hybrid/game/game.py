"""`Game`: an engine and a pipeline, stepped together."""

import copy
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from numbers import Integral
from pathlib import Path
from typing import Any, Self

from hybrid.game import engines
from hybrid.game.preparation import open_pipeline, prepare_for, warn_of_gaps
from hybrid.game.saves import GameFiles, Snapshot, blaming, read_save, write_save
from hybrid.prompts.footage import Source, last_frames
from hybrid.prompts.understanding import understand
from logic.bots.follower import follow
from logic.engines.native.engine import NativeEngine
from logic.io.errors import UserError
from logic.io.limits import check_seed, check_skill
from logic.rules.loader import RulesFile
from logic.wad.level import Level, read_level
from logic.wad.stack import AddOns, WadStack
from logic.world.action import Action
from logic.world.decor import Decor, is_decor, is_level_wide
from logic.world.edits import Edit, read_edit
from logic.world.state import Player, WorldState
from logic.world.view import with_body
from renderer.appearance.dreams import Progress, show_progress
from renderer.appearance.look_up import Appearance
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.models.blend.sampler import Sampler
from renderer.models.folder import Model
from renderer.models.guidance import GuidanceLike
from renderer.pipeline import Drawing, Pipeline
from renderer.stream import Stream

_MAX_UNDOINGS = 20


def _as_edits(wishes: Mapping[str, str]) -> list[Edit]:
    return [read_edit({"set": path, "to": text}) for path, text in wishes.items()]


class Game:
    """One level of Doom, a tic at a time. docs/reference/api.md describes each argument."""

    def __init__(
        self,
        map: str | None = None,
        wad: AddOns = None,
        iwad: str | Path | None = None,
        engine: str | None = None,
        rules: str | Path | RulesFile | None = None,
        skill: int = 3,
        seed: int = 0,
        model: str | Path | None = None,
        grounding: str = "materials",
        steps: int = 1,
        repair: bool = True,
        memory: bool = True,
        dream: int | None = None,
        device: str = "auto",
        guidance: GuidanceLike = 1.0,
        rasterizer: str = "auto",
    ) -> None:
        self._rules = engines.choose_rules(engine, rules)
        self._skill, self._seed = check_skill(skill), check_seed(seed)
        self._dream = None if dream is None else check_seed(dream, "dream")
        level_of_grounding = Grounding.named(grounding)
        self.wads = WadStack(wad, iwad)
        level = read_level(self.wads, map)
        self._model_folder = str(Path(model).expanduser().absolute()) if model else None
        loaded = Model.load(model, device)
        steps = int(steps) if isinstance(steps, Integral) else steps
        self.pipeline = open_pipeline(loaded, self.wads, steps, guidance, rasterizer)
        self.progress: Progress = show_progress  # is shown the tiles that have to be dreamed
        self.replaying: Callable[[range], Iterable[int]] = engines.show_replay  # and this, the tics of a ViZDoom save
        self.drawing: Drawing | None = None  # the latest frame, with the guide and conditions that it came from
        self._stream = self.pipeline.open_stream(level_of_grounding, self._seed, repair, memory)
        self._engine: engines.Engine | None = None
        self._rerolls: dict[int, int] = {}
        self._covered: frozenset[int] = frozenset()  # materials that changes have brought into the level
        self._materials: tuple = ()  # from words and pictures, that the appearance has tiles for
        self._wishes: dict[str, str] = {}  # by path: the decor that was asked for, and lasts from level to level
        self._undoings: tuple[Callable[[], None], ...] = ()
        self._is_closed = False
        self._enter(level)

    def step(self, action: Action) -> Frame:
        """Plays one tic, and returns the frame that shows its result."""
        self.skip(action)
        return self.draw_together([self], [action])[0]

    def skip(self, action: Action) -> None:
        """Plays one tic, and draws nothing."""
        if not isinstance(action, Action):
            raise UserError(f"step takes an Action, such as Action(forward=1), not {action!r}.")
        with self.pipeline.stopwatch("engine"):
            self.engine.step(action)

    def edit(self, *edits: Mapping[str, Any]) -> None:
        """Makes all of them or none. `state` has them at once, and the next frame shows them."""
        given = [read_edit(each) for edit in edits for each in (edit if isinstance(edit, list | tuple) else [edit])]
        prepare_for(self.pipeline, self.engine, given)
        engines.edit(self.engine, given)
        self._wishes = self._wishes | {str(edit.set): edit.to for edit in given if is_level_wide(edit)}
        if not all(edit.set == "look" or edit.light is not None for edit in given):
            self._stream.history = None  # it shows a world that is no more

    def prompt(self, text: str | None = None, picture: Source | None = None) -> list[dict[str, Any]]:
        """Makes the edits that words, a picture or a clip ask for, and returns them. If it cannot, nothing changes."""
        edits, engine, before = understand(self, text, picture), self.engine, (self.state.decor, self._wishes)
        saved = None if all(is_decor(read_edit(edit)) for edit in edits) else self.snapshot()
        self.edit(*edits)

        def undo() -> None:
            if saved:
                self._restore(saved, engine.level)
            else:
                self.engine.redecorate(before[0])
                self._wishes, self._stream.history = before[1], None

        self._undoings = (*self._undoings, undo)[-_MAX_UNDOINGS:]
        return edits

    def undo(self) -> None:
        """Takes back this level's latest prompt. If that changed the world, play goes back to the moment before it."""
        if not self._undoings:
            raise UserError("There is no prompt to undo on this level.")
        *earlier, latest = self._undoings
        latest()
        self._undoings = tuple(earlier)

    def instruct(self, text: str) -> Iterator[Action]:
        """The actions of an agent that follows the instruction. Play each before asking for the next."""
        return follow(text, self.pipeline.art, engines.rules_of(self.engine), lambda: self.state)

    def start_from(self, source: Source) -> None:
        """Makes a screenshot, or the end of a clip or a recording, the model's history."""
        frames, self._stream.history = last_frames(source, self._stream.context), None
        for frame, action in frames:
            self._stream.push(frame, with_body(self.state), action, self.pipeline.gbuffer(self.state), real=True)

    @property
    def camera(self) -> str:
        return self.state.decor.camera

    @camera.setter
    def camera(self, name: str) -> None:
        self.edit({"set": "camera", "to": name})

    def redraw(self) -> Frame:
        """A new frame of the world as it stands, which shows any edits. No time passes."""
        self._stream.history = None
        return self.draw_together([self], [Action()])[0]

    @property
    def state(self) -> WorldState:
        assert self._engine
        return self._engine.state

    def reference_frame(self) -> Frame:
        """ViZDoom's own picture of this tic, for comparison only."""
        if isinstance(engine := self.engine, NativeEngine):
            raise UserError('The engine "native" has no picture of its own. Only "vizdoom" has a reference frame.')
        return engine.reference_frame().copy()

    @property
    def rules(self) -> RulesFile | None:
        """Those that the native engine plays by. None under ViZDoom."""
        return self._rules

    @property
    def appearance(self) -> Appearance:
        """What each material looks like on this level, whether learned or dreamed."""
        return self._stream.appearance

    @property
    def repairs(self) -> int:
        """Counters redrawn on this level."""
        return self._stream.tally.repairs

    @property
    def restarts(self) -> int:
        """Times that the picture was started again from the state on this level."""
        return self._stream.tally.restarts

    @property
    def grounding(self) -> str:
        return self._stream.grounding.label

    @grounding.setter
    def grounding(self, name: str) -> None:
        self._stream.grounding = self.pipeline.usable(Grounding.named(name))

    @property
    def dream(self) -> int | None:
        return self._dream

    @dream.setter
    def dream(self, seed: int | None) -> None:
        seed = None if seed is None else check_seed(seed, "dream")
        self._cover(self._stream, self.state, seed, self._rerolls)
        self._stream.forget()
        self._dream = seed

    @property
    def rerolls(self) -> dict[int, int]:
        """By material: the seed that it is dreamed from, where that is not the game's."""
        return dict(self._rerolls)

    @rerolls.setter
    def rerolls(self, seeds: Mapping[int, int]) -> None:
        seeds = {int(material): check_seed(seed) for material, seed in seeds.items()}
        self._cover(self._stream, self.state, self._dream, seeds)
        self._stream.forget()
        self._rerolls = seeds

    def restart(
        self, map: str | None = None, seed: int | None = None, skill: int | None = None, engine: str | None = None
    ) -> None:
        """Starts this map again, or another, with a pistol. A `seed`, `skill` or `engine` replaces the game's."""
        level = self.state.level if map in (None, self.state.map) else read_level(self.wads, map)
        seed, skill = (
            self._seed if seed is None else check_seed(seed),
            self._skill if skill is None else check_skill(skill),
        )
        rules = self._rules if engine is None else engines.choose_rules(engine, None) and (self._rules or RulesFile())
        self._begin(engines.start(self.wads, self.pipeline.art, level, skill, seed, rules, None))

    def fork(self) -> Self:
        """Another game that goes on from this moment by itself. The two share the model, and are closed separately."""
        saved, other = self.snapshot(), copy.copy(self)
        other.pipeline, other._engine = copy.copy(self.pipeline), None
        other._restore(saved, self.state.level)
        other.drawing, other._undoings = self.drawing, ()
        return other

    @staticmethod
    def draw_together(games: Sequence["Game"], actions: Sequence[Action]) -> list[Frame]:
        """The frames of a game and its forks in one batch, after `engine.step` has played these actions in each."""
        pipeline, states = games[0].pipeline, [game.engine.state for game in games]
        if any(game.pipeline.art is not pipeline.art for game in games):
            raise UserError("Only a game and its forks can be drawn together.")
        for game, state in zip(games, states, strict=True):
            is_covered = pipeline.rasterizer.changed_materials(state) <= game._covered
            if not is_covered or state.decor.materials != game._materials:
                game._cover(game._stream, state, game._dream, game._rerolls)
        drawings = pipeline.draw([game._stream for game in games], states, actions)
        for game, drawing in zip(games, drawings, strict=True):
            game.drawing = drawing
        return [drawing.frame.copy() for drawing in drawings]  # the originals are the model's history

    def next_map(self) -> None:
        """Goes on to the following map with health, armour, weapons and ammo."""
        state, is_secret = self.state, engines.took_secret_exit(self.engine)
        level = read_level(self.wads, self.wads.map_after(state.map, is_secret))
        self._enter(level, state.player if state.player.health else None)

    def reload(self, wads: WadStack | None = None, rules: RulesFile | None = None) -> None:
        """Starts the level again from its files as they now are, and keeps the player's place and inventory.

        What is given is used in place of its file. If anything is broken, the game is as it was.
        """
        old, level = self.engine, self.state.level
        if rules is None and self._rules:
            rules = RulesFile.read(self._rules.path) if self._rules.path else self._rules
        rules = engines.choose_rules(engines.name_for(self._rules), rules)
        wads = wads or WadStack(self.wads.files[1:], self.wads.files[0])
        if [wad.lumps for wad in wads.wads] != [wad.lumps for wad in self.wads.wads]:
            level = read_level(wads, level.name)
        pipeline = self._pipeline_for(wads)
        names, ids = self.pipeline.art.names, pipeline.art.ids
        rerolls = {ids[names[material]]: seed for material, seed in self._rerolls.items() if names[material] in ids}
        engine = engines.start_again(old, wads, pipeline.art, level, rules)
        self.wads, self.pipeline, self._rerolls = wads, pipeline, rerolls
        self._begin(engine)

    def _pipeline_for(self, wads: WadStack) -> Pipeline:
        """The game's own, unless those WADs may hold other art."""
        pipeline = self.pipeline
        if [wad.besides_maps for wad in wads.wads] == [wad.besides_maps for wad in self.wads.wads]:
            return pipeline
        steps, guidance = len(pipeline.sampler.sigmas) - 1, pipeline.sampler.guidance
        return open_pipeline(pipeline.model, wads, steps, guidance, pipeline.rasterizer.name)

    @property
    def files(self) -> GameFiles:
        rules = self._rules.name if self._rules and self._rules.text else ""
        return GameFiles(tuple(self.wads.portable_paths), rules)

    def snapshot(self) -> Snapshot:
        iwad, *add_ons = self.wads.portable_paths
        settings = {
            "iwad": iwad,
            "wad": add_ons or None,
            "sha256": self.wads.checksums,
            "model": self._model_folder,
            "model_identity": self.pipeline.model.identity,
            "steps": len(self.pipeline.sampler.sigmas) - 1,
            "guidance": asdict(self.pipeline.sampler.guidance),
            "dream": self._dream,
            "rerolls": list(self._rerolls.items()),
            "wishes": dict(self._wishes),
        }
        return Snapshot(settings, engines.export(self.engine), self._stream.export())

    def restore(self, saved: Snapshot) -> None:
        """Goes back to a snapshot, with its settings, WADs and rules. If that fails, the game is as it was."""
        if not isinstance(saved, Snapshot):
            raise UserError(f"restore takes what snapshot() returned, not {saved!r}. Game.load opens a file.")
        before, level = (self.wads, self.pipeline), self.state.level
        try:
            if saved.settings["sha256"] != self.wads.checksums:
                wads = saved.open_wads()
                level = read_level(wads, saved.world["map"])
                self.wads, self.pipeline = wads, self._pipeline_for(wads)
            self._restore(saved, level)
        except BaseException:
            self.wads, self.pipeline = before
            raise
        self._undoings = ()

    def _restore(self, saved: Snapshot, level: Level) -> None:
        pipeline, settings, world, picture = self.pipeline, saved.settings, saved.world, saved.picture
        if settings["model_identity"] != pipeline.model.identity:
            warnings.warn("This was saved with other weights: the world is exact, its pictures differ.", stacklevel=2)
        sampler = Sampler(pipeline.model.denoiser, settings["steps"], settings.get("guidance", 1.0))
        level = level if world["map"] == level.name else read_level(self.wads, world["map"])
        rerolls, wishes = dict(settings.get("rerolls", ())), dict(settings.get("wishes", ()))
        Decor().after(_as_edits(wishes), level.sizes)
        with engines.closed_on_error(engines.restore(self.wads, pipeline.art, level, world, self.replaying)) as engine:
            pipeline.prepare_for(engine.state.decor)
            stream = pipeline.restore_stream(picture, engine.state)
            self._cover(stream, engine.state, settings["dream"], rerolls)
        self._go_on_with(engine, stream)
        self._wishes = wishes
        self._dream, self._rerolls, pipeline.sampler = settings["dream"], rerolls, sampler

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """It replaces a save, and any other file only with `overwrite`."""
        inputs = [*self.wads.files, self.files.rules, self._model_folder]
        write_save(Path(path).expanduser(), self.snapshot(), overwrite, inputs)

    @classmethod
    def load(
        cls,
        path: str | Path,
        wad: AddOns = None,
        iwad: str | Path | None = None,
        model: str | Path | None = None,
        device: str = "auto",
        rasterizer: str = "auto",
    ) -> Self:
        """Opens a save. Give `wad`, `iwad` or `model` if they have moved since."""
        return cls.of_snapshot(read_save(Path(path).expanduser()), path, wad, iwad, model, device, rasterizer)

    @classmethod
    def of_snapshot(
        cls,
        saved: Snapshot,
        name: str | Path = "The snapshot",
        wad: AddOns = None,
        iwad: str | Path | None = None,
        model: str | Path | None = None,
        device: str = "auto",
        rasterizer: str = "auto",
    ) -> Self:
        """A new game that goes on from it. Errors begin with `name`."""
        with blaming(name):
            settings = saved.settings
            wad, iwad, model = wad or settings["wad"], iwad or settings["iwad"], model or settings["model"]
            rules = engines.saved_rules(saved.world)
            picture = {"model": model, "dream": settings["dream"], "device": device, "rasterizer": rasterizer}
            game = cls(saved.world["map"], wad, iwad, None, rules, **picture)
            try:
                saved.check_wads(game.wads)
                game.restore(saved)
            except BaseException:
                game.close()
                raise
        return game

    def close(self) -> None:
        self._is_closed = True
        if self._engine:
            self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    @property
    def engine(self) -> engines.Engine:
        if self._is_closed or not self._engine:
            raise UserError("This game has been closed.")
        return self._engine

    def _enter(self, level: Level, carried: Player | None = None) -> None:
        self._begin(engines.start(self.wads, self.pipeline.art, level, self._skill, self._seed, self._rules, carried))

    def _begin(self, engine: engines.Engine) -> None:
        pipeline, before, level = self.pipeline, self._stream, engine.level
        warn_of_gaps(pipeline, self.wads, engine)
        stream = pipeline.open_stream(before.grounding, engine.seed, before.recovers, before.memory is not None)
        with engines.closed_on_error(engine):
            engine.redecorate(engine.state.decor.after(_as_edits(self._wishes), level.sizes))
            for edit in engines.triggered_edits(engine):
                prepare_for(pipeline, engine, [edit])
            self._cover(stream, engine.state, self._dream, self._rerolls)
        self._go_on_with(engine, stream)
        self._undoings = ()

    def _cover(self, stream: Stream, state: WorldState, dream: int | None, rerolls: Mapping[int, int]) -> None:
        changed = self.pipeline.rasterizer.changed_materials(state)
        dreamed = self.pipeline.dreams.cover(state.level, dream, self.progress, changed, rerolls)
        stream.appearance = self.pipeline.dreams.decorate(dreamed, state.decor)
        if stream.memory and stream is self._stream and state.decor.materials != self._materials:
            stream.memory.clear()  # a spare material may now stand for another
        self._covered, self._materials = changed, state.decor.materials

    def _go_on_with(self, engine: engines.Engine, stream: Stream) -> None:
        self.close()
        self._engine, self._stream, self.drawing, self._is_closed = engine, stream, None, False
        self._skill, self._seed = engine.skill, engine.seed
        self._rules = engine.rules if isinstance(engine, NativeEngine) else None
