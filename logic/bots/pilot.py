"""Searches for actions that finish a level. It plays short rollouts, and retries or undoes those that go badly."""

from collections import Counter
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from logic.bots.combat import choose_enemy, choose_slot, is_wanted
from logic.bots.legs import LOST, has_ended, next_leg, places_of
from logic.bots.steering import Trail, Vector, thrust_for, turn_towards
from logic.engines.native.engine import NativeEngine
from logic.engines.native.terrain import heading
from logic.engines.native.world import World
from logic.navigation.goals import Goal, item_goal
from logic.navigation.nav_map import NavMap
from logic.navigation.plan_state import PlanState, plan_state_of
from logic.navigation.simulator import copy_world
from logic.navigation.sweep import Leg, Sweep
from logic.world.action import Action

MAX_ROLLOUTS = 400  # including those that are undone
_ROLLOUT_TICS = 50  # tics
_TRIES, _MINOR_DAMAGE = 6, 3  # a rollout is tried this often, or until it costs no more health than this
_MAJOR_DAMAGE = 15  # if every try costs more, the trouble began earlier
_PATIENCE = 100  # rollouts for one interaction
_DETOUR, _ITEM_PATIENCE = 700.0, 6  # the most cost and the most rollouts for one item
_BOSS_DEATH_TICS = 210  # tics that are waited out when no way leads on: a boss opens its door only after them
_DODGE = 10.0  # map units a tic


@dataclass(frozen=True)
class _FightStyle:
    """The randomised choices with which one rollout fights."""

    advances: bool = False
    sidestep: int = 0  # positive is right
    backstep: int = 0
    flips: int = _ROLLOUT_TICS  # the tic at which the sidestep changes direction


@dataclass(frozen=True)
class _Rollout:
    """A short stretch of play, and the engine after it."""

    actions: list[Action]
    saved: dict[str, Any]  # the engine after it
    goals: tuple[Goal, ...]  # the goals that are left
    worth: float  # health, and some of the armour
    idle: int = 0  # rollouts since the last interaction


def play_to_exit(engine: NativeEngine, seed: int = 0, max_rollouts: int = MAX_ROLLOUTS) -> list[Action] | None:
    """The actions that take `engine` to the exit from where it is, or None. `engine` itself is not stepped."""
    pilot, kept = _Pilot(engine, seed), [_Rollout([], engine.export(), (), _health_score(engine.world))]
    setbacks, farthest = 0, 0
    for _ in range(max_rollouts):
        rollout = pilot.best_rollout(kept[-1])
        if rollout and rollout.saved["world"]["outcome"]:
            return [action for each in (*kept, rollout) for action in each.actions]
        is_stuck = rollout is not None and rollout.idle >= _PATIENCE
        if rollout and not is_stuck and rollout.worth >= kept[-1].worth - _MAJOR_DAMAGE * (1 + setbacks / 2):
            kept.append(rollout)
            setbacks, farthest = setbacks * (len(kept) <= farthest), max(farthest, len(kept))
        else:
            setbacks += 1
            del kept[max(len(kept) - is_stuck * _PATIENCE - setbacks, 1) :]
    return None


