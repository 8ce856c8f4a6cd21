"""The `record` subcommand."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hybrid.cli.options import Actions, Iwad, Seed, Skill, Wad, Workers, split_names
from logic.world.action import read_actions


def record(
    out: Annotated[Path, Argument(help="The folder to record into. Episodes that it already has are kept.")],
    maps: Annotated[list[str] | None, Option("--map", help="Maps to play. All but the held-out if not given.")] = None,
    wad: Wad = None,
    iwad: Iwad = None,
    episodes: Annotated[int, Option(min=1, help="Episodes on each map.")] = 2,
    tics: Annotated[int, Option(min=1, help="Tics an episode.")] = 840,
    seed: Seed = 0,
    skill: Skill = 3,
    gallery: Annotated[bool, Option(help="Also record levels that show each picture from close by.")] = True,
    actions: Actions = None,
    workers: Workers = None,
) -> None:
    """Record the explorer's play, and galleries of all the art, to train on."""
    script = read_actions(actions) if actions else []

    from training.record import recorder

    frames = recorder.record(out, wad, iwad, split_names(maps), episodes, tics, seed, skill, gallery, script, workers)
    print(f"Recorded {frames:,} new frames in {out}")
