"""Takes the player to any goal, by way of keys, switches and lifts, with no second tries."""

import math
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from functools import cached_property
from random import Random

from logic.bots.collector import ItemCollector
from logic.bots.estimate import WorldEstimate
from logic.bots.fighter import Fighter
from logic.bots.legs import LOST, has_ended, next_leg, places_of
from logic.bots.steering import Trail, thrust_for, turn_towards
from logic.io.errors import UserError
from logic.navigation.goals import Goal
from logic.navigation.nav_map import NavMap
from logic.navigation.plan_state import plan_state_of
from logic.navigation.simulator import copy_world
from logic.navigation.sweep import Leg
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.state import WorldState

_REPLAN_TICS, _MAX_TICS = 70, 600 * TICS_PER_SECOND  # tics between plans; tics for one goal
_WAITS, _WAIT = 3, 70  # retries and tics when no route is found, since an unseen lift may be moving
_STUCK, _SHUFFLE = 12.0, 8  # map units below which a walk is stuck; tics of sidestepping after that
_MAX_FIGHT_TICS = 350  # tics


class Navigator:
    """Plans a route, walks it, and plans again as the world changes. It fights and collects items on the way."""

    def __init__(self, estimate: WorldEstimate, read: Callable[[], WorldState], spared: Collection[str]) -> None:
        self._estimate, self._read, self._collector, self._random = (
            estimate,
            read,
            ItemCollector(estimate, spared),
            Random(0),
        )

    @cached_property
    def nav(self) -> NavMap:
        return NavMap(copy_world(self._estimate.world))

    @cached_property
    def _fighter(self) -> Fighter:
        return Fighter(self._estimate, self.nav)

    def travel(
        self,
        aim: Callable[[], Sequence[Goal]],
        is_done: Callable[[], bool],
        target_id: Callable[[], int | None] = lambda: None,
    ) -> Iterator[Action]:
        """Yields the actions that lead to one of the goals that `aim` returns, or to the exit if there are none."""
        goals, waits, start = tuple[Goal, ...](), 0, self._read().tic
        while not is_done():
            if self._read().tic - start > _MAX_TICS:
                raise UserError(f"it gave up after {_MAX_TICS // TICS_PER_SECOND} seconds")
            leg, item = self._collector.next_leg(self.nav, self._read()), self._collector.item
            if not leg:
                (leg, goals), item = self._plan(aim(), goals), None
            waits = 0 if leg else waits + 1
            if waits > _WAITS:
                raise UserError("no way leads there")
            for action in self._walk(leg, target_id(), item) if leg else self._wait(target_id()):
                yield action
                if is_done():
                    return

    def _plan(self, targets: Sequence[Goal], goals: tuple[Goal, ...]) -> tuple[Leg | None, tuple[Goal, ...]]:
        nav, world = self.nav, self._estimate.world
        old, nav.simulator.targets = nav.simulator.targets, targets
        nav.goals = [goal for goal in nav.goals if goal.is_line or goal not in old]
        nav.goals += [goal for goal in targets if not goal.is_line]
        if (cell := nav.grid.footing(world, world.player.x, world.player.y)) is None:
            return None, goals
        return next_leg(nav, plan_state_of(world), cell, tuple(goal for goal in goals if goal in nav.goals))

    def _walk(self, leg: Leg, target_id: int | None, item: int | None) -> Iterator[Action]:
        """Walks one leg, until a fight leads it off the path or the `item` that the leg is for has gone."""
        world, trail, has_fought = self._estimate.world, Trail(places_of(self.nav, leg)), False
        body, verb, origin = world.player, leg.goal.verb, (world.player.x, world.player.y)
        # A stand-in is never in the world, so its absence there shows nothing.
        is_stand_in = not leg.goal.is_line and (item is not None or leg.goal in self.nav.simulator.targets)
        trail.gap(*origin)
        for _ in range(_REPLAN_TICS):
            has_fought |= yield from self._fight(target_id)
            state, start = self._read(), (body.x, body.y)
            if trail.gap(*start) > LOST or (item is not None and item not in state.actors.columns["id"]):
                return
            velocity = facing = trail.velocity(*start)
            is_there = trail.is_at_end and verb in ("use", "shot", "kill")
            if is_there:
                facing = leg.aim[0] - body.x, leg.aim[1] - body.y
            elif trail.is_at_end and verb == "take":
                velocity = facing = (leg.aim[0] - body.x) / 4, (leg.aim[1] - body.y) / 4
            turn, is_aimed = turn_towards(world, *facing)
            use = is_aimed and is_there and verb == "use" and not world.status.held_use
            if self._fighter.target and not is_there:
                yield self._fighter.shooting(state, velocity)
            else:
                attack = is_aimed and is_there and verb != "use"
                yield Action(*thrust_for(world, velocity, turn), turn, attack, use, True)
            if use or (not is_stand_in and has_ended(world, leg.goal, start)):
                return
        if math.dist(origin, (body.x, body.y)) < _STUCK and not (world.movers or has_fought):
            yield from [Action(self._random.uniform(-1, 1), self._random.choice([-1, 1]))] * _SHUFFLE

    def _fight(self, target_id: int | None) -> Generator[Action, None, bool]:
        """Returns whether there was a fight."""
        start = self._read().tic
        while self._read().tic - start < _MAX_FIGHT_TICS and (action := self._fighter.act(self._read(), target_id)):
            yield action
        return self._read().tic > start

    def _wait(self, target_id: int | None) -> Iterator[Action]:
        for _ in range(_WAIT):
            yield self._fighter.act(self._read(), target_id) or Action()
