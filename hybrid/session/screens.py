"""The screens at which play waits: the title, the text before a level, its tally, and the end of the game."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hybrid.game.game import Game
from logic.rules.campaign import Chapter
from logic.world.action import TICS_PER_SECOND


@dataclass(frozen=True)
class Screen:
    heading: str
    text: str = ""
    rows: Mapping[str, str] = field(default_factory=dict)


def level_title(game: Game) -> str:
    return _chapter(game).title or game.state.level.title


def title_screen(game: Game) -> Screen:
    own = game.engine.rules.game
    return Screen(own.title or "Hybrid Doom", game.engine.written(own.text) if own.title else "A new game begins.")


def before_level(game: Game) -> list[Screen]:
    return [Screen(level_title(game), game.engine.written(text))] if (text := _chapter(game).before) else []


def after_level(game: Game) -> Screen:
    engine, state = game.engine, game.state
    counts = zip(("Kills", "Items", "Secrets"), engine.tally(), strict=True)
    rows = {name: f"{found} of {total}" for name, (found, total) in counts}
    rows["Time"] = "{}:{:02}".format(*divmod(state.tic // TICS_PER_SECOND, 60))
    if state.outcome == "died":
        return Screen(
            "You lose" if engine.rules.game.lose else "You died", engine.written(engine.rules.game.lose), rows
        )
    heading = f"{level_title(game)} finished" + ", by a secret exit" * engine.took_secret_exit()
    return Screen(heading, engine.written(_chapter(game).after), rows)


def after_game(game: Game) -> Screen:
    return Screen("You win", game.engine.written(game.engine.rules.game.win) or "That was the last map.")


def _chapter(game: Game) -> Chapter:
    return game.engine.rules.maps.get(game.state.map.lower(), Chapter())
