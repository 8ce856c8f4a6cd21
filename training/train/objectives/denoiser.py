"""Trains the denoiser on crops of recorded frames, or of a teacher's frames."""

import inspect
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from logic.io.errors import UserError
from renderer.appearance.embedding import TexelEmbedding
from renderer.conditions.grounding import Grounding
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.model import BlendModel
from renderer.models.blend.sampler import to_images
from renderer.models.own_code import network_class
from renderer.models.sampling import PURE_NOISE
from training.digests import digest_files
from training.train.crops import CROP_SIZE, Crop
from training.train.dataset import RecordingDataset
from training.train.objective import Objective
from training.train.replay_buffer import ReplayBuffer
from training.train.stage import Run, Stage
from training.train.validation import log_rollouts

_SAMPLING_STREAM = 2  # keeps these random numbers apart from those that make the examples
_ONE_STEP_SHARE = 0.7
_SIGMAS = (0.02, 0.8)  # the range of the later denoising steps
_ERROR_FLOOR = 4e-4  # a squared error of 40 dB; without it the log would care only for crops that are nearly exact


class DenoiserObjective(Objective):
    """Predicts the clean crop from a noisy one and its conditions."""

    network: Denoiser

    def __init__(self, network: Denoiser, run: Run, embedding: TexelEmbedding) -> None:
        super().__init__()
        self.network, self._experiment = network, run.experiment
        self._dataset = RecordingDataset([each for each in run.episodes if each.has_states], embedding)
        self._validation = RecordingDataset(run.validation, embedding) if run.validation else None
        self.replay = ReplayBuffer(self._dataset, run.experiment, network, run.teacher)

    def batch(self, step: int) -> list[Tensor]:
        """The fields of `Crop`, stacked. Each shard gives an equal share of the crops."""
        experiment, crops = self._experiment, []
        for number, shard in self.replay.shards(step, self.network).items():
            random = np.random.default_rng([experiment.seed, _SAMPLING_STREAM, step, number])
            chosen = random.integers(len(shard), size=experiment.batch // experiment.lanes)
            crops += [_with_noise(shard[index], random) for index in chosen]
        return [torch.from_numpy(np.stack(field)) for field in zip(*crops, strict=True)]

    def forward(self, batch: list[Tensor]) -> dict[str, Tensor]:
        pixels, vector, target, loss_mask, noise = (each.to(self.network.device) for each in batch[:-1])
        clean, sigma = to_images(target), batch[-1].to(vector)
        # Sampling starts from noise alone, so at that level the frame is left out here too.
        noisy = noise + clean * (sigma < PURE_NOISE).view(-1, 1, 1, 1)
        errors = (self.network(noisy, sigma, pixels.float(), vector) - clean).square() * loss_mask[:, None]
        # PSNR is a log, and this weighs every level of noise by how much it can still gain.
        return {"log_mse": (errors.mean((1, 2, 3)) + _ERROR_FLOOR).log().mean()}

    def validate(self, average: Denoiser, writer: SummaryWriter, step: int) -> None:
        title = "validation" if self._validation else "training"
        model, dataset = BlendModel(average), self._validation or self._dataset
        log_rollouts(lambda _: model, dataset, [Grounding.MATERIALS], writer, title, step)

    def close(self) -> None:
        self.replay.close()


class DenoiserStage(Stage):
    name = "denoiser"
    own_keys = (
        *("size", "widths", "depths", "hidden", "network", "context", "regressor", "workers"),
        *("history_dropout", "material_dropout", "action_dropout", "history_noise", "history_noise_share"),
    )

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._network = _initial_denoiser(run)
        if own_network := run.experiment.network:
            source = Path(inspect.getfile(network_class(own_network)))
            self.recipe = {**self.recipe, "network_source": digest_files([source])}

    def objective(self, embedding: TexelEmbedding, networks: Mapping[str, Any]) -> Objective:
        return DenoiserObjective(self._network, self.run, embedding)


def _with_noise(crop: Crop, random: np.random.Generator) -> Crop:
    if crop.noise is not None:  # a teacher drew the target from this very noise
        return crop
    sigma = PURE_NOISE if random.random() < _ONE_STEP_SHARE else math.exp(random.uniform(*np.log(_SIGMAS)))
    return crop._replace(noise=random.standard_normal((3, CROP_SIZE, CROP_SIZE), np.float32) * sigma, sigma=sigma)


def _initial_denoiser(run: Run) -> Denoiser:
    """A student sees what its teacher sees, and starts from its weights if it is of the same shape."""
    experiment, init = run.experiment, run.init.denoiser if run.init else None
    if teacher := run.teacher.denoiser if run.teacher else None:
        context = teacher.config.context
        if "context" in experiment.model_fields_set and experiment.context != context:
            raise UserError(f"A student has its teacher's context, which is {context}, not {experiment.context}.")
        experiment = experiment.changed(context=context)
    denoiser = run.new_network(Denoiser, **experiment.architecture(dict(init.config) if init else None))
    if source := init or teacher:
        weights, own = source.state_dict(), denoiser.state_dict()
        added = [name for name in own.keys() - weights.keys() if "_earlier." not in name]
        if not added and all(name in own and own[name].shape == each.shape for name, each in weights.items()):
            denoiser.load_state_dict(own | weights)
        elif init:
            raise UserError(f"{experiment.init}: has another size, network or context than this experiment sets.")
    return denoiser
