"""Trains the latent world model's autoencoder to reconstruct crops of recorded frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from renderer.appearance.embedding import TexelEmbedding
from renderer.models.latent.autoencoder import CELL, COLOURS, DETAIL_RMS, VIEW_ROWS, Autoencoder
from renderer.models.sampling import to_bytes
from training.evaluation.metrics import psnr
from training.train.frame_crops import crop_frame, random_corners, random_frames, to_images
from training.train.objective import Objective
from training.train.stage import Run, Stage

_LATENT_NOISE = 0.04  # so that the decoder forgives the transformer's small errors
_BAR_WEIGHT = 2.0  # its digits must be legible
_VALIDATION_FRAMES = 24


def reconstruction_loss(drawn: Tensor, real: Tensor, corners: Tensor) -> Tensor:
    """The log of each crop's error, so that a dark room counts as much as a bright one, as it does in PSNR."""
    rows = corners[:, :1] + torch.arange(drawn.shape[2], device=corners.device) // CELL
    errors = (drawn - real).square().mean((1, 3)) * torch.where(rows < VIEW_ROWS, 1, _BAR_WEIGHT)
    return (errors.mean(1) + 2e-3).log().mean() / 2


@torch.no_grad()
def log_reconstructions(network: Autoencoder, run: Run, writer: SummaryWriter, step: int) -> None:
    frames = random_frames(run.validation or run.play, np.random.default_rng(0), _VALIDATION_FRAMES)
    images = network.decode(network.encode(to_images(np.stack(frames), network.device)))
    drawn, title = to_bytes(images).permute(0, 2, 3, 1).cpu().numpy(), "validation" if run.validation else "training"
    writer.add_scalar(f"{title} psnr/autoencoder", np.mean([*map(psnr, drawn, frames)]), step)
    writer.add_image(f"{title} samples/autoencoder", np.hstack([frames[0], drawn[0]]), step, dataformats="HWC")


class AutoencoderObjective(Objective):
    network: Autoencoder

    def __init__(self, network: Autoencoder, run: Run) -> None:
        super().__init__()
        self.network, self._run = network, run

    def batch(self, step: int) -> tuple[Tensor, Tensor]:
        experiment, state, device = self._run.experiment, PartialState(), self.network.device
        random = np.random.default_rng([experiment.seed, step, state.process_index])
        corners = random_corners(random, max(experiment.batch // (2 * state.num_processes), 1))
        crops = map(crop_frame, random_frames(self._run.play, random, len(corners)), corners)
        return to_images(np.stack([*crops]), device), torch.from_numpy(corners).to(device)

    def forward(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        real, corners = batch
        latents = self.network.encode(real, corners).float()
        drawn = self.network.decode(latents + _LATENT_NOISE * torch.randn_like(latents), corners)
        # Without a bound, the latents would grow until the noise meant nothing.
        excess = (latents[:, COLOURS:].square().mean((0, 2, 3)).sqrt() / DETAIL_RMS - 1).relu()
        return {"log_mse": reconstruction_loss(drawn, real, corners), "latent_size": 0.1 * excess.square().sum()}

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": list(self.network.parameters()), "lr": 2 * self._run.experiment.rate}]

    def validate(self, average: Autoencoder, writer: SummaryWriter, step: int) -> None:
        log_reconstructions(average, self._run, writer, step)


class AutoencoderStage(Stage):
    name = "autoencoder"
    steps_key = "autoencoder_steps"

    def objective(self, embedding: TexelEmbedding, networks: Mapping[str, Any]) -> Objective:
        start = networks.get(self.name)
        network = start.requires_grad_(True) if start else self.run.new_network(Autoencoder)
        return AutoencoderObjective(network, self.run)
