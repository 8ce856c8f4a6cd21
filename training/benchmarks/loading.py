"""Times loading a save that was made after half an hour on one map."""

import tempfile
import time
from pathlib import Path

from tqdm import trange

from hybrid.game.game import Game
from hybrid.game.saves import read_save
from logic.bots.explorer import Explorer
from logic.io.errors import UserError
from logic.world.action import TICS_PER_SECOND


def time_loading(minutes: float = 30, map_name: str = "MAP12") -> dict[str, dict[str, float]]:
    """In seconds: into a running game, as a key does, and with `Game.load`, which loads the model too."""
    figures = {}
    for engine in ("native", "vizdoom"):
        with tempfile.TemporaryDirectory() as folder, Game(map_name, engine=engine) as game:
            _play(game, round(minutes * 60 * TICS_PER_SECOND))
            game.save(path := Path(folder) / "long.save")
            state, start = game.state.to_json(), time.perf_counter()
            game.restore(read_save(path))
            between = time.perf_counter()
            with Game.load(path) as loaded:
                seconds = {"in play": between - start, "Game.load": time.perf_counter() - between}
                if not state == game.state.to_json() == loaded.state.to_json():
                    raise UserError(f"The save under {engine} came back as another state.")
            figures[engine] = {name: round(each, 2) for name, each in seconds.items()}
            figures[engine] |= {"tics": game.state.tic, "kB": path.stat().st_size // 1000}
    return figures


def _play(game: Game, tics: int) -> None:
    """Lets the explorer play, and keeps it alive."""
    explorer = Explorer(0)
    for _ in trange(tics, desc="playing", leave=False, mininterval=5):
        game.engine.keep_alive()
        game.skip(explorer.act(game.state))
    game.redraw()
