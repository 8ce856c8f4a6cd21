"""The one training loop. accelerate averages the gradients over processes, mixes precisions and saves the state."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.tensorboard import SummaryWriter
from tqdm import trange

from logic.io.errors import UserError
from training.train.checkpoint import Checkpoint, Progress, Recipe
from training.train.objective import Objective, Schedule

_WARM_UP_STEPS = 100


def fit(objective: Objective, schedule: Schedule, path: Path, recipe: Recipe) -> tuple[Any, float]:
    """Trains to the end of the schedule, resuming from the checkpoint at `path`, which must be of the same recipe.

    Returns the moving average of the objective's network, and the seconds that all the steps have taken.
    """
    device = next(objective.network.parameters()).device
    accelerator = _accelerator(device, schedule.precision)
    average = AveragedModel(objective.network, multi_avg_fn=_ema(schedule.ema)).eval().requires_grad_(False)
    checkpoint = Checkpoint(path, recipe)
    done, seconds = checkpoint.progress(schedule.steps)
    if accelerator.reduce(torch.tensor(float(done), device=device), "mean").item() != done:
        raise UserError(f"{path}: differs from machine to machine. Give them all the same checkpoints folder.")

    adam = torch.optim.AdamW(objective.parameter_groups(), schedule.rate, (0.9, 0.98), weight_decay=0.01, fused=True)
    model, optimizer = accelerator.prepare(objective, adam)
    accelerator.prepare_model(average, evaluation_mode=True)  # so that checkpoints hold it
    if done:
        checkpoint.load(accelerator)
    if done == schedule.steps:
        return average.module, seconds
    # The scheduler is made anew and not restored, because a run may be resumed with more steps.
    scheduler = LambdaLR(adam, lambda step: _rate_factor(step, schedule), last_epoch=done - 1)

    with closing(objective), ExitStack() as stack:
        writer = None
        if accelerator.is_main_process:
            writer = stack.enter_context(SummaryWriter(checkpoint.logs, purge_step=done + 1, flush_secs=10))
        began, smoothed = time.monotonic() - seconds, None
        bar = trange(
            done, schedule.steps, desc=path.stem, total=schedule.steps, initial=done, mininterval=1, disable=not writer
        )
        for step in stack.enter_context(bar):
            # There are two seeds because the first batch after resuming may draw more numbers than usual.
            torch.manual_seed(hash((schedule.seed, step, accelerator.process_index, 0)))
            batch = objective.batch(step)
            torch.manual_seed(hash((schedule.seed, step, accelerator.process_index, 1)))
            losses = model(batch)
            optimizer.zero_grad()
            accelerator.backward(sum(losses.values()))
            for group in optimizer.param_groups:
                if not accelerator.clip_grad_norm_(group["params"], schedule.max_grad_norm).isfinite():
                    raise UserError(f"Training diverged at step {step + 1}. Use a rate below {schedule.rate}.")
            optimizer.step()
            rate, done = scheduler.get_last_lr()[0], step + 1
            scheduler.step()
            average.update_parameters(objective.network)

            means = accelerator.reduce(torch.stack([*losses.values()]).detach(), "mean").tolist()
            if not writer:
                continue
            for name, value in zip(losses, means, strict=True):
                writer.add_scalar(f"losses/{name}", value, done)
            writer.add_scalar("loss", sum(means), done)
            writer.add_scalar("rate", rate, done)
            smoothed = sum(means) if smoothed is None else 0.995 * smoothed + 0.005 * sum(means)
            bar.set_postfix(loss=f"{smoothed:.4f}", refresh=False)
            is_last = done == schedule.steps
            if schedule.validate_every and (is_last or done % schedule.validate_every == 0):
                objective.validate(average.module, writer, done)
            if is_last or time.monotonic() - began - seconds > schedule.checkpoint_seconds:
                seconds = time.monotonic() - began
                checkpoint.save(accelerator, Progress(done, seconds))
    return average.module, seconds


def _accelerator(device: torch.device, precision: str) -> Accelerator:
    # accelerate fixes the precision and the device once for each process, and has no public way to change them.
    AcceleratorState._reset_state(reset_partial_state=not torch.distributed.is_initialized())
    return Accelerator(
        device_placement=False,
        mixed_precision="bf16" if precision == "bfloat16" else "no",
        cpu=device.type == "cpu",
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )


def _ema(decay: float) -> Callable[..., None]:
    def update(averages: list[Tensor], weights: list[Tensor], count: Tensor) -> None:
        # Early on the average forgets sooner, or it would be mostly the untrained weights.
        get_ema_multi_avg_fn(min(decay, (int(count) + 1) / (int(count) + 10)))(averages, weights, count)

    return update


def _rate_factor(step: int, schedule: Schedule) -> float:
    warm_up = min(_WARM_UP_STEPS, schedule.steps / 4)
    return min((step + 1) / warm_up, 1, (1 - step / schedule.steps) / schedule.decay_share)
