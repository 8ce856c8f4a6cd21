"""Trains the dreamer on tiles that are cut from the learned walls and flats, as the painter encodes them."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor

from logic.io.errors import UserError
from renderer.appearance.embedding import TexelEmbedding, nearest_codes
from renderer.models.dreamer.network import LatentDreamer
from renderer.models.dreamer.painting import cells_of, encode
from renderer.models.dreamer.tiles import (
    COLOUR,
    CONTRAST,
    IS_FLAT,
    LAYOUT,
    REPEATS,
    STATISTICS,
    STRIPES,
    is_plain,
)
from renderer.models.folder import Model
from renderer.models.painter.model import PainterModel
from renderer.models.painter.network import Painter
from training.train.exemplars import ALIKE, choose_exemplars, correlations, wraps
from training.train.objective import Objective
from training.train.stage import Run, Stage
from training.train.textures import Texture, learned_textures, split_textures, statistics_of

_BATCH, _RATE, _EMA = 24, 4e-3, 0.995
_LOG_SIGMA = (0.4, 1.2)  # mean and spread; high, because a tile's layout is settled under much noise
_RARELY = 0.15  # the weight of a tile that makes a poor dream
_JITTER = 0.12  # of the statistics; exact ones would name a training tile, and the network would learn to copy it
_ENCODED_AT_ONCE = 128
_MIN_VARIANCE = 1e-5  # along an axis of the latents; a few plain textures have none along some


class DreamerObjective(Objective):
    """Denoises the codes of a tile's pattern, given its statistics."""

    network: LatentDreamer

    def __init__(self, network: LatentDreamer, textures: list[Texture], seed: int) -> None:
        super().__init__()
        self.network, self._seed = network, seed
        self._patterns, self._statistics = statistics_of(textures)
        shares = np.concatenate([np.full(len(each.tiles), 1 / len(each.tiles)) for each in textures])
        # Freedoom has some patterns in a dozen colours, and those would be learned by heart.
        copies = ((correlations(self._patterns) > ALIKE).numpy() @ shares).clip(min=1)
        weights = shares / copies * _importance(self._patterns, self._statistics).numpy()
        self._chances = weights / weights.sum()

    @torch.no_grad()
    def fit_axes(self) -> None:
        """Whitens the latents, and then gives more spread to the directions that change a cell's picture more."""
        network, patterns = self.network, self._patterns[:: 1 + len(self._patterns) // 512].to(self.network.device)
        latents = encode(network.painter, patterns).flatten(0, 2)
        centred = latents - latents.mean(0)
        variances, directions = torch.linalg.eigh(centred.T.cov())
        deviations = variances.clamp(min=_MIN_VARIANCE).sqrt()
        effects = (centred @ directions / deviations).T @ cells_of(patterns).flatten(0, 2).flatten(1) / len(latents)
        rotation, strengths, _ = torch.linalg.svd(effects, full_matrices=False)
        strengths += _MIN_VARIANCE
        network.centre.copy_(latents.mean(0))
        network.spreads.copy_((strengths / strengths.mean()).sqrt())
        network.axes.copy_(rotation.T @ (directions * deviations).T / network.spreads[:, None])

    @cached_property
    @torch.no_grad()
    def _codes(self) -> Tensor:
        """Of each tile and of its mirror image. They are made only once a checkpoint has restored its painter."""
        parts = self._patterns.to(self.network.device).split(_ENCODED_AT_ONCE)
        return torch.stack(
            [torch.cat([self.network.codes_of(each.flip(axes)) for each in parts]) for axes in ([], [2])]
        )

    def batch(self, step: int) -> list[Tensor]:
        random, state = np.random.default_rng([self._seed, step]), PartialState()
        count = math.ceil(_BATCH / state.num_processes) * state.num_processes
        chosen = random.choice(len(self._chances), count, p=self._chances)
        clean = self._codes[random.integers(2, size=count), chosen]
        sigma = clean.new_tensor(random.lognormal(*_LOG_SIGMA, count))
        noise = torch.from_numpy(random.standard_normal(clean.shape, np.float32))
        statistics, jitter = self._statistics[chosen], _JITTER * random.standard_normal((count, STATISTICS), np.float32)
        statistics[:, COLOUR] *= torch.from_numpy(np.exp(jitter[:, COLOUR] + 2 * jitter[:, IS_FLAT, None]))
        statistics[:, CONTRAST] *= torch.from_numpy(np.exp(2 * jitter[:, CONTRAST]))
        statistics[:, LAYOUT] += torch.from_numpy(jitter[:, LAYOUT] / 2)
        share = slice(state.process_index, None, state.num_processes)
        return [each[share].to(self.network.device) for each in (clean, statistics, sigma, noise)]

    def forward(self, batch: list[Tensor]) -> dict[str, Tensor]:
        clean, statistics, sigma, noise = batch
        denoised = self.network(clean + noise * sigma.view(-1, 1, 1), sigma, statistics)
        return {"weighted_mse": ((denoised - clean).square().mean((1, 2)) * (1 + sigma**-2)).mean()}


class DreamerStage(Stage):
    name, steps_key = "dreamer", "dream_steps"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._arts = dict.fromkeys(each.art for each in run.play if each.has_states)
        if run.teacher and run.experiment.asks_for("dream_steps"):
            raise UserError("dream_steps has no effect on a student, which gets its teacher's dreamer.")
        if not self._arts and run.experiment.asks_for("dream_steps"):
            raise UserError(
                f"{run.episodes[0].path.parent}: holds no play with states, so the dreamer has nothing to learn. "
                "Set dream_steps to 0."
            )
        steps = self.schedule.steps if self._arts and not run.teacher else 0
        self.schedule = replace(self.schedule, steps=steps, rate=_RATE, ema=_EMA, precision="float32")
        self.recipe = {key: self.recipe[key] for key in ("recordings", "init", "seed")}

    def objective(self, embedding: TexelEmbedding, networks: Mapping[str, Any]) -> Objective | None:
        if not self.schedule.steps:
            return None
        textures = learned_textures(self._arts, embedding)
        if not split_textures(textures)[0]:
            warnings.warn("The recordings show no whole wall or flat, so no dreamer is trained.", stacklevel=1)
            return None
        return _objective(self.run, textures, embedding.colours[0], networks)


def _objective(
    run: Run, textures: list[Texture], codebook: np.ndarray, networks: Mapping[str, Any]
) -> DreamerObjective:
    """It learns the latents of the model's painter, or of the shipped one if the model has none."""
    painter: Painter = networks.get(PainterModel.name) or Model.load().networks[PainterModel.name]
    bare, start = painter.with_grids({}), networks.get("dreamer")
    sizes = {key: value for key, value in bare.config.items() if not key.startswith("_")}
    tiles, statistics = choose_exemplars(trained := split_textures(textures)[0])
    network = run.new_network(
        LatentDreamer, painter_sizes=sizes, material_count=len(textures), exemplar_count=len(tiles)
    )
    held = {
        "hashes": torch.tensor([each.identity for each in textures]),
        "colours": torch.from_numpy(np.stack([each.picture.mean((0, 1)) / 255 for each in textures])),
        "examples": statistics,
        "exemplar_codes": torch.from_numpy(np.stack([nearest_codes(tile, codebook) for tile in tiles])),
        "codebook": torch.tensor(codebook),
    }
    goes_on = isinstance(start, LatentDreamer) and start.config.painter_sizes == sizes
    network.load_state_dict((start if start and goes_on else network).state_dict() | held)
    network.painter.requires_grad_(False).load_state_dict(bare.state_dict())
    objective = DreamerObjective(network, trained, run.experiment.seed)
    if not goes_on:
        objective.fit_axes()
    return objective


def _importance(patterns: Tensor, statistics: Tensor) -> Tensor:
    """Favours regular patterns, which are the hardest to learn, over pictures and over crops that do not wrap."""
    regularity = torch.cat([statistics[:, STRIPES].square(), statistics[:, REPEATS]], 1).amax(1)
    return (0.3 + regularity) * torch.where(wraps(patterns), 1, _RARELY) * torch.where(is_plain(statistics), 1, _RARELY)
