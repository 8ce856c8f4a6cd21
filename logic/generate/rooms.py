"""A room's place on the grid, and the stretches of its walls through which a passage can leave."""

from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from logic.generate.blueprint import VOID, Area
from logic.generate.shapes import Mask

Way = tuple[int, int]  # a step east and north
Port = tuple[int, int]  # along a way, the first cell beyond a wall; across it, the middle of the opening
WAYS: tuple[Way, ...] = ((1, 0), (0, 1), (-1, 0), (0, -1))
MOUTH = 5  # the most cells by which a crooked wall is dug back to meet a passage


def to_grid(way: Way, along: NDArray[np.int64] | int, across: NDArray[np.int64] | int) -> tuple:
    """The rows and columns of places that are given along and across a way."""
    return (across, along * way[0]) if way[0] else (along * way[1], across)


def opposite(way: Way) -> Way:
    return -way[0], -way[1]


@dataclass(eq=False)
class Room:
    """One room of a layout."""

    mask: Mask
    area: Area
    zone: int  # locked doors from the start
    corner: tuple[int, int] = (0, 0)  # the row and column of the mask's first cell
    label: int = VOID
    neighbours: list["Room"] = field(default_factory=list, repr=False)
    _ports: dict[tuple[Way, int], NDArray[np.int64]] = field(default_factory=dict, repr=False)

    @property
    def box(self) -> tuple[slice, slice]:
        (row, column), (rows, columns) = self.corner, self.mask.shape
        return slice(row, row + rows), slice(column, column + columns)

    @property
    def middle(self) -> NDArray[np.float64]:
        return np.add(self.corner, np.divide(self.mask.shape, 2))

    def cells_of(self, part: Mask) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        rows, columns = np.nonzero(part)
        return rows + self.corner[0], columns + self.corner[1]

    def ports(self, way: Way, width: int) -> list[Port]:
        """The most central comes first."""
        if (way, width) not in self._ports:
            self._ports[way, width] = _ports(self.mask, way, width)
        row, column = self.corner
        shift = (column * way[0], row) if way[0] else (row * way[1], column)
        return [(along, across) for along, across in (self._ports[way, width] + shift).tolist()]


def _ports(mask: Mask, way: Way, width: int) -> NDArray[np.int64]:
    lanes = mask if way[0] else mask.T
    alongs = np.arange(lanes.shape[1]) * sum(way)
    # A cell to spare on each side keeps the passage's walls apart from the room's.
    ends = sliding_window_view(np.where(lanes, alongs, -10_000).max(1), width + 2)
    fits = np.flatnonzero((np.ptp(ends, axis=1) < MOUTH) & (ends.min(1) > -10_000))
    ports = np.stack([ends.max(1)[fits] + 1, fits + width // 2 + 1], 1)
    return ports[np.argsort(abs(ports[:, 1] - len(lanes) / 2), kind="stable")]
