"""The most that the player could get to, if every door stayed open and every step could be taken back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from logic.navigation.atlas import CELL, COST, Atlas
from logic.navigation.flood import NOTED
from logic.navigation.goals import Goal
from logic.navigation.machinery import Result
from logic.navigation.situation import CEILING, FLOOR, Motion, Plane, Situation

_MAX_ROUNDS = 2000  # a floor may rise a step at a time for ever


@dataclass(frozen=True)
class Reach:
    cells: NDArray[np.bool_]
    goals: set[Goal]
    keys: frozenset[str]
    has_exit: bool


def find_reach(
    atlas: Atlas, situation: Situation, cell: int, extra: Sequence[Goal] = (), until_exit: bool = False
) -> Reach:
    """What lies outside it cannot be got to in any order. `extra` goals are looked for too."""
    spread = _Spread(atlas, situation, cell)
    for _ in range(_MAX_ROUNDS):
        spread.walk(extra)
        if not spread.work() or (until_exit and spread.has_exit):
            break
    return Reach(spread.cells, {goal for goal, _ in spread.found}, spread.situation.keys, spread.has_exit)


class _Spread:
    def __init__(self, atlas: Atlas, situation: Situation, cell: int) -> None:
        self._atlas, self.situation, self._starts = atlas, replace(situation, motions={}), [cell]
        self._low, self._high = situation.heights.copy(), situation.heights.copy()
        self._widen(Result({plane: (0, motion) for plane, motion in situation.motions.items()}))
        self._answers = np.full((len(atlas.grid.segments), 2), NOTED, np.int8)
        self._used_up: set[Goal] = set()
        self.found: dict[tuple[Goal, bool], None] = {}
        self.cells = np.zeros(len(atlas.grid.sector_of), bool)
        self.has_exit = False

    def walk(self, extra: Sequence[Goal]) -> None:
        atlas, planes = self._atlas, np.argwhere(self._low < self._high).tolist()
        motions = {(index, plane): Motion(self._low[index, plane], self._high[index, plane]) for index, plane in planes}
        spent = self.situation.spent | {goal.index for goal in self._used_up if goal.is_line}
        loose = replace(self.situation, motions=motions, spent=spent)
        atlas.forget_floods()
        self.cells[:], cost = False, 0.0
        for start in self._starts:
            if self.cells[start]:
                continue
            flooded = atlas.flood(loose, self._answers, start, cost)
            cost = flooded.nodes[-1, COST] + 1  # dearer than all before, so that the next keeps to new ground
            self.cells[flooded.nodes[:, CELL].astype(int)] = True
            for *_, line, front in flooded.crossings.tolist():
                self.found[atlas.line_goals[int(line)], bool(front)] = None
            for goal in (*atlas.goals, *extra):
                if (goal, True) not in self.found and atlas.spot(goal, flooded):
                    self.found[goal, True] = None

    def work(self) -> bool:
        """Does every deed that has been found. Returns whether that opened anything up."""
        before, deeds = self._summary(), list(self.found)
        while deeds := [(goal, front) for goal, front in deeds if goal not in self._used_up]:
            deeds = self._work_on(deeds)
        return before != self._summary()

    def _work_on(self, deeds: list[tuple[Goal, bool]]) -> list[tuple[Goal, bool]]:
        """Returns those that are put off: two switches that each raise one floor once must do it in turn."""
        # Where a floor goes depends on its neighbours, which may be anywhere in their ranges by now.
        lowest = np.stack([self._low[:, FLOOR], self._high[:, CEILING]], 1)
        bosses = {goal.index for goal, _ in self.found if goal.deed == "kill"}
        movers: dict[Plane, Goal] = {}
        later: dict[tuple[Goal, bool], None] = {}
        for heights in (self.situation.heights, lowest, self._high.copy()):
            for goal, front in deeds:
                situation = replace(self.situation, heights=heights, slain=self.situation.slain | bosses - {goal.index})
                if not (result := self._atlas.machinery.result(goal, situation, front)):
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
            self.situation = replace(self.situation, keys=self.situation.keys | {result.key})
        if result.spends or goal.deed == "take" or (result.slays and result.moves):
            self._used_up.add(goal)
        if result.lands and (cell := self._atlas.footing(*result.lands)) and cell not in self._starts:
            self._starts.append(cell)

    def _widen(self, result: Result) -> None:
        for plane, (_, motion) in result.moves.items():
            self._low[plane], self._high[plane] = min(self._low[plane], motion.low), max(self._high[plane], motion.high)

    def _summary(self) -> tuple:
        return self._low.tobytes(), self._high.tobytes(), self.situation.keys, len(self._starts), len(self._used_up)
