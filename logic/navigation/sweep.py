"""Everything that can be got to without changing the level for good: on foot, and by doors, lifts and teleporters."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from logic.navigation.atlas import CELL, COST, NO_ERRANDS, PARENT, TIC, Atlas, Flooded
from logic.navigation.flood import HALTS, NOTED
from logic.navigation.goals import Goal
from logic.navigation.machinery import Result
from logic.navigation.situation import Situation

_DEED_COST = 100.0  # of waiting for a door or a lift
_LEEWAY = 96.0  # around a door or lift and its switch, in which the way from one to the other is looked for
_NEAR = 80.0


@dataclass(frozen=True, eq=False)
class Leg:
    """A walk that ends in a deed."""

    goal: Goal
    result: Result
    cells: NDArray[np.int64]  # neighbours, except across a leap
    aim: tuple[float, float]
    situation: Situation  # after the deed
    cell: int  # likewise


@dataclass(frozen=True, eq=False)
class Arrival:
    goal: Goal
    result: Result
    cost: float
    nodes: NDArray[np.float64]
    node: int
    cell: int  # a step beyond the node if a line is crossed
    tic: float
    aim: tuple[float, float]
    setting_out: Situation
    errands: NDArray[np.float64]
    before: "Arrival | None"

    @cached_property
    def cells(self) -> NDArray[np.int64]:
        cells, node = [self.cell] * (self.goal.deed == "walk"), self.node
        while node >= 0:
            cells.append(int(self.nodes[node, CELL]))
            node = int(self.nodes[node, PARENT])
        return np.array(cells[::-1])


class Sweep:
    """`arrivals` has the cheapest way to each deed that lasts. It ends early once `wanted` is surely reached.

    Only a `thorough` one looks far afield for the way from a switch to what it moves, or combines two such races.
    """

    def __init__(
        self,
        atlas: Atlas,
        situation: Situation,
        cell: int,
        wanted: Goal | None = None,
        extra: Sequence[Goal] = (),
        most_cost: float = math.inf,
        thorough: bool = False,
    ) -> None:
        self._atlas, self._wanted, self._most_cost, self._thorough = atlas, wanted, most_cost, thorough
        self.arrivals: dict[tuple[Goal, bool], Arrival] = {}
        self._results, self._answers = survey(atlas, situation, extra)
        self._by_hand = [goal for goal, _ in self._results if goal.deed != "walk" and len(goal.cells)]
        corners = [atlas.grid.places(goal.cells) for goal in self._by_hand]
        self._boxes = np.array([(*each.min(0), *each.max(0)) for each in corners]).reshape(-1, 4)
        self._waiting: list[tuple[float, int, tuple, Arrival]] = []
        self._order, done = count(), set()
        atlas.forget_floods()
        self._spread(situation, cell, 0.0, NO_ERRANDS, None)
        while self._waiting:
            cost, _, key, arrival = heapq.heappop(self._waiting)
            if key not in done and cost < self._most_cost:
                done.add(key)
                after, cell = self._do(arrival)
                self._spread(after, cell, cost + _DEED_COST, self._errands(arrival), arrival)

    def legs_to(self, arrival: Arrival) -> list[Leg]:
        earlier = self.legs_to(arrival.before) if arrival.before else []
        return [*earlier, Leg(arrival.goal, arrival.result, arrival.cells, arrival.aim, *self._do(arrival))]

    def _spread(
        self, situation: Situation, cell: int, cost: float, errands: NDArray[np.float64], before: Arrival | None
    ) -> None:
        flooded = self._atlas.flood(situation, self._answers, cell, cost, self._most_cost, errands)
        for goal, front, cost, node, cell, tic, aim in self._deeds_in(flooded):
            result = self._results[goal, front]
            arrival = Arrival(goal, result, cost, flooded.nodes, node, cell, tic, aim, situation, errands, before)
            if result.lasts:
                if (goal, front) not in self.arrivals or cost < self.arrivals[goal, front].cost:
                    self.arrivals[goal, front] = arrival
                if goal is self._wanted:
                    self._most_cost = min(self._most_cost, cost)
            elif not (before and result.moves and result.moves.keys() == before.result.moves.keys()):
                # The same switch is worth pressing from another floor, or while something else is on the move.
                floor = flooded.rooms.low[self._atlas.grid.patches.of_cell[cell]]
                during = frozenset(before.result.moves) if before and self._is_racing(arrival) else frozenset()
                key = (result.lands, during) if result.lands else (goal, front, floor, during)
                heapq.heappush(self._waiting, (cost, next(self._order), key, arrival))

    def _deeds_in(self, flooded: Flooded) -> Iterator[tuple[Goal, bool, float, int, int, float, tuple[float, float]]]:
        atlas = self._atlas
        for cost, cell, node, tic, line, front in flooded.crossings.tolist():
            goal = atlas.line_goals[int(line)]
            yield goal, bool(front), cost, int(node), int(cell), tic, (goal.x, goal.y)
        places = atlas.grid.places(flooded.nodes[:, CELL].astype(np.int64)).T
        least, most = (places[0].min(), places[1].min()), (places[0].max(), places[1].max())
        for index in np.flatnonzero(((self._boxes[:, :2] <= most) & (self._boxes[:, 2:] >= least)).all(1)):
            goal = self._by_hand[index]
            if found := atlas.spot(goal, flooded):
                node, (x, y) = flooded.nodes[found[0]], goal.aims[found[1]].tolist()
                yield goal, True, node[COST], found[0], int(node[CELL]), node[TIC], (x, y)

    def _do(self, arrival: Arrival) -> tuple[Situation, int]:
        """One step may cross several lines."""
        atlas, situation, cell = self._atlas, arrival.setting_out.after(arrival.tic), arrival.cell
        deeds = [(arrival.goal, True)]
        if arrival.goal.deed == "walk":
            start, end = atlas.grid.place(int(arrival.nodes[arrival.node, CELL])), atlas.grid.place(cell)
            lines = [atlas.world.terrain.lines[index] for index in sorted(atlas.grid.wires.members(cell))]
            crossed = [line for line in lines if (line.side(*start) > 0) != (line.side(*end) > 0)]
            deeds = [(atlas.line_goals[line.index], line.side(*start) > 0) for line in crossed]
        for goal, front in deeds:
            if (goal, front) in self._results and (result := atlas.machinery.result(goal, situation, front)):
                situation = result.after(situation)
                if result.lands:
                    return situation, atlas.footing(*result.lands) or cell
        return situation, cell

    def _errands(self, arrival: Arrival) -> NDArray[np.float64]:
        """Those that are still on, and one for each sector that this deed sets moving."""
        earlier = arrival.errands.tolist() if self._thorough else []
        rows = [(*box, last - arrival.tic) for *box, last in earlier if last > arrival.tic]
        x, y = self._atlas.grid.place(arrival.cell)
        for (index, _), (_, motion) in arrival.result.moves.items():
            lines = self._atlas.world.terrain.sectors[index].lines
            left, bottom = min([x, *(line.left for line in lines)]), min([y, *(line.bottom for line in lines)])
            right, top = max([x, *(line.right for line in lines)]), max([y, *(line.top for line in lines)])
            away = min((_distance(x, y, line.left, line.bottom, line.right, line.top) for line in lines), default=0)
            leeway = motion.stops * self._atlas.body.speed / 2 if self._thorough and away > _NEAR else _LEEWAY
            rows.append((left - leeway, bottom - leeway, right + leeway, top + leeway, motion.stops))
        return np.array(rows, float).reshape(-1, 5)

    def _is_racing(self, arrival: Arrival) -> bool:
        x, y = self._atlas.grid.place(arrival.cell)
        errands = arrival.errands.tolist() if self._thorough else []
        return any(last > arrival.tic and not _distance(x, y, *box) for *box, last in errands)


def survey(
    atlas: Atlas, situation: Situation, extra: Sequence[Goal] = ()
) -> tuple[dict[tuple[Goal, bool], Result], NDArray[np.int8]]:
    """What each goal would do, from the front and from behind, and what that makes of each line for a flood."""
    results, answers = {}, np.zeros((len(atlas.grid.segments), 2), np.int8)
    for goal in (*atlas.goals, *extra):
        for front in (True, False) if goal.deed == "walk" else (True,):
            if result := atlas.machinery.result(goal, situation, front):
                results[goal, front] = result
                if goal.deed == "walk":
                    answers[goal.index, int(front)] = HALTS if result.lasts or result.lands else NOTED
    return results, answers


def _distance(x: float, y: float, left: float, bottom: float, right: float, top: float) -> float:
    return math.hypot(max(left - x, x - right, 0), max(bottom - y, y - top, 0))
