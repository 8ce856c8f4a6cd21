"""The `serve` subcommand."""

import warnings
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from hybrid.cli.options import (
    Device,
    Dream,
    Engine,
    GameFile,
    Grounding,
    Iwad,
    Map,
    ModelFolder,
    Rasterizer,
    Rules,
    Seed,
    Skill,
    Steps,
    Wads,
    WorldModel,
    chosen_model,
)


def serve(
    game_file: GameFile = None,
    map: Map = None,
    wad: Wads = None,
    iwad: Iwad = None,
    engine: Engine = None,
    rules: Rules = None,
    skill: Skill = 3,
    seed: Seed = 0,
    model: ModelFolder = None,
    world_model: WorldModel = None,
    grounding: Grounding = "materials",
    steps: Steps = 1,
    dream: Dream = None,
    device: Device = "auto",
    rasterizer: Rasterizer = "auto",
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8666,
    players: Annotated[int, Option(min=1, max=64, help="The most tabs at once. Each has a process of its own.")] = 4,
    origins: Annotated[list[str] | None, Option("--origin", help="Also allow this, such as a proxy's.")] = None,
) -> None:
    """Play in a browser. It prints a link, whose token is the only key to it."""
    from hybrid.frontends.server import app

    wad = [game_file, *(wad or ())] if game_file else wad
    settings = {"map": map, "wad": wad, "iwad": iwad, "engine": engine, "rules": rules, "skill": skill, "seed": seed}
    picture = {"grounding": grounding, "steps": steps, "dream": dream, "device": device, "rasterizer": rasterizer}
    start = partial(_open_game, model, world_model, settings | picture)
    if host not in ("127.0.0.1", "localhost", "::1"):
        warnings.warn("Other machines can reach this, and nothing is encrypted. An ssh tunnel is safer.", stacklevel=1)
    app.serve(
        app.Server(start, players, tuple(origins or ())), host, port, lambda link: print(f"Open {link}", flush=True)
    )


def _open_game(model: Path | None, world_model: str | None, settings: dict[str, Any]) -> Any:
    """Each player's process calls it."""
    from hybrid.game.game import Game

    return Game(model=chosen_model(model, world_model), **settings)
