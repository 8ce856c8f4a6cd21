"""Trains the painter: first as a denoiser, and then at one step against a discriminator and a perceptual loss."""

import copy
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from logic.io.errors import UserError
from logic.wad.art import Art
from logic.wad.stack import WadStack
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.look_up import Appearance
from renderer.conditions.grounding import Grounding
from renderer.models.painter.cells import Cells, Source, cell_size, sizes_of_cells
from renderer.models.painter.conditions import pixel_inputs, surface_noise
from renderer.models.painter.layout import BEHIND_CELL, CELL_AT, Layout
from renderer.models.painter.model import PainterModel
from renderer.models.painter.network import STORED, Painter
from renderer.models.sampling import PURE_NOISE
from training.train.adversarial import PatchDiscriminator, contrast_loss, perceptual_loss
from training.train.dataset import RecordingDataset
from training.train.objective import Objective
from training.train.painter_crops import CROPS_A_CLIP, SIZE, Crop, FlatViews, rollout_crops
from training.train.stage import Run, Stage
from training.train.validation import log_rollouts

_DENOISING_SHARE = 0.3  # of a run that starts from nothing; one that goes on from a painter is all adversarial
_RECORDED = {False: 0.25, True: 0.5}  # the share of a batch that is from rollouts: as a denoiser, and adversarially
_NOISY = {False: 0.2, True: 0.08}  # the share that is at a later step's sigma, so that sampling in steps keeps working
_LOG_SIGMAS = (math.log(0.02), math.log(0.8))
_USES_A_CROP = 4
_ERROR_FLOOR = 0.02  # without it the log would care only for crops that are nearly exact
_PERCEPTUAL, _CONTRAST, _ADVERSARIAL = 2.0, 3.0, 0.15  # the losses' weights


