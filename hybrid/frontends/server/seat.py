"""One browser's game. Its methods run on the games' thread, a call at a time."""

import io
from dataclasses import dataclass
from typing import Any

from PIL import Image

from hybrid.frontends.server.protocol import Command, Input
from hybrid.game import engines
from hybrid.game.game import Game
from hybrid.session.session import CONSOLE_HELP, Session, new_dream
from hybrid.session.slots import new_browser_slot
from hybrid.session.tally import tally
from logic.audio.sounds import Listener
from logic.io.errors import UserError
from logic.world.action import Action

_PANEL_EVERY = 7  # ticks
_QUALITY = 92


@dataclass(frozen=True)
class Tick:
    picture: bytes  # a JPEG, or nothing if no frame was drawn
    report: dict[str, Any]  # for the page; it may be empty


class Seat:
    def __init__(self, game: Game) -> None:
        self._game, self._session, self._listener = game, Session(game), Listener(game.wads)
        self._is_paused, self._is_stale, self._ticks = True, True, 0
        self._slot = new_browser_slot()  # this tab's own

    def greeting(self) -> dict[str, Any]:
        return {"maps": self._game.wads.map_names, "answer": CONSOLE_HELP, "saves": self._saves()}

    def tick(self, given: Input, commands: list[Command], draws: bool) -> Tick:
        """Without `draws` the game goes on, and its frame is dropped."""
        game, session, frame = self._game, self._session, None
        answer = [line for command in commands for line in self._obey(command)]
        self._is_stale |= bool(commands)
        if given.rewind and not self._is_paused:
            frame, self._is_stale = session.step_back() if draws else None, True
        else:
            session.rewinder.let_go()
            if not (self._is_paused or game.state.outcome):
                turn = (given.turn + given.spin + 180) % 360 - 180
                action = Action(given.forward, given.strafe, turn, given.attack, given.use, given.run, given.weapon)
                session.play(action := session.steer(action))
                if draws or game.state.outcome:
                    Game.draw_together([game], [action])
                self._is_stale = True
            if draws and self._is_stale:
                frame, self._is_stale = session.frame(), False
        sounds = [(each.lump, round(each.left, 2), round(each.right, 2)) for each in self._listener.hear(game.state)]
        report = {"answer": answer, "news": session.news(), "sounds": sounds if draws else []}
        report["state"] = self._panel() if commands or (draws and self._ticks % _PANEL_EVERY == 0) else []
        report["saves"] = self._saves() if any(command.type == "save" for command in commands) else []
        self._ticks += 1
        picture = io.BytesIO()
        if frame is not None:
            Image.fromarray(frame).save(picture, "JPEG", quality=_QUALITY, subsampling=0)
        return Tick(picture.getvalue(), {name: value for name, value in report.items() if value})

    def close(self) -> None:
        self._game.close()

    def _obey(self, command: Command) -> list[str]:
        game, session, text = self._game, self._session, command.text
        session.rewinder.let_go()
        try:
            match command.type:
                case "prompt":
                    return session.command(text)
                case "pause":
                    self._is_paused = bool(text)
                    return []
                case "automap":
                    session.shows_map = not session.shows_map
                    return []
                case "save":
                    session.save(self._slot)
                    return ["Saved"]
                case "load":
                    session.load(session.slots.path(text or self._slot))
                case "map":
                    session.restart(text)
                case "skill":
                    session.restart(skill=int(text) if text.isdecimal() else 0)
                case "engine" if engines.needs_native(game.rules):
                    raise UserError("This game's rules need the native engine.")
                case "engine":
                    session.restart(engine=text)
                case "next":
                    session.go_on()
                case "grounding":
                    game.grounding = text
                case "camera":
                    game.camera = text
                case "dream":
                    game.dream = new_dream() if text else None
        except (UserError, OSError) as error:
            return [str(error)]
        game.redraw()
        return []

    def _saves(self) -> list[tuple[str, str]]:
        """The slots that tabs have saved this game in, each with what it holds. The newest is first."""
        return [(save.path.stem, str(save)) for save in self._session.slots.browser_saves()]

    def _panel(self) -> Any:
        game, state = self._game, self._session.rewinder.state
        player, actors = state.player, state.actors.columns
        ending = {"heading": self._session.heading(), "rows": tally(game.engine)} if state.outcome else None
        choices = {
            "map": state.map,
            "skill": str(game.engine.skill),
            "engine": engines.name_for(game.rules),
            "grounding": game.grounding,
            "camera": game.camera,
        }
        rows = {
            "tic": state.tic,
            "place": f"{player.x:.0f}, {player.y:.0f}, facing {player.angle:.0f}°",
            "health, armour": f"{player.health}, {player.armor}",
            "weapon": player.weapon_kind,
            "ammo": " / ".join(map(str, player.ammo.values())),
            "keys": ", ".join(player.keys) or "none",
            "monsters alive": int((actors["monster"] & actors["alive"]).sum()),
            "look": state.look or "none",
            "dream": "off" if game.dream is None else game.dream,
            "repairs, restarts": f"{game.repairs}, {game.restarts}",
            "model": f"{1000 * game.pipeline.stopwatch.seconds.get('model', 0):.1f} ms",
        }
        return {"choices": choices, "rows": rows, "ending": ending}