class _Pilot:
    """Plays rollouts from saved engines, following the planned route."""

    def __init__(self, engine: NativeEngine, seed: int) -> None:
        self._art, self._level, self._random = engine.world.art, engine.level, Random(seed)
        self._nav = NavMap(copy_world(engine.world))
        self._goals: tuple[Goal, ...] = ()
        self._sought = Counter[int]()  # rollouts, by item

    def best_rollout(self, before: _Rollout) -> _Rollout | None:
        """Returns the healthiest of several tries, or None if each ended in death or found no way on."""
        best, random = None, self._random
        for attempt in range(_TRIES):
            style = _FightStyle(
                random.random() < 0.5, random.randint(-1, 1), random.randint(0, 1), random.randrange(_ROLLOUT_TICS)
            )
            rollout = self._play(before, style if attempt or random.random() < 0.3 else _FightStyle())
            if rollout and (not best or rollout.worth > best.worth):
                best = rollout
            if rollout and (rollout.worth >= before.worth - _MINOR_DAMAGE or rollout.saved["world"]["outcome"]):
                return rollout
        return best

    def _play(self, before: _Rollout, style: _FightStyle) -> _Rollout | None:
        engine = NativeEngine.restored(self._art, self._level, before.saved)
        world, actions, self._goals = engine.world, list[Action](), before.goals
        while len(actions) < _ROLLOUT_TICS and not world.outcome:
            if not (leg := self._next_leg(world)):
                actions += _wait(engine)
                if not (world.outcome or self._next_leg(world)):
                    return None
                break
            trail, is_over = Trail(places_of(self._nav, leg)), False
            trail.gap(world.player.x, world.player.y)
            while len(actions) < _ROLLOUT_TICS and not world.outcome and not is_over:
                own = style if len(actions) < style.flips else replace(style, sidestep=-style.sidestep)
                start = world.player.x, world.player.y
                actions.append(action := _act(world, leg, trail, own))
                engine.step(action)
                is_lost = trail.gap(world.player.x, world.player.y) > LOST
                is_over = is_lost or action.use or has_ended(world, leg.goal, start)
        if world.outcome == "died":
            return None
        idle = before.idle + 1 if self._goals[:1] == before.goals[:1] else 0
        return _Rollout(actions, engine.export(), self._goals, _health_score(world), idle)

    def _next_leg(self, world: World) -> Leg | None:
        """Plans the leg afresh, since fights push the player about and doors close."""
        nav, plan_state = self._nav, plan_state_of(world)
        cell = nav.grid.footing(world, world.player.x, world.player.y)
        if cell is None:
            return None
        leg, self._goals = next_leg(nav, plan_state, cell, self._goals)
        return leg and (self._detour(world, plan_state, cell) or leg)

    def _detour(self, world: World, plan_state: PlanState, cell: int) -> Leg | None:
        """Returns a leg to the nearest wanted item that needs no door or lift."""
        near = world.thing_index.in_box(world.player.x, world.player.y, _DETOUR)
        items = [item for item in near if is_wanted(world, item) and self._sought[item.id] < _ITEM_PATIENCE * _TRIES]
        if not items:
            return None
        goals = [item_goal(self._nav.grid, item) for item in items]
        sweep = Sweep(self._nav, plan_state, cell, extra=goals, max_cost=_DETOUR)
        found = [arrival for arrival in sweep.arrivals.values() if arrival.goal in goals and not arrival.before]
        if not found:
            return None
        nearest = min(found, key=lambda arrival: arrival.cost)
        self._sought[nearest.goal.index] += 1
        return sweep.legs_to(nearest)[0]


def _wait(engine: NativeEngine) -> list[Action]:
    start = engine.world.tic
    for _ in range(_BOSS_DEATH_TICS):
        engine.step(Action())
    return [Action()] * (engine.world.tic - start)


def _act(world: World, leg: Leg, trail: Trail, style: _FightStyle) -> Action:
    player, verb = world.player, leg.goal.verb
    velocity = facing = trail.velocity(player.x, player.y)
    is_there = trail.is_at_end and verb in ("use", "shot", "kill")
    enemy = None if is_there and verb == "use" else choose_enemy(world)
    if enemy:
        facing = enemy.x - player.x, enemy.y - player.y
        velocity = velocity if style.advances else _dodge(player.bearing(enemy), style)
    elif is_there:
        facing = leg.aim[0] - player.x, leg.aim[1] - player.y
    turn, is_aimed = turn_towards(world, *facing)
    attack = is_aimed and bool(enemy or (is_there and verb != "use"))
    use = is_aimed and is_there and verb == "use" and not world.status.held_use
    return Action(*thrust_for(world, velocity, turn), turn, attack, use, True, choose_slot(world))


def _dodge(bearing: float, style: _FightStyle) -> Vector:
    east, north = heading(bearing)
    aside, back = style.sidestep * _DODGE, style.backstep * _DODGE
    return north * aside - east * back, -east * aside - north * back


def _health_score(world: World) -> float:
    return world.player.health + world.status.armor / 2
