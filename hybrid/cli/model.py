"""The `record` subcommand."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hybrid.cli.options import Actions, Iwad, Seed, Skill, Wad, Workers, split_names
from hybrid.cli.train import train as train
from logic.world.action import read_actions
from logic.world.errors import UserError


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
    policy: Annotated[str, Option(help="Who plays: explorer, ppo, random or human.")] = "explorer",
    agent: Annotated[Path | None, Option(help="For ppo: your own agent, not the shipped one.")] = None,
    train_steps: Annotated[int, Option(min=0, help="For ppo: train a new agent, and record it as it learns.")] = 0,
    generate: Annotated[
        str | None, Option(metavar="SENTENCE", help="Play levels that are generated from this.")
    ] = None,
    levels: Annotated[int, Option(help="For --generate: how many.")] = 10,
) -> None:
    """Record play, and galleries of all the art, to train on."""
    script = read_actions(actions) if actions else []
    if generate is not None and wad:
        raise UserError("--generate makes the WAD, so it cannot go with --wad.")

    from hybrid.worlds import generated_file
    from training.record import recorder

    wad = wad if generate is None else generated_file(generate, seed, levels, out)
    how = episodes, tics, seed, skill, gallery, script, workers, policy, agent, train_steps
    frames = recorder.record(out, wad, iwad, split_names(maps), *how)
    print(f"Recorded {frames:,} new frames in {out}")
