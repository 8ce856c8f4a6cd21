"""The interactions that a level offers the player, and the cells that each can be done from."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from logic.engines.native.lines import special_of
from logic.engines.native.teleports import destination
from logic.engines.native.terrain import Line, heading
from logic.engines.native.things import Thing
from logic.engines.native.world import World
from logic.navigation.grid import WALLED, Grid

Verb = Literal["use", "walk", "shot", "take", "kill", "enter"]
_FROM_ENDS = 4  # map units from a line's ends within which it is not pressed
_SPARE_REACH = 1
_GRAZING = 8  # map units before a line, within which a press may slip past it
_RAYS, _RAY_STEP, _MAX_SHOT_RANGE = 128, 16, 2048
_AIM_COST = 4  # cost for each unit between the player and the aim, so that a route goes right up to it


@dataclass(eq=False)
class Goal:
    """One interaction, such as using a line or taking a key, and the cells that it can be done from."""

    verb: Verb
    index: int  # of a line; for `take` and `kill` a thing's id, and for `enter` a sector
    x: float
    y: float
    thing: Thing | None = field(default=None, repr=False)
    cells: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64), repr=False)
    aims: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2)), repr=False)  # a point for each cell
    aim_cost: NDArray[np.float64] = field(default_factory=lambda: np.empty(0), repr=False)  # a cost for each cell

    @property
    def is_line(self) -> bool:
        return self.verb in ("use", "walk", "shot")


def line_goal(world: World, grid: Grid, line: Line) -> Goal:
    special = special_of(world, line)
    x, y = line.x + line.dx / 2, line.y + line.dy / 2
    if special and special.by == "use":
        cells, aims = _within_reach(world, grid, line)
        goal = _placed(grid, Goal("use", line.index, x, y), cells, aims, _AIM_COST)
        ahead = (grid.places(cells) - (line.x, line.y)) @ (line.dy, -line.dx) / np.hypot(line.dx, line.dy)
        goal.aim_cost += _AIM_COST * world.rules.player.use_range * (ahead < _GRAZING)
        return goal
    if special and special.by == "shot":
        cells = _in_view(world, grid, x, y, line)
        return _placed(grid, Goal("shot", line.index, x, y), cells, np.tile((x, y), (len(cells), 1)), 1)
    return Goal("walk", line.index, x, y)


def item_goal(grid: Grid, item: Thing) -> Goal:
    cells = grid.around(item.x, item.y, grid.radius + item.radius)
    goal = Goal("take", item.id, item.x, item.y, item)
    return _placed(grid, goal, cells, np.tile((item.x, item.y), (len(cells), 1)), _AIM_COST)


def boss_goal(world: World, grid: Grid, boss: Thing) -> Goal:
    cells = _in_view(world, grid, boss.x, boss.y)
    cells = np.setdiff1d(cells, grid.around(boss.x, boss.y, boss.radius + grid.radius + grid.lattice.pitch))
    goal = Goal("kill", boss.id, boss.x, boss.y, boss)
    return _placed(grid, goal, cells, np.tile((boss.x, boss.y), (len(cells), 1)), 1)


def possible_places(world: World, monster: Thing) -> list[Thing]:
    """Returns the monster where it is and after each teleporter near it, since maps keep bosses in closets."""
    lines = [line for sector in (monster.sector, *monster.sector.neighbours) for line in sector.lines]
    specials = [(line, special) for line in lines if (special := special_of(world, line)) and special.monsters]
    effects = [(line, world.effects[special.does]) for line, special in specials if monster.kind.speed]
    pads = dict.fromkeys(destination(world, line.tag, effect) for line, effect in effects if effect.type == "teleport")
    return [monster, *(replace(monster, x=pad.x, y=pad.y, sector=pad.sector) for pad in pads if pad)]


def sector_goal(grid: Grid, sector: int) -> Goal:
    cells = np.flatnonzero((grid.sector_of == sector) & (grid.patches.of_cell != WALLED))
    places = grid.places(cells)
    x, y = places.mean(0) if len(cells) else (0, 0)
    return _placed(grid, Goal("enter", sector, float(x), float(y)), cells, places, 0)


def _placed(grid: Grid, goal: Goal, cells: NDArray[np.int64], aims: NDArray[np.float64], aim_cost: float) -> Goal:
    goal.cells, goal.aims, goal.aim_cost = cells, aims, np.hypot(*(aims - grid.places(cells)).T) * aim_cost
    return goal


def _within_reach(world: World, grid: Grid, line: Line) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Returns the cells in front of a line, each aimed once at its nearest point and once at its middle."""
    reach, start, along = world.rules.player.use_range, np.array([line.x, line.y]), np.array([line.dx, line.dy])
    cells = grid.around(line.x, line.y, reach, line.dx, line.dy)
    places, margin = grid.places(cells), min(_FROM_ENDS / np.hypot(*along), 0.5)
    shares = ((places - start) @ along / (along @ along)).clip(margin, 1 - margin)
    aims = start + np.concatenate([shares, np.full(len(cells), 0.5)])[:, None] * along
    cells, places = np.tile(cells, 2), np.tile(places, (2, 1))
    fits = (np.hypot(*(aims - places).T) <= reach - _SPARE_REACH) & ((places - start) @ (line.dy, -line.dx) > 0)
    return cells[fits], aims[fits]


def _in_view(world: World, grid: Grid, x: float, y: float, own: Line | None = None) -> NDArray[np.int64]:
    """Cells along rays from a point, as far as the first wall."""
    places = [np.empty((0, 2))]
    for ray in range(_RAYS):
        east, north = heading(ray * 360 / _RAYS)
        near, far = (x + east, y + north), (x + east * _MAX_SHOT_RANGE, y + north * _MAX_SHOT_RANGE)
        if own is None or own.back or own.side(*near) > 0:
            length = (world.terrain.first_wall(near, far) or 1) * _MAX_SHOT_RANGE
            places.append((x, y) + np.arange(_RAY_STEP, length, _RAY_STEP)[:, None] * (east, north))
    cells = np.unique(grid.nearest(np.concatenate(places)))
    return cells[grid.patches.of_cell[cells] != WALLED]
