"""Trains the dreamer on tiles that are cut from the learned walls and flats."""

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
from renderer.models.dreamer import TILE, Dreamer, split_tiles
from training.train.objective import Objective
from training.train.stage import Run, Stage
from training.train.textures import Texture, learned_textures

_RATE, _BATCH = 1.5e-3, 16
_LOG_SIGMA = (0.5, 1.3)  # mean and spread; high, because a tile's layout is settled under much noise


class DreamerObjective(Objective):
    """Denoises a tile's pattern, given its mean colour, its contrast and whether it is a flat."""

    network: Dreamer

    def __init__(self, network: Dreamer, textures: list[Texture], seed: int) -> None:
        super().__init__()
        self.network, self._textures, self._seed = network, textures, seed

    def batch(self, step: int) -> list[Tensor]:
        random, state = np.random.default_rng([self._seed, step]), PartialState()
        count = math.ceil(_BATCH / state.num_processes) * state.num_processes
        clean, statistics = split_tiles(*_random_tiles(self._textures, count, random))
        sigma = clean.new_tensor(random.lognormal(*_LOG_SIGMA, count))
        noise = torch.from_numpy(random.standard_normal(clean.shape, np.float32))
        share = slice(state.process_index, None, state.num_processes)
        return [each[share].to(self.network.device) for each in (clean, statistics, sigma, noise)]

    def forward(self, batch: list[Tensor]) -> dict[str, Tensor]:
        clean, statistics, sigma, noise = batch
        denoised = self.network(clean + noise * sigma.view(-1, 1, 1, 1), sigma, statistics)
        return {"weighted_mse": ((denoised - clean).square().mean((1, 2, 3)) * (1 + sigma**-2)).mean()}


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
        self.schedule = replace(self.schedule, steps=steps, rate=_RATE, ema=0.0, precision="float32")
        self.recipe = {key: self.recipe[key] for key in ("recordings", "init", "seed")}

    def objective(self, embedding: TexelEmbedding, networks: Mapping[str, Any]) -> Objective | None:
        if not self.schedule.steps:
            return None
        if not (textures := learned_textures(self._arts, embedding)):
            warnings.warn("The recordings show no whole wall or flat, so no dreamer is trained.", stacklevel=1)
            return None
        network = networks.get(self.name) or self.run.new_network(Dreamer)
        return DreamerObjective(network.requires_grad_(True), textures, self.schedule.seed)


def _random_tiles(textures: list[Texture], count: int, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Tiles in 0..1, and which are flats. Crops are cut on the grid that the art was drawn on, so most of them tile."""
    tiles, flats = [], []
    for index in random.integers(len(textures), size=count):
        picture, is_flat = textures[index]
        top, left = (TILE * random.integers(size // TILE) for size in picture.shape[:2])
        tile = picture[top : top + TILE, left : left + TILE, :][:, :: random.choice([1, -1])]
        tiles.append(np.roll(tile, 8 * random.integers(8, size=2), (0, 1)))
        flats.append(float(is_flat))
    return torch.from_numpy(np.stack(tiles)).permute(0, 3, 1, 2).contiguous() / 255, torch.tensor(flats)
