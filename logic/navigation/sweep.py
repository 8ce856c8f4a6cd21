"""Finds all that can be reached with no permanent change to the level: on foot, and by doors, lifts and teleporters."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from logic.navigation.flood import HALTS, NOTED
from logic.navigation.goals import Goal
from logic.navigation.nav_map import CELL, COST, NO_WINDOWS, PARENT, TIC, FloodResult, NavMap
from logic.navigation.plan_state import PlanState
from logic.navigation.simulator import Result

_WAIT_COST = 100.0  # of waiting for a door or a lift
_LEEWAY = 96.0  # around a door or lift and its switch, in which the way from one to the other is looked for
_NEAR = 80.0


@dataclass(frozen=True, eq=False)
class Leg:
    """A walk that ends in an interaction."""

    goal: Goal
    result: Result
    cells: NDArray[np.int64]  # neighbours, except across a leap
    aim: tuple[float, float]
    plan_state: PlanState  # after the interaction
    cell: int  # likewise


@dataclass(frozen=True, eq=False)
class Arrival:
    """One way of reaching a goal, linked to the arrival before it."""

    goal: Goal
    result: Result
    cost: float
    nodes: NDArray[np.float64]
    node: int
    cell: int  # a step beyond the node if a line is crossed
    tic: float
    aim: tuple[float, float]
    start_state: PlanState
    windows: NDArray[np.float64]
    before: "Arrival | None"

    @cached_property
    def cells(self) -> NDArray[np.int64]:
        cells, node = [self.cell] * (self.goal.verb == "walk"), self.node
        while node >= 0:
            cells.append(int(self.nodes[node, CELL]))
            node = int(self.nodes[node, PARENT])
        return np.array(cells[::-1])


class Sweep:
    """`arrivals` has the cheapest way to each interaction that lasts. It ends early once `wanted` is surely reached.

    Only a `thorough` one looks far afield for the way from a switch to what it moves, or combines two such races.
    """

    def __init__(
        self,
        nav: NavMap,
        plan_state: PlanState,
        cell: int,
        wanted: Goal | None = None,
        extra: Sequence[Goal] = (),
        max_cost: float = math.inf,
        thorough: bool = False,
    ) -> None:
        self._nav, self._wanted, self._max_cost, self._thorough = nav, wanted, max_cost, thorough
        self.arrivals: dict[tuple[Goal, bool], Arrival] = {}
        self._results, self._answers = survey(nav, plan_state, extra)
        self._by_hand = [goal for goal, _ in self._results if goal.verb != "walk" and len(goal.cells)]
        corners = [nav.grid.places(goal.cells) for goal in self._by_hand]
        self._boxes = np.array([(*each.min(0), *each.max(0)) for each in corners]).reshape(-1, 4)
        self._waiting: list[tuple[float, int, tuple, Arrival]] = []
        self._order, done = count(), set()
        nav.forget_floods()
        self._spread(plan_state, cell, 0.0, NO_WINDOWS, None)
        while self._waiting:
            cost, _, key, arrival = heapq.heappop(self._waiting)
            if key not in done and cost < self._max_cost:
                done.add(key)
                after, cell = self._do(arrival)
                self._spread(after, cell, cost + _WAIT_COST, self._windows(arrival), arrival)

    def legs_to(self, arrival: Arrival) -> list[Leg]:
        earlier = self.legs_to(arrival.before) if arrival.before else []
        return [*earlier, Leg(arrival.goal, arrival.result, arrival.cells, arrival.aim, *self._do(arrival))]

    def _spread(
        self, plan_state: PlanState, cell: int, cost: float, windows: NDArray[np.float64], before: Arrival | None
    ) -> None:
        flooded = self._nav.flood(plan_state, self._answers, cell, cost, self._max_cost, windows)
        for goal, front, cost, node, cell, tic, aim in self._interactions_in(flooded):
            result = self._results[goal, front]
            arrival = Arrival(goal, result, cost, flooded.nodes, node, cell, tic, aim, plan_state, windows, before)
            if result.lasts:
                if (goal, front) not in self.arrivals or cost < self.arrivals[goal, front].cost:
                    self.arrivals[goal, front] = arrival
                if goal is self._wanted:
                    self._max_cost = min(self._max_cost, cost)
            elif not (before and result.moves and result.moves.keys() == before.result.moves.keys()):
                # The same switch is worth pressing from another floor, or while something else is on the move.
                floor = flooded.clearances.low[self._nav.grid.patches.of_cell[cell]]
                during = frozenset(before.result.moves) if before and self._is_racing(arrival) else frozenset()
                key = (result.lands, during) if result.lands else (goal, front, floor, during)
                heapq.heappush(self._waiting, (cost, next(self._order), key, arrival))

    def _interactions_in(
        self, flooded: FloodResult
    ) -> Iterator[tuple[Goal, bool, float, int, int, float, tuple[float, float]]]:
        nav = self._nav
        for cost, cell, node, tic, line, front in flooded.crossings.tolist():
            goal = nav.line_goals[int(line)]
            yield goal, bool(front), cost, int(node), int(cell), tic, (goal.x, goal.y)
        places = nav.grid.places(flooded.nodes[:, CELL].astype(np.int64)).T
        least, most = (places[0].min(), places[1].min()), (places[0].max(), places[1].max())
        for index in np.flatnonzero(((self._boxes[:, :2] <= most) & (self._boxes[:, 2:] >= least)).all(1)):
            goal = self._by_hand[index]
            if found := nav.spot(goal, flooded):
                node, (x, y) = flooded.nodes[found[0]], goal.aims[found[1]].tolist()
                yield goal, True, node[COST], found[0], int(node[CELL]), node[TIC], (x, y)

    def _do(self, arrival: Arrival) -> tuple[PlanState, int]:
        """Returns the state and the cell after an arrival's interaction. One step may cross several lines."""
        nav, plan_state, cell = self._nav, arrival.start_state.after(arrival.tic), arrival.cell
        interactions = [(arrival.goal, True)]
        if arrival.goal.verb == "walk":
            start, end = nav.grid.place(int(arrival.nodes[arrival.node, CELL])), nav.grid.place(cell)
            lines = [nav.world.terrain.lines[index] for index in sorted(nav.grid.wires.members(cell))]
            crossed = [line for line in lines if (line.side(*start) > 0) != (line.side(*end) > 0)]
            interactions = [(nav.line_goals[line.index], line.side(*start) > 0) for line in crossed]
        for goal, front in interactions:
            if (goal, front) in self._results and (result := nav.simulator.result(goal, plan_state, front)):
                plan_state = result.after(plan_state)
                if result.lands:
                    return plan_state, nav.footing(*result.lands) or cell
        return plan_state, cell

    def _windows(self, arrival: Arrival) -> NDArray[np.float64]:
        """Returns the time windows that are still open, and one for each sector that this interaction sets moving."""
        earlier = arrival.windows.tolist() if self._thorough else []
        rows = [(*box, last - arrival.tic) for *box, last in earlier if last > arrival.tic]
        x, y = self._nav.grid.place(arrival.cell)
        for (index, _), (_, motion) in arrival.result.moves.items():
            lines = self._nav.world.terrain.sectors[index].lines
            left, bottom = min([x, *(line.left for line in lines)]), min([y, *(line.bottom for line in lines)])
            right, top = max([x, *(line.right for line in lines)]), max([y, *(line.top for line in lines)])
            away = min((_distance(x, y, line.left, line.bottom, line.right, line.top) for line in lines), default=0)
            leeway = motion.stops * self._nav.body.speed / 2 if self._thorough and away > _NEAR else _LEEWAY
            rows.append((left - leeway, bottom - leeway, right + leeway, top + leeway, motion.stops))
        return np.array(rows, float).reshape(-1, 5)

    def _is_racing(self, arrival: Arrival) -> bool:
        x, y = self._nav.grid.place(arrival.cell)
        windows = arrival.windows.tolist() if self._thorough else []
        return any(last > arrival.tic and not _distance(x, y, *box) for *box, last in windows)


def survey(
    nav: NavMap, plan_state: PlanState, extra: Sequence[Goal] = ()
) -> tuple[dict[tuple[Goal, bool], Result], NDArray[np.int8]]:
    """What each goal would do, from the front and from behind, and what that makes of each line for a flood."""
    results, answers = {}, np.zeros((len(nav.grid.segments), 2), np.int8)
    for goal in (*nav.goals, *extra):
        for front in (True, False) if goal.verb == "walk" else (True,):
            if result := nav.simulator.result(goal, plan_state, front):
                results[goal, front] = result
                if goal.verb == "walk":
                    answers[goal.index, int(front)] = HALTS if result.lasts or result.lands else NOTED
    return results, answers


def _distance(x: float, y: float, left: float, bottom: float, right: float, top: float) -> float:
    return math.hypot(max(left - x, x - right, 0), max(bottom - y, y - top, 0))
