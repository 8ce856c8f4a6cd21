"""Cuts materials into the square cells that the painter's latents stand for. Cells that are alike share a latent."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from renderer.gbuffer.pixels import PixelClass
from renderer.models.painter.network import CELL, LATENT_LEVELS, Painter

# What a player sees from closest and for longest gets smaller cells, and so more numbers for each texel.
_WEAPONS = "PUNG PISG PISF SHTG SHTF SHT2 CHGG CHGF MISG MISF SAWG PLSG PLSF BFGG BFGF"
_COMMON_MONSTERS, _WALKING_AND_ATTACKING = "POSS SPOS TROO CPOS SARG", "ABCDEFG"
_UNKNOWN_GREY = 96
_BATCH = 4096

Source = tuple[NDArray[np.uint8], NDArray[np.bool_], int]  # a picture, where it is opaque, and the size of its cells


def cell_size(namespace: str, name: str) -> int:
    if namespace != "sprite":
        return 2 if namespace == "glyph" else CELL
    is_close = name[:4] in _COMMON_MONSTERS.split() and name[4:5] in _WALKING_AND_ATTACKING
    return 4 if is_close or is_weapon(name) else CELL


def class_of(namespace: str, name: str) -> PixelClass:
    """What a material is usually drawn as. The painter treats walls, flats and the sky alike."""
    if namespace != "sprite":
        return PixelClass.STATUS_BAR if namespace == "glyph" else PixelClass.WALL
    return PixelClass.WEAPON if is_weapon(name) else PixelClass.ACTOR


def is_weapon(sprite: str) -> bool:
    return sprite[:4] in _WEAPONS.split()


@dataclass(frozen=True)
class Cells:
    """Some materials as grids of cells. Cell 0 is plain grey, and stands wherever nothing is opaque."""

    shapes: NDArray[np.int32]  # (materials, 3): width, height, and the size of a cell, in texels
    grids: NDArray[np.int32]  # the cell at each place of each material, row by row
    pictures: NDArray[np.uint8]  # (cells, 8, 8, 3); smaller cells are enlarged

    @staticmethod
    def of(sources: Iterable[Source]) -> "Cells":
        grey = np.full((CELL, CELL, 3), _UNKNOWN_GREY, np.uint8)
        numbers, pictures, shapes, grids = {b"": 0}, [grey], [], [np.zeros(0, np.int32)]
        for picture, mask, size in sources:
            blocks, is_opaque = _cut(picture, mask, size)
            grids.append(np.zeros(len(blocks), np.int32))
            shapes.append((*mask.shape[::-1], size))
            for place in np.flatnonzero(is_opaque):
                grids[-1][place] = numbers.setdefault(blocks[place].tobytes(), len(pictures))
                if len(numbers) > len(pictures):
                    pictures.append(blocks[place].repeat(CELL // size, 0).repeat(CELL // size, 1))
        return Cells(np.array(shapes, np.int32).reshape(-1, 3), np.concatenate(grids), np.stack(pictures))

    @torch.no_grad()
    def encode(self, painter: Painter) -> NDArray[np.int8]:
        """Returns each cell's latent, as it is stored."""
        sizes = sizes_of_cells(self.shapes, self.grids, len(self.pictures))
        batches = (torch.from_numpy(each).to(painter.device).split(_BATCH) for each in (self.pictures, sizes))
        latents = torch.cat([painter.encode(part / 255, size) for part, size in zip(*batches, strict=True)])
        return (latents * LATENT_LEVELS).round().to("cpu", torch.int8).numpy()


def grid_lengths(shapes: NDArray[np.int32]) -> NDArray[np.int64]:
    width, height, size = shapes.T.astype(np.int64)
    return -(-width // size) * -(-height // size)


def sizes_of_cells(shapes: NDArray[np.int32], grids: NDArray[np.int32], count: int) -> NDArray[np.int32]:
    sizes = np.full(count, CELL, np.int32)
    sizes[grids] = shapes[:, 2].repeat(grid_lengths(shapes))
    sizes[0] = CELL
    return sizes


def _cut(picture: NDArray[np.uint8], mask: NDArray[np.bool_], size: int) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """A transparent texel takes its cell's mean colour, so that no number is spent on a sprite's outline."""
    height, width = mask.shape
    padded = np.pad(np.dstack([picture * mask[..., None], mask]), ((0, -height % size), (0, -width % size), (0, 0)))
    blocks = padded.reshape(len(padded) // size, size, -1, size, 4).swapaxes(1, 2).reshape(-1, size, size, 4)
    totals = blocks.sum((1, 2))
    means = (totals[:, :3] / np.maximum(totals[:, 3:], 1)).round().astype(np.uint8)
    return np.where(blocks[..., 3:] > 0, blocks[..., :3], means[:, None, None]), totals[:, 3] > 0
