"""Takes the player to any goal, by way of keys, switches and lifts, with no second tries."""

import math
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from functools import cached_property
from random import Random

from logic.bots.fighter import Fighter
from logic.bots.forager import Forager
from logic.bots.legs import LOST, has_ended, next_leg, places_of
from logic.bots.shadow import Shadow
from logic.bots.steering import Trail, thrust_for, turn_towards
from logic.io.errors import UserError
from logic.navigation.atlas import Atlas
from logic.navigation.goals import Goal
from logic.navigation.machinery import spare_world
from logic.navigation.situation import situation_in
from logic.navigation.sweep import Leg
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.state import WorldState

_STINT, _MAX_TICS = 70, 600 * TICS_PER_SECOND  # between plans; for one goal
_WAITS, _WAIT = 3, 70  # when no way is found: something may be moving that the shadow knows nothing of
_STUCK, _SHUFFLE = 12.0, 8  # map units gained in a stint; tics of stepping aside after that
_LONGEST_BOUT = 350  # tics


class Traveller:
    def __init__(self, shadow: Shadow, read: Callable[[], WorldState], spared: Collection[str]) -> None:
        self._shadow, self._read, self._forager, self._random = shadow, read, Forager(shadow, spared), Random(0)

    @cached_property
    def atlas(self) -> Atlas:
        return Atlas(spare_world(self._shadow.world))

    @cached_property
    def _fighter(self) -> Fighter:
        return Fighter(self._shadow, self.atlas)

    def travel(
        self,
        aim: Callable[[], Sequence[Goal]],
        is_done: Callable[[], bool],
        quarry: Callable[[], int | None] = lambda: None,
    ) -> Iterator[Action]:
        """To one of the goals that `aim` gives now, or with none to the exit."""
        goals, waits, start = tuple[Goal, ...](), 0, self._read().tic
        while not is_done():
            if self._read().tic - start > _MAX_TICS:
                raise UserError(f"it gave up after {_MAX_TICS // TICS_PER_SECOND} seconds")
            leg, item = self._forager.next_leg(self.atlas, self._read()), self._forager.item
            if not leg:
                (leg, goals), item = self._plan(aim(), goals), None
            waits = 0 if leg else waits + 1
            if waits > _WAITS:
                raise UserError("no way leads there")
            for action in self._walk(leg, quarry(), item) if leg else self._wait(quarry()):
                yield action
                if is_done():
                    return

    def _plan(self, targets: Sequence[Goal], goals: tuple[Goal, ...]) -> tuple[Leg | None, tuple[Goal, ...]]:
        atlas, world = self.atlas, self._shadow.world
        old, atlas.machinery.targets = atlas.machinery.targets, targets
        atlas.goals = [goal for goal in atlas.goals if goal.is_line or goal not in old]
        atlas.goals += [goal for goal in targets if not goal.is_line]
        if (cell := atlas.grid.footing(world, world.player.x, world.player.y)) is None:
            return None, goals
        return next_leg(atlas, situation_in(world), cell, tuple(goal for goal in goals if goal in atlas.goals))

    def _walk(self, leg: Leg, quarry: int | None, item: int | None) -> Iterator[Action]:
        """Until a fight leads it off the path, or the `item` that the leg is for has gone."""
        world, trail, has_fought = self._shadow.world, Trail(places_of(self.atlas, leg)), False
        body, deed, origin = world.player, leg.goal.deed, (world.player.x, world.player.y)
        # A likeness is never in the world, so its absence there shows nothing.
        is_likeness = not leg.goal.is_line and (item is not None or leg.goal in self.atlas.machinery.targets)
        trail.gap(*origin)
        for _ in range(_STINT):
            has_fought |= yield from self._fight(quarry)
            state, start = self._read(), (body.x, body.y)
            if trail.gap(*start) > LOST or (item is not None and item not in state.actors.columns["id"]):
                return
            velocity = facing = trail.velocity(*start)
            is_there = trail.is_at_end and deed in ("use", "shot", "kill")
            if is_there:
                facing = leg.aim[0] - body.x, leg.aim[1] - body.y
            elif trail.is_at_end and deed == "take":
                velocity = facing = (leg.aim[0] - body.x) / 4, (leg.aim[1] - body.y) / 4
            turn, is_aimed = turn_towards(world, *facing)
            use = is_aimed and is_there and deed == "use" and not world.marine.held_use
            if self._fighter.target and not is_there:
                yield self._fighter.shooting(state, velocity)
            else:
                attack = is_aimed and is_there and deed != "use"
                yield Action(*thrust_for(world, velocity, turn), turn, attack, use, True)
            if use or (not is_likeness and has_ended(world, leg.goal, start)):
                return
        if math.dist(origin, (body.x, body.y)) < _STUCK and not (world.movers or has_fought):
            yield from [Action(self._random.uniform(-1, 1), self._random.choice([-1, 1]))] * _SHUFFLE

    def _fight(self, quarry: int | None) -> Generator[Action, None, bool]:
        """Returns whether there was a fight."""
        start = self._read().tic
        while self._read().tic - start < _LONGEST_BOUT and (action := self._fighter.act(self._read(), quarry)):
            yield action
        return self._read().tic > start

    def _wait(self, quarry: int | None) -> Iterator[Action]:
        for _ in range(_WAIT):
            yield self._fighter.act(self._read(), quarry) or Action()
