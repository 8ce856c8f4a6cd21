"""`Game`: an engine and a render stream, stepped together."""

import copy
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from tqdm import tqdm

from hybrid.game.omissions import warn_of_omissions
from hybrid.game.render_stream import ModelLike, RenderStream
from hybrid.game.saves import GameFiles, Snapshot, blaming, read_save, write_save
from hybrid.prompts.footage import Source
from hybrid.prompts.request import Scene
from hybrid.prompts.understanding import understand
from logic.bots.follower import follow
from logic.engines.engine import NATIVE, VIZDOOM, Engine, NotEditable, Progress, closed_on_error
from logic.engines.exits import map_ahead
from logic.engines.handover import Handover
from logic.engines.registry import (
    check_rules,
    choose_rules,
    read_rules_again,
    restore_engine,
    rules_of,
    saved_rules,
    start_engine,
)
from logic.io.errors import UserError
from logic.io.limits import check_seed, check_skill
from logic.rules.campaign import THE_END
from logic.rules.loader import RulesFile
from logic.wad.level import read_level
from logic.wad.order import start_after_the_end
from logic.wad.stack import AddOns, WadStack
from logic.world.action import Action
from logic.world.decor import Decor, is_decor, is_level_wide
from logic.world.edits import Edit, read_edit
from logic.world.state import WorldState
from renderer.conditions.history import Frame
from renderer.models.guidance import GuidanceLike
from renderer.pipeline import Pipeline
from renderer.stream import Drawing

MAX_UNDO_STEPS = 20


