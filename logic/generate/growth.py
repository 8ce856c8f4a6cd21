"""Places each room beside an earlier one, in the pattern of the level's theme, and digs the passage to it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from random import Random

import numpy as np

from logic.generate.blueprint import Blueprint
from logic.generate.brief import Brief
from logic.generate.passages import WALL, Fittings, Passage
from logic.generate.rooms import WAYS, Room, opposite, to_grid
from logic.generate.spec import LevelSpec
from logic.generate.themes import Theme

Site = tuple[Room, Passage, tuple[int, int]]  # the room to leave from, the way, and the new room's corner
_TRIES, _CHOOSY_TRIES = 300, 80  # for one room: in all; from the rooms that suit best
_SITES = {"packed": 12, "ring": 12, "spine": 12, "sprawl": 5}  # of which the best is taken
_MARGIN = 32  # cells at the grid's edge, which are left for secrets
_LONG = 22  # cells that a long passage has over a short one


def grow(blueprint: Blueprint, brief: Brief, spec: LevelSpec, theme: Theme, random: Random) -> bool:
    """Returns False if a room finds no place. The first room's middle is the grid's."""
    first, pattern = brief.rooms[0], "packed" if spec.is_maze else theme.style.growth
    row, column = ((side - own) // 2 for side, own in zip(blueprint.cells.shape, first.mask.shape, strict=True))
    _settle(blueprint, first, (row, column), 0)
    for index, (room, fittings) in enumerate(zip(brief.rooms[1:], brief.entrances, strict=True), 1):
        placed = brief.rooms[:index]
        parents = _parents(placed, room, spec, is_last=room is brief.rooms[-1], random=random)
        sites = list(islice(_sites(blueprint, parents, room, fittings, spec, theme, random), _SITES[pattern]))
        if not sites:
            return False
        middles = [np.add(corner, np.divide(room.mask.shape, 2)) for _, _, corner in sites]
        costs = [_misfit(pattern, middle, placed, len(brief.rooms)) for middle in middles]
        parent, passage, corner = sites[int(np.argmin(costs))]
        _settle(blueprint, room, corner, parent.area.floor + fittings.rise)
        passage.dig(blueprint, parent, room, theme)
    return True


def _settle(blueprint: Blueprint, room: Room, corner: tuple[int, int], floor: int) -> None:
    room.corner, room.area = corner, replace(room.area, floor=floor, ceiling=floor + room.area.ceiling)
    room.label = blueprint.add(room.area, room.cells_of(room.mask))


def _parents(placed: list[Room], room: Room, spec: LevelSpec, is_last: bool, random: Random) -> Iterator[Room]:
    zone = [each for each in placed if each.zone == placed[-1].zone]
    if spec.is_linear:
        best = zone = placed[-1:]
    elif room.zone != placed[-1].zone:  # a locked door is met early in its zone, before its key
        best = zone[: (len(zone) + 1) // 2]
    else:
        best = zone[-1:] if is_last or spec.slope or len(placed) < 3 else zone[-3:]
    return (random.choice(best if attempt < _CHOOSY_TRIES else zone) for attempt in range(_TRIES))


def _sites(
    blueprint: Blueprint,
    parents: Iterator[Room],
    room: Room,
    fittings: Fittings,
    spec: LevelSpec,
    theme: Theme,
    random: Random,
) -> Iterator[Site]:
    style, has_found = theme.style, False
    for attempt, parent in enumerate(parents):
        if has_found and attempt >= _CHOOSY_TRIES:
            return
        way = random.choice(WAYS)
        exits, entries = parent.ports(way, fittings.width), room.ports(opposite(way), fittings.width)
        if not (exits and entries):
            continue
        is_axial = style.course == "axial" and attempt < _CHOOSY_TRIES
        port, entry = (each[0] if is_axial else random.choice(each) for each in (exits, entries))
        length = fittings.least_length + random.randint(*style.passage) + _LONG * spec.has_long_passages
        length = max(length, random.randint(20, 28)) if fittings.is_winding else length
        drift = random.choice((-1, 0, 1)) * fittings.most_drift(length) * (style.course == "slanting")
        passage = Passage(way, port, length, fittings, 0 if fittings.is_winding else drift)
        corner = to_grid(way, port[0] + length - 1 + entry[0], port[1] + passage.drift - entry[1])
        if _has_space(blueprint, room, corner) and passage.is_clear(blueprint, parent):
            has_found = True
            yield parent, passage, corner


def _has_space(blueprint: Blueprint, room: Room, corner: tuple[int, int]) -> bool:
    (row, column), (rows, columns), gap = corner, room.mask.shape, WALL + 1
    if min(corner) < _MARGIN or max(row + rows, column + columns) > len(blueprint.cells) - _MARGIN:
        return False
    return not blueprint.cells[row - gap : row + rows + gap, column - gap : column + columns + gap].any()


def _misfit(pattern: str, middle: np.ndarray, placed: list[Room], count: int) -> float:
    """How badly a room with this middle would keep to the pattern."""
    north, east = middle - placed[0].middle
    from_others = float(np.hypot(*(middle - np.mean([room.middle for room in placed], 0))))
    if pattern == "ring":  # which begins at the start, and has about 50 cells of its length for each room
        radius, turn = count * 6, 2 * np.pi * len(placed) / count
        return float(np.hypot(east - radius * np.sin(turn), north - radius * (1 - np.cos(turn))))
    if pattern == "spine":  # a nave that runs north, with aisles beside it
        return float(np.hypot(1.5 * east, north - 16 * len(placed)))
    return from_others
