"""The learned walls and flats, which the dreamer is trained on and compared with."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from logic.wad.art import Art
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.look_up import Appearance
from renderer.appearance.roles import is_scenery
from renderer.models.dreamer.tiles import TILE, split_tiles

_HELD_BACK = 10  # one texture in this many, by its hash


@dataclass(frozen=True, eq=False)
class Texture:
    identity: int  # its hash
    picture: NDArray[np.uint8]
    is_flat: bool

    @property
    def tiles(self) -> NDArray[np.uint8]:
        """(count, 64, 64, 3). They are cut on the grid that the art was drawn on, so most of them tile."""
        rows, columns = (size // TILE for size in self.picture.shape[:2])
        whole = self.picture[: rows * TILE, : columns * TILE]
        return whole.reshape(rows, TILE, columns, TILE, 3).swapaxes(1, 2).reshape(-1, TILE, TILE, 3)


def learned_textures(arts: Iterable[Art], embedding: TexelEmbedding) -> list[Texture]:
    """The plain walls and flats, as the embedding has them."""
    found = {}
    for art in arts:
        appearance = Appearance(art, embedding)
        for material, (namespace, _) in enumerate(art.names):
            if appearance.known[material] and is_scenery(art, material):
                identity = int(art.hashes[material])
                found[identity] = Texture(identity, appearance.picture(material), namespace == "flat")
    return list(found.values())


def split_textures(textures: list[Texture]) -> tuple[list[Texture], list[Texture]]:
    """Splits those that are at least a tile large into the ones to train on and the ones that are held back."""
    large = [each for each in textures if min(each.picture.shape[:2]) >= TILE]
    trained = [each for each in large if each.identity % _HELD_BACK] or large
    return trained, [each for each in large if each not in trained]


def statistics_of(textures: list[Texture]) -> tuple[Tensor, Tensor]:
    """The patterns and the statistics of all their tiles, in order."""
    tiles = torch.from_numpy(np.concatenate([each.tiles for each in textures])) / 255
    return split_tiles(tiles, torch.tensor([float(each.is_flat) for each in textures for _ in each.tiles]))
