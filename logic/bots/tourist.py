"""A scripted player that walks to places all over a map and back again, as someone at a keyboard would."""

import itertools
import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from logic.bots.estimate import WorldEstimate
from logic.bots.explorer import Explorer, eased_turn
from logic.bots.navigator import Navigator
from logic.io.errors import UserError
from logic.navigation.goals import Goal, item_goal
from logic.navigation.plan_state import plan_state_of
from logic.navigation.reach import find_reach
from logic.rules.schema import Rules
from logic.wad.art import Art
from logic.world.action import Action
from logic.world.rays import walk
from logic.world.state import WorldState

_MAX_TRIP_TICS = 700
_ARRIVED = 64.0  # map units
_RETURN_CHANCE, _FLAIL_CHANCE = 0.3, 0.012  # for each trip; for each tic
_CANDIDATES = 6  # places drawn for each trip, of which the one farthest from earlier trips is taken
_FACING = 24.0  # degrees within which it walks on as it turns
_STUCK_TICS, _STUCK = 14, 10.0  # it has covered less than this many map units in this many tics
_STEERED_TICS = 20  # for which the navigator's own exact thrust then gets it free
_WALL = 72.0  # map units; a wall that is nearer fills the view


class Tourist(Explorer):
    """It fights, collects and flails as the explorer does. Between those it follows planned routes."""

    def __init__(self, seed: int, art: Art, rules: Rules, state: WorldState) -> None:
        super().__init__(seed)
        self._state, self._estimate, self._last_action = state, WorldEstimate(art, rules, state), Action()
        self._navigator = Navigator(self._estimate, lambda: self._state, spared=rules.actors)
        nav, world = self._navigator.nav, self._estimate.world
        cell = nav.grid.footing(world, world.player.x, world.player.y)
        self._been = [(state.player.x, state.player.y)]
        self._places = np.array(self._been)
        if cell is not None:
            self._places = nav.grid.places(np.flatnonzero(find_reach(nav, plan_state_of(world), cell).cells))
        self._recent: deque[tuple[float, float]] = deque(maxlen=_STUCK_TICS)
        self._steered_tics, self._trip = 0, iter(list[Action]())

    def random_place(self) -> tuple[float, float]:
        """Somewhere that can be walked to."""
        x, y = self._places[self._random.integers(len(self._places))].tolist()
        return x, y

    def act(self, state: WorldState) -> Action:
        if state.tic != self._state.tic:
            self._estimate.follow(self._last_action, state)
        self._state = state
        self._last_action = super().act(state)
        return self._last_action

    def _unstick(self, state: WorldState) -> None:
        """Waiting at a door is not being stuck, and the navigator frees itself."""

    def _wander(self, state: WorldState) -> Action:
        player = state.player
        if (planned := next(self._trip, None)) is None:
            self._trip = self._next_trip()
            return super()._wander(state)
        self._recent.append((player.x, player.y))
        if len(self._recent) == _STUCK_TICS and math.dist(self._recent[0], self._recent[-1]) < _STUCK:
            self._steered_tics = _STEERED_TICS
            self._recent.clear()
        self._steered_tics -= 1
        if planned.use or planned.attack or self._steered_tics > 0:
            return planned
        walks = planned.forward > 0 and abs(planned.turn) < _FACING
        return Action(forward=float(walks), turn=eased_turn(planned.turn), run=self._running)

    def _next_trip(self) -> Iterator[Action]:
        if len(self._been) > 2 and self._random.random() < _RETURN_CHANCE:
            place = self._been[self._random.integers(len(self._been) - 1)]
        else:
            places = [self.random_place() for _ in range(_CANDIDATES)]
            place = max(places, key=lambda each: min(math.dist(each, other) for other in self._been[-8:]))
        self._been.append(place)
        goals = [self._goal_at(*place)]

        def has_arrived() -> bool:
            return math.dist(place, (self._state.player.x, self._state.player.y)) < _ARRIVED

        with suppress(UserError):  # no way leads there from here
            for action in itertools.islice(self._navigator.travel(lambda: goals, has_arrived), _MAX_TRIP_TICS):
                if action == Action() and not self._estimate.world.movers:
                    break  # it would wait for a way to open
                yield action
        self._plan = [Action(turn=float(self._random.choice([-7, -3.5, 3.5, 7])))] * int(self._random.integers(10, 40))

    def _goal_at(self, x: float, y: float) -> Goal:
        world = self._estimate.world
        world.remove(marker := world.spawn("clip", x, y, None, 0, world.player.sector))
        return item_goal(self._navigator.nav.grid, marker)

    def _wants_to_flail(self, state: WorldState) -> bool:
        """More often than the explorer, so that every key is seen pressed alone, but not with its face to a wall."""
        player = state.player
        if self._random.random() > _FLAIL_CHANCE:
            return False
        return walk(state.level.lines, state.sectors.columns, player.x, player.y, player.angle, _WALL)[1] < 0

    def _erratic_actions(self) -> list[Action]:
        random, running = self._random, bool(self._random.random() < 0.6)
        side, turn = float(random.choice([-1, 1])), float(random.choice([1.5, 3.5, 3.5, 7]) * random.choice([-1, 1]))
        moves = [Action(forward=-1, run=running), Action(forward=1, run=running), Action(attack=True), Action()]
        moves += [Action(strafe=side, run=running)] * 2 + [Action(turn=turn), Action(1, side, turn, run=running)]
        plan = [Action(weapon=int(random.integers(1, 8)))] * (random.random() < 0.25)
        for index in random.integers(len(moves), size=random.integers(1, 3)):
            plan += [moves[index]] * int(random.integers(6, 16))
        return plan
