"""Walking a route a leg at a time: which is next, where it runs, and when it is over."""

import math

import numpy as np
from numpy.typing import NDArray

from logic.bots.steering import Vector
from logic.engines.native.world import World
from logic.navigation.goals import Goal
from logic.navigation.nav_map import NavMap
from logic.navigation.plan_state import PlanState
from logic.navigation.route import find_route, find_stage
from logic.navigation.sweep import Leg

LOST = 40.0  # map units off the path
_MAX_EFFORT = 30_000_000  # cells flooded in a search for a new route
_OVERSTEP = 4.0  # map units


def next_leg(
    nav: NavMap, plan_state: PlanState, cell: int, goals: tuple[Goal, ...]
) -> tuple[Leg | None, tuple[Goal, ...]]:
    """Towards the first of `goals` that is left, or else by a new route. Also returns the goals that are left."""
    while goals and _is_done(nav, goals[0], plan_state):
        goals = goals[1:]
    if goals and (stage := find_stage(nav, plan_state, cell, goals[0])):
        return stage[0], goals
    stages = find_route(nav, plan_state, cell, _MAX_EFFORT)
    return (stages[0][0], tuple(each[-1].goal for each in stages)) if stages else (None, goals)


def places_of(nav: NavMap, leg: Leg) -> NDArray[np.float64]:
    """The leg's path in map units. A walk across a line goes a little further, to be sure of crossing it."""
    places = nav.grid.places(leg.cells)
    if leg.goal.verb == "walk":
        line = nav.world.terrain.lines[leg.goal.index]
        onward = -_OVERSTEP if line.side(*places[-2]) > 0 else _OVERSTEP
        places[-1] += np.array([line.dy, -line.dx]) * onward / math.hypot(line.dx, line.dy)
    return places


def has_ended(world: World, goal: Goal, start: Vector) -> bool:
    """Whether the step from `start` may have reached the goal. The next plan finds out for sure."""
    if goal.verb == "walk":
        line = world.terrain.lines[goal.index]
        return (line.side(*start) > 0) != (line.side(world.player.x, world.player.y) > 0)
    return goal.verb == "take" and goal.index not in world.things


def _is_done(nav: NavMap, goal: Goal, plan_state: PlanState) -> bool:
    results = (nav.simulator.result(goal, plan_state, front) for front in (True, False))
    return not any(result and result.lasts for result in results)
