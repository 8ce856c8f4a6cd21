"""The flood fill kernel: a cheapest-first search from one cell, by steps, drops and running leaps."""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.navigation.grid import WALLED, Lattice, Sets
from logic.navigation.plan_state import CEILING, FLOOR

REST, LOW, HIGH, LEAVES_LOW, LEAVES_HIGH, SPEED, STOPS = range(7)  # of a plane: its last height, then its `Motion`
IGNORED, NOTED, HALTS = range(3)  # what crossing a line does to a flood
_STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
_LEAPS = np.array([(math.cos(turn), math.sin(turn)) for turn in np.arange(16) * math.tau / 16])
_MAX_LEAP_TICS = 48  # tics
# Costs are in map units. These keep a route to ground that is easy to play, where there is any.
_LEAP_COST, _BRINK_COST, _WALL_COST = 600.0, 3.0, 2.0


class Body(NamedTuple):
    """The size and movement limits of the player."""

    height: float
    step: float
    speed: float  # running
    gravity: float


class Clearances(NamedTuple):
    """The range of floor and ceiling heights of each patch, over all the movement that is still to come."""

    low: NDArray[np.float64]  # where the feet can be
    high: NDArray[np.float64]
    ceiling: NDArray[np.float64]  # at its highest
    deepest: NDArray[np.float64]  # floor under the box
    is_timed: NDArray[np.bool_]


class CellCosts(NamedTuple):
    """The costs that flood fills keep for each cell."""

    toll: NDArray[np.uint8]  # cost added for each unit walked
    best: NDArray[np.float32]  # the least cost that any flood of this sweep has had
    offered: NDArray[np.float32]  # in this flood; infinite between floods


@njit(cache=True, nogil=True)
def measure_clearances(patches: Sets, planes: NDArray[np.float64]) -> Clearances:
    count = len(patches.rest)
    low, high, ceiling = np.full(count, -np.inf), np.full(count, -np.inf), np.full(count, np.inf)
    deepest, is_timed = np.full(count, np.inf), np.zeros(count, np.bool_)
    for patch in range(1, count):
        rest, member = patches.rest[patch], patches.member[patch]
        low[patch] = max(low[rest], planes[member, FLOOR, LOW])
        high[patch] = max(high[rest], planes[member, FLOOR, HIGH])
        ceiling[patch] = min(ceiling[rest], planes[member, CEILING, HIGH])
        deepest[patch] = min(deepest[rest], planes[member, FLOOR, HIGH])
        is_timed[patch] = is_timed[rest] or min(planes[member, FLOOR, STOPS], planes[member, CEILING, STOPS]) < np.inf
    low[WALLED], ceiling[WALLED] = np.inf, -np.inf
    return Clearances(low, high, ceiling, deepest, is_timed)


