"""One browser's game. Its methods run on the games' thread, a call at a time."""

import io
from dataclasses import asdict, dataclass
from typing import Any

from PIL import Image

from hybrid.frontends.server.protocol import Command, Input
from hybrid.game.game import Game
from hybrid.session.commands import COMMANDS, CONSOLE_HELP, run_command
from hybrid.session.explanations import EXPLANATIONS
from hybrid.session.session import Session
from hybrid.session.slots import new_browser_slot
from logic.audio.sounds import Listener
from logic.io.errors import UserError
from logic.world.action import Action

_PANEL_EVERY = 7  # ticks
_QUALITY = 92


@dataclass(frozen=True)
class Tick:
    """What one tick sends to the page."""

    picture: bytes  # a JPEG, or nothing if no frame was drawn
    report: dict[str, Any]  # for the page; it may be empty


class Client:
    """The session of one browser tab, with its own game and save slot."""

    def __init__(self, game: Game) -> None:
        self._game, self._session, self._listener = game, Session(game), Listener(game.wads)
        self._is_paused, self._is_stale, self._ticks = True, True, 0
        self._slot = new_browser_slot()  # this tab's own

    def greeting(self) -> dict[str, Any]:
        """For a page that has just connected, which finds the game paused."""
        self._is_paused, self._is_stale, self._ticks = True, True, 0
        choices = {"maps": self._game.wads.map_names, "saves": self._saves(), "explanations": EXPLANATIONS}
        return choices | {"answer": CONSOLE_HELP}

    def tick(self, given: Input, commands: list[Command], draws: bool) -> Tick:
        """Without `draws` the game goes on, and its frame is dropped."""
        game, session, frame = self._game, self._session, None
        answer = [line for command in commands for line in self._run(command)]
        self._is_stale |= bool(commands)
        if given.rewind and not self._is_paused:
            frame, self._is_stale = session.step_back() if draws else None, True
        else:
            session.end_rewind()
            if not (self._is_paused or session.is_waiting):
                turn = (given.turn + given.spin + 180) % 360 - 180
                action = Action(given.forward, given.strafe, turn, given.attack, given.use, given.run, given.weapon)
                session.play(action := session.steer(action))
                if draws or game.state.outcome:
                    session.draw(action)
                self._is_stale = True
            if draws and self._is_stale:
                frame, self._is_stale = session.frame(), False
        heard = self._listener.hear(game.state, game.engine.rules)
        sounds = [(each.lump, round(each.left, 2), round(each.right, 2)) for each in heard]
        report = {"answer": answer, "news": session.take_notices(), "sounds": sounds if draws else []}
        report["state"] = self._panel() if commands or (draws and self._ticks % _PANEL_EVERY == 0) else []
        report["saves"] = self._saves() if any(command.type == "save" for command in commands) else []
        self._ticks += 1
        picture = io.BytesIO()
        if frame is not None:
            Image.fromarray(frame).save(picture, "JPEG", quality=_QUALITY, subsampling=0)
        return Tick(picture.getvalue(), {name: value for name, value in report.items() if value})

    def close(self) -> None:
        self._game.close()

    def _run(self, command: Command) -> list[str]:
        """Pausing belongs to the tab. A tab saves only to its own slot, and loads that one unless it names another."""
        name, text = command.type, command.text
        if name == "pause":
            self._is_paused = bool(text)
            return []
        if name == "save" or (name == "load" and not text):
            text = self._slot
        try:
            answer = run_command(self._session, name, text)
        except (UserError, OSError) as error:
            return [str(error)]
        if COMMANDS[name].outdates_frame:
            self._game.redraw()
        if name == "grounding":
            self._session.draw(Action())  # a first frame is given more than its level, and would show no change
        return answer

    def _saves(self) -> list[tuple[str, str]]:
        """The slots that tabs have saved this game in, each with what it holds. The newest is first."""
        return [(save.path.stem, str(save)) for save in self._session.slots.browser_saves()]

    def _panel(self) -> Any:
        game, state = self._game, self._session.shown_state
        player, actors = state.player, state.actors.columns
        ending = asdict(screen) if state is game.state and (screen := self._session.screen()) else None
        choices = {
            "map": state.map,
            "skill": str(game.engine.skill),
            "engine": game.engine.name,
            "grounding": game.grounding,
            "camera": game.camera,
        }
        slots = {*map(player.slot_of, player.weapons)} & {*range(1, 8)} or {0}
        rows = {
            "tic": state.tic,
            "place": f"{player.x:.0f}, {player.y:.0f}, facing {player.angle:.0f}°",
            "health, armour": f"{player.health}, {player.armor}",
            "weapon": player.weapon_kind,
            "ammo": ", ".join(f"{count} {name}" for name, count in player.ammo.items()),
            "keys": ", ".join(player.keys) or "none",
            "monsters alive": int((actors["monster"] & actors["alive"]).sum()),
            "look": state.look or "none",
            "dream": "off" if game.dream is None else game.dream,
            "repairs, restarts": f"{game.repairs}, {game.restarts}",
            "model": f"{1000 * game.stream.stopwatch.seconds.get('model', 0):.1f} ms",
        }
        if away := game.stream.home_notice(state.level):
            rows[game.grounding] = away
        return {
            "choices": choices,
            "rows": rows,
            "ending": ending,
            "nextWeapon": min(slots, key=lambda slot: (slot - player.weapon - 1) % 8),
        }
