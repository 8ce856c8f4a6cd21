"""The `distill` subcommand."""

from typing import Annotated

from typer import Option

from hybrid.cli.options import Device, Force, Guidance, split_names
from hybrid.cli.train import Checkpoints, Config, Out, Presets, Recordings, Seed, Steps, Validation, print_outcome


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
    print_outcome(trainer.train(recordings, out, *given, overwrite=force), out)