@njit(cache=True, nogil=True)
def flood(
    lattice: Lattice,
    patches: Sets,
    wires: Sets,
    segments: NDArray[np.float64],
    answers: NDArray[np.int8],
    planes: NDArray[np.float64],
    clearances: Clearances,
    body: Body,
    cell_costs: CellCosts,
    windows: NDArray[np.float64],
    start: int,
    start_cost: float,
    max_cost: float,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Returns the nodes reached and the lines crossed, as rows of cost, cell, parent node and tic.

    A crossing's row ends with its line, and 1 if it was from the front. `answers` is indexed by those two.
    Ground that an earlier flood reached as cheaply is left alone, except in a time window: a row of a box's left,
    bottom, right and top and a last tic, within which something that is moving may yet be caught.
    """
    _, _, pitch, columns, _ = lattice
    patch_of, wire_of, (toll, best, offered) = patches.of_cell, wires.of_cell, cell_costs
    lows, highs, ceilings, deepest, is_timed = clearances
    heap, nodes = [(start_cost, start, -1, 0.0)], [(start_cost, start, -1, 0.0)][:0]
    crossed = np.full((len(segments), 2, 4), np.inf)
    moves, touched = np.empty((len(_STEPS) + len(_LEAPS) * 8, 3)), [start]
    offered[start] = start_cost
    while heap:
        cost, cell, parent, tic = heapq.heappop(heap)
        if np.float32(cost) > offered[cell]:
            continue
        offered[cell], patch, node = -1, patch_of[cell], len(nodes)
        nodes.append((cost, cell, parent, tic))
        low, high, ceiling = lows[patch], highs[patch], ceilings[patch]
        if is_timed[patch]:
            low, high, ceiling = _room_at(patches, planes, patch, tic)
        else:
            best[cell] = min(best[cell], cost)
        high = min(high, ceiling - body.height)
        count, is_cramped, is_ledge = 0, False, False
        for east, north in _STEPS:
            other = cell + east + north * columns
            there = patch_of[other]
            if there != patch or high < low:
                floor, roof = lows[there], ceilings[there]
                if is_timed[there]:
                    floor, _, roof = _room_at(patches, planes, there, tic)
                if max(low, floor - body.step) > min(high, roof - body.height) or floor > roof - body.height:
                    is_cramped = True
                    continue
                is_ledge |= floor < high
            moves[count, 0], moves[count, 1], moves[count, 2] = other, pitch * math.sqrt(east**2 + north**2), 0
            count += 1
        if is_ledge:
            count = _add_leaps(
                lattice, patches, wires, segments, answers, planes, clearances, body, cell, tic, high, moves, count
            )
        rate = 1 + toll[cell] + _WALL_COST * is_cramped + _BRINK_COST * (deepest[patch] < low - body.step)
        for move in range(count):
            other, length, is_leap = int(moves[move, 0]), moves[move, 1], moves[move, 2]
            dearer, later = cost + (length + _LEAP_COST if is_leap else length * rate), tic + length / body.speed
            if dearer > max_cost:
                continue
            wire, is_halted = wire_of[other], False
            while wire:
                line, wire = wires.member[wire], wires.rest[wire]
                front = _is_in_front(lattice, segments, line, cell)
                if answers[line, front] != IGNORED and front != _is_in_front(lattice, segments, line, other):
                    is_halted |= answers[line, front] == HALTS
                    if dearer < crossed[line, front, 0]:
                        crossed[line, front] = dearer, float(other), float(node), later
            if is_halted or np.float32(dearer) >= offered[other]:
                continue
            if dearer < best[other] or is_timed[patch_of[other]] or _is_in_window(lattice, windows, other, later):
                if offered[other] == np.inf:
                    touched.append(other)
                offered[other] = dearer
                heapq.heappush(heap, (dearer, other, node, later))
    for cell in touched:
        offered[cell] = np.inf
    return _node_table(nodes), _crossing_table(crossed)


@njit(cache=True, nogil=True)
def _add_leaps(
    lattice: Lattice,
    patches: Sets,
    wires: Sets,
    segments: NDArray[np.float64],
    answers: NDArray[np.int8],
    planes: NDArray[np.float64],
    clearances: Clearances,
    body: Body,
    cell: int,
    tic: float,
    top: float,
    moves: NDArray[np.float64],
    count: int,
) -> int:
    """Adds the ledges that a run off this one comes down on. A slower run falls shorter, so all on the way count."""
    patch_of, wire_of, lows, ceilings, is_timed = (
        patches.of_cell,
        wires.of_cell,
        clearances.low,
        clearances.ceiling,
        clearances.is_timed,
    )
    for leap in range(len(_LEAPS)):
        east, north = _LEAPS[leap, 0], _LEAPS[leap, 1]
        z, below = top, top
        for stride in range(1, int(_MAX_LEAP_TICS * body.speed / lattice.pitch)):
            other = cell + round(east * stride) + round(north * stride) * lattice.columns
            there, flight = patch_of[other], stride * lattice.pitch / body.speed
            floor, roof = lows[there], ceilings[there]
            if is_timed[there]:
                floor, _, roof = _room_at(patches, planes, there, tic + flight)
            z = min(z, top - body.gravity * flight * (flight - 1) / 2, roof - body.height)
            if floor > z + body.step or floor > roof - body.height or (stride > 1 and z < below - body.step):
                break
            wire, is_halted = wire_of[other], False
            while wire:
                line, wire = wires.member[wire], wires.rest[wire]
                front = _is_in_front(lattice, segments, line, cell)
                is_halted |= answers[line, front] == HALTS and front != _is_in_front(lattice, segments, line, other)
            if (floor > below + body.step or is_halted) and count < len(moves):
                moves[count, 0], moves[count, 1], moves[count, 2] = other, stride * lattice.pitch, 1
                count += 1
            if floor >= z or is_halted:
                break
            below = floor
    return count


@njit(cache=True, nogil=True)
def _room_at(patches: Sets, planes: NDArray[np.float64], patch: int, tic: float) -> tuple[float, float, float]:
    """The lowest and highest floor and the highest ceiling that a patch has from that tic on."""
    low, high, ceiling = -np.inf, -np.inf, np.inf
    while patch:
        floor, roof = planes[patches.member[patch], FLOOR], planes[patches.member[patch], CEILING]
        low = max(low, min(floor[REST], floor[LOW] + max(tic - floor[LEAVES_LOW], 0) * floor[SPEED]))
        high = max(high, floor[REST], floor[HIGH] - max(tic - floor[LEAVES_HIGH], 0) * floor[SPEED])
        ceiling = min(ceiling, max(roof[REST], roof[HIGH] - max(tic - roof[LEAVES_HIGH], 0) * roof[SPEED]))
        patch = patches.rest[patch]
    return low, high, ceiling


@njit(cache=True, inline="always")
def _is_in_front(lattice: Lattice, segments: NDArray[np.float64], line: int, cell: int) -> int:
    x = lattice.left + cell % lattice.columns * lattice.pitch - segments[line, 0]
    y = lattice.bottom + cell // lattice.columns * lattice.pitch - segments[line, 1]
    return int(x * segments[line, 3] - y * segments[line, 2] > 0)


@njit(cache=True, inline="always")
def _is_in_window(lattice: Lattice, windows: NDArray[np.float64], cell: int, tic: float) -> bool:
    x = lattice.left + cell % lattice.columns * lattice.pitch
    y = lattice.bottom + cell // lattice.columns * lattice.pitch
    found = False
    for row in range(len(windows)):
        is_inside = windows[row, 0] <= x <= windows[row, 2] and windows[row, 1] <= y <= windows[row, 3]
        found |= is_inside and tic < windows[row, 4]
    return found


@njit(cache=True, nogil=True)
def _node_table(nodes: list[tuple[float, int, int, float]]) -> NDArray[np.float64]:
    table = np.empty((len(nodes), 4))
    for row, (cost, cell, parent, tic) in enumerate(nodes):
        table[row, 0], table[row, 1], table[row, 2], table[row, 3] = cost, cell, parent, tic
    return table


@njit(cache=True, nogil=True)
def _crossing_table(crossed: NDArray[np.float64]) -> NDArray[np.float64]:
    lines, fronts = np.nonzero(crossed[:, :, 0] < np.inf)
    table = np.empty((len(lines), 6))
    for row, line in enumerate(lines):
        table[row, :4], table[row, 4], table[row, 5] = crossed[line, fronts[row]], line, fronts[row]
    return table
