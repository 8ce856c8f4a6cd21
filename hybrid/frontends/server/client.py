"""One browser's game. It lives in a seat's process, where its methods are called one at a time."""

import io
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hybrid.frontends.server.protocol import Command, Input
from hybrid.frontends.warm_up import warm_up
from hybrid.game.game import Game
from hybrid.session.commands import CONSOLE_HELP
from hybrid.session.errands import Errands
from hybrid.session.explanations import EXPLANATIONS
from hybrid.session.jobs import Job
from hybrid.session.session import Session
from hybrid.session.slots import new_browser_slot
from logic.audio.music import tunes_at
from logic.audio.sounds import Listener
from logic.io.errors import UserError
from logic.world.action import Action

_PANEL_EVERY = 7  # ticks
_QUALITY = 92


class Client:
    """The session of one browser tab, with its own game and save slot."""

    def __init__(self, game: Game, report: Callable[[dict[str, Any]], None]) -> None:
        """`report` tells the page something in the middle of a tick."""
        self._game, self._session, self._listener = game, Session(game), Listener(game.wads)
        self._is_paused, self._is_stale, self._ticks = True, True, 0
        self._slot = new_browser_slot()  # this tab's own
        self._errands, self._report = Errands(self._session), report
        self._progress: list = []  # as the page was last told
        self._session.show_jobs(self._while_held)
        game.stream.draw_trial(game.state)
        warm_up(game.state)

    def files(self) -> list[Path]:
        return list(self._game.wads.files)

    def greeting(self) -> dict[str, Any]:
        """For a page that has just connected, which finds the game paused."""
        self._is_paused, self._is_stale, self._ticks = True, True, 0
        choices = {"maps": self._game.wads.map_names, "saves": self._saves(), "explanations": EXPLANATIONS}
        return choices | {"answer": CONSOLE_HELP}

    def tick(self, given: Input, commands: list[Command], draws: bool, players: int) -> tuple[bytes, dict[str, Any]]:
        """Returns a JPEG and a report, of which either may be empty. Without `draws` the game goes on unseen."""
        game, session, frame = self._game, self._session, None
        # The browser may be on this machine, and the default level is quick enough to leave it a share of the cores.
        is_quick = game.grounding == "materials" and not session.side_by_side
        self._errands.shares, job = players + is_quick, self._errands.job
        answer = [line for command in commands for line in _lines_or_error(partial(self._run, command))]
        answer += _lines_or_error(self._errands.poll)
        has_changed = bool(commands) or job is not self._errands.job
        self._is_stale |= has_changed
        if given.rewind and not self._is_paused:
            frame, self._is_stale = session.step_back() if draws else None, True
        else:
            session.end_rewind()
            if not (self._is_paused or session.is_waiting):
                turn = (given.turn + given.spin + 180) % 360 - 180
                action = Action(given.forward, given.strafe, turn, given.attack, given.use, given.run, given.weapon)
                session.play(action := session.steer(action))
                if draws or game.state.outcome or not session.may_skip_frames:
                    session.draw(action)
                self._is_stale = True
            if draws and self._is_stale:
                frame, self._is_stale = session.frame(), False
                if session.side_by_side:
                    frame = np.hstack([frame, session.side_by_side.panes()[1][0]])
        heard = self._listener.hear(game.state, game.engine.rules)
        sounds = [(each.lump, round(each.left, 2), round(each.right, 2)) for each in heard]
        report = {"answer": answer, "news": session.take_notices(), "sounds": sounds if draws else []}
        report["state"] = self._panel() if has_changed or (draws and self._ticks % _PANEL_EVERY == 0) else []
        report["saves"] = self._saves() if any(command.type == "save" for command in commands) else []
        self._ticks += 1
        picture = io.BytesIO()
        if frame is not None:
            Image.fromarray(frame).save(picture, "JPEG", quality=_QUALITY, subsampling=0)
        report = {name: value for name, value in report.items() if value}
        return picture.getvalue(), report | self._change_of_progress(self._errands.job)

    def close(self) -> None:
        self._errands.close()

    def _while_held(self, job: Job) -> None:
        if change := self._change_of_progress(job):
            self._report(change)

    def _change_of_progress(self, job: Job | None) -> dict[str, Any]:
        before = self._progress
        self._progress = [job.title, job.share and round(job.share, 2)] if job and job.is_slow else []
        return {} if self._progress == before else {"progress": self._progress}

    def _run(self, command: Command) -> list[str]:
        """Pausing belongs to the tab. A tab saves only to its own slot, and loads that one unless it names another."""
        name, text = command.type, command.text
        if name == "pause":
            self._is_paused = bool(text)
            return []
        if name == "save" or (name == "load" and not text):
            text = self._slot
        return self._errands.ask(name, text)

    def _saves(self) -> list[tuple[str, str]]:
        """The slots that tabs have saved this game in, each with what it holds. The newest is first."""
        return [(save.path.stem, str(save)) for save in self._session.slots.browser_saves()]

    def _captions(self) -> list[str]:
        if not (both := self._session.side_by_side):
            return []
        return [
            *(f"{level}: {figures}\nHere {EXPLANATIONS[level]}." for _, level, figures in both.panes()),
            both.footnote,
        ]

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
            "music": next(filter(game.wads.file, tunes_at(state)), ""),
            "captions": self._captions(),
            "nextWeapon": min(slots, key=lambda slot: (slot - player.weapon - 1) % 8),
        }


def _lines_or_error(run: Callable[[], list[str]]) -> list[str]:
    try:
        return run()
    except (UserError, OSError) as error:
        return [str(error)]
