"""Turns pictures into grids of the painter's latents, and back."""

import numpy as np
import torch
from torch import Tensor

from logic.world.camera import FOCAL_X
from renderer.gbuffer.pixels import PIXEL, PixelClass
from renderer.models.painter.cells import grid_lengths
from renderer.models.painter.conditions import flat_pixels
from renderer.models.painter.flat import paint_flat
from renderer.models.painter.layout import Layout, locate
from renderer.models.painter.network import CELL, LATENT, LATENT_LEVELS, Painter


def cells_of(pictures: Tensor) -> Tensor:
    """From (count, height, width, 3) to (count, rows, columns, 8, 8, 3)."""
    return pictures.unflatten(2, (-1, CELL)).unflatten(1, (-1, CELL)).transpose(2, 3)


def encode(painter: Painter, pictures: Tensor) -> Tensor:
    """From (count, height, width, 3), in 0..1, to (count, rows, columns, LATENT)."""
    cells = cells_of(pictures)
    flat = cells.flatten(0, 2)
    return painter.encode(flat, flat.new_full((len(flat),), CELL)).view(*cells.shape[:3], LATENT)


@torch.no_grad()
def paint(painter: Painter, grid: Tensor, noise_offset: int = 0) -> Tensor:
    """One grid as a wall that is seen from straight ahead, at full brightness and a texel a pixel. It is in 0..1."""
    (height, width), latents = (CELL * each for each in grid.shape[:2]), grid.flatten(0, 1)
    texels = np.zeros((height, width), PIXEL)
    texels["kind"], (texels["v"], texels["u"]) = PixelClass.WALL, np.indices(texels.shape)
    layout = Layout(np.array([[0, width, height, CELL]], np.int32), np.arange(len(latents), dtype=np.int32))
    fields, located = flat_pixels(texels["kind"], 0, FOCAL_X), locate(texels, texels, layout)
    features = painter.decode(latents, latents.new_full((len(latents),), CELL))
    image = paint_flat(painter, fields, located, features, (latents[:, :3] + 1) / 2, noise_offset)
    return (image / 2 + 0.5).clamp(0, 1)


def learned_grids(painter: Painter) -> dict[int, Tensor]:
    """Each material's grid, by its hash."""
    shapes = painter.shapes.cpu().numpy()
    grids = (painter.latents[painter.grids] / LATENT_LEVELS).split(grid_lengths(shapes).tolist())
    rows = (-(-shapes[:, 1] // shapes[:, 2])).tolist()
    return dict(
        zip(
            painter.hashes.tolist(),
            (grid.view(n, -1, LATENT) for grid, n in zip(grids, rows, strict=True)),
            strict=True,
        )
    )
