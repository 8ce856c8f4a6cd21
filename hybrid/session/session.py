"""`Session`: a `Game` with messages, an automap, saves in slots, rewinding, demos, a console and an agent."""

import secrets
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from hybrid.game import engines
from hybrid.game.game import Game
from hybrid.game.saves import blaming, read_save, write_save
from hybrid.prompts.understanding import describe
from hybrid.session.automap import Automap
from hybrid.session.demos import DemoRecorder
from hybrid.session.messages import messages
from hybrid.session.rewind import Rewinder
from hybrid.session.slots import AUTOSAVES, Slots
from logic.io.errors import UserError
from logic.io.files import make_folder
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.decor import CAMERAS
from logic.world.state import WorldState
from renderer.conditions.history import Frame

CONSOLE_HELP = (
    'Ask for a change: "put three imps behind me", "fog", "green marble walls". /undo takes it back.',
    '/do sends the agent: "/do pick up the shotgun, then find the exit". Move to take over.',
)
_AUTOSAVE_TICS = 180 * TICS_PER_SECOND


class Session:
    def __init__(self, game: Game, autosaves: bool = False) -> None:
        self.game, self.rewinder, self._autosaves = game, Rewinder(game), autosaves
        self.demo: DemoRecorder | None = None
        self.shows_map = False
        self._automap, self._agent = Automap(game.state.level), iter(list[Action]())
        self._told: list[str] = []
        self._heard: WorldState | None = None
        self._was_using = False
        self._own_autosave: Path | None = None  # the one that this run wrote, or went on from

    def steer(self, action: Action) -> Action:
        """The agent's action, unless it has no errand or the player takes over."""
        if action.forward or action.strafe or action.attack or action.use:
            self._agent = iter(())
        try:
            return next(self._agent, action)
        except UserError as error:
            self._told.append(str(error))
            return action

    def play(self, action: Action) -> None:
        """One tic, not drawn. A level that has ended stands still."""
        game, recorders = self.game, [each for each in (self.rewinder, self.demo) if each]
        if game.state.outcome:
            return
        for recorder in recorders:
            recorder.before_tic()
        self._heard = game.state
        game.skip(action)
        for recorder in recorders:
            recorder.after_tic(action)
        self._hear(action.use and not self._was_using)
        self._was_using = action.use
        if game.state.tic % _AUTOSAVE_TICS == 0:
            self.autosave()

    def news(self) -> list[str]:
        """What the player has not been told yet."""
        self._hear(False)
        told, self._told = self._told, []
        return told

    @property
    def automap(self) -> Automap:
        if self._automap.level is not self.game.state.level:
            self._automap = Automap(self.game.state.level)
        return self._automap

    def frame(self) -> Frame:
        """The game's latest, under the automap if that is on."""
        if not self.game.drawing:
            self.game.redraw()
        drawing = self.game.drawing
        assert drawing
        self.automap.look(drawing.gbuffer)
        return self.automap.over(drawing.frame, self.game.state) if self.shows_map else drawing.frame

    def step_back(self) -> Frame:
        self._agent = iter(())
        return self.rewinder.step_back()

    def restart(self, map: str | None = None, skill: int | None = None, engine: str | None = None) -> None:
        self.game.restart(map, skill=skill, engine=engine)
        if map or skill or engine:  # a new game
            self._own_autosave = None
        self._automap, self._agent = Automap(self.game.state.level), iter(())

    def go_on(self) -> None:
        """After a death the map starts again, and after an exit the next."""
        if self.game.state.outcome == "died":
            self.restart()
        elif self.game.state.outcome:
            self.game.next_map()
            self._automap, self._agent = Automap(self.game.state.level), iter(())
            self.autosave()

    def heading(self) -> str:
        """Of a level that has ended."""
        if self.game.state.outcome == "died":
            return "You died"
        return f"{self.game.state.map} finished" + ", by a secret exit" * engines.took_secret_exit(self.game.engine)

    def next_camera(self) -> str:
        self.game.camera = CAMERAS[(CAMERAS.index(self.game.camera) + 1) % len(CAMERAS)]
        return f"Camera: {self.game.camera}"

    @property
    def slots(self) -> Slots:
        return Slots(self.game.files)

    def save(self, slot: str) -> Path:
        saved, path = self.game.snapshot(), self.slots.path(slot)
        make_folder(path.parent)
        write_save(path, replace(saved, picture=saved.picture | {"seen": self.automap.seen}), not saved.is_dead)
        return path

    def load(self, path: Path) -> None:
        """Goes on from a slot's file, with the WADs and rules that it names."""
        if not path.exists():
            raise UserError(f"Nothing has been saved as {path.stem} yet.")
        saved = read_save(path)
        with blaming(path):
            self.game.restore(saved)
            self._automap, self._agent = Automap(self.game.state.level), iter(())
            self._automap.seen |= np.asarray(saved.picture.get("seen", False), bool)
        if path.stem in AUTOSAVES:
            self._own_autosave = path

    def autosave(self) -> str | None:
        """Returns the news of a failure."""
        if not self._autosaves or self.game.state.outcome == "died":
            return None
        try:
            latest = self.slots.path(AUTOSAVES[0])
            if self._own_autosave == latest:
                self.save(AUTOSAVES[0])
            else:
                self.slots.add_autosave(self.save("auto-new"))
            self._own_autosave = latest
        except (UserError, OSError) as error:  # a full disk is no reason to stop playing
            self._told.append(f"The autosave failed: {error}")
            return self._told[-1]
        return None

    def command(self, line: str) -> list[str]:
        """Obeys a line of the console, and returns its answer."""
        word, _, rest = line.strip().partition(" ")
        try:
            match word.lower():
                case "/undo" | "undo" if not rest:
                    self.game.undo()
                    self._agent, answer = iter(()), ["Undone"]
                case "/do":
                    self._agent, answer = self._errand(self.game.instruct(rest)), ["The agent sets off"]
                case _ if word.startswith("/") or line.strip().lower() in ("", "help", "?"):
                    return list(CONSOLE_HELP)
                case _:
                    answer = describe(self.game.prompt(line))
        except engines.NotEditable:
            return ["Under ViZDoom, prompts change only the picture. Start a new game with the engine set to native."]
        except UserError as error:
            return [str(error)]
        self.game.redraw()
        return answer

    def _errand(self, actions: Iterator[Action]) -> Iterator[Action]:
        yield from actions
        self._told.append("The agent has done it")

    def _hear(self, began_using: bool) -> None:
        before, state = self._heard, self.game.state
        follows = before is not None and before.level is state.level and before.tic + 1 == state.tic
        if not before or (before.level, before.tic) != (state.level, state.tic):
            self._told += messages(before if follows else None, state, began_using)
        self._heard = state


def new_dream() -> int:
    """A seed that is short enough to pass on to a friend."""
    return secrets.randbelow(100_000)
