"""Trains the latent dreamer on tiles that are cut from the learned walls and flats, as the painter encodes them."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor
from torch.nn import functional

from renderer.models.dreamer.network import EXAMPLES, LatentDreamer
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
    split_tiles,
)
from renderer.models.folder import Model
from renderer.models.painter.model import PainterModel
from renderer.models.painter.network import Painter
from training.train.objective import Objective
from training.train.stage import Run
from training.train.textures import Texture, split_textures

_BATCH = 24
_LOG_SIGMA = (0.4, 1.2)  # mean and spread; high, because a tile's layout is settled under much noise
_RARELY = 0.15  # the weight of a tile that makes a poor dream
_ALIKE = 0.7  # the correlation above which two tiles are one pattern
_JITTER = 0.12  # of the statistics; exact ones would name a training tile, and the network would learn to copy it
_ENCODED_AT_ONCE = 128
_MIN_VARIANCE = 1e-5  # along an axis of the latents; a few plain textures have none along some


class LatentDreamerObjective(Objective):
    """Denoises the codes of a tile's pattern, given its statistics."""

    network: LatentDreamer

    def __init__(self, network: LatentDreamer, textures: list[Texture], seed: int) -> None:
        super().__init__()
        self.network, self._seed = network, seed
        tiles = [each.tiles for each in textures]
        is_flat = np.repeat([float(each.is_flat) for each in textures], list(map(len, tiles)))
        self._patterns, self._statistics = split_tiles(
            torch.from_numpy(np.concatenate(tiles)) / 255, torch.from_numpy(is_flat).float()
        )
        shares = np.concatenate([np.full(len(each), 1 / len(each)) for each in tiles])
        # Freedoom has some patterns in a dozen colours, and those would be learned by heart.
        grey = self._patterns.mean(3).flatten(1)
        unit = functional.normalize(grey - grey.mean(1, keepdim=True), dim=1)
        copies = ((unit @ unit.T > _ALIKE).numpy() @ shares).clip(min=1)
        weights = shares / copies * _importance(self._patterns, self._statistics).numpy()
        self._chances = weights / weights.sum()
        evenly = np.searchsorted(self._chances.cumsum(), (np.arange(EXAMPLES) + 0.5) / EXAMPLES)
        network.examples.copy_(self._statistics[evenly])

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


def latent_objective(run: Run, textures: list[Texture], networks: Mapping[str, Any]) -> LatentDreamerObjective:
    """It learns the latents of the model's painter, or of the shipped one if the model has none."""
    painter: Painter = networks.get(PainterModel.name) or Model.load().networks[PainterModel.name]
    bare, start = painter.with_grids({}), networks.get("dreamer")
    sizes = {key: value for key, value in bare.config.items() if not key.startswith("_")}
    network = run.new_network(LatentDreamer, painter_sizes=sizes, material_count=len(textures))
    if goes_on := isinstance(start, LatentDreamer) and start.config.painter_sizes == sizes:
        network.load_state_dict(start.state_dict() | {"hashes": network.hashes, "colours": network.colours})
    network.painter.requires_grad_(False).load_state_dict(bare.state_dict())
    network.hashes.copy_(torch.tensor([each.identity for each in textures]))
    network.colours.copy_(torch.from_numpy(np.stack([each.picture.mean((0, 1)) / 255 for each in textures])))
    objective = LatentDreamerObjective(network, split_textures(textures)[0], run.experiment.seed)
    if not goes_on:
        objective.fit_axes()
    return objective


def _importance(patterns: Tensor, statistics: Tensor) -> Tensor:
    """Favours regular patterns, which are the hardest to learn, over pictures and over crops that do not wrap."""
    steps = [(patterns - patterns.roll(1, axis)).abs().mean((3 - axis, 3)) for axis in (1, 2)]
    wraps = torch.stack([each[:, 0] <= 1.25 * each[:, 1:].amax(1) for each in steps]).all(0)
    regularity = torch.cat([statistics[:, STRIPES].square(), statistics[:, REPEATS]], 1).amax(1)
    return (0.3 + regularity) * torch.where(wraps, 1, _RARELY) * torch.where(is_plain(statistics), 1, _RARELY)
