"""An upper bound on where the player can go, as if every door stayed open and every step could be undone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from logic.navigation.flood import NOTED
from logic.navigation.goals import Goal
from logic.navigation.nav_map import CELL, COST, NavMap
from logic.navigation.plan_state import CEILING, FLOOR, Motion, Plane, PlanState
from logic.navigation.simulator import Result

_MAX_ROUNDS = 2000  # a floor may rise a step at a time for ever


@dataclass(frozen=True)
class Reach:
    """The cells, goals and keys within that bound."""

    cells: NDArray[np.bool_]
    goals: set[Goal]
    keys: frozenset[str]
    has_exit: bool


def find_reach(
    nav: NavMap, plan_state: PlanState, cell: int, extra: Sequence[Goal] = (), until_exit: bool = False
) -> Reach:
    """Returns the bound, outside which nothing can be reached in any order. `extra` goals are looked for too."""
    spread = _Spread(nav, plan_state, cell)
    for _ in range(_MAX_ROUNDS):
        spread.walk(extra)
        if not spread.work() or (until_exit and spread.has_exit):
            break
    return Reach(spread.cells, {goal for goal, _ in spread.found}, spread.plan_state.keys, spread.has_exit)


class _Spread:
    """Alternates flood fills with interactions until nothing more opens."""

    def __init__(self, nav: NavMap, plan_state: PlanState, cell: int) -> None:
        self._nav, self.plan_state, self._starts = nav, replace(plan_state, motions={}), [cell]
        self._low, self._high = plan_state.heights.copy(), plan_state.heights.copy()
        self._widen(Result({plane: (0, motion) for plane, motion in plan_state.motions.items()}))
        self._answers = np.full((len(nav.grid.segments), 2), NOTED, np.int8)
        self._used_up: set[Goal] = set()
        self.found: dict[tuple[Goal, bool], None] = {}
        self.cells = np.zeros(len(nav.grid.sector_of), bool)
        self.has_exit = False

    def walk(self, extra: Sequence[Goal]) -> None:
        nav, planes = self._nav, np.argwhere(self._low < self._high).tolist()
        motions = {(index, plane): Motion(self._low[index, plane], self._high[index, plane]) for index, plane in planes}
        spent = self.plan_state.spent | {goal.index for goal in self._used_up if goal.is_line}
        loose = replace(self.plan_state, motions=motions, spent=spent)
        nav.forget_floods()
        self.cells[:], cost = False, 0.0
        for start in self._starts:
            if self.cells[start]:
                continue
            flooded = nav.flood(loose, self._answers, start, cost)
            cost = flooded.nodes[-1, COST] + 1  # costlier than all before, so that the next flood keeps to new ground
            self.cells[flooded.nodes[:, CELL].astype(int)] = True
            for *_, line, front in flooded.crossings.tolist():
                self.found[nav.line_goals[int(line)], bool(front)] = None
            for goal in (*nav.goals, *extra):
                if (goal, True) not in self.found and nav.spot(goal, flooded):
                    self.found[goal, True] = None

    def work(self) -> bool:
        """Does every interaction that has been found. Returns whether that opened anything up."""
        before, interactions = self._summary(), list(self.found)
        while interactions := [(goal, front) for goal, front in interactions if goal not in self._used_up]:
            interactions = self._work_on(interactions)
        return before != self._summary()

    def _work_on(self, interactions: list[tuple[Goal, bool]]) -> list[tuple[Goal, bool]]:
        """Returns those that are put off: two switches that each raise one floor once must do it in turn."""
        # Where a floor goes depends on its neighbours, which may be anywhere in their ranges by now.
        lowest = np.stack([self._low[:, FLOOR], self._high[:, CEILING]], 1)
        bosses = {goal.index for goal, _ in self.found if goal.verb == "kill"}
        movers: dict[Plane, Goal] = {}
        later: dict[tuple[Goal, bool], None] = {}
        for heights in (self.plan_state.heights, lowest, self._high.copy()):
            for goal, front in interactions:
                plan_state = replace(
                    self.plan_state, heights=heights, slain=self.plan_state.slain | bosses - {goal.index}
                )
                if not (result := self._nav.simulator.result(goal, plan_state, front)):
                    continue
                if result.spends and any(movers.get(plane, goal) is not goal for plane in result.moves):
                    later[goal, front] = None
                else:
                    movers |= dict.fromkeys(result.moves if result.spends else (), goal)
                    self._take(goal, result)
        return list(later)

    def _take(self, goal: Goal, result: Result) -> None:
        self._widen(result)
        self.has_exit |= result.exits
        if result.key:
            self.plan_state = replace(self.plan_state, keys=self.plan_state.keys | {result.key})
        if result.spends or goal.verb == "take" or (result.slays and result.moves):
            self._used_up.add(goal)
        if result.lands and (cell := self._nav.footing(*result.lands)) and cell not in self._starts:
            self._starts.append(cell)

    def _widen(self, result: Result) -> None:
        for plane, (_, motion) in result.moves.items():
            self._low[plane], self._high[plane] = min(self._low[plane], motion.low), max(self._high[plane], motion.high)

    def _summary(self) -> tuple:
        return self._low.tobytes(), self._high.tobytes(), self.plan_state.keys, len(self._starts), len(self._used_up)
