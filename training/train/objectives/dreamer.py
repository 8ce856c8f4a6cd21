"""The stage that trains either kind of dreamer on the learned walls and flats, and the pixel dreamer's objective."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor

from logic.io.errors import UserError
from renderer.appearance.embedding import TexelEmbedding
from renderer.models.dreamer.network import LatentDreamer
from renderer.models.dreamer.pixel import PixelDreamer, normalise
from renderer.models.dreamer.tiles import TILE, split_tiles
from training.train.objective import Objective
from training.train.objectives.latent_dreamer import latent_objective
from training.train.stage import Run, Stage
from training.train.textures import Texture, learned_textures, split_textures

_BATCH = 16
_RATE_AND_EMA = {"pixel": (1.5e-3, 0.0), "latent": (4e-3, 0.995)}
_LOG_SIGMA = (0.5, 1.3)  # mean and spread; high, because a tile's layout is settled under much noise


class PixelDreamerObjective(Objective):
    """Denoises a tile's pattern, given its mean colour, its contrast and whether it is a flat."""

    network: PixelDreamer

    def __init__(self, network: PixelDreamer, textures: list[Texture], seed: int) -> None:
        super().__init__()
        self.network, self._textures, self._seed = network, textures, seed

    def batch(self, step: int) -> list[Tensor]:
        random, state = np.random.default_rng([self._seed, step]), PartialState()
        count = math.ceil(_BATCH / state.num_processes) * state.num_processes
        tiles, is_flat = _random_tiles(self._textures, count, random)
        clean = normalise(tiles, statistics := split_tiles(tiles, is_flat)[1])
        sigma = clean.new_tensor(random.lognormal(*_LOG_SIGMA, count))
        noise = torch.from_numpy(random.standard_normal(clean.shape, np.float32))
        share = slice(state.process_index, None, state.num_processes)
        return [each[share].to(self.network.device) for each in (clean, statistics, sigma, noise)]

    def forward(self, batch: list[Tensor]) -> dict[str, Tensor]:
        clean, statistics, sigma, noise = batch
        denoised = self.network(clean + noise * sigma.view(-1, 1, 1, 1), sigma, statistics)
        return {"weighted_mse": ((denoised - clean).square().mean((1, 2, 3)) * (1 + sigma**-2)).mean()}


class DreamerStage(Stage):
    name, steps_key, own_keys = "dreamer", "dream_steps", ("dreamer",)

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
        has_latent = run.init is not None and isinstance(run.init.dreamer, LatentDreamer)
        self._kind = run.experiment.dreamer or ("latent" if has_latent else "pixel")
        rate, ema = _RATE_AND_EMA[self._kind]
        self.schedule = replace(self.schedule, steps=steps, rate=rate, ema=ema, precision="float32")
        self.recipe = {key: self.recipe[key] for key in ("recordings", "init", "seed")}
        if self._kind == "latent":  # a pixel dreamer's recipe stays as its checkpoints and models have it
            self.recipe["dreamer"] = self._kind

    def objective(self, embedding: TexelEmbedding, networks: Mapping[str, Any]) -> Objective | None:
        if not self.schedule.steps:
            return None
        textures = learned_textures(self._arts, embedding)
        if not (trained := split_textures(textures)[0]):
            warnings.warn("The recordings show no whole wall or flat, so no dreamer is trained.", stacklevel=1)
            return None
        if self._kind == "latent":
            return latent_objective(self.run, textures, networks)
        start = networks.get(self.name)
        network = start if isinstance(start, PixelDreamer) else self.run.new_network(PixelDreamer)
        return PixelDreamerObjective(network.requires_grad_(True), trained, self.schedule.seed)


def _random_tiles(textures: list[Texture], count: int, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Tiles in 0..1, and which are flats. Crops are cut on the grid that the art was drawn on, so most of them tile."""
    tiles, flats = [], []
    for index in random.integers(len(textures), size=count):
        picture, is_flat = textures[index].picture, textures[index].is_flat
        top, left = (TILE * random.integers(size // TILE) for size in picture.shape[:2])
        tile = picture[top : top + TILE, left : left + TILE, :][:, :: random.choice([1, -1])]
        tiles.append(np.roll(tile, 8 * random.integers(8, size=2), (0, 1)))
        flats.append(float(is_flat))
    return torch.from_numpy(np.stack(tiles)) / 255, torch.tensor(flats)
