"""The subcommands that train: `train`, `distill` and `ablate`."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hybrid.cli.options import AsJson, Device, Force, Guidance, Workers, check_share, split_names, wants_features
from logic.io.errors import UserError

if TYPE_CHECKING:
    from renderer.models.folder import Model

Recordings = Annotated[Path, Argument(help="A folder that `record` or `recordings import` made.")]
Out = Annotated[Path, Argument(help="The model's folder.")]
Presets = Annotated[list[str] | None, Option("--preset", help="Such as large or fine-tune. It can be repeated.")]
Config = Annotated[Path | None, Option(help="A TOML file of settings, which win over the presets'.")]
Steps = Annotated[int | None, Option(min=0, help="Training steps of the denoiser. 14,000 by default.")]
Seed = Annotated[int | None, Option(min=0, help="The same seed gives the same run. 0 by default.")]
Checkpoints = Annotated[Path | None, Option(help="Where to keep checkpoints and curves. Inside OUT if not given.")]
Validation = Annotated[Path | None, Option(help="Recordings to score as training goes, and not to train on.")]


def train(
    recordings: Recordings,
    out: Out,
    steps: Steps = None,
    dream_steps: Annotated[int | None, Option(min=0, help="The dreamer's; 0 for none. 9,000 by default.")] = None,
    seed: Seed = None,
    device: Device = "auto",
    checkpoints: Checkpoints = None,
    presets: Presets = None,
    config: Config = None,
    init: Annotated[str | None, Option(metavar="MODEL", help="Start from this model's folder, or `shipped`.")] = None,
    validation: Validation = None,
    force: Force = False,
) -> None:
    """Fit the texel embedding, and train the denoiser and the dreamer. Run it again to go on from a checkpoint."""
    from training.train.experiment import read_experiment

    experiment = read_experiment(split_names(presets), config, init=init)
    if "second-stage" in map(str.lower, split_names(presets)) and not experiment.init:
        raise UserError("The preset second-stage goes on from a first stage's model. Name that with --init.")

    from training.train import trainer

    given = steps, dream_steps, seed, device, checkpoints, experiment, validation
    _say_what_was_done(trainer.train(recordings, out, *given, overwrite=force), out)


def distill(
    recordings: Recordings,
    out: Out,
    teacher: Annotated[str, Option(metavar="MODEL", help="A model's folder, or `shipped`.")] = "shipped",
    teacher_steps: Annotated[int, Option(help="The teacher's denoising steps a frame.")] = 4,
    guidance: Guidance = "1",
    presets: Presets = None,
    config: Config = None,
    steps: Steps = None,
    seed: Seed = None,
    validation: Validation = None,
    device: Device = "auto",
    checkpoints: Checkpoints = None,
    force: Force = False,
) -> None:
    """Train a student to draw in one step what a large, guided or many-step teacher draws."""
    from training.train.experiment import read_experiment

    experiment = read_experiment(split_names(presets), config)

    from training.train import trainer

    played = trainer.Teacher(teacher, teacher_steps, guidance)
    given = steps, None, seed, device, checkpoints, experiment, validation, played
    _say_what_was_done(trainer.train(recordings, out, *given, overwrite=force), out)


def _say_what_was_done(model: "Model", out: Path) -> None:
    if model.folder:
        print(f"{out} holds this model already, so nothing was trained. Raise --steps to train it further.")
    elif model.checksums:  # of the processes of a launch, only the first has saved it
        print(f"Wrote {out}. Play it with: hybrid-doom play --model {shlex.quote(str(out))}")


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
