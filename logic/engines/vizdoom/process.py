"""One hidden ViZDoom process, playing one map."""

import contextlib
import os
import re
import shutil
import signal
import sys
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import vizdoom
from vizdoom import Button, GameVariable

from logic.engines.scores import Standing
from logic.engines.vizdoom.observation import Observation, SharedMemory, observe_through_api
from logic.engines.vizdoom.scenario import Scenario
from logic.engines.vizdoom.scratch import Scratch
from logic.engines.vizdoom.staging import Start, stage
from logic.io.errors import UserError
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.buttons import FORWARD_THRUST, STRAFE_THRUST, thrust_action
from logic.world.state import Outcome

_BUTTONS = [
    Button.MOVE_FORWARD_BACKWARD_DELTA,
    Button.MOVE_LEFT_RIGHT_DELTA,
    Button.TURN_LEFT_RIGHT_DELTA,
    Button.ATTACK,
    Button.USE,
    *(getattr(Button, f"SELECT_WEAPON{slot}") for slot in range(1, 8)),
]
_SETTINGS = "+sv_cheats 1 +r_stretchsky 0 +cl_showsecretmessage 0"
_AMMO_VARIABLES = ("AMMO2", "AMMO3", "AMMO5", "AMMO6")  # by Doom's slots, in the order of `AMMO`
_FAILURES = (vizdoom.ViZDoomErrorException, vizdoom.ViZDoomUnexpectedExitException)
_STARTING = threading.Lock()  # the working directory belongs to the whole process
# The console gives a meaning to semicolons, quotes and dollar signs, and drops a longer command without a word.
_PLAIN_COMMAND = re.compile(r"[\w .+-]{1,127}", re.ASCII)
MAX_START_SECONDS, MAX_TIC_SECONDS = 120, 20


class Process:
    """Starts, steps and stops ViZDoom, and turns its failures into `UserError`."""

    def __init__(
        self,
        wads: WadStack,
        map_name: str,
        skill: int,
        seed: int,
        show_weapon: bool = True,
        start: Start | None = None,
        demo: Path | None = None,
        scenario: Scenario | None = None,
    ) -> None:
        """With a `demo` it plays that, whatever actions it is given. With a `scenario` it is played with `press`."""
        self.game = game = vizdoom.DoomGame()
        self.scratch = scratch = Scratch()
        self._monitor = _Monitor(game, scratch)
        mappings = contextlib.ExitStack()
        self.close = weakref.finalize(self, _stop, game, scratch, self._monitor, mappings, os.getpid())
        try:
            staged = stage(scratch.path, wads, map_name, start)
            if scenario:
                scenario.configure(game)
            game.set_doom_game_path(staged.iwad)
            game.add_game_args(" ".join(["-file", *staged.add_ons]))
            game.set_doom_map(staged.map_name)
            game.set_doom_skill(skill)
            game.set_seed(seed)
            game.set_doom_config_path(scratch.settings_name)
            game.set_available_buttons([getattr(Button, name) for name in scenario.buttons] if scenario else _BUTTONS)
            game.add_game_args(_SETTINGS)
            _choose_outputs(game, show_weapon)
            if demo:
                shutil.copyfile(demo, scratch.path / "demo.lmp")
            # ViZDoom litters its working directory, and obeys a settings file that it finds there.
            with _STARTING, contextlib.chdir(scratch.path), _signals_blocked():
                self._monitor.start()
                with self._monitor.limit(MAX_START_SECONDS):
                    game.init()
                    if demo:
                        game.replay_episode("demo.lmp")
        except _FAILURES as error:
            self.close()
            cause = f"{wads.files[-1]}: ViZDoom cannot start {map_name}: {self._monitor.explain(error)}"
            raise UserError(f'{cause} The engine "native" may play it.') from error
        except BaseException:
            self.close()
            raise
        self._shared = SharedMemory.of(game)
        if self._shared:
            mappings.callback(self._shared.close)

    def advance(self, action: Action, commands: Iterable[str] = (), draw: bool = True) -> None:
        """Plays one tic. An undrawn tic is far quicker, and cannot be observed."""
        forward, strafe = action.forward * FORWARD_THRUST[action.run], action.strafe * STRAFE_THRUST[action.run]
        slots = [action.weapon == slot for slot in range(1, 8)]
        self.press([round(forward), round(strafe), -action.turn, action.attack, action.use, *slots], 1, commands, draw)

    def press(self, buttons: Sequence[float], tics: int, commands: Iterable[str] = (), draw: bool = True) -> None:
        """Holds each button at its value for so many tics, of which the last may be drawn."""
        with self._watched(MAX_TIC_SECONDS):
            for command in commands:
                if not _PLAIN_COMMAND.fullmatch(command):
                    raise UserError(f"{command!r:.60} cannot go to ViZDoom's console, which takes only plain words.")
                self.game.send_game_command(command)
            self.game.set_action(buttons)
            self.game.advance_action(tics, draw)

    def new_episode(self, seed: int) -> None:
        with self._watched(MAX_START_SECONDS):
            self.game.set_seed(seed)
            self.game.new_episode()

    @contextlib.contextmanager
    def _watched(self, seconds: int) -> Iterator[None]:
        try:
            with self._monitor.limit(seconds):
                yield
        except (*_FAILURES, vizdoom.ViZDoomIsNotRunningException) as error:
            raise UserError(f"ViZDoom has stopped: {self._monitor.explain(error)}") from error

    def last_action(self) -> Action:
        """What a demo did in the last tic. It does not tell which weapon it asked for."""
        forward, strafe, turn, attack, use, *_ = self.game.get_last_action()
        return thrust_action(forward, strafe, (180 - turn) % 360 - 180, bool(attack), bool(use))

    def observe(self) -> Observation:
        return self._shared.observe() if self._shared else observe_through_api(self.game)

    def number(self, name: str) -> float:
        return self.game.get_game_variable(getattr(GameVariable, name))

    def standing(self) -> Standing:
        x, y, angle = map(self.number, ("POSITION_X", "POSITION_Y", "ANGLE"))
        names = "HEALTH", "ARMOR", "HITCOUNT", "KILLCOUNT", "SECRETCOUNT", *_AMMO_VARIABLES
        health, armor, hits, kills, secrets, *ammo = (max(int(self.number(name)), 0) for name in names)
        return Standing(x, y, angle, self.outcome(), health, armor, tuple(ammo), hits, kills, secrets)

    def outcome(self) -> Outcome | None:
        if not self.game.is_episode_finished():
            return None
        return "died" if self.game.is_player_dead() else "exited"


