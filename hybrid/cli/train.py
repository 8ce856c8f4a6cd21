"""The `train` subcommand, and the options that the other training commands share with it."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hybrid.cli.options import Device, Force, split_names
from logic.io.errors import UserError

if TYPE_CHECKING:
    from renderer.models.folder import Model

Recordings = Annotated[Path, Argument(help="A folder that `record` or `recordings import` made.")]
Out = Annotated[Path, Argument(help="The model's folder.")]
Presets = Annotated[list[str] | None, Option("--preset", help="Such as painter or world-model. It can be repeated.")]
Config = Annotated[Path | None, Option(help="A TOML file of settings, which win over the presets'.")]
Steps = Annotated[int | None, Option(min=0, help="Training steps of each network but the dreamer. 14,000 by default.")]
Seed = Annotated[int | None, Option(min=0, help="The same seed gives the same run. 0 by default.")]
Checkpoints = Annotated[Path | None, Option(help="Where to keep checkpoints and curves. Inside OUT if not given.")]
Validation = Annotated[Path | None, Option(help="Recordings to score as training goes, and not to train on.")]


def train(
    recordings: Recordings,
    out: Out,
    steps: Steps = None,
    dream_steps: Annotated[
        int | None, Option(min=0, help="Training steps of the dreamer, or 0 for none. 6,000 by default.")
    ] = None,
    seed: Seed = None,
    device: Device = "auto",
    checkpoints: Checkpoints = None,
    presets: Presets = None,
    config: Config = None,
    init: Annotated[str | None, Option(metavar="MODEL", help="Start from this model's folder, or `shipped`.")] = None,
    validation: Validation = None,
    force: Force = False,
) -> None:
    """Fit the texel embedding, and train the denoiser and the dreamer. Run it again to resume from a checkpoint."""
    from training.train.experiment import read_experiment

    experiment = read_experiment(split_names(presets), config, init=init)
    if "second-stage" in map(str.lower, split_names(presets)) and not experiment.init:
        raise UserError("The preset second-stage goes on from a first stage's model. Name that with --init.")

    from training.train import trainer

    given = steps, dream_steps, seed, device, checkpoints, experiment, validation
    print_outcome(trainer.train(recordings, out, *given, overwrite=force), out)


def print_outcome(model: "Model", out: Path) -> None:
    if model.folder:
        print(f"{out} holds this model already, so nothing was trained. Raise --steps to train it further.")
    elif model.checksums:  # of the processes of a launch, only the first has saved it
        print(f"Wrote {out}. Play it with: hybrid-doom play --model {shlex.quote(str(out))}")
