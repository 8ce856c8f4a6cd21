"""The optimisation loop that both networks are trained by, with progress and checkpoints."""

import json
import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from logic.world.errors import UserError
from logic.world.files import replacing

_CHECKPOINT_SECONDS = 60
_WARM_UP_STEPS = 100


def optimise(
    network: nn.Module, losses: Callable[[int], Callable[[], Tensor]], steps: int, rate: float, checkpoint: Path
) -> float:
    """Trains `network` up to `steps`, going on from `checkpoint` if there is one. Returns the seconds taken in all.

    `losses` is told the step to start at, and gives the function that computes each step's loss.
    """
    optimiser = torch.optim.AdamW(network.parameters(), rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    done, seconds = _resume(network, optimiser, checkpoint) if checkpoint.exists() else (0, 0.0)
    if done >= steps:
        return seconds
    began, next_loss = time.monotonic() - seconds, losses(done)
    saved, smoothed = time.monotonic(), math.nan
    progress = tqdm(range(done, steps), checkpoint.stem, total=steps, initial=done, mininterval=1)
    for step in progress:
        optimiser.param_groups[0]["lr"] = rate * min(
            (step + 1) / min(_WARM_UP_STEPS, steps / 4), 1, 2 * (1 - step / steps)
        )
        loss = next_loss()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
        optimiser.step()
        smoothed = loss.item() if math.isnan(smoothed) else 0.995 * smoothed + 0.005 * loss.item()
        progress.set_postfix(loss=f"{smoothed:.3f}", refresh=False)
        if step + 1 == steps or time.monotonic() - saved > _CHECKPOINT_SECONDS:
            saved = time.monotonic()
            _save(network, optimiser, step + 1, saved - began, checkpoint)
    return saved - began


def _save(network: nn.Module, optimiser: torch.optim.Optimizer, step: int, seconds: float, path: Path) -> None:
    tensors = dict(network.state_dict())
    for name, parameter in network.named_parameters():
        tensors |= {f"{name}/{moment}": value for moment, value in optimiser.state[parameter].items()}
    with replacing(path) as temporary:
        packed = {name: tensor.contiguous().cpu() for name, tensor in tensors.items()}
        save_file(packed, temporary, {"progress": json.dumps([step, seconds])})


def _resume(network: nn.Module, optimiser: torch.optim.Optimizer, path: Path) -> tuple[int, float]:
    try:
        tensors = load_file(path)
        with safe_open(path, "pt") as file:
            step, seconds = json.loads(file.metadata()["progress"])
        network.load_state_dict({name: tensor for name, tensor in tensors.items() if "/" not in name})
    except (SafetensorError, RuntimeError, KeyError, TypeError) as error:
        raise UserError(
            f"{path}: this checkpoint is damaged, or is another network's. Delete it to start again."
        ) from error
    for name, parameter in network.named_parameters():
        if f"{name}/step" in tensors:
            # A fused optimiser needs its moments laid out in memory as their parameter is.
            moments = {
                key: torch.empty_like(parameter).copy_(tensors[f"{name}/{key}"]) for key in ("exp_avg", "exp_avg_sq")
            }
            optimiser.state[parameter] = moments | {"step": tensors[f"{name}/step"].to(parameter.device)}
    return step, seconds
