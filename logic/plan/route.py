"""Searches for an order of deeds that ends the level, and then drops those that it can do without."""

from collections import Counter
from dataclasses import dataclass

from logic.plan.atlas import Atlas
from logic.plan.goals import Goal
from logic.plan.reach import find_reach
from logic.plan.situation import CEILING, Situation
from logic.plan.sweep import Arrival, Leg, Sweep

MOST_SWEEPS = 600
_FIRST_LOOK = 1500.0  # map units: most deeds are this near, and a short sweep is quick

Stage = list[Leg]  # only its last deed changes the level for good


@dataclass(frozen=True)
class Route:
    stages: list[Stage]  # none if no way was found
    is_certain: bool = True  # false if the search gave up

    @property
    def legs(self) -> list[Leg]:
        return [leg for stage in self.stages for leg in stage]


@dataclass
class _Fork:
    situation: Situation
    cell: int
    stage: Stage  # that led here
    choices: list[Stage]  # the best last


def find_route(atlas: Atlas, situation: Situation, cell: int, most_sweeps: int = MOST_SWEEPS) -> Route:
    """Depth first, and the nearest new deed first. From a dead end it goes back to where the exit was last in reach."""
    forks: list[_Fork] = []
    seen: set[tuple] = set()
    start, stage, hopeful = (situation, cell), Stage(), 0
    for _ in range(most_sweeps):
        forks.append(_Fork(situation, cell, stage, _choices(atlas, situation, cell, forks, stage)))
        is_new = False
        while forks and not is_new:
            if not forks[-1].choices:
                forks.pop()
                del forks[(hopeful := _count_hopeful(atlas, forks, min(hopeful, len(forks)))) :]
                continue
            stage = forks[-1].choices.pop()
            situation, cell = stage[-1].situation, stage[-1].cell
            is_new = (key := (situation.lasting, stage[-1].goal, cell)) not in seen
            seen.add(key)
        if not forks:
            return Route([])
        if stage[-1].result.exits:
            return Route(_shorten(atlas, *start, [*(fork.stage for fork in forks[1:]), stage]))
    return Route([], is_certain=False)


def find_stage(atlas: Atlas, situation: Situation, cell: int, goal: Goal) -> Stage | None:
    """The way to one deed, without another that lasts."""
    for most_cost in (_FIRST_LOOK, float("inf")):
        sweep = Sweep(atlas, situation, cell, [goal], most_cost=most_cost)
        if arrivals := [arrival for arrival in sweep.arrivals.values() if arrival.goal is goal]:
            return sweep.legs_to(min(arrivals, key=lambda arrival: arrival.cost))
    return None


def _choices(atlas: Atlas, situation: Situation, cell: int, forks: list[_Fork], latest: Stage) -> list[Stage]:
    sweep = Sweep(atlas, situation, cell)
    done = Counter(stage[-1].goal for stage in (*(fork.stage for fork in forks), latest) if stage)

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


def _shorten(atlas: Atlas, situation: Situation, cell: int, stages: list[Stage]) -> list[Stage]:
    """From the end backwards, so that what has to be tried again is short already."""
    for index in reversed(range(len(stages) - 1)):
        start = (stages[index - 1][-1].situation, stages[index - 1][-1].cell) if index else (situation, cell)
        if rest := _follow(atlas, *start, [stage[-1].goal for stage in stages[index + 1 :]]):
            stages = stages[:index] + rest
    return stages


def _follow(atlas: Atlas, situation: Situation, cell: int, goals: list[Goal]) -> list[Stage] | None:
    stages = []
    for goal in goals:
        if not (stage := find_stage(atlas, situation, cell, goal)):
            return None
        stages.append(stage)
        situation, cell = stage[-1].situation, stage[-1].cell
    return stages if stages[-1][-1].result.exits else None
