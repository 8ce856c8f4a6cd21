"""The `record` subcommand."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from hybrid.cli.options import Actions, Force, Iwad, Seed, Skill, Wad, Workers, refuse_flags, split_names
from logic.world.action import read_actions


def record(
    context: Context,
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
    policy: Annotated[str, Option(help="Who plays: explorer, tourist, ppo, random or human.")] = "explorer",
    agent: Annotated[Path | None, Option(help="For ppo: your own agent, not the shipped one.")] = None,
    train_steps: Annotated[int, Option(min=0, help="For ppo: train a new agent, and record it as it learns.")] = 0,
    generate: Annotated[
        str | None, Option(metavar="SENTENCE", help="Play levels that are generated from this.")
    ] = None,
    levels: Annotated[int, Option(help="For --generate: how many.")] = 10,
    plain: Annotated[
        bool, Option("--plain", help="Plain play: the bot is never moved, healed or handed anything.")
    ] = False,
    force: Force = False,
) -> None:
    """Record play, and galleries of all the art, to train on."""
    if generate is None:
        refuse_flags(context, ["levels"], "is for --generate")
    else:
        refuse_flags(context, ["wad"], "cannot go with --generate, which makes the WAD")
    if actions:
        refuse_flags(context, ["tics"], "cannot go with --actions, which are played to their end")
    if is_human := policy.strip().lower() == "human":
        refuse_flags(context, ["episodes", "tics"], "cannot go with --policy human, which records until you stop")
    if (is_human or train_steps) and not gallery:
        refuse_flags(context, ["workers"], "has nothing to share out here: this play takes one process")
    script = read_actions(actions) if actions else []

    from hybrid.worlds import generated_file
    from training.record import recorder
    from training.record.folder import check_recordings_folder

    if generate is not None:
        check_recordings_folder(out, force)
        wad = generated_file(generate, seed, levels, out)
    how = episodes, tics, seed, skill, gallery, script, workers, policy, agent, train_steps, plain, force
    frames = recorder.record(out, wad, iwad, split_names(maps), *how)
    print(f"Recorded {frames:,} new frames in {out}")
