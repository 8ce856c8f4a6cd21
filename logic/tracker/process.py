"""One hidden ViZDoom process, playing one map."""

import contextlib
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterable
from pathlib import Path

import vizdoom
from vizdoom import Button, GameVariable

from logic.tracker.observation import Observation, SharedMemory, observe_through_api
from logic.tracker.staging import Start, stage
from logic.world.action import Action
from logic.world.errors import UserError
from logic.world.state import Outcome
from logic.world.wad import WadStack

_BUTTONS = [
    Button.MOVE_FORWARD_BACKWARD_DELTA,
    Button.MOVE_LEFT_RIGHT_DELTA,
    Button.TURN_LEFT_RIGHT_DELTA,
    Button.ATTACK,
    Button.USE,
    *(getattr(Button, f"SELECT_WEAPON{slot}") for slot in range(1, 8)),
]
_FORWARD_THRUST = {False: 25, True: 50}  # walking, running
_STRAFE_THRUST = {False: 24, True: 40}
_SETTINGS = "+sv_cheats 1 +r_stretchsky 0 +cl_showsecretmessage 0"
_FAILURES = (vizdoom.ViZDoomErrorException, vizdoom.ViZDoomUnexpectedExitException)
_STARTING = threading.Lock()  # the working directory belongs to the whole process


class Process:
    def __init__(
        self,
        wads: WadStack,
        map_name: str,
        skill: int,
        seed: int,
        show_weapon: bool = True,
        start: Start | None = None,
        demo: Path | None = None,
    ) -> None:
        """With a `demo` it plays that, whatever actions it is given."""
        self.game = game = vizdoom.DoomGame()
        scratch = tempfile.TemporaryDirectory(prefix="hybrid-doom-", ignore_cleanup_errors=True)  # Windows locks
        self.close = weakref.finalize(self, _stop, game, scratch)
        game.set_doom_game_path(str(wads.iwad.path.absolute()))
        game.add_game_args(" ".join(["-file", *stage(Path(scratch.name), wads, map_name, start)]))
        game.set_doom_map(map_name)
        game.set_doom_skill(skill)
        game.set_seed(seed)
        game.set_doom_config_path(str(Path(scratch.name) / "settings.ini"))
        game.set_available_buttons(_BUTTONS)
        game.add_game_args(_SETTINGS)
        _choose_outputs(game, show_weapon)
        # ViZDoom litters its working directory, and obeys a settings file that it finds there.
        with _STARTING, contextlib.chdir(scratch.name):
            try:
                game.init()
            except _FAILURES as error:
                self.close()
                cause = f"{wads.files[-1]}: ViZDoom cannot start {map_name}: {str(error).strip()}"
                raise UserError(f'{cause} The engine "native" may play it.') from error
        if demo:
            game.replay_episode(str(shutil.copyfile(demo, Path(scratch.name) / "demo.lmp")))
        self._shared = SharedMemory.of(game)

    def advance(self, action: Action, commands: Iterable[str] = (), draw: bool = True) -> None:
        """Plays one tic. An undrawn tic is far quicker, and cannot be observed."""
        forward, strafe = action.forward * _FORWARD_THRUST[action.run], action.strafe * _STRAFE_THRUST[action.run]
        slots = [action.weapon == slot for slot in range(1, 8)]
        try:
            for command in commands:
                self.game.send_game_command(command)
            self.game.set_action([round(forward), round(strafe), -action.turn, action.attack, action.use, *slots])
            self.game.advance_action(1, draw)
        except (*_FAILURES, vizdoom.ViZDoomIsNotRunningException) as error:
            raise UserError(f"ViZDoom has stopped: {str(error).strip()}") from error

    def last_action(self) -> Action:
        """What a demo did in the last tic. It does not tell which weapon it asked for."""
        forward, strafe, turn, attack, use, *_ = self.game.get_last_action()
        run = abs(forward) > _FORWARD_THRUST[False] or abs(strafe) > _STRAFE_THRUST[False]
        moves = (
            max(-1, min(move / most[run], 1)) for move, most in ((forward, _FORWARD_THRUST), (strafe, _STRAFE_THRUST))
        )
        return Action(next(moves), next(moves), (180 - turn) % 360 - 180, bool(attack), bool(use), run)

    def observe(self) -> Observation:
        return self._shared.observe() if self._shared else observe_through_api(self.game)

    def number(self, name: str) -> float:
        return self.game.get_game_variable(getattr(GameVariable, name))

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
    game.set_render_decals(False)
    game.set_render_particles(False)
    game.set_render_messages(False)
    game.set_labels_buffer_enabled(True)
    game.set_objects_info_enabled(True)
    game.set_sectors_info_enabled(True)
    game.set_notifications_buffer_enabled(True)
    game.set_notifications_buffer_size(1)


def _stop(game: vizdoom.DoomGame, scratch: tempfile.TemporaryDirectory[str]) -> None:
    game.close()
    scratch.cleanup()