class PainterObjective(Objective):
    """The encoder makes each cell's latent from its learned texels as it goes, so the grids are fitted with it."""

    network: Painter

    def __init__(self, network: Painter, run: Run, embedding: TexelEmbedding, denoising_steps: int) -> None:
        super().__init__()
        self.network, self._experiment, self._denoising_steps = network, run.experiment, denoising_steps
        self.discriminator = run.new_network(PatchDiscriminator)
        self.actor = copy.deepcopy(network).requires_grad_(False)  # the weights that drew this round's rollouts
        self._perceptual = perceptual_loss(run.device)
        self._dataset = RecordingDataset([each for each in run.episodes if each.has_states], embedding)
        self._validation = RecordingDataset(run.validation, embedding) if run.validation else self._dataset
        art = self._dataset.episodes[0].art
        others = [*(each.art for each in run.episodes), Art(WadStack(iwad="freedoom1.wad"))]
        sources = _learned_pictures(list(dict.fromkeys([art, *others])), embedding)
        self._hashes, self._cells = list(sources), Cells.of(sources.values())
        shapes, grids, pictures = self._cells.shapes, self._cells.grids, self._cells.pictures
        self._pictures = torch.from_numpy(pictures).to(run.device)
        self._sizes = torch.from_numpy(sizes_of_cells(shapes, grids, len(pictures))).to(run.device)
        self._flat = FlatViews(art, Appearance(art, embedding), Layout.of(art, self._hashes, shapes, grids))
        self._round, self._rollouts = -1, list[Crop]()

    def batch(self, step: int) -> tuple[bool, list[Tensor]]:
        """Whether the step is adversarial, and the fields of `Crop`, stacked, with each crop's sigma after them."""
        experiment, state, is_adversarial = self._experiment, PartialState(), step >= self._denoising_steps
        size, random = (
            experiment.batch // state.num_processes,
            np.random.default_rng([experiment.seed, step, state.process_index]),
        )
        rollouts = self._rollouts_for(step, size)
        crops = [
            rollouts[index] for index in random.integers(len(rollouts), size=round(size * _RECORDED[is_adversarial]))
        ]
        crops += [self._flat.crop(random) for _ in range(size - len(crops))]
        sigmas, noisy = np.full(size, PURE_NOISE, np.float32), round(size * _NOISY[is_adversarial])
        sigmas[size - noisy :] = np.exp(random.uniform(*_LOG_SIGMAS, noisy))
        order = random.permutation(size)
        fields = [np.stack(field)[order] for field in zip(*crops, strict=True)]
        return is_adversarial, [torch.from_numpy(each).to(self.network.device) for each in (*fields, sigmas)]

    def forward(self, batch: tuple[bool, list[Tensor]]) -> dict[str, Tensor]:
        is_adversarial, (pixels, places, vector, offsets, target, weights, sigma) = batch
        painter, places = self.network, places.flatten(1, 2).long()
        clean, weights = target.flatten(1, 2) / 127.5 - 1, weights.flatten(1)[..., None]
        # Only the cells that this batch shows are encoded and decoded.
        cells, places[..., [CELL_AT, BEHIND_CELL]] = places[..., [CELL_AT, BEHIND_CELL]].unique(return_inverse=True)
        latents = painter.encode(self._pictures[cells] / 255, self._sizes[cells]).float()
        features, colours = painter.decode(latents, self._sizes[cells]), (latents[:, :3].detach() + 1) / 2
        inputs = pixel_inputs(painter, pixels.flatten(1, 2), places, features, colours)
        # Sampling starts from noise alone, so at that level the frame is left out here too.
        noisy = surface_noise(places, offsets) * sigma.view(-1, 1, 1) + clean * (sigma < PURE_NOISE).view(-1, 1, 1)
        drawn = painter(noisy, sigma, inputs, vector)

        # The log lets a dark room count as much as a bright one, as PSNR does.
        errors = ((drawn - clean).abs() * weights).sum((1, 2)) / (3 * weights.sum((1, 2)) + 1)
        losses = {"log_l1": ((errors + _ERROR_FLOOR).log() * weights.mean((1, 2)).clamp(0.2, 2)).mean()}
        if not is_adversarial:
            return losses
        count = int((sigma == PURE_NOISE).sum())
        fake, real, given = (
            each[:count].unflatten(1, (SIZE, SIZE)).permute(0, 3, 1, 2)
            for each in (drawn.where(weights > 0, clean), clean, torch.cat([inputs.light, inputs.nearness], 2))
        )
        # These two losses cost the most, so each sees only a part of the batch.
        few, half = slice(math.ceil(count / 4)), slice(count // 2, None)
        fooled, discriminator = self.discriminator.hinge_losses(fake[half], real[half], given[half])
        return losses | {
            "perceptual": _PERCEPTUAL * self._perceptual(fake[few], real[few]),
            "contrast": _CONTRAST * contrast_loss(fake, real),
            "adversarial": _ADVERSARIAL * fooled,
            "discriminator": discriminator,
        }

    def parameter_groups(self) -> list[dict[str, Any]]:
        discriminator = {"params": list(self.discriminator.parameters()), "betas": (0.5, 0.99)}
        return [{"params": list(self.network.parameters())}, discriminator]

    def validate(self, average: Painter, writer: SummaryWriter, step: int) -> None:
        title = "training" if self._validation is self._dataset else "validation"
        models = self._models(average, self._validation)
        log_rollouts(models.__getitem__, self._validation, [Grounding.GEOMETRY], writer, title, step)

    def finish(self, average: Painter) -> Painter:
        """Returns these weights together with the grids that they encode."""
        cells = self._cells
        stored = np.array(self._hashes, np.int64), cells.shapes, cells.grids, cells.encode(average)
        return average.with_grids(dict(zip(STORED, map(torch.from_numpy, stored), strict=True)))

    def _rollouts_for(self, step: int, size: int) -> list[Crop]:
        """They are drawn anew each round, by weights that checkpoints hold, so that a run resumes exactly."""
        experiment, steps = self._experiment, min(self._experiment.renew_every, self._experiment.steps)
        if step // experiment.renew_every != self._round:
            if step % experiment.renew_every == 0:
                self.actor.load_state_dict(self.network.state_dict())
            self._round, models = step // experiment.renew_every, self._models(self.actor, self._dataset)
            random = np.random.default_rng([experiment.seed, self._round, PartialState().process_index, 1])
            clips = math.ceil(steps * size * _RECORDED[True] / (_USES_A_CROP * CROPS_A_CLIP))
            self._rollouts = [crop for _ in range(clips) for crop in rollout_crops(self._dataset, models, random)]
        return self._rollouts

    def _models(self, weights: Painter, dataset: RecordingDataset) -> dict[Art, PainterModel]:
        """Rollouts are drawn on the CPU, whose kernels are quicker for one frame than a round trip to a GPU."""
        painter = self.finish(weights).cpu()
        return {art: PainterModel(painter, art) for art in {each.art for each in dataset.episodes}}


class PainterStage(Stage):
    name = "painter"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        if not any(each.has_states for each in run.play):
            raise UserError(f"{run.episodes[0].path.parent}: holds no play with states, which the painter needs.")

    def objective(self, embedding: TexelEmbedding, networks: Mapping[str, Any]) -> Objective:
        """A painter that it goes on from gives up its grids, since training makes them anew."""
        start = networks.get(self.name)
        network = start.with_grids({}).requires_grad_(True) if start else self.run.new_network(Painter)
        return PainterObjective(
            network, self.run, embedding, 0 if start else int(self.schedule.steps * _DENOISING_SHARE)
        )


def _learned_pictures(arts: list[Art], embedding: TexelEmbedding) -> dict[int, Source]:
    """By hash, every material of these games that the embedding has learned from recorded frames."""
    sources = {}
    for art in arts:
        learned = Appearance(art, embedding)
        for material in np.flatnonzero(learned.known).tolist():
            if (identity := int(art.hashes[material])) not in sources:
                sources[identity] = learned.picture(material), art.mask(material), cell_size(*art.names[material])
    return sources
