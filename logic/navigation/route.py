"""Searches for an order of deeds that ends the level, and then drops those that it can do without."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from logic.navigation.atlas import Atlas
from logic.navigation.goals import Goal
from logic.navigation.reach import find_reach
from logic.navigation.situation import CEILING, Situation
from logic.navigation.sweep import Arrival, Leg, Sweep

MAX_EFFORT = 300_000_000  # in `Atlas.effort`, for the search and again for the shortening
_FIRST_LOOK = 1500.0  # map units: most deeds are this near, and a short sweep is quick

Stage = list[Leg]  # only its last deed changes the level for good


@dataclass
class _Fork:
    situation: Situation
    cell: int
    stage: Stage  # that led here
    choices: list[Stage]  # the best last
    is_thorough: bool = False  # whether `choices` came of a thorough sweep


def find_route(atlas: Atlas, situation: Situation, cell: int, most_effort: int = MAX_EFFORT) -> list[Stage]:
    """Depth first, and the nearest new deed first. From a dead end it goes back to where the exit was last in reach.

    Empty if it finds none.
    """
    forks, seen, hopeful, limit = [_Fork(situation, cell, [], [])], set[tuple](), 0, atlas.effort + most_effort
    forks[0].choices = _choices(atlas, forks)
    while forks and atlas.effort < limit:
        fork = forks[-1]
        if not fork.choices and not fork.is_thorough:
            fork.is_thorough = True
            fork.choices = _choices(atlas, forks)
        elif not fork.choices:
            forks.pop()
            del forks[(hopeful := _count_hopeful(atlas, forks, min(hopeful, len(forks)))) :]
        elif (stage := fork.choices.pop())[-1].result.exits:
            stages = [*(each.stage for each in forks[1:]), stage]
            races = {own[-1].goal for own, each in zip(stages, forks, strict=True) if each.is_thorough}
            return _shorten(atlas, situation, cell, stages, races, atlas.effort + most_effort)
        elif (key := (stage[-1].situation.lasting, stage[-1].goal, stage[-1].cell)) not in seen:
            seen.add(key)
            forks.append(_Fork(stage[-1].situation, stage[-1].cell, stage, []))
            forks[-1].choices = _choices(atlas, forks)
    return []


def find_stage(atlas: Atlas, situation: Situation, cell: int, goal: Goal, may_race: bool = True) -> Stage | None:
    """The way to one deed, without another that lasts."""
    for most_cost, thorough in [(_FIRST_LOOK, False), (math.inf, False), (math.inf, True)][: 2 + may_race]:
        sweep = Sweep(atlas, situation, cell, goal, most_cost=most_cost, thorough=thorough)
        if arrivals := [arrival for arrival in sweep.arrivals.values() if arrival.goal is goal]:
            return sweep.legs_to(min(arrivals, key=lambda arrival: arrival.cost))
    return None


def _choices(atlas: Atlas, forks: list[_Fork]) -> list[Stage]:
    situation = forks[-1].situation
    sweep = Sweep(atlas, situation, forks[-1].cell, thorough=forks[-1].is_thorough)
    done = Counter(fork.stage[-1].goal for fork in forks[1:])

    def reluctance(arrival: Arrival) -> tuple[bool, int, float]:
        moves = arrival.result.moves.items()
        shuts = any(plane[1] == CEILING and rest < situation.heights[plane] for plane, (rest, _) in moves)
        return not arrival.result.exits, done[arrival.goal] + shuts, arrival.cost

    return [sweep.legs_to(arrival) for arrival in sorted(sweep.arrivals.values(), key=reluctance, reverse=True)]


def _count_hopeful(atlas: Atlas, forks: list[_Fork], known: int) -> int:
    """How many of the forks still have the exit in reach. The first `known` of them do."""
    most = len(forks)
    while known < most:
        middle = (known + most) // 2
        if find_reach(atlas, forks[middle].situation, forks[middle].cell, until_exit=True).has_exit:
            known = middle + 1
        else:
            most = middle
    return known


def _shorten(
    atlas: Atlas, situation: Situation, cell: int, stages: list[Stage], races: Collection[Goal], limit: int
) -> list[Stage]:
    """From the end backwards, so that what has to be tried again is short already."""
    for index in reversed(range(len(stages) - 1)):
        start = (stages[index - 1][-1].situation, stages[index - 1][-1].cell) if index else (situation, cell)
        goals = [stage[-1].goal for stage in stages[index + 1 :]]
        if atlas.effort < limit and (rest := _follow(atlas, *start, goals, races)):
            stages = stages[:index] + rest
    return stages


def _follow(
    atlas: Atlas, situation: Situation, cell: int, goals: list[Goal], races: Collection[Goal]
) -> list[Stage] | None:
    stages = []
    for goal in goals:
        if not (stage := find_stage(atlas, situation, cell, goal, goal in races)):
            return None
        stages.append(stage)
        situation, cell = stage[-1].situation, stage[-1].cell
    return stages if stages[-1][-1].result.exits else None