@dataclass(frozen=True)
class _BeforePrompt:
    """What `undo` goes back to."""

    decor: Decor
    lasting_decor: Mapping[str, str]
    snapshot: Snapshot | None  # None if the prompt changed only decor, so that undoing it loses no play
    prompted: tuple[dict[str, Any], ...]
    sets_camera: bool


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
        skill, seed, self.wads = check_skill(skill), check_seed(seed), WadStack(wad, iwad)
        packed = rules_of(self.wads) if rules is None else None
        if packed and engine and not choose_rules(engine, None):
            warnings.warn(f'{packed.name}: is not used, since rules need the engine "native".', stacklevel=2)
            packed = None
        rules = choose_rules(engine, packed or rules)
        level = read_level(self.wads, map)
        picture = grounding, steps, repair, memory, dream, device, guidance, rasterizer, hide
        stream = RenderStream(self.wads, model, *picture)
        check_rules(rules, self.wads, stream.art)
        self.replay_progress: Progress = partial(tqdm, desc="replaying", unit="tic", leave=False, delay=0.5)
        self._lasting_decor: Mapping[str, str] = {}  # by edit path, the decor that is kept from level to level
        self._undo_stack: tuple[_BeforePrompt, ...] = ()
        self.prompted: tuple[dict[str, Any], ...] = ()  # the edits of this level's prompts
        self.prompted_kinds: dict[int, str] = {}  # of the actors that those may name, by id
        self._is_closed = False
        self._named: frozenset[str] = frozenset()  # what it has warned that it ignores
        self._engine = start_engine(self.wads, stream.art, level, skill, seed, rules)
        self.stream = self._start_level(self.wads, self._engine, stream)

    @property
    def engine(self) -> Engine:
        if self._is_closed:
            raise UserError("This game has been closed.")
        return self._engine

    @property
    def state(self) -> WorldState:
        return self._engine.state

    @property
    def rules(self) -> RulesFile | None:
        """The file that the native engine plays by, or None under ViZDoom."""
        return self._engine.rules_file

    @property
    def files(self) -> GameFiles:
        return GameFiles(tuple(self.wads.portable_paths), self.rules.name if self.rules and self.rules.text else "")

    @property
    def pipeline(self) -> Pipeline:
        return self.stream.pipeline

    @property
    def drawing(self) -> Drawing | None:
        """The latest frame, with the G-buffer and the conditions that it came from."""
        return self.stream.drawing

    @property
    def repairs(self) -> int:
        """How many counters have been redrawn on this level."""
        return self.stream.repairs

    @property
    def restarts(self) -> int:
        """How many times the picture has been started again from the state on this level."""
        return self.stream.restarts

    @property
    def camera(self) -> str:
        return self.state.decor.camera

    @camera.setter
    def camera(self, name: str) -> None:
        self.edit({"set": "camera", "to": name})

    @property
    def grounding(self) -> str:
        return self.stream.grounding

    @grounding.setter
    def grounding(self, name: str) -> None:
        self.stream.grounding = name
        self.stream.warn_of_unlearned_art(self.wads, self.state.level)

    @property
    def dream(self) -> int | None:
        return self.stream.dream

    @dream.setter
    def dream(self, seed: int | None) -> None:
        self.stream.set_dreams(self.state, seed, self.rerolls)

    @property
    def rerolls(self) -> dict[int, int]:
        """The dream seed of each material that has one of its own."""
        return dict(self.stream.rerolls)

    @rerolls.setter
    def rerolls(self, seeds: Mapping[int, int]) -> None:
        self.stream.set_dreams(self.state, self.dream, seeds)

    def step(self, action: Action) -> Frame:
        """Plays one tic, and returns the frame that shows its result."""
        self.skip(action)
        return self.draw_together([self], [action])[0]

    def skip(self, action: Action) -> None:
        """Plays one tic, and draws nothing."""
        if not isinstance(action, Action):
            raise UserError(f"step takes an Action, such as Action(forward=1), not {action!r}.")
        with self.stream.stopwatch("engine"):
            self.engine.step(action)

    @staticmethod
    def draw_together(games: Sequence["Game"], actions: Sequence[Action]) -> list[Frame]:
        """Draws a game and its forks in one batch, after `skip` has played these actions in them."""
        return RenderStream.draw([game.stream for game in games], [game.engine.state for game in games], actions)

    def redraw(self) -> Frame:
        """Draws the world as it stands, with any edits. No time passes."""
        self.stream.clear_history()
        return self.draw_together([self], [Action()])[0]

    def reference_frame(self) -> Frame:
        """ViZDoom's own picture of this tic, for comparison only."""
        return self.engine.reference_frame().copy()

    def start_from(self, source: Source) -> None:
        """Makes a screenshot, or the end of a clip or a recording, the model's history."""
        self.stream.start_from(source, self.state)

    def edit(self, *edits: Mapping[str, Any]) -> None:
        """Makes all of the edits or none. `state` has them at once, and the next frame shows them."""
        self._edit(
            self.engine, [each for edit in edits for each in (edit if isinstance(edit, list | tuple) else [edit])]
        )

    def prompt(self, text: str | None = None, picture: Source | None = None) -> list[dict[str, Any]]:
        """Makes the edits that words, a picture or a clip ask for, and returns them. If it cannot, nothing changes.

        If they change more than the picture, ViZDoom hands its world over to the native engine.
        """
        running, handover = self.engine, Handover(self.engine, self.stream.art)
        try:
            edits = understand(Scene(running, self.stream.stylist), text, picture)
        except NotEditable:
            edits = understand(Scene(handover.twin, self.stream.stylist), text, picture)
        is_picture = all(is_decor(read_edit(edit)) for edit in edits)
        engine = running if is_picture or running.name == NATIVE else handover.successor()
        snapshot = None if is_picture else self.snapshot()
        sets_camera = any(each.get("set") == "camera" for each in edits)
        before = _BeforePrompt(self.state.decor, self._lasting_decor, snapshot, self.prompted, sets_camera)
        kinds = {actor.id: actor.kind for actor in engine.state.actors}
        self._edit(engine, edits)
        if engine is not running:
            self._engine = engine
            handover.finish()
        self._undo_stack = (*self._undo_stack, before)[-MAX_UNDO_STEPS:]
        self.prompted, self.prompted_kinds = (*self.prompted, *edits), self.prompted_kinds | kinds
        return edits

    def undo(self) -> None:
        """Takes back this level's latest prompt. If that changed the world, play goes back to the moment before it."""
        if not self._undo_stack:
            raise UserError("There is no prompt to undo on this level.")
        *earlier, before = self._undo_stack
        camera = None if before.sets_camera else self.camera
        if before.snapshot:
            self.restore(before.snapshot)
        else:
            self.engine.redecorate(before.decor)
            self.stream.clear_history()
        self._lasting_decor, self._undo_stack = before.lasting_decor, tuple(earlier)
        self.prompted = before.prompted
        if camera not in (None, self.camera):  # it was chosen since, and not by the prompt
            self.edit({"set": "camera", "to": camera})

    def instruct(self, text: str) -> Iterator[Action]:
        """The actions of an agent that follows the instruction. Play each before asking for the next."""
        return follow(text, self.stream.art, self.engine.rules, lambda: self.state)

    def restart(
        self, map: str | None = None, seed: int | None = None, skill: int | None = None, engine: str | None = None
    ) -> None:
        """Starts this map again, or another, with a pistol. A `seed`, `skill` or `engine` replaces the game's."""
        level = self.state.level if map in (None, self.state.map) else read_level(self.wads, map)
        seed = self._engine.seed if seed is None else check_seed(seed)
        skill = self._engine.skill if skill is None else check_skill(skill)
        rules = self.rules if engine is None else choose_rules(engine, None) and (self.rules or RulesFile())
        inherited = self._engine.inherited if map is None else None
        started = start_engine(self.wads, self.stream.art, level, skill, seed, rules, None, inherited)
        self._enter(self.wads, started, self.stream)

    @property
    def map_ahead(self) -> str | None:
        """The map that the exit leads to, or None if it ends the game."""
        if chosen := self.engine.chosen_map():
            return None if chosen == THE_END else self.wads.find_map(chosen)[0]
        return map_ahead(self.wads, self.state, self.engine.took_secret_exit())

    def next_map(self) -> None:
        """Goes on to the following map with health, armour, weapons and ammo. After the end, a new game begins."""
        old, player, ahead = self.engine, self.state.player, self.map_ahead
        if ahead is None:
            carried, inherited = None, None
            has_title = old.rules.game.title
            ahead = self.wads.find_map(None)[0] if has_title else start_after_the_end(self.wads, self.state.map)
        else:
            carried, inherited = player if player.health else None, self.state.variables
        level = read_level(self.wads, ahead)
        engine = start_engine(self.wads, self.stream.art, level, old.skill, old.seed, self.rules, carried, inherited)
        self._enter(self.wads, engine, self.stream)

    def reload(self, wads: WadStack | None = None, rules: RulesFile | None = None) -> None:
        """Starts the level again from its files as they now are, and keeps the player's place and inventory.

        What is given is used in place of its file. If anything is broken, the game is as it was.
        """
        old, level = self.engine, self.state.level
        wads = wads or WadStack(self.wads.files[1:], self.wads.files[0])
        rules = choose_rules(old.name, rules or (self.rules and read_rules_again(self.rules, wads)))
        if wads.checksums != self.wads.checksums:
            level = read_level(wads, level.name)
        stream = self.stream.for_wads(self.wads, wads)
        check_rules(rules, wads, stream.art)
        self._enter(wads, old.restarted(wads, stream.art, level, rules), stream)

    def snapshot(self) -> Snapshot:
        iwad, *add_ons = self.wads.portable_paths
        files = {"iwad": iwad, "wad": add_ons or None, "sha256": self.wads.checksums}
        settings, picture = self.stream.export()
        return Snapshot(files | settings | {"wishes": dict(self._lasting_decor)}, self.engine.export(), picture)

    def restore(self, saved: Snapshot) -> None:
        """Goes back to a snapshot, with its settings, WADs and rules. If that fails, the game is as it was."""
        if not isinstance(saved, Snapshot):
            raise UserError(f"restore takes what snapshot() returned, not {saved!r}. Game.load opens a file.")
        self._switch_to(*self._open_snapshot(saved))
        self._lasting_decor = saved.lasting_decor

    def fork(self) -> Self:
        """Another game that goes on from this moment by itself. The two share the model, and are closed separately."""
        other = copy.copy(self)
        _, other._engine, other.stream = self._open_snapshot(self.snapshot())
        other.stream.drawing, other._undo_stack = self.drawing, ()
        return other

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Writes a save. It replaces an earlier save, and any other file only with `overwrite`."""
        inputs = [*self.wads.files, self.files.rules, self.stream.model_folder]
        write_save(Path(path).expanduser(), self.snapshot(), overwrite, inputs)

    @classmethod
    def load(
        cls,
        path: str | Path,
        wad: AddOns = None,
        iwad: str | Path | None = None,
        model: ModelLike = None,
        device: str = "auto",
        rasterizer: str = "auto",
    ) -> Self:
        """Opens a save. Give `wad`, `iwad` or `model` if they have moved since."""
        return cls.from_snapshot(read_save(Path(path).expanduser()), path, wad, iwad, model, device, rasterizer)

    @classmethod
    def from_snapshot(
        cls,
        saved: Snapshot,
        name: str | Path = "The snapshot",
        wad: AddOns = None,
        iwad: str | Path | None = None,
        model: ModelLike = None,
        device: str = "auto",
        rasterizer: str = "auto",
    ) -> Self:
        """A new game that goes on from a snapshot. Error messages begin with `name`."""
        with blaming(name):
            settings = saved.settings
            wad, iwad = wad or settings["wad"], iwad or settings["iwad"]
            model = settings["model"] if model is None else model
            # The save has its own rules, which are taken as they are, whatever a later release would say of them.
            engine, rules = (NATIVE, RulesFile()) if saved_rules(saved.world) else (VIZDOOM, None)
            picture = {"model": model, "dream": settings["dream"], "device": device, "rasterizer": rasterizer}
            game = cls(saved.world["map"], wad, iwad, engine, rules, **picture)
            try:
                saved.check_wads(game.wads)
                game.restore(saved)
            except BaseException:
                game.close()
                raise
        return game

    def close(self) -> None:
        self._is_closed = True
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    def _edit(self, engine: Engine, edits: Sequence[Mapping[str, Any]]) -> None:
        given = [*map(read_edit, edits)]
        self.stream.prepare_for(given, engine.level)
        for ahead in {edit.next for edit in given} - {None, THE_END}:
            self.wads.find_map(ahead)
        engine.edit(given)
        self._lasting_decor = {**self._lasting_decor, **{str(e.set): e.to for e in given if is_level_wide(e)}}
        if not all(edit.set == "look" or edit.light is not None for edit in given):
            self.stream.clear_history()  # it shows the world from before the edits

    def _enter(self, wads: WadStack, engine: Engine, stream: RenderStream) -> None:
        self._switch_to(wads, engine, self._start_level(wads, engine, stream))

    def _start_level(self, wads: WadStack, engine: Engine, stream: RenderStream) -> RenderStream:
        """Gives a new engine the lasting decor, and returns a stream that is ready to draw its level."""
        level = engine.level
        with closed_on_error(engine):
            self._named = warn_of_omissions(engine, stream.art, self._named)
            stream.warn_of_unlearned_art(wads, level)
            engine.redecorate(engine.state.decor.after(_as_edits(self._lasting_decor), level.sizes))
            triggers = [each for each in engine.rules.triggers if each.map in ("", level.name.lower())]
            for edit in (edit for trigger in triggers for edit in trigger.do):
                stream.prepare_for([edit], level)
            return stream.started(engine.state, engine.seed)

    def _open_snapshot(self, saved: Snapshot) -> tuple[WadStack, Engine, RenderStream]:
        """Builds the parts of a saved game, and changes nothing in this one."""
        wads, level = self.wads, self.state.level
        if saved.settings["sha256"] != wads.checksums:
            wads = saved.open_wads()
        if wads is not self.wads or saved.world["map"] != level.name:
            level = read_level(wads, saved.world["map"])
        Decor().after(_as_edits(saved.lasting_decor), level.sizes)  # a damaged save fails now, not at the next map
        stream = self.stream.for_wads(self.wads, wads)
        with closed_on_error(restore_engine(wads, stream.art, level, saved.world, self.replay_progress)) as engine:
            return wads, engine, stream.restored(saved.settings, saved.picture, engine.state)

    def _switch_to(self, wads: WadStack, engine: Engine, stream: RenderStream) -> None:
        self._engine.close()
        self.wads, self._engine, self.stream = wads, engine, stream
        self._undo_stack, self.prompted, self._is_closed = (), (), False


def _as_edits(decor: Mapping[str, str]) -> list[Edit]:
    return [read_edit({"set": path, "to": text}) for path, text in decor.items()]
