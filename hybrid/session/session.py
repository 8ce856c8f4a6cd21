"""`Session`: a game that is being played, in the window, a browser or the editor. commands.py has its commands."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from hybrid.game.game import Game
from hybrid.game.saves import Snapshot, blaming, read_save, write_save
from hybrid.session import screens
from hybrid.session.automap import Automap
from hybrid.session.demos import DemoRecorder
from hybrid.session.jobs import Job, Result, track, wait_for
from hybrid.session.messages import messages
from hybrid.session.side_by_side import SideBySide
from hybrid.session.slots import AUTOSAVES, Slots
from hybrid.session.timeline import Timeline
from logic.engines.registry import saved_rules
from logic.io.errors import UserError
from logic.io.files import make_folder
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.state import WorldState
from renderer.conditions.history import Frame

REWIND_SECONDS = 20
_REWIND_TICS_PER_FRAME = 2
_CHECKPOINT_TICS = 2 * TICS_PER_SECOND
_AUTOSAVE_TICS = 180 * TICS_PER_SECOND
_MAX_NOTICES = 256  # the editor never takes them


class Session:
    """Adds to a `Game` a timeline, notices, an automap, save slots, demos and an agent that follows instructions."""

    def __init__(self, game: Game, autosaves: bool = False, timeline: Timeline | None = None) -> None:
        self.game, self._autosaves = game, autosaves
        self.timeline = timeline or Timeline(game, REWIND_SECONDS, _CHECKPOINT_TICS)
        self.demo: DemoRecorder | None = None
        self.shows_map = False
        self.side_by_side: SideBySide | None = None
        self._while_held: Callable[[Job], object] | None = None
        self._automap = Automap(game.state.level)
        self._agent: Iterator[Action] | None = None
        self._notices: deque[str] = deque(maxlen=_MAX_NOTICES)
        self._announced: WorldState | None = None  # the latest state whose messages are among the notices
        self._own_autosave: Path | None = None  # the one that this run wrote, or went on from
        self._recent_states: deque[WorldState] = deque(maxlen=REWIND_SECONDS * TICS_PER_SECOND)
        self._draw_past: Callable[[WorldState], Frame] | None = None  # set while rewinding
        self.on_screen: Callable[[screens.Screen], None] | None = None  # is told of each as it is passed
        self._last_save: Snapshot | None = None  # on this level, or else its start with what was carried there
        self._won: WorldState | None = None  # the game's last state, once its tally has been passed
        has_title = game.engine.rules.game.title and game.state.map == game.wads.find_map(None)[0]
        opening = [screens.title_screen(game)] * bool(has_title) + screens.before_level(game)
        self._screens = [] if game.state.tic else opening

    @property
    def is_the_owners(self) -> bool:
        """Whether whoever plays owns the files, as in the window. A browser's player may be a guest."""
        return self._autosaves

    def show_jobs(self, while_held: Callable[[Job], object]) -> None:
        """From now on, slow work is a job, and `while_held` is called every tic for which play has to wait for one."""
        self._while_held = while_held
        self.game.stream.dream_progress = partial(track, "Dreaming")
        self.game.replay_progress = partial(track, "Replaying")

    def hold(self, title: str, work: Callable[[], Result]) -> Result:
        """Does work that needs the game to itself."""
        return wait_for(title, work, self._while_held) if self._while_held else work()

    def start_agent(self, instruction: str) -> None:
        def announcing_the_end(actions: Iterator[Action]) -> Iterator[Action]:
            yield from actions
            self._notices.append("The agent has done it")

        self._agent = announcing_the_end(self.game.instruct(instruction))

    def stop_agent(self) -> None:
        self._agent = None

    def steer(self, action: Action) -> Action:
        """Returns the agent's action in place of the player's, unless there is no agent or the player takes over."""
        if action.forward or action.strafe or action.attack or action.use:
            self.stop_agent()
        try:
            # The world waits for a plan, since the agent must see every tic.
            if self._agent and (chosen := self.hold("Planning", partial(next, self._agent, None))):
                return chosen
        except UserError as error:
            self._notices.append(str(error))
        self.stop_agent()
        return action

    def play(self, action: Action) -> None:
        """Plays one tic without drawing it. A level that has ended stands still."""
        if self.game.state.outcome:
            return
        self._screens.clear()
        self._remember_state()
        if self.demo:
            self.demo.before_tic()
        self._announced = self.game.state
        self.timeline.play(action)
        if self.demo:
            self.demo.after_tic(action)
        self._collect_messages()
        if self.game.state.tic % _AUTOSAVE_TICS == 0:
            self.autosave()

    def draw(self, action: Action) -> None:
        """Draws the tic that `play` has just played with this action."""
        if self.side_by_side:
            self.side_by_side.draw(action)
        else:
            Game.draw_together([self.game], [action])

    @property
    def may_skip_frames(self) -> bool:
        """A model that is given only frames and actions would never learn of a turn in a tic that it did not draw."""
        return not (self.side_by_side or self.game.stream.model.needs_first_frame)

    def take_notices(self) -> list[str]:
        """Returns the messages that the player has not been shown yet."""
        self._collect_messages()
        return [self._notices.popleft() for _ in range(len(self._notices))]

    @property
    def automap(self) -> Automap:
        if self._automap.level is not self.game.state.level:
            self._automap = Automap(self.game.state.level)
        return self._automap

    def frame(self) -> Frame:
        """The game's latest frame, under the automap if that is on."""
        if not self.game.drawing:
            self.game.redraw()
        drawing = self.game.drawing
        assert drawing
        self.automap.look(drawing.gbuffer)
        if self.is_waiting and self.game.stream.bare_frame is not None and not self.game.state.outcome:
            return self.game.stream.bare_frame  # a message would show through the screen's text
        return self.automap.over(drawing.frame, self.game.state) if self.shows_map else drawing.frame

    @property
    def shown_state(self) -> WorldState:
        """The game's state, or while rewinding, the earlier one that is on screen."""
        return self._recent_states[-1] if self._draw_past else self.game.state

    def step_back(self) -> Frame:
        """Draws an earlier state. The engine is slow to go back, so it stays where it is until `end_rewind`."""
        self.stop_agent()
        if not self._draw_past:
            self._remember_state()
            self._draw_past = self.game.stream.open_preview()
        for _ in range(min(_REWIND_TICS_PER_FRAME, len(self._recent_states) - 1)):
            self._recent_states.pop()
        return self._draw_past(self.shown_state)

    def end_rewind(self) -> None:
        """Takes the game back to the state that `step_back` showed last, if it has been rewinding."""
        shown, self._draw_past = self.shown_state, None
        if shown is not self.game.state:
            self.hold("Rewinding", partial(self.timeline.seek, shown.tic))
            self.game.redraw()

    def restart(self, map: str | None = None, skill: int | None = None, engine: str | None = None) -> None:
        self.hold("Loading", partial(self.game.restart, map, skill=skill, engine=engine))
        self._begin_level()
        if map or skill or engine:  # a new game
            self._own_autosave, self._screens = None, screens.before_level(self.game)

    @property
    def is_waiting(self) -> bool:
        return bool(self._screens or self.game.state.outcome)

    def screen(self) -> screens.Screen | None:
        """What play is waiting at, until `go_on`."""
        if self._won is self.game.state:
            return screens.after_game(self.game)
        return screens.after_level(self.game) if self.game.state.outcome else next(iter(self._screens), None)

    def go_on(self) -> None:
        """Passes one screen. A death leads to the last save or the map's start, and an exit to the next map."""
        game = self.game
        if self.on_screen and (screen := self.screen()):
            self.on_screen(screen)
        if not game.state.outcome:
            del self._screens[:1]
        elif game.state.outcome == "died":
            self.hold("Loading", self._return_to_last_save)
        elif (is_last := game.map_ahead is None) and self._won is not game.state:
            self._won = game.state
        else:
            self.hold("Loading", game.next_map)
            self._begin_level()
            self._screens = [screens.title_screen(game)] * is_last + screens.before_level(game)
            self._last_save = game.snapshot()
            self.autosave()

    def _return_to_last_save(self) -> None:
        """The picture's settings stay. A save from before the game's files were changed would bring them back."""
        game, saved = self.game, self._last_save
        if saved and saved.settings["sha256"] == game.wads.checksums and saved_rules(saved.world) == game.rules:
            game.restore(replace(game.snapshot(), world=saved.world))
            game.redraw()
            self.stop_agent()
        else:
            self.restart()

    @property
    def slots(self) -> Slots:
        return Slots(self.game.files)

    def save(self, slot: str) -> Path:
        saved, path = self.game.snapshot(), self.slots.path(slot)
        make_folder(path.parent)
        with_map = replace(saved, picture=saved.picture | {"seen": self.automap.seen})
        self.hold("Saving", partial(write_save, path, with_map, not saved.is_dead))
        if not (saved.is_dead or slot.startswith(AUTOSAVES[0])):  # the clock may autosave a moment before a death
            self._last_save = saved
        return path

    def load(self, path: Path) -> None:
        """Goes on from a slot's file, with the WADs and rules that it names."""
        if not path.exists():
            raise UserError(f"Nothing has been saved as {path.stem} yet.")
        saved = read_save(path)
        with blaming(path):
            self.hold("Loading", partial(self.game.restore, saved))
            self._begin_level()
            self._automap.seen |= np.asarray(saved.picture.get("seen", False), bool)
        self._last_save = None if saved.is_dead else saved
        if path.stem in AUTOSAVES:
            self._own_autosave = path

    def autosave(self) -> str | None:
        """Returns an error message if it fails."""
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
            self._notices.append(f"The autosave failed: {error}")
            return self._notices[-1]
        return None

    def _begin_level(self) -> None:
        self._automap = Automap(level := self.game.state.level)
        self._last_save = None
        self._screens, title = [], screens.level_title(self.game)
        self._notices += [f"{level.name}: {title}"] * (title != level.name)
        self.stop_agent()

    def _remember_state(self) -> None:
        """Makes the game's state the last of the recent ones, and drops those that the timeline no longer holds."""
        self.timeline.sync()
        states, state = self._recent_states, self.game.state
        while states and states[-1].tic >= state.tic:
            states.pop()
        while states and states[0].tic < self.timeline.first:
            states.popleft()
        states.append(state)

    def _collect_messages(self) -> None:
        before, state = self._announced, self.game.state
        follows = before is not None and before.level is state.level and before.tic + 1 == state.tic
        if not before or (before.level, before.tic) != (state.level, state.tic):
            self._notices += messages(before if follows else None, state)
        self._announced = state
