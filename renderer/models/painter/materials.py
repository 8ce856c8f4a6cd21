"""`Materials`: a game's art as the painter knows it, decoded as far as it can be before any frame is drawn."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from logic.wad.art import Art
from logic.world.camera import FOCAL_X
from renderer.gbuffer.pixels import PIXEL, PixelClass
from renderer.models.painter.cells import Cells, cell_size, class_of, grid_lengths, sizes_of_cells
from renderer.models.painter.conditions import flat_pixels
from renderer.models.painter.flat import paint_flat
from renderer.models.painter.layout import BEHIND_CELL, CELL_AT, Layout, locate
from renderer.models.painter.network import LATENT, LATENT_LEVELS, Painter
from renderer.models.sampling import to_bytes

_BATCH = 4096


class Decoded(NamedTuple):
    """What the pixel network reads of some cells."""

    features: NDArray[np.float32]
    colours: NDArray[np.float32]  # each one's mean, from 0 to 1


@torch.no_grad()
def decode(painter: Painter, latents: NDArray[np.int8], sizes: NDArray[np.int32]) -> Decoded:
    values = np.divide(latents, LATENT_LEVELS, dtype=np.float32)
    features = np.empty((len(latents), painter.config.features), np.float32)
    for start in range(0, len(latents), _BATCH):
        part = (torch.from_numpy(each[start : start + _BATCH]).to(painter.device) for each in (values, sizes))
        features[start : start + _BATCH] = painter.decode(*part).cpu().numpy()
    return Decoded(features, (values[:, :3] + 1) / 2)


class Materials:
    """The cells of the painter's own grids are `shared`. Those of dreams and add-ons are numbered on from them."""

    def __init__(self, painter: Painter, art: Art) -> None:
        self._painter, self._art = painter, art
        self._shapes, self._grids = painter.shapes.cpu().numpy(), painter.grids.cpu().numpy()
        self.layout = Layout.of(art, painter.hashes.tolist(), self._shapes, self._grids)
        self.own = decode(painter, np.zeros((0, LATENT), np.int8), np.zeros(0, np.int32))

    @property
    def known(self) -> NDArray[np.bool_]:
        return self.layout.table[:, 0] > 0

    @cached_property
    def shared(self) -> Decoded:
        """It takes half a second and 50 MB, so a game that stays at another level never pays for it."""
        latents = self._painter.latents.cpu().numpy()
        return decode(self._painter, latents, sizes_of_cells(self._shapes, self._grids, len(latents)))

    def with_pictures(
        self, pictures: Mapping[int, NDArray[np.uint8]], fitted: Mapping[int, NDArray[np.int8]]
    ) -> "Materials":
        """Encodes pictures of materials that are not among the weights, or that a dream has replaced.

        `fitted` has better latents than the encoder's for some of them, place by place.
        """
        art, first, other = self._art, len(self.shared.features), copy.copy(self)
        cells = Cells.of(
            (picture, _mask_for(art, material, picture), cell_size(*art.names[material]))
            for material, picture in pictures.items()
        )
        other.layout = self.layout.adding(list(pictures), cells.shapes, cells.grids + first)
        sizes = sizes_of_cells(cells.shapes, cells.grids, len(cells.pictures))
        latents = cells.encode(self._painter)
        for material, grid in zip(pictures, np.split(cells.grids, grid_lengths(cells.shapes).cumsum()), strict=False):
            if len(fitted.get(material, ())) == len(grid):  # under another name, a picture may have other cells
                latents[grid] = fitted[material]
        other.own = decode(self._painter, latents, sizes)
        return other

    def picture(self, material: int) -> NDArray[np.uint8]:
        """A material as the painter draws it from straight ahead, at full brightness and a texel a pixel."""
        _, width, height, _ = self.layout.table[material]
        texels, device = np.zeros((height, width), PIXEL), self._painter.device
        texels["material"], (texels["v"], texels["u"]) = material, np.indices(texels.shape)
        texels["kind"] = kind = class_of(*self._art.names[material])
        located = locate(texels, texels, self.layout)
        fields = flat_pixels(texels["kind"], 0, FOCAL_X * (kind <= PixelClass.ACTOR))
        cells, numbers = np.unique(located[..., CELL_AT], return_inverse=True)
        located[..., CELL_AT], located[..., BEHIND_CELL] = numbers.reshape(texels.shape), 0
        first = len(self.shared.features)
        tables = [
            np.concatenate([shared[cells[cells < first]], own[cells[cells >= first] - first]])
            for shared, own in zip(self.shared, self.own, strict=True)
        ]
        features, colours = (torch.from_numpy(each).to(device) for each in tables)
        return to_bytes(paint_flat(self._painter, fields, located, features, colours)).cpu().numpy()


def _mask_for(art: Art, material: int, picture: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """A tile repeats at its own size, and is opaque all over."""
    mask = art.mask(material)
    return mask if mask.shape == picture.shape[:2] else np.ones(picture.shape[:2], bool)
