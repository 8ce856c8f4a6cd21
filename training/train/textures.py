"""The learned walls and flats, which the dreamer is trained on and compared with."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from logic.wad.art import Art
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.look_up import Appearance
from renderer.appearance.roles import is_scenery
from renderer.models.dreamer import TILE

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
