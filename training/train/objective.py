"""What the training loop needs to know about a model: its batches, its losses and its schedule."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter


@dataclass(frozen=True)
class Schedule:
    """How long and how fast an objective is trained. The rate warms up, holds, and then falls linearly to zero."""

    steps: int
    rate: float
    seed: int = 0
    decay_share: float = 0.5  # the share of the steps over which the rate falls
    max_grad_norm: float = 1.0  # each parameter group is clipped by itself
    ema: float = 0.0  # the decay of the weights' moving average; with 0 the average is the last weights
    precision: str = "float32"
    validate_every: int = 0
    checkpoint_seconds: float = 60


class Objective(nn.Module):
    """A network together with its training data and losses. A subclass puts all that it holds on its device.

    A checkpoint holds every submodule, parameter and persistent buffer. Plain tensor attributes and networks that
    were passed through `frozen` stay out of it. A parameter may go without a gradient on any step.
    """

    network: nn.Module  # the part that is averaged, and saved in the model

    def batch(self, step: int) -> Any:
        """This process's share of a step's batch.

        For a run to resume exactly, it may depend only on `step`, on what a checkpoint holds, and on torch's global
        random generator, which the loop seeds for each step.
        """
        raise NotImplementedError

    def forward(self, batch: Any) -> dict[str, Tensor]:
        """Named scalar losses. The loop logs each of them, and minimises their sum."""
        raise NotImplementedError

    def parameter_groups(self) -> list[dict[str, Any]]:
        """AdamW's parameter groups. Each may set its own `lr`, `betas` and `weight_decay`."""
        return [{"params": [each for each in self.parameters() if each.requires_grad]}]

    def validate(self, average: Any, writer: SummaryWriter, step: int) -> None:
        """Logs scores and pictures of `average`, the moving average of `network`. Only the main process calls it."""

    def finish(self, average: Any) -> Any:
        """Returns the network that is saved in the model."""
        return average

    def close(self) -> None:
        """Releases what the objective holds, such as worker processes."""


def frozen(network: nn.Module) -> Callable[..., Any]:
    """Wraps a pretrained network so that an objective can call it, but neither trains nor checkpoints it."""
    return network.eval().requires_grad_(False).__call__
