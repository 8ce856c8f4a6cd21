"""The `train-looks` subcommand."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hybrid.cli.options import Device, Force
from hybrid.cli.train import Recordings


def train_looks(
    recordings: Recordings,
    out: Annotated[Path, Argument(help="The model's folder that gets the branch, as OUT/looks.")],
    model: Annotated[Path | None, Option(help="The frozen base. The shipped one if not given.")] = None,
    steps: Annotated[int, Option(min=1, help="Training steps of the branch.")] = 14_000,
    moments: Annotated[int, Option(min=2, help="Recorded tics to learn from. Each takes 0.7 MB.")] = 1200,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same run.")] = 0,
    device: Device = "auto",
    force: Force = False,
) -> None:
    """Train the side branch that draws weather, mood and lights, with the base model frozen."""
    from training.train.looks import trainer

    trainer.train_looks(recordings, out, model, steps, moments, seed, device, force)
    print(f"Wrote {out / 'looks'}")