def _choose_outputs(game: vizdoom.DoomGame, show_weapon: bool) -> None:
    game.set_window_visible(False)
    game.set_screen_resolution(vizdoom.ScreenResolution.RES_320X240)
    game.set_screen_format(vizdoom.ScreenFormat.RGB24)
    game.set_render_hud(True)
    game.set_render_weapon(show_weapon)
    game.set_render_screen_flashes(True)
    game.set_render_minimal_hud(False)
    game.set_render_crosshair(False)
    game.set_render_decals(False)
    game.set_render_particles(False)
    game.set_render_messages(False)
    game.set_labels_buffer_enabled(True)
    game.set_objects_info_enabled(True)
    game.set_sectors_info_enabled(True)
    game.set_notifications_buffer_enabled(True)
    game.set_notifications_buffer_size(1)


class _Monitor(threading.Thread):
    """Kills a ViZDoom that hangs, since Python cannot handle Ctrl-C while it waits for one."""

    def __init__(self, game: vizdoom.DoomGame, scratch: Scratch) -> None:
        super().__init__(name="ViZDoom monitor", daemon=True)
        self._game, self._scratch, self._closing = game, scratch, threading.Event()
        self._seconds_left: int | None = None
        self._has_killed = False

    @contextlib.contextmanager
    def limit(self, seconds: int) -> Iterator[None]:
        self._seconds_left = seconds
        try:
            yield
        finally:
            self._seconds_left = None

    def explain(self, error: Exception) -> str:
        return "It no longer answers. A mod may loop for ever." if self._has_killed else str(error).strip()

    def _note_instance(self) -> bool:
        """ViZDoom tells its id only from the launch of its process until it is closed."""
        try:
            self._scratch.note_instance(self._game.get_instance_id())
        except (vizdoom.ViZDoomIsNotRunningException, OSError):
            return False
        return True

    def run(self) -> None:
        # The id is noted while `init` is still running, because we may be killed before that returns.
        while not self._note_instance() and not self._closing.wait(0.002):
            pass
        # Waits are counted, not read from a clock, so that a suspended game is not taken for a hung one.
        while not self._closing.wait(1):
            if (left := self._seconds_left) == 0:
                self._has_killed = True
                self._scratch.kill_vizdoom()
            elif left is not None and self._seconds_left is not None:
                self._seconds_left = left - 1

    def stop(self) -> None:
        self._closing.set()


@contextlib.contextmanager
def _signals_blocked() -> Iterator[None]:
    """ViZDoom inherits the mask, so it outlives a Ctrl-C or a closed terminal and ends when we close it."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [])
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _stop(
    game: vizdoom.DoomGame, scratch: Scratch, monitor: _Monitor, mappings: contextlib.ExitStack, owner: int
) -> None:
    if os.getpid() != owner:  # a forked copy of us must not end our game
        return
    try:
        mappings.close()  # Windows cannot remove a file that is mapped
        with monitor.limit(MAX_TIC_SECONDS):
            game.close()
    finally:
        monitor.stop()
        scratch.remove()
