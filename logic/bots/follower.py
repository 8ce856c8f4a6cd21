"""An agent that follows instructions. It reads only states, and gives only actions."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np

from logic.bots.estimate import WorldEstimate
from logic.bots.navigator import Navigator
from logic.bots.steering import thrust_for
from logic.engines.native.doors import find_doors
from logic.engines.native.terrain import heading, turn_between
from logic.engines.native.world import World
from logic.io.errors import UserError
from logic.language.instructions import Step, read_instruction
from logic.language.names import spoken
from logic.navigation.goals import Goal, boss_goal, item_goal
from logic.rules.schema import Rules
from logic.wad.art import Art
from logic.world.action import Action
from logic.world.rays import BODY_HEIGHT, in_sight
from logic.world.state import Actor, WorldState

_TURN = 9.0  # degrees a tic
_BESIDE = 40.0  # map units between the player's box and a thing's
_MAX_TARGETS, _MAX_KILL_TARGETS = 24, 3  # the nearest, as the crow flies
_PATIENCE = 105  # tics for a weapon to rise or fire, or an item to be taken


def follow(text: str, art: Art, rules: Rules, read: Callable[[], WorldState]) -> Iterator[Action]:
    """Play each action before asking for the next. What is not understood is refused at once."""
    steps = read_instruction(text, rules.actors)
    return _Follower(WorldEstimate(art, rules, read()), read, {kind for step in steps for kind in step.kinds}).run(
        steps
    )


class _Follower:
    """Carries out an instruction's steps. Each verb has a method of its name."""

    def __init__(self, estimate: WorldEstimate, read: Callable[[], WorldState], named: set[str]) -> None:
        self._estimate, self._read, self._navigator = estimate, read, Navigator(estimate, read, named)

    def run(self, steps: list[Step]) -> Iterator[Action]:
        for step in steps:
            try:
                if outcome := self._read().outcome:
                    raise UserError(f"the player has {outcome}")
                for action in getattr(self, f"_{step.verb}")(step):
                    before = self._read()
                    yield action
                    if (state := self._read()).tic != before.tic + 1 or state.level is not before.level:
                        raise UserError("each of its actions must be played, once, before the next is asked for")
                    if state.outcome and (step.verb, state.outcome) != ("exit", "exited"):
                        raise UserError(f"the player {state.outcome}")
                    self._estimate.follow(action, state)
            except UserError as error:
                raise UserError(f"The agent cannot {step.said}: {str(error).rstrip('.')}.") from None

    def _turn(self, step: Step) -> Iterator[Action]:
        return _turning(step.amount if step.way is None else turn_between(self._read().player.angle, step.way))

    def _face(self, step: Step) -> Iterator[Action]:
        wanted = self._actors(step)[0].id
        for _ in range(_PATIENCE):
            player, (actor, *_) = self._read().player, sorted(self._actors(step), key=lambda each: each.id != wanted)
            left = turn_between(player.angle, math.degrees(math.atan2(actor.y - player.y, actor.x - player.x)))
            yield Action(turn=max(min(left, _TURN), -_TURN))
            if abs(left) <= _TURN:
                return

    def _walk(self, step: Step) -> Iterator[Action]:
        body, (east, north) = self._estimate.world.player, heading(self._read().player.angle + (step.way or 0))
        goal = body.x + east * step.amount, body.y + north * step.amount
        for _ in range(int(step.amount / 4) + _PATIENCE):
            dx, dy = goal[0] - body.x, goal[1] - body.y
            if (gap := math.hypot(dx, dy)) < 4 and math.hypot(body.vx, body.vy) < 0.5:
                return
            speed = min(gap / 6, 10) / max(gap, 1e-6)
            yield Action(*thrust_for(self._estimate.world, (dx * speed, dy * speed), 0), run=True)
        raise UserError("something is in the way")

    def _wait(self, step: Step) -> Iterator[Action]:
        return iter([Action()] * round(step.amount))

    def _fire(self, step: Step) -> Iterator[Action]:
        for _ in range(int(step.amount)):
            player = self._read().player
            ammo = player.ammo_of(player.weapon_kind)
            if ammo and not player.ammo.get(ammo):
                raise UserError(f"it has no {ammo}")
            for _ in range(_PATIENCE if ammo else 1):
                if self._read().player.ammo.get(ammo, 0) >= player.ammo.get(ammo, 0):
                    yield Action(attack=True)
            yield from [Action()] * 18

    def _wield(self, step: Step) -> Iterator[Action]:
        if not (owned := [name for name in step.kinds if name in self._read().player.weapons]):
            raise UserError(f"it has no {spoken(step.kinds[0])}")
        for tic in range(2 * _PATIENCE):
            if self._read().player.weapon_kind == owned[0]:
                return
            yield Action(weapon=self._read().player.slot_of(owned[0]) * (tic % 50 == 0))  # two weapons may share a slot
        raise UserError("it has no ammo for that")

    def _exit(self, step: Step) -> Iterator[Action]:
        return self._navigator.travel(tuple, lambda: self._read().outcome == "exited")

    def _open(self, step: Step) -> Iterator[Action]:
        doors = find_doors(self._estimate.world, step.colour)
        shut, nav = [door for door in doors if not door.is_open], self._navigator.nav
        lines = (
            line
            for door in shut
            for line, lock in zip(door.openers, door.locks, strict=True)
            if lock.startswith(step.colour)
        )
        goals, sectors = (
            [nav.line_goals[line.index] for line in lines if line.index in nav.line_goals],
            [door.sector.index for door in shut],
        )

        def is_open() -> bool:
            now = self._read().sectors.columns[sectors]
            return not shut or bool((now["ceiling"] - now["floor"] >= BODY_HEIGHT).any())

        def is_opening() -> bool:
            return is_open() or any((index, "ceiling") in self._estimate.world.movers for index in sectors)

        for _ in range(_MAX_KILL_TARGETS):
            yield from self._navigator.travel(lambda: goals, is_opening)
            while is_opening() and not is_open():
                yield Action()
        if not is_open():
            raise UserError("it does not open")

    def _press(self, step: Step) -> Iterator[Action]:
        level, before = self._read().level, set(self._read().switches)
        goals = [
            goal
            for goal in self._navigator.nav.line_goals.values()
            if goal.verb == "use" and goal.index not in before and not _is_exit(self._estimate.world, goal)
        ]
        goals = [
            goal for goal in goals if any(name[:2] == "SW" for name in level.walls[level.lines["front"][goal.index]])
        ]
        if not goals:
            raise UserError(f"{level.name} has no switch left")
        return self._navigator.travel(lambda: goals, lambda: any(goal.index in self._read().switches for goal in goals))

    def _go(self, step: Step) -> Iterator[Action]:
        def is_beside(actor: Actor) -> bool:
            state, reach = (
                self._read(),
                self._estimate.world.kind(actor.kind).radius + self._estimate.world.player.radius,
            )
            eye, place = (state.player.x, state.player.y, state.player.eye_z), (actor.x, actor.y, actor.z + 16)
            is_near = max(abs(actor.x - eye[0]), abs(actor.y - eye[1])) < reach + _BESIDE
            return is_near and in_sight(state.level.lines, state.sectors.columns, eye, place)

        yield from self._navigator.travel(
            self._aim(step, _BESIDE / 2), lambda: any(map(is_beside, self._actors(step)[:3]))
        )
        yield from self._brake()

    def _take(self, step: Step) -> Iterator[Action]:
        for _ in range(int(step.amount)):
            ids, lingered = [actor.id for actor in self._actors(step)], 0
            for action in self._navigator.travel(self._aim(step, 0), partial(self._has_lost, ids)):
                player, item = self._read().player, self._actors(step)[0]
                lingered = (lingered + 1) * (math.dist((player.x, player.y, player.z), (item.x, item.y, item.z)) < 24)
                if lingered > _PATIENCE:
                    raise UserError("it cannot carry any more of that")
                yield action
        yield from self._brake()

    def _kill(self, step: Step) -> Iterator[Action]:
        def aim() -> list[Goal]:
            world, grid = self._estimate.world, self._navigator.nav.grid
            return [
                boss_goal(world, grid, self._estimate.stand_in(actor))
                for actor in self._actors(step)[:_MAX_KILL_TARGETS]
            ]

        def target_id() -> int:
            return self._actors(step)[0].id

        for _ in range(int(step.amount)):
            yield from self._navigator.travel(
                aim, partial(self._has_lost, [actor.id for actor in self._actors(step)]), target_id
            )

    def _aim(self, step: Step, slack: float) -> Callable[[], list[Goal]]:
        @lru_cache(4 * _MAX_TARGETS)
        def goal_for(id: int, x: float, y: float) -> Goal:
            thing = self._estimate.stand_in(next(actor for actor in self._actors(step) if actor.id == id))
            thing.radius += slack
            return item_goal(self._navigator.nav.grid, thing)

        return lambda: [goal_for(actor.id, actor.x, actor.y) for actor in self._actors(step)[:_MAX_TARGETS]]

    def _actors(self, step: Step) -> list[Actor]:
        """Returns the living actors that the step names, nearest first."""
        state, actors = self._read(), self._read().actors.columns
        rows = np.flatnonzero(np.isin(actors["kind"], [name.encode() for name in step.kinds]) & actors["alive"])
        if not len(rows):
            raise UserError("there is none on this level")
        gaps = np.hypot(actors["x"][rows] - state.player.x, actors["y"][rows] - state.player.y)
        return [state.actors[row] for row in rows[np.argsort(gaps, kind="stable")]]

    def _has_lost(self, ids: list[int]) -> bool:
        actors = self._read().actors.columns
        return not np.isin(ids, actors["id"][actors["alive"]]).all()

    def _brake(self) -> Iterator[Action]:
        for _ in range(12):
            yield Action(*thrust_for(self._estimate.world, (0, 0), 0), run=True)


def _is_exit(world: World, goal: Goal) -> bool:
    return world.effects[world.specials[goal.index].does].type.endswith("exit")


def _turning(degrees: float) -> Iterator[Action]:
    tics = math.ceil(abs(degrees) / _TURN)
    return iter([Action(turn=degrees / max(tics, 1))] * tics)
