"""Lays the painter's grids out for one game's art, and finds the cell under each pixel of a G-buffer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor

from logic.wad.art import Art
from logic.world.state import Style
from renderer.gbuffer.pixels import wrap
from renderer.gbuffer.tensors import GBuffers, game_numbers
from renderer.models.painter.cells import grid_lengths
from renderer.models.painter.network import CELL

NOISE_BANK = 1 << 18
_NOISE_SIDE, _NOISE_STRIDE = 128, 7919  # the texels after which a material's noise repeats; the step between materials
# The channels of a pixel's place: its cell, its position in that, where its noise lies, and what is behind it.
CELL_AT, POSITION, NOISE, BEHIND_CELL, BEHIND_SHADE = range(PLACE := 5)


class Layout(NamedTuple):
    """Which cell lies at each place of each of a game's materials. An unknown material is all cell 0."""

    table: NDArray[np.int32]  # (materials, 4): where its grid starts, its width and height, and the size of its cells
    grids: NDArray[np.int32]

    @staticmethod
    def of(art: Art, hashes: Sequence[int], shapes: NDArray[np.int32], grids: NDArray[np.int32]) -> "Layout":
        """From the grids of the materials that have these hashes."""
        rows = {identity: row for row, identity in enumerate(hashes)}
        blank = Layout(np.tile(np.array([0, 1, 1, CELL], np.int32), (len(rows) + 1, 1)), np.zeros(1, np.int32))
        table, grids = blank.adding(range(len(rows)), shapes, grids)
        return Layout(table[[rows.get(identity, -1) for identity in art.hashes.tolist()]], grids)

    def adding(self, materials: Sequence[int], shapes: NDArray[np.int32], grids: NDArray[np.int32]) -> "Layout":
        """Returns a layout in which these materials have these grids."""
        lengths, table = grid_lengths(shapes), self.table.copy()
        table[list(materials)] = np.column_stack([len(self.grids) + np.cumsum(lengths) - lengths, shapes])
        return Layout(table, np.concatenate([self.grids, grids], dtype=np.int32))


@njit(cache=True)
def locate(pixels: NDArray[np.void], behind: NDArray[np.void], layout: Layout) -> NDArray[np.int32]:
    """Returns (rows, columns, PLACE)."""
    places = np.empty((*pixels.shape, PLACE), np.int32)
    for y in range(len(pixels)):
        locate_row(places[y], pixels[y], behind[y], layout)
    return places


@njit(cache=True)
def locate_row(places: NDArray[np.int32], row: NDArray[np.void], behind: NDArray[np.void], layout: Layout) -> None:
    table, grids = layout
    for x in range(len(row)):
        places[x, CELL_AT], places[x, POSITION], places[x, NOISE] = _locate_texel(row[x], table, grids)
        places[x, BEHIND_CELL] = places[x, BEHIND_SHADE] = 0
        if row[x]["style"] != Style.SOLID:
            places[x, BEHIND_CELL], places[x, BEHIND_SHADE] = (
                _locate_texel(behind[x], table, grids)[0],
                behind[x]["shade"],
            )


@njit(cache=True, inline="always")
def _locate_texel(pixel: np.void, table: NDArray[np.int32], grids: NDArray[np.int32]) -> tuple[int, int, int]:
    material = np.uintp(pixel["material"])
    start, width, height, size = table[material, 0], table[material, 1], table[material, 2], table[material, 3]
    u, v, bits = wrap(pixel["u"], width), wrap(pixel["v"], height), (size >> 2) + 1
    cell = grids[np.uintp(start + (v >> bits) * ((width + size - 1) >> bits) + (u >> bits))]
    # The positions of all smaller cells come first: 0, 4 and 20 of them.
    position = (size * size - 4) // 3 + ((v & size - 1) << bits) + (u & size - 1)
    return (
        cell,
        position,
        pixel["material"] * _NOISE_STRIDE + (v & _NOISE_SIDE - 1) * _NOISE_SIDE + (u & _NOISE_SIDE - 1),
    )


def position_in_cell(u: Any, v: Any, size: Any) -> Any:
    """A texel's row of the painter's gates, for arrays or tensors."""
    return (size * size - 4) // 3 + v % size * size + u % size


def locate_on_device(gbuffers: GBuffers, behind: GBuffers, tables: Tensor, grids: Tensor) -> Tensor:
    """The same for a batch, in which each game has a table and grids of its own."""

    def texels(own: GBuffers) -> list[Tensor]:
        games = game_numbers(own.u)
        start, width, height, size = tables[games, own.material].long().unbind(-1)
        u, v = own.u % width, own.v % height
        cell = grids[games, start + v // size * ((width + size - 1) // size) + u // size].long()
        noise = own.material * _NOISE_STRIDE + v % _NOISE_SIDE * _NOISE_SIDE + u % _NOISE_SIDE
        return [cell, position_in_cell(u, v, size), noise]

    return torch.stack([*texels(gbuffers), texels(behind)[0], behind.shade], -1)
