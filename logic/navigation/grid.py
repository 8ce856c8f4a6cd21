"""The places where the player's centre can be, and what the player's box touches at each."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.engines.native.terrain import Line
from logic.engines.native.things import Thing
from logic.engines.native.world import World

PITCH = 8  # map units between cells
MAX_CELLS = 1 << 23
WALLED = 0  # the patch of a cell that is in a wall
_OFF_GRID = 0.001  # keeps a row from passing through a corner
# Off the whole numbers that maps are drawn on: bars exactly a player's width apart are meant to keep the player out.
_SHIFT = (0.25, 0.125)
_BORDER = 2  # cells of wall around the map, so that no step leaves the arrays


class Lattice(NamedTuple):
    """A regular grid over the map. Cell n lies at column n % columns and row n // columns."""

    left: float
    bottom: float
    pitch: float
    columns: int
    rows: int


class Sets(NamedTuple):
    """A set for each cell. Set 0 is empty, and any other is an earlier set and one more member."""

    of_cell: NDArray[np.int32]
    rest: NDArray[np.int32]
    member: NDArray[np.int32]

    def members(self, cell: int) -> list[int]:
        found, each = [], self.of_cell[cell]
        while each:
            found.append(int(self.member[each]))
            each = self.rest[each]
        return found


class Grid:
    """A patch is a set of sectors and obstacles; obstacle n is member n + the number of sectors. Nothing here moves."""

    def __init__(self, world: World, tripwires: list[Line], pitch: float = PITCH) -> None:
        lines, sectors = world.terrain.lines, len(world.terrain.sectors)
        self.lattice = lattice = lattice_over(world, pitch)
        self.radius = radius = max(world.player.radius, lattice.pitch)  # or a step could pass through a wall
        self.obstacles = [thing for thing in world.things.values() if _is_fixture(thing)]
        self.segments = np.array([(line.x, line.y, line.dx, line.dy) for line in lines], float)
        self.sides = np.array([(line.front.index, line.back.index if line.back else -1) for line in lines], np.int32)
        self.sector_of = _sectors_under(lattice, self.segments, self.sides)

        shapes = [(*self.segments[line.index], radius) for line in lines if line.back for _ in "fb"]
        members = [side.index for line in lines if line.back for side in (line.front, line.back)]
        shapes += [(thing.x, thing.y, 0, 0, radius + thing.radius) for thing in self.obstacles]
        members += range(sectors, sectors + len(self.obstacles))
        self.patches = _gather(lattice, self.sector_of + 1, sectors, shapes, members)
        walls = self.segments[[line.back is None or line.blocking for line in lines]]
        _wall_off(lattice, self.patches.of_cell, walls, radius)

        shapes = [(*self.segments[line.index], radius) for line in tripwires]
        self.wires = _gather(lattice, np.zeros_like(self.sector_of), 0, shapes, [line.index for line in tripwires])

    def place(self, cell: int) -> tuple[float, float]:
        left, bottom, pitch, columns, _ = self.lattice
        return left + cell % columns * pitch, bottom + cell // columns * pitch

    def places(self, cells: NDArray[np.int64]) -> NDArray[np.float64]:
        left, bottom, pitch, columns, _ = self.lattice
        return np.stack([left + cells % columns * pitch, bottom + cells // columns * pitch], -1)

    def nearest(self, places: NDArray[np.float64]) -> NDArray[np.int64]:
        left, bottom, pitch, columns, rows = self.lattice
        column, row = np.rint((places - (left, bottom)) / pitch).astype(np.int64).T
        return row.clip(0, rows - 1) * columns + column.clip(0, columns - 1)

    def around(self, x: float, y: float, reach: float, dx: float = 0, dy: float = 0) -> NDArray[np.int64]:
        """The cells, clear of walls, at which a box of that reach touches a point or a segment."""
        cells = _touching(self.lattice, x, y, dx, dy, reach)
        return cells[self.patches.of_cell[cells] != WALLED]

    def footing(self, world: World, x: float, y: float) -> int | None:
        """Returns the cell that best represents a place: a near one that touches nothing more than the place does."""
        lines, here = world.terrain.lines_in_box(x, y, self.radius), world.terrain.sector_at(x, y)
        touched = {side.index for side in (here, *(s for line in lines for s in (line.front, line.back))) if side}

        def misfit(cell: int) -> tuple[int, int, float]:
            place = self.place(cell)
            crossed = sum((line.side(x, y) > 0) != (line.side(*place) > 0) for line in lines if line.special)
            return len(set(self.patches.members(cell)) ^ touched), crossed, math.dist(place, (x, y))

        for reach in (self.lattice.pitch, self.radius + self.lattice.pitch):
            cells = self.around(x, y, reach + _OFF_GRID).tolist()
            if cells := [cell for cell in cells if world.terrain.first_wall((x, y), self.place(cell)) is None]:
                return min(cells, key=misfit)
        return None


def lattice_over(world: World, pitch: float) -> Lattice:
    """Coarser than `pitch` if the map is too large for it."""
    lines = world.terrain.lines
    left, bottom = (min(getattr(line, edge) for line in lines) // pitch - _BORDER for edge in ("left", "bottom"))
    right, top = (max(getattr(line, edge) for line in lines) // pitch + _BORDER for edge in ("right", "top"))
    columns, rows = int(right - left) + 1, int(top - bottom) + 1
    if columns * rows > MAX_CELLS:
        return lattice_over(world, pitch * 2)
    return Lattice(left * pitch + _SHIFT[0], bottom * pitch + _SHIFT[1], float(pitch), columns, rows)


def _is_fixture(thing: Thing) -> bool:
    return thing.solid and not (thing.kind.shootable or thing.kind.pushable or thing.kind.monster)


def _gather(lattice: Lattice, first: NDArray[np.int32], singles: int, shapes: list, members: list[int]) -> Sets:
    """Sets 1 to `singles` hold one member each, and `first` is the set that each cell begins with."""
    order = np.argsort(members, kind="stable")
    table = np.array(shapes, float).reshape(-1, 5)[order]
    return Sets(first, *_add_members(lattice, first, singles, table, np.array(members, np.int64)[order]))


@njit(cache=True, nogil=True)
def _add_members(
    lattice: Lattice, of_cell: NDArray[np.int32], singles: int, shapes: NDArray[np.float64], members: NDArray[np.int64]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    rest, member = [0] * (singles + 1), list(range(-1, singles))
    grown_by, grown = [-1] * (singles + 1), [0] * (singles + 1)  # the last member added to each set, and the result
    for index, new in enumerate(members):
        x, y, dx, dy, reach = shapes[index]
        for cell in _touching(lattice, x, y, dx, dy, reach):
            old = of_cell[cell]
            if member[old] == new:
                continue
            if grown_by[old] != new:
                grown_by[old], grown[old] = new, len(rest)
                rest.append(old)
                member.append(new)
                grown_by.append(-1)
                grown.append(0)
            of_cell[cell] = grown[old]
    return np.array(rest, np.int32), np.array(member, np.int32)


@njit(cache=True, nogil=True)
def _wall_off(lattice: Lattice, patches: NDArray[np.int32], walls: NDArray[np.float64], radius: float) -> None:
    for x, y, dx, dy in walls:
        if dx or dy:
            patches[_touching(lattice, x, y, dx, dy, radius)] = WALLED
    rows = patches.reshape(lattice.rows, lattice.columns)
    rows[0], rows[-1], rows[:, 0], rows[:, -1] = WALLED, WALLED, WALLED, WALLED


@njit(cache=True, nogil=True)
def _touching(lattice: Lattice, x: float, y: float, dx: float, dy: float, reach: float) -> NDArray[np.int64]:
    left, bottom, pitch, columns, rows = lattice
    first_row = max(math.floor((min(y, y + dy) - reach - bottom) / pitch) + 1, 0)
    first_column = max(math.floor((min(x, x + dx) - reach - left) / pitch) + 1, 0)
    end_column = min(math.ceil((max(x, x + dx) + reach - left) / pitch), columns)
    found = []
    for row in range(first_row, min(math.ceil((max(y, y + dy) + reach - bottom) / pitch), rows)):
        for column in range(first_column, end_column):
            side = (left + column * pitch - x) * dy - (bottom + row * pitch - y) * dx
            if abs(side) < reach * (abs(dx) + abs(dy)) or not (dx or dy):
                found.append(row * columns + column)
    return np.array(found, np.int64)


@njit(cache=True, nogil=True)
def _sectors_under(lattice: Lattice, segments: NDArray[np.float64], sides: NDArray[np.int32]) -> NDArray[np.int32]:
    """Each cell takes the sector on the west side of the next line to its east, or -1."""
    left, bottom, pitch, columns, rows = lattice
    sectors, nearest = np.full(columns * rows, -1, np.int32), np.full(columns * rows, np.inf, np.float32)
    for index, (x, y, dx, dy) in enumerate(segments):
        low, high = min(y, y + dy) - _OFF_GRID - bottom, max(y, y + dy) - _OFF_GRID - bottom
        for row in range(math.ceil(low / pitch), math.ceil(high / pitch)):
            across = (x + dx * (bottom + row * pitch + _OFF_GRID - y) / dy - left) / pitch - _OFF_GRID
            cell = row * columns + int(across)
            if across % 1 < nearest[cell]:
                nearest[cell], sectors[cell] = across % 1, sides[index, int(dy > 0)]
    for cell in range(columns * rows - 2, -1, -1):
        if nearest[cell] == np.inf and (cell + 1) % columns:
            sectors[cell] = sectors[cell + 1]
    return sectors
