"""Steers the dreamer to a material in words or a picture. It starts from that pattern under noise, not from noise."""

import zlib
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray

from logic.io.errors import UserError
from logic.wad.art import picture_hash
from logic.wad.catalogue import read_pictures
from logic.wad.pictures import read_palette
from logic.wad.stack import WadStack
from logic.world.materials import SUBSTANCES, Material, read_material
from renderer.models.dreamer.painting import learned_grids, paint
from renderer.models.dreamer.tiles import COLOUR, CONTRAST, TILE, split_tiles, to_picture
from renderer.models.folder import Model
from renderer.models.painter.model import PainterModel

_DYE = 0.55  # a colour's name stands for a paint, which is brighter than any wall
_CONTRAST = 0.045, 0.2  # least and most
_DITHER = 0.013  # of full brightness; Doom's palette has few shades of some hues


def steered_tile(model: Model, text: str, is_flat: bool) -> NDArray[np.uint8]:
    """In RGB. The text and the weights fix it."""
    if (dreamer := model.dreamer) is None:
        raise UserError("This model has no dreamer, so it cannot make materials. Train one with --dream-steps.")
    material, random = read_material(text), np.random.default_rng(zlib.crc32(text.encode()))
    picture = _example(model, material) if material.picture is None else material.picture
    (pattern,), (statistics,) = split_tiles(
        torch.tensor(_wrapping(picture))[None] / 255, torch.tensor([float(is_flat)])
    )
    if material.colour:
        statistics[COLOUR] = (torch.tensor(material.colour) * _DYE + 20) / 255
        pattern = pattern.mean(2, keepdim=True).expand_as(pattern)
    statistics[COLOUR] *= material.brightness
    statistics[CONTRAST].clamp_(*_CONTRAST)
    tile = dreamer.sample(statistics, random, pattern)
    return to_picture(tile + torch.from_numpy(random.normal(0, _DITHER, tile.shape)))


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


def _example(model: Model, material: Material) -> NDArray[np.uint8]:
    """As the model has learned it: by its painter, if it has one. The WAD only says which of its materials that is."""
    identity, width = _examples()[SUBSTANCES[material.substance][0]]
    if (painter := model.networks.get(PainterModel.name)) is not None:
        if (grid := learned_grids(painter).get(identity)) is not None:
            return to_picture(paint(painter, grid)[:TILE, :TILE])
    elif (codes := model.embedding.by_hash().get(identity)) is not None:
        return model.embedding.colours[0][codes.reshape(-1, width)[:TILE, :TILE]]
    raise UserError(f"This model has not learned Freedoom's art, from which it makes {material.substance}.")


@cache
def _examples() -> dict[str, tuple[int, int]]:
    palette, wanted = read_palette(wads := WadStack()), {name for name, _ in SUBSTANCES.values()}
    found = {name: picture for (_, name), picture in read_pictures(wads).items() if name in wanted}
    return {name: (picture_hash(picture, palette), picture.indices.shape[1]) for name, picture in found.items()}
