"""Makes the autoencoder's decoder sharp, against the painter's discriminator and perceptual loss."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor
from torch.nn import functional
from torch.utils.tensorboard import SummaryWriter

from renderer.appearance.embedding import TexelEmbedding
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.models.latent.autoencoder import BAR_MARGIN, CELL, VIEW_ROWS, Autoencoder
from renderer.models.latent.model import LatentModel
from renderer.models.latent.transformer import Transformer
from renderer.stream import draw_frames
from training import vgg
from training.train.adversarial import PatchDiscriminator, contrast_loss, perceptual_loss
from training.train.dataset import LONGEST_CLIP, RecordingDataset
from training.train.frame_crops import CROP_COLUMNS, CROP_ROWS, crop_frame, random_corners, random_frames, to_images
from training.train.objective import Objective
from training.train.objectives.autoencoder import log_reconstructions, reconstruction_loss
from training.train.stage import Run, Stage, check_has_autoencoder

_BAR_NOISE, _SMOOTH_SHARE = 0.04, 0.2
_CROPS_A_FRAME = 10  # how often a frame of a rollout is used
_PERCEPTUAL, _CONTRAST, _ADVERSARIAL = 2.0, 1.5, 0.15  # the losses' weights


def bar_loss(network: Autoencoder, bars: Tensor, latents: Tensor) -> Tensor:
    """The noise is about the size of the transformer's errors there."""
    errors = network.decode_bar(latents + _BAR_NOISE * torch.randn_like(latents)) - bars
    return (errors.square().mean((1, 2, 3)) + 2e-3).log().mean() / 2


