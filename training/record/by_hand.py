"""`record --policy human`: a person plays in the window, and ViZDoom's frames of that play are kept."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from hybrid.frontends.window.screen import has_display
from hybrid.frontends.window.window import Window
from hybrid.game.game import Game
from logic.io.errors import UserError
from training.record.episode import Tic, write_episode
from training.record.folder import file_stem


def record_by_hand(out: Path, wad: Path | None, iwad: Path | None, maps: Sequence[str], skill: int, seed: int) -> int:
    """An episode a life, until the window is closed. An exit leads to the next of `maps`, never a held-out one."""
    if not has_display():
        raise UserError("A person can only record in a window, and there is no display.")
    frames = place = 0
    with Game(maps[0], wad, iwad, skill=skill, seed=seed) as game, closing(Window(game)) as window:
        while not window.closed:
            if game.state.map not in maps:  # a save was loaded
                game.restart(maps[place])
            path = out / f"{file_stem(game.state.map)}-human-{time.time_ns()}.h5"
            about: dict[str, str | int] = {"policy": "human", "seed": game.engine.seed, "skill": game.engine.skill}
            frames += write_episode(path, game.wads, about, _life(game, window))
            window.wait_at_screen()
            if game.state.outcome:
                place = (place + (game.state.outcome == "exited")) % len(maps)
                game.restart(maps[place])
    return frames


def _life(game: Game, window: Window) -> Iterator[Tic]:
    """It also ends where a save or a changed WAD is loaded, since the frames would not follow from one another."""
    engine = game.engine
    with suppress(KeyboardInterrupt):
        while (action := window.next_action()) is not None:
            if game.engine is not engine:
                return
            window.play(action, may_skip=False)
            if game.state.outcome:
                return
            yield action, game.state, game.reference_frame()
    window.closed = True
