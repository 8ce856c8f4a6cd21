"""A level prepared for path finding: its grid, its goals, and flood fills over them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from logic.engines.native.lines import special_of
from logic.engines.native.things import Thing
from logic.engines.native.world import World
from logic.navigation.flood import HIGH, LOW, REST, Body, CellCosts, Clearances, flood, measure_clearances
from logic.navigation.goals import Goal, boss_goal, item_goal, line_goal, possible_places, sector_goal
from logic.navigation.grid import PITCH, Grid
from logic.navigation.plan_state import CEILING, FLOOR, Motion, PlanState
from logic.navigation.sightlines import first_in_reach, first_in_sight
from logic.navigation.simulator import Simulator

COST, CELL, PARENT, TIC = range(4)  # the columns of a flood's nodes
NO_WINDOWS = np.empty((0, 5))
_HURTING_TOLL, _BARREL_TOLL = 4, 12
_FAR = 1e9
_FLOOD_EFFORT = 5000  # setting one up takes as long as flooding this many cells
_MAX_SPEED = 64.0  # without friction, running has no top speed


@dataclass(frozen=True)
class FloodResult:
    """The cells that one flood fill reached, and the heights that it assumed."""

    nodes: NDArray[np.float64]
    crossings: NDArray[np.float64]
    planes: NDArray[np.float64]
    clearances: Clearances
    takes_press: NDArray[np.bool_]  # for each line: whether a press would get no further


class NavMap:
    """Holds a level's grid and goals, and runs cheapest-first flood fills over them."""

    def __init__(self, world: World, pitch: float = PITCH) -> None:
        self.world, self.simulator, self.body = world, Simulator(world), _body(world)
        ways = [special.by if (special := special_of(world, line)) else "" for line in world.terrain.lines]
        self._takes_press = np.array([by == "use" for by in ways]) & ~world.level.line_actions["passes_use"]
        self.grid = grid = Grid(world, [line for line in self.simulator.lines if ways[line.index] == "walk"], pitch)
        self.line_goals = {line.index: line_goal(world, grid, line) for line in self.simulator.lines}
        self.goals = [
            *self.line_goals.values(),
            *(item_goal(grid, thing) for thing in world.things.values() if thing.kind.gives and thing.kind.gives.key),
            *(boss_goal(world, grid, boss) for each in self.simulator.bosses for boss in possible_places(world, each)),
            *(sector_goal(grid, sector.index) for sector in world.terrain.sectors if _is_last(world, sector.special)),
        ]
        cells = len(grid.sector_of)
        self.tolls = self._tolls()
        self._cell_costs = CellCosts(self.tolls, np.full(cells, np.inf, np.float32), np.full(cells, np.inf, np.float32))
        self._node_of = np.full(cells, -1, np.int32)  # in the latest flood
        self._latest = np.empty(0, np.int64)
        self.effort = 0  # cells flooded: a clock that is the same on every machine
        self._footings: dict[tuple[float, float], int | None] = {}
        self._stands_in = np.array([thing.sector.index for thing in grid.obstacles], int)
        self._hangs = np.array([thing.kind.hangs for thing in grid.obstacles], bool)
        self._tall = np.array([thing.height for thing in grid.obstacles], float)

    def footing(self, x: float, y: float) -> int | None:
        if (x, y) not in self._footings:
            self._footings[x, y] = self.grid.footing(self.world, x, y)
        return self._footings[x, y]

    def forget_floods(self) -> None:
        """Until this is called, a flood leaves alone the ground that those before it reached as cheaply."""
        self._cell_costs.best.fill(np.inf)

    def flood(
        self,
        plan_state: PlanState,
        answers: NDArray[np.int8],
        cell: int,
        cost: float = 0.0,
        max_cost: float = math.inf,
        windows: NDArray[np.float64] = NO_WINDOWS,
    ) -> FloodResult:
        grid, planes = self.grid, self.planes(plan_state)
        clearances = measure_clearances(grid.patches, planes)
        level = grid.lattice, grid.patches, grid.wires, grid.segments, answers, planes, clearances
        nodes, crossings = flood(*level, self.body, self._cell_costs, windows, cell, cost, max_cost)
        self.effort += len(nodes) + _FLOOD_EFFORT
        self._node_of[self._latest] = -1
        self._latest = nodes[:, CELL].astype(np.int64)
        self._node_of[self._latest] = np.arange(len(nodes))
        takes_press = self._takes_press.copy()
        takes_press[list(plan_state.spent)] = False
        return FloodResult(nodes, crossings, planes, clearances, takes_press)

    def spot(self, goal: Goal, latest: FloodResult) -> tuple[int, int] | None:
        """Returns the latest flood's cheapest node that the goal can be done from, and its index in `goal.cells`."""
        nodes = self._node_of[goal.cells]
        spots = np.flatnonzero(nodes >= 0)
        if not len(spots):
            return None
        spots = spots[np.argsort(latest.nodes[nodes[spots], COST] + goal.aim_cost[spots], kind="stable")]
        first = self._first_that_works(goal, spots, latest)
        return (int(nodes[spots[first]]), int(spots[first])) if first >= 0 else None

    def _first_that_works(self, goal: Goal, spots: NDArray[np.int64], latest: FloodResult) -> int:
        grid, planes, clearances, aiming = self.grid, latest.planes, latest.clearances, self.world.rules.aiming
        cells = goal.cells[spots]
        rays, scene = np.hstack([grid.places(cells), goal.aims[spots]]), (grid.segments, grid.sides, planes)
        if goal.verb == "use":
            return first_in_reach(rays, goal.index, *scene, latest.takes_press)
        patches = grid.patches.of_cell[cells]
        low, high = (
            clearances.low[patches],
            np.minimum(clearances.high[patches], clearances.ceiling[patches] - self.body.height),
        )
        if self.world.player.flies:
            high = clearances.ceiling[patches] - self.body.height
        guns = np.stack([low, high], 1) + self.body.height / 2 + aiming.gun_height
        if goal.verb == "shot":
            return first_in_sight(rays, goal.index, *scene, guns, -_FAR, _FAR, 0.0)
        if not (thing := goal.thing):
            works = low <= planes[goal.index, FLOOR, HIGH]
        else:
            feet, head = _extent(thing, planes)
            if goal.verb == "kill":
                splash = _widest_splash(self.world) * (not thing.kind.blast_proof)
                return first_in_sight(rays, -1, *scene, guns, feet - splash, head + splash, aiming.slope)
            works = (low < head) & (feet < high + self.body.height)
        return int(works.argmax()) if works.any() else -1

    def planes(self, plan_state: PlanState) -> NDArray[np.float64]:
        """(sectors and obstacles, 2, 7). An obstacle is a floor that stands on its sector's, or hangs as a ceiling."""
        planes = np.empty((*plan_state.heights.shape, 1 + len(Motion._fields)))
        planes[:] = (0, *Motion(0, 0))
        planes[..., [REST, LOW, HIGH]] = plan_state.heights[..., None]
        for plane, motion in plan_state.motions.items():
            planes[plane][LOW:] = motion
        obstacles, heights = planes[self._stands_in], slice(REST, HIGH + 1)
        obstacles[:, FLOOR, heights] += np.where(self._hangs, 0, self._tall)[:, None]
        obstacles[:, CEILING, heights] -= np.where(self._hangs, self._tall, 0)[:, None]
        return np.concatenate([planes, obstacles])

    def _tolls(self) -> NDArray[np.uint8]:
        hurts = np.array([bool(sector.damage) for sector in self.world.terrain.sectors] + [False], np.uint8)
        tolls = (hurts * np.uint8(_HURTING_TOLL))[self.grid.sector_of]
        for thing in self.world.things.values():
            if thing.solid and thing.shootable and not thing.kind.monster and thing is not self.world.player:
                tolls[self.grid.around(thing.x, thing.y, thing.radius + self.grid.radius + 1)] = _BARREL_TOLL
        return tolls


def _body(world: World) -> Body:
    rules, player = world.rules.player, world.player
    thrust = max(rules.forward_thrust) * rules.thrust_unit * rules.speed
    speed = min(thrust / (1 - world.friction), _MAX_SPEED) if world.friction < 1 else _MAX_SPEED
    step = _FAR if player.flies else world.rules.world.step_height
    return Body(float(player.height), float(step), max(speed, 1 / _FAR), float(world.gravity))


def _extent(thing: Thing, planes: NDArray[np.float64]) -> tuple[float, float]:
    """The lowest that its feet and the highest that its head can be."""
    floor, ceiling = planes[thing.sector.index]
    if thing.kind.hangs:
        return ceiling[LOW] - thing.height, ceiling[HIGH]
    return floor[LOW], floor[HIGH] + thing.height


def _widest_splash(world: World) -> float:
    missiles = [world.kind(weapon.missile) for weapon in world.rules.weapons.values() if weapon.missile]
    return max((missile.blast_radius for missile in missiles), default=0.0)


def _is_last(world: World, special: int) -> bool:
    """Whether a sector with that special ends the level."""
    return special in world.rules.sector_specials and world.rules.sector_specials[special].exit_at_health > 0
