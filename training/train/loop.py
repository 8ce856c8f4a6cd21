"""The optimisation loop that both networks are trained by, with progress and checkpoints."""

import json
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import reduce
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from logic.io.errors import UserError
from logic.io.files import replacing
from training.train.resuming import Goal, steps_done

_WARM_UP_STEPS = 100


@dataclass(frozen=True)
class Run:
    """What a run has beside its network and its loss."""

    recipe: Mapping[str, Any] = field(default_factory=dict)  # a checkpoint of another recipe is refused
    copies: Mapping[str, nn.Module] = field(default_factory=dict)  # of the network, which a checkpoint holds too
    after_step: Callable[[int, float, float], None] = lambda *_: None  # is told the steps done, the loss and the rate
    checkpoint_seconds: float = 60
    is_shared: bool = False  # every process of the launch takes part


def optimise(
    network: nn.Module,
    losses: Callable[[int], Callable[[], Tensor]],
    steps: int,
    rate: float,
    checkpoint: Path,
    run: Run | None = None,
) -> float:
    """Trains `network` up to `steps`, going on from `checkpoint` if there is one. Returns the seconds taken in all.

    `losses` is told the step to start at, and gives the function that computes each step's loss.
    """
    run = run or Run()
    leads = not run.is_shared or PartialState().is_main_process
    optimiser = torch.optim.AdamW(network.parameters(), rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    done = steps_done(checkpoint, Goal(run.recipe, steps))
    seconds = _resume(network, optimiser, run, checkpoint) if done else 0.0
    if run.is_shared and reduce(torch.tensor(float(done)).to(PartialState().device), "mean").item() != done:
        raise UserError(f"{checkpoint}: differs from machine to machine. Give them all the same checkpoints folder.")
    if done >= steps:
        return seconds
    began, next_loss = time.monotonic() - seconds, losses(done)
    saved, smoothed = time.monotonic(), math.nan
    progress = tqdm(range(done, steps), checkpoint.stem, total=steps, initial=done, mininterval=1, disable=not leads)
    for step in progress:
        rate_now = rate * min((step + 1) / min(_WARM_UP_STEPS, steps / 4), 1, 2 * (1 - step / steps))
        optimiser.param_groups[0]["lr"] = rate_now
        loss = next_loss()
        optimiser.zero_grad()
        loss.backward()
        if run.is_shared:
            _average([loss.detach(), *(each.grad for each in network.parameters() if each.grad is not None)])
        if not nn.utils.clip_grad_norm_(network.parameters(), 1.0).isfinite():
            raise UserError(f"Training diverged at step {step + 1}. Start again with a rate below {rate}.")
        optimiser.step()
        run.after_step(step + 1, loss.item(), rate_now)
        smoothed = loss.item() if math.isnan(smoothed) else 0.995 * smoothed + 0.005 * loss.item()
        progress.set_postfix(loss=f"{smoothed:.3f}", refresh=False)
        if leads and (step + 1 == steps or time.monotonic() - saved > run.checkpoint_seconds):
            saved = time.monotonic()
            _save(network, optimiser, run, (step + 1, saved - began), checkpoint)
    return saved - began


def _average(tensors: list[Tensor]) -> None:
    """Over the processes, in place and in one message."""
    means = reduce(torch.cat([each.flatten() for each in tensors]), "mean")
    for tensor, mean in zip(tensors, means.split([each.numel() for each in tensors]), strict=True):
        tensor.copy_(mean.view(tensor.shape))


def _save(
    network: nn.Module, optimiser: torch.optim.Optimizer, run: Run, progress: tuple[int, float], path: Path
) -> None:
    tensors = dict(network.state_dict())
    for name, parameter in network.named_parameters():
        tensors |= {f"{name}/{moment}": value for moment, value in optimiser.state[parameter].items()}
    for role, twin in run.copies.items():
        tensors |= {f"{name}/{role}": value for name, value in twin.state_dict().items()}
    with replacing(path) as temporary:
        packed = {name: tensor.contiguous().cpu() for name, tensor in tensors.items()}
        save_file(packed, temporary, {"progress": json.dumps(progress), "recipe": json.dumps(run.recipe)})


def _resume(network: nn.Module, optimiser: torch.optim.Optimizer, run: Run, path: Path) -> float:
    """Returns the seconds that the checkpoint took."""
    try:
        tensors = load_file(path)
        with safe_open(path, "pt") as file:
            _, seconds = json.loads(file.metadata()["progress"])
        weights = {name: tensor for name, tensor in tensors.items() if "/" not in name}
        network.load_state_dict(weights)
        for role, twin in run.copies.items():
            twin.load_state_dict({name: tensors.get(f"{name}/{role}", own) for name, own in weights.items()})
    except (SafetensorError, RuntimeError, KeyError, TypeError) as error:
        raise UserError(
            f"{path}: this checkpoint is damaged, or is another network's. Choose another folder."
        ) from error
    for name, parameter in network.named_parameters():
        if f"{name}/step" in tensors:
            # A fused optimiser needs its moments laid out in memory as their parameter is.
            moments = {
                key: torch.empty_like(parameter).copy_(tensors[f"{name}/{key}"]) for key in ("exp_avg", "exp_avg_sq")
            }
            optimiser.state[parameter] = moments | {"step": tensors[f"{name}/step"].to(parameter.device)}
    return seconds