class DecoderObjective(Objective):
    """Most of its latents are the transformer's, if there is one, since those are smoother than the encoder's."""

    network: Autoencoder

    def __init__(
        self, network: Autoencoder, transformer: Transformer | None, run: Run, embedding: TexelEmbedding
    ) -> None:
        super().__init__()
        self.network, self._run = network.requires_grad_(False), run
        # The transformer's latents do not say where a texture's grain lies, and only the deep layers forgive that.
        self._perceptual = perceptual_loss(run.device, vgg.BLOCK_ENDS)
        for parameter in network.decoder_parameters():
            parameter.requires_grad_(True)
        self.discriminator, self._dataset = run.new_network(PatchDiscriminator), RecordingDataset(run.play, embedding)
        self._models = {
            (each.art, level): LatentModel(transformer, network, each.art, level)
            for each in self._dataset.episodes
            for level in (LatentModel.levels_of(transformer) if transformer else ())
            if transformer
        }
        self._smooth = {name: each.detach().clone() for name, each in network.named_parameters() if each.requires_grad}
        self._round, self._rollouts = -1, list[tuple[Tensor, Frame]]()

    def batch(self, step: int) -> tuple[Tensor, ...]:
        """Crops of latents, the recorded crops, and where those lie; then whole status bars, and their latents."""
        experiment, state, network = self._run.experiment, PartialState(), self.network
        random = np.random.default_rng([experiment.seed, step, state.process_index])
        corners = random_corners(random, max(experiment.batch // (2 * state.num_processes), 2))
        count = len(corners) * 2 // 3 * bool(self._models)
        rollouts = self._rollouts_for(step, count)
        drawn = [rollouts[index] for index in random.integers(len(rollouts) or 1, size=count)]
        frames = [frame for _, frame in drawn] + random_frames(self._run.play, random, len(corners) - count)
        real, places = (
            to_images(np.stack([*map(crop_frame, frames, corners)]), network.device),
            torch.from_numpy(corners),
        )
        crops = [
            each[:, y : y + CROP_ROWS, x : x + CROP_COLUMNS] for (each, _), (y, x) in zip(drawn, corners, strict=False)
        ]
        with torch.no_grad():
            latents = torch.stack([*crops, *network.encode(real[count:], places[count:].to(network.device))])
        order = torch.from_numpy(random.permutation(len(real)))
        return latents[order], real[order], places[order].to(network.device), *self._status_bars(frames)

    def forward(self, batch: tuple[Tensor, ...]) -> dict[str, Tensor]:
        latents, real, corners, bars, bar_latents = batch
        fake, half = self.network.decode(latents, corners).float(), len(real) // 2
        # In place of the painter's light and nearness, it is told the coarse brightness and where the status bar is.
        light = functional.avg_pool2d(real.mean(1, keepdim=True) + 1, 2 * CELL)
        rows = corners[:, :1] + torch.arange(real.shape[2], device=real.device) // CELL
        on_bar = (rows >= VIEW_ROWS)[:, None, :, None].expand_as(real[:, :1])
        given = torch.cat([functional.interpolate(light, real.shape[2:], mode="bilinear"), on_bar], 1)
        fooled, discriminator = self.discriminator.hinge_losses(fake[half:], real[half:], given[half:])
        return {
            "log_mse": reconstruction_loss(fake, real, corners),
            "bar": bar_loss(self.network, bars, bar_latents),
            "perceptual": _PERCEPTUAL * self._perceptual(fake, real),
            "contrast": _CONTRAST * contrast_loss(fake, real),
            "adversarial": _ADVERSARIAL * fooled,
            "discriminator": discriminator,
        }

    def parameter_groups(self) -> list[dict[str, Any]]:
        discriminator = {
            "params": list(self.discriminator.parameters()),
            "betas": (0.5, 0.99),
            "lr": 2 * self._run.experiment.rate,
        }
        return [{"params": self.network.decoder_parameters()}, discriminator]

    def validate(self, average: Autoencoder, writer: SummaryWriter, step: int) -> None:
        log_reconstructions(average, self._run, writer, step)

    @torch.no_grad()
    def finish(self, average: Autoencoder) -> Autoencoder:
        """Goes a little way back to the weights that it began with, as ESRGAN does: less noise at the same LPIPS."""
        for name, smooth in self._smooth.items():
            if not name.startswith("decode_bar"):
                average.get_parameter(name).lerp_(smooth, _SMOOTH_SHARE)
        return average

    @torch.no_grad()
    def _status_bars(self, frames: list[Frame]) -> tuple[Tensor, Tensor]:
        images = to_images(np.stack(frames)[:, (VIEW_ROWS - BAR_MARGIN) * CELL :], self.network.device)
        corners = torch.tensor([[VIEW_ROWS - BAR_MARGIN, 0]], device=images.device)
        return images[:, :, BAR_MARGIN * CELL :], self.network.encode(images, corners)[:, :, BAR_MARGIN:]

    def _rollouts_for(self, step: int, count: int) -> list[tuple[Tensor, Frame]]:
        """The latents of short rollouts, each with its recorded frame. They do not depend on the decoder."""
        experiment, dataset = self._run.experiment, self._dataset
        if count and step // experiment.renew_every != self._round:
            self._round, self._rollouts = step // experiment.renew_every, []
            random = np.random.default_rng([experiment.seed, self._round, PartialState().process_index, 1])
            while (
                len(self._rollouts) * _CROPS_A_FRAME
                < min(experiment.renew_every, experiment.steps_of("decoder_steps")) * count
            ):
                episode, end = dataset.pick(random)
                level = Grounding.STATE if episode.has_some_state else Grounding.HISTORY
                model = self._models.get((episode.art, level), self._models[episode.art, Grounding.HISTORY])
                stream, first = dataset.stream(episode, model, model.spec.level, random), end - LONGEST_CLIP // 2
                stream.history = history = model.open_history()
                if model.needs_first_frame:
                    dataset.show(stream, episode, first - 1)
                for index in range(first, end + 1):
                    draw_frames([stream], [dataset.tic(episode, index)])
                    self._rollouts.append((history.latents[0].clone(), episode.frame(index)))
        return self._rollouts


class DecoderStage(Stage):
    name, steps_key = "decoder", "decoder_steps"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        check_has_autoencoder(run, self.name)

    @property
    def network_name(self) -> str:
        return "autoencoder"

    def objective(self, embedding: TexelEmbedding, networks: Mapping[str, Any]) -> Objective:
        return DecoderObjective(networks["autoencoder"], networks.get("transformer"), self.run, embedding)
