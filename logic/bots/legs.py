"""Walking a route a leg at a time: which is next, where it runs, and when it is over."""

import math

import numpy as np
from numpy.typing import NDArray

from logic.bots.steering import Vector
from logic.engines.native.world import World
from logic.navigation.atlas import Atlas
from logic.navigation.goals import Goal
from logic.navigation.route import find_route, find_stage
from logic.navigation.situation import Situation
from logic.navigation.sweep import Leg

LOST = 40.0  # map units off the path
_MAX_EFFORT = 30_000_000  # of a search for a new route
_OVERSTEP = 4.0  # map units


def next_leg(
    atlas: Atlas, situation: Situation, cell: int, goals: tuple[Goal, ...]
) -> tuple[Leg | None, tuple[Goal, ...]]:
    """Towards the first of `goals` that is left, or else by a new route. Also returns the goals that are left."""
    while goals and _is_done(atlas, goals[0], situation):
        goals = goals[1:]
    if goals and (stage := find_stage(atlas, situation, cell, goals[0])):
        return stage[0], goals
    stages = find_route(atlas, situation, cell, _MAX_EFFORT)
    return (stages[0][0], tuple(each[-1].goal for each in stages)) if stages else (None, goals)


def places_of(atlas: Atlas, leg: Leg) -> NDArray[np.float64]:
    """A walk over a line goes on a little, since its last cell may lie right on that line."""
    places = atlas.grid.places(leg.cells)
    if leg.goal.deed == "walk":
        line = atlas.world.terrain.lines[leg.goal.index]
        onward = -_OVERSTEP if line.side(*places[-2]) > 0 else _OVERSTEP
        places[-1] += np.array([line.dy, -line.dx]) * onward / math.hypot(line.dx, line.dy)
    return places


def has_ended(world: World, goal: Goal, start: Vector) -> bool:
    """Whether the step from `start` may have done the deed. The next plan finds out."""
    if goal.deed == "walk":
        line = world.terrain.lines[goal.index]
        return (line.side(*start) > 0) != (line.side(world.player.x, world.player.y) > 0)
    return goal.deed == "take" and goal.index not in world.things


def _is_done(atlas: Atlas, goal: Goal, situation: Situation) -> bool:
    results = (atlas.machinery.result(goal, situation, front) for front in (True, False))
    return not any(result and result.lasts for result in results)
