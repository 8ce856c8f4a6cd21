"""Searches for an order of interactions that ends the level, and then drops those that it can do without."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from logic.navigation.goals import Goal
from logic.navigation.nav_map import NavMap
from logic.navigation.plan_state import CEILING, PlanState
from logic.navigation.reach import find_reach
from logic.navigation.sweep import Arrival, Leg, Sweep

MAX_EFFORT = 300_000_000  # in `NavMap.effort`, for the search and again for the shortening
_FIRST_LOOK = 1500.0  # map units: most interactions are this near, and a short sweep is quick

Stage = list[Leg]  # only its last interaction changes the level for good


@dataclass
class _Fork:
    """A node of the depth-first search, with the choices that are still untried."""

    plan_state: PlanState
    cell: int
    stage: Stage  # the stage that led here
    choices: list[Stage]  # the best last
    is_thorough: bool = False  # whether `choices` came of a thorough sweep


def find_route(nav: NavMap, plan_state: PlanState, cell: int, max_effort: int = MAX_EFFORT) -> list[Stage]:
    """Searches depth first, trying the nearest new interaction first. Returns no stages if it finds no route.

    From a dead end it goes back to where the exit was last in reach.
    """
    forks, seen, hopeful, limit = [_Fork(plan_state, cell, [], [])], set[tuple](), 0, nav.effort + max_effort
    forks[0].choices = _choices(nav, forks)
    while forks and nav.effort < limit:
        fork = forks[-1]
        if not fork.choices and not fork.is_thorough:
            fork.is_thorough = True
            fork.choices = _choices(nav, forks)
        elif not fork.choices:
            forks.pop()
            del forks[(hopeful := _count_hopeful(nav, forks, min(hopeful, len(forks)))) :]
        elif (stage := fork.choices.pop())[-1].result.exits:
            stages = [*(each.stage for each in forks[1:]), stage]
            races = {own[-1].goal for own, each in zip(stages, forks, strict=True) if each.is_thorough}
            return _shorten(nav, plan_state, cell, stages, races, nav.effort + max_effort)
        elif (key := (stage[-1].plan_state.lasting, stage[-1].goal, stage[-1].cell)) not in seen:
            seen.add(key)
            forks.append(_Fork(stage[-1].plan_state, stage[-1].cell, stage, []))
            forks[-1].choices = _choices(nav, forks)
    return []


def find_stage(nav: NavMap, plan_state: PlanState, cell: int, goal: Goal, may_race: bool = True) -> Stage | None:
    """Returns the way to one goal that makes no other permanent change."""
    for max_cost, thorough in [(_FIRST_LOOK, False), (math.inf, False), (math.inf, True)][: 2 + may_race]:
        sweep = Sweep(nav, plan_state, cell, goal, max_cost=max_cost, thorough=thorough)
        if arrivals := [arrival for arrival in sweep.arrivals.values() if arrival.goal is goal]:
            return sweep.legs_to(min(arrivals, key=lambda arrival: arrival.cost))
    return None


def _choices(nav: NavMap, forks: list[_Fork]) -> list[Stage]:
    plan_state = forks[-1].plan_state
    sweep = Sweep(nav, plan_state, forks[-1].cell, thorough=forks[-1].is_thorough)
    done = Counter(fork.stage[-1].goal for fork in forks[1:])

    def reluctance(arrival: Arrival) -> tuple[bool, int, float]:
        moves = arrival.result.moves.items()
        shuts = any(plane[1] == CEILING and rest < plan_state.heights[plane] for plane, (rest, _) in moves)
        return not arrival.result.exits, done[arrival.goal] + shuts, arrival.cost

    return [sweep.legs_to(arrival) for arrival in sorted(sweep.arrivals.values(), key=reluctance, reverse=True)]


def _count_hopeful(nav: NavMap, forks: list[_Fork], known: int) -> int:
    """Counts the forks that still have the exit in reach. The first `known` of them do."""
    most = len(forks)
    while known < most:
        middle = (known + most) // 2
        if find_reach(nav, forks[middle].plan_state, forks[middle].cell, until_exit=True).has_exit:
            known = middle + 1
        else:
            most = middle
    return known


def _shorten(
    nav: NavMap, plan_state: PlanState, cell: int, stages: list[Stage], races: Collection[Goal], limit: int
) -> list[Stage]:
    """Drops needless stages from the end backwards, so that what has to be planned again is already short."""
    for index in reversed(range(len(stages) - 1)):
        start = (stages[index - 1][-1].plan_state, stages[index - 1][-1].cell) if index else (plan_state, cell)
        goals = [stage[-1].goal for stage in stages[index + 1 :]]
        if nav.effort < limit and (rest := _follow(nav, *start, goals, races)):
            stages = stages[:index] + rest
    return stages


def _follow(
    nav: NavMap, plan_state: PlanState, cell: int, goals: list[Goal], races: Collection[Goal]
) -> list[Stage] | None:
    stages = []
    for goal in goals:
        if not (stage := find_stage(nav, plan_state, cell, goal, goal in races)):
            return None
        stages.append(stage)
        plan_state, cell = stage[-1].plan_state, stage[-1].cell
    return stages if stages[-1][-1].result.exits else None
