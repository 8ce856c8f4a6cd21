"""Trains the denoiser: on recorded frames, or on a teacher's."""

import copy
import itertools
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from torch.utils.tensorboard import SummaryWriter

from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.sampler import Sampler
from training.train.experiment import Experiment
from training.train.footage import Footage
from training.train.frames import frame_loss
from training.train.loop import Run, optimise
from training.train.pool import Pool
from training.train.resuming import CURVES, DENOISER_CHECKPOINT
from training.train.validation import validate


@dataclass(frozen=True)
class TrainingData:
    """What a denoiser is trained and scored on."""

    footage: Footage
    validation: Footage | None = None
    teacher: Sampler | None = None


def fit_denoiser(
    denoiser: Denoiser, lessons: TrainingData, experiment: Experiment, recipe: dict[str, Any], checkpoints: Path
) -> tuple[Denoiser, float]:
    """Returns the moving average of its weights, which without `ema` is its last weights, and the seconds taken."""
    team, pool = PartialState(), Pool(lessons.footage, experiment, denoiser, lessons.teacher)
    average, board = copy.deepcopy(denoiser).eval(), None

    def losses(done: int) -> Callable[[], torch.Tensor]:
        nonlocal board
        if team.is_main_process:
            board = stack.enter_context(SummaryWriter(checkpoints / CURVES, purge_step=done + 1, flush_secs=10))
        return map(loss_at, itertools.count(done)).__next__

    def loss_at(step: int) -> torch.Tensor:
        crops = pool.batch(step)
        # For a researcher's network that draws random numbers of its own.
        torch.manual_seed(hash((experiment.seed, step, team.process_index)))
        return frame_loss(denoiser, crops, experiment.precision)

    def after_step(done: int, loss: float, rate: float) -> None:
        # Early on the average forgets sooner, or it would be mostly the untrained weights.
        _follow(average, denoiser, min(experiment.ema, done / (done + 9)))
        if board:
            board.add_scalar("loss", loss, done)
            board.add_scalar("rate", rate, done)
            if experiment.validate_every and (done % experiment.validate_every == 0 or done == experiment.steps):
                title = "validation" if lessons.validation else "training"
                validate(average, lessons.validation or lessons.footage, experiment.shares, board, title, done)

    copies = {"drawer": pool.drawer, "earlier drawer": pool.earlier_drawer, "average": average}
    run = Run(recipe, copies, after_step, experiment.checkpoint_seconds, team.num_processes > 1)
    with ExitStack() as stack:
        stack.callback(pool.close)
        path = checkpoints / DENOISER_CHECKPOINT
        return average, optimise(denoiser, losses, experiment.steps, experiment.rate, path, run)


def _follow(average: Denoiser, denoiser: Denoiser, decay: float) -> None:
    for slow, quick in zip(average.state_dict().values(), denoiser.state_dict().values(), strict=True):
        slow.copy_(quick.lerp(slow, decay) if decay and quick.is_floating_point() else quick)
