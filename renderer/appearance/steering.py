"""Steers the dreamer to a material in words or a picture. It starts from that pattern under noise, not from noise."""

import zlib
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray

from logic.io.errors import UserError
from logic.wad.art import picture_hash
from logic.wad.pictures import read_palette, read_pictures
from logic.wad.stack import WadStack
from logic.world.materials import SUBSTANCES, Material, read_material
from renderer.appearance.embedding import TexelEmbedding, nearest_codes
from renderer.models.dreamer import TILE, split_tiles
from renderer.models.folder import Model

_FREEDOM = 0.8  # the noise that is put on the pattern: enough to mend its seams, and too little to lose its layout
_DYE = 0.55  # a colour's name stands for a paint, which is brighter than any wall
_CONTRAST = 0.045, 0.2  # least and most
_DITHER = 10.0  # grey levels; the codebook has few shades of some hues


def steered_tile(model: Model, text: str, is_flat: bool) -> NDArray[np.uint8]:
    """Codes into the learned codebook. The text and the weights fix them."""
    if (dreamer := model.dreamer) is None:
        raise UserError("This model has no dreamer, so it cannot make materials. Train one with --dream-steps.")
    material, random = read_material(text), np.random.default_rng(zlib.crc32(text.encode()))
    picture = _example(model.embedding, material) if material.picture is None else material.picture
    pattern, statistics = split_tiles(
        torch.tensor(_wrapping(picture)).permute(2, 0, 1)[None] / 255, torch.tensor([float(is_flat)])
    )
    if material.colour:
        statistics[0, :3] = 4 * (torch.tensor(material.colour) * _DYE + 20) / 255
        pattern = (
            pattern.mean(1, keepdim=True) * statistics[0, :3, None, None] / statistics[0, :3].square().mean().sqrt()
        )
    statistics[0, :3] *= material.brightness
    statistics[0, 3].clamp_(*(10 * each for each in _CONTRAST))
    noise = torch.from_numpy(random.standard_normal((1, 3, TILE, TILE), np.float32))
    statistics, noise, pattern = (each.to(dreamer.device) for each in (statistics, noise, pattern))
    tile = (
        dreamer.sample(statistics, noise, int(random.integers(2**63)), pattern, _FREEDOM)[0]
        .permute(1, 2, 0)
        .cpu()
        .numpy()
    )
    return nearest_codes(tile * 255 + random.normal(0, _DITHER / 3, tile.shape), model.embedding.colours[0])


def _wrapping(picture: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Where opposite edges do not meet, they fade into the picture's middle."""
    faded = picture.astype(np.float32)
    for _ in ("rows", "columns"):
        steps = abs(faded - np.roll(faded, 1, 0)).mean((1, 2))
        if steps[0] > np.percentile(steps, 90):
            kept = np.minimum(np.minimum(np.arange(TILE), np.arange(TILE)[::-1]) / (TILE / 6), 1)[:, None, None]
            faded = faded * kept + np.roll(faded, TILE // 2, 0) * (1 - kept)
        faded = faded.swapaxes(0, 1)
    return faded.astype(np.float32)


def _example(embedding: TexelEmbedding, material: Material) -> NDArray[np.uint8]:
    """As the model has learned it. The WAD only says which of its materials that is."""
    identity, width = _examples()[SUBSTANCES[material.substance][0]]
    if (codes := embedding.by_hash().get(identity)) is None:
        raise UserError(f"This model has not learned Freedoom's art, from which it makes {material.substance}.")
    return embedding.colours[0][codes.reshape(-1, width)[:TILE, :TILE]]


@cache
def _examples() -> dict[str, tuple[int, int]]:
    palette, wanted = read_palette(wads := WadStack()), {name for name, _ in SUBSTANCES.values()}
    found = {name: picture for (_, name), picture in read_pictures(wads).items() if name in wanted}
    return {name: (picture_hash(picture, palette), picture.indices.shape[1]) for name, picture in found.items()}
