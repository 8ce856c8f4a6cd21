"""The dreamer's loss, on crops of the learned walls and flats."""

from collections.abc import Iterable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from logic.wad.art import Art
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.look_up import Appearance
from renderer.appearance.roles import is_scenery
from renderer.models.dreamer import TILE, Dreamer, split_tiles

_TILES_A_STEP = 16
_LOG_SIGMA = (0.5, 1.3)  # mean and spread; high, because a tile's layout is settled under much noise

Texture = tuple[NDArray[np.uint8], bool]  # its picture, and whether it is a flat


def learned_textures(arts: Iterable[Art], embedding: TexelEmbedding) -> list[Texture]:
    """The plain walls and flats that are at least a tile large, as the embedding has them."""
    found = {}
    for art in arts:
        appearance = Appearance(art, embedding)
        for material, (namespace, _) in enumerate(art.names):
            if appearance.known[material] and is_scenery(art, material) and min(art.mask(material).shape) >= TILE:
                found[art.hashes[material]] = appearance.picture(material), namespace == "flat"
    return list(found.values())


def random_tiles(textures: list[Texture], count: int, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Tiles in 0..1, and which are flats. Crops are cut on the grid that the art was drawn on, so most of them tile."""
    tiles, flats = [], []
    for index in random.integers(len(textures), size=count):
        picture, is_flat = textures[index]
        top, left = (TILE * random.integers(size // TILE) for size in picture.shape[:2])
        tile = picture[top : top + TILE, left : left + TILE, :][:, :: random.choice([1, -1])]
        tiles.append(np.roll(tile, 8 * random.integers(8, size=2), (0, 1)))
        flats.append(float(is_flat))
    return torch.from_numpy(np.stack(tiles)).permute(0, 3, 1, 2).contiguous() / 255, torch.tensor(flats)


class TileLoss:
    def __init__(self, dreamer: Dreamer, textures: list[Texture], random: np.random.Generator) -> None:
        self._dreamer, self._textures, self._random = dreamer, textures, random

    def __call__(self) -> Tensor:
        device = self._dreamer.device
        clean, mood = (
            part.to(device) for part in split_tiles(*random_tiles(self._textures, _TILES_A_STEP, self._random))
        )
        sigma = mood.new_tensor(self._random.lognormal(*_LOG_SIGMA, _TILES_A_STEP))
        noise = torch.from_numpy(self._random.standard_normal(clean.shape, np.float32)).to(device)
        errors = (self._dreamer(clean + noise * sigma.view(-1, 1, 1, 1), sigma, mood) - clean).square().mean((1, 2, 3))
        return (errors * (1 + sigma**-2)).mean()
