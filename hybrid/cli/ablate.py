"""The `ablate` subcommand."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hybrid.cli.options import AsJson, Device, Force, Workers, check_share, split_names, wants_features
from hybrid.cli.train import Recordings, Seed, Steps


def ablate(
    recordings: Recordings,
    out: Annotated[Path, Argument(help="The folder for all the models and their scores.")],
    rows: Annotated[list[str] | None, Option("--row", help="Such as regressor. All if not given.")] = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings that every row starts from.")] = None,
    steps: Steps = None,
    seed: Seed = None,
    maps: Annotated[list[str] | None, Option("--map", help="Held-out maps. All five if not given.")] = None,
    share: Annotated[float, Option(help="Of the minute that is scored on each map.")] = 1.0,
    features: Annotated[bool | None, Option(help="Feature distances. On if the `features` extra is there.")] = None,
    device: Device = "auto",
    workers: Workers = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Train a model for each ablation with equal steps, score them all, and print the table."""
    check_share(share)

    from training.evaluation.settings import EvalConfig
    from training.train import ablations
    from training.train.experiment import read_experiment

    scoring = EvalConfig(device=device, share=share, features=wants_features(features))
    base = read_experiment((), config, steps=steps, seed=seed)
    table = ablations.ablate(recordings, out, base, scoring, split_names(rows), split_names(maps), workers, force)
    print(json.dumps(table, indent=1) if as_json else ablations.as_text(table))
