"""Plays a level to its exit with ordinary actions. It takes back a stint that goes badly, and tries it another way."""

from collections import Counter
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from logic.bots.combat import choose_foe, choose_slot, is_wanted
from logic.bots.legs import LOST, has_ended, next_leg, places_of
from logic.bots.steering import Trail, Vector, thrust_for, turn_towards
from logic.engines.native.engine import NativeEngine
from logic.engines.native.terrain import heading
from logic.engines.native.world import World
from logic.navigation.atlas import Atlas
from logic.navigation.goals import Goal, item_goal
from logic.navigation.machinery import spare_world
from logic.navigation.situation import Situation, situation_in
from logic.navigation.sweep import Leg, Sweep
from logic.world.action import Action

MAX_STINTS = 400  # counting those that are taken back
_STINT = 50  # tics
_TRIES, _SCRATCH = 6, 3  # a stint is tried this often, or until it costs no more health than this
_WOUND = 15  # if every try costs more, the trouble began earlier
_PATIENCE = 100  # stints for one deed
_DETOUR, _ITEM_PATIENCE = 700.0, 6  # the most cost and the most stints for one item
_DEATH_THROES = 210  # tics that are waited out when no way leads on: a boss opens its door only after them
_DODGE = 10.0  # map units a tic


@dataclass(frozen=True)
class _Mood:
    """How a stint's fights are fought."""

    advances: bool = False
    sidestep: int = 0  # positive is right
    backstep: int = 0
    flips: int = _STINT  # the tic at which the sidestep changes direction


@dataclass(frozen=True)
class _Stint:
    actions: list[Action]
    saved: dict[str, Any]  # the engine after it
    goals: tuple[Goal, ...]  # that are left
    worth: float  # health, and some of the armour
    idle: int = 0  # stints since the last deed


def play_to_exit(engine: NativeEngine, seed: int = 0, most_stints: int = MAX_STINTS) -> list[Action] | None:
    """The actions that take `engine` to the exit from where it is, or None. `engine` itself is not stepped."""
    pilot, kept = _Pilot(engine, seed), [_Stint([], engine.export(), (), _worth(engine.world))]
    setbacks, farthest = 0, 0
    for _ in range(most_stints):
        stint = pilot.best_stint(kept[-1])
        if stint and stint.saved["world"]["outcome"]:
            return [action for each in (*kept, stint) for action in each.actions]
        is_stuck = stint is not None and stint.idle >= _PATIENCE
        if stint and not is_stuck and stint.worth >= kept[-1].worth - _WOUND * (1 + setbacks / 2):
            kept.append(stint)
            setbacks, farthest = setbacks * (len(kept) <= farthest), max(farthest, len(kept))
        else:
            setbacks += 1
            del kept[max(len(kept) - is_stuck * _PATIENCE - setbacks, 1) :]
    return None


class _Pilot:
    def __init__(self, engine: NativeEngine, seed: int) -> None:
        self._art, self._level, self._random = engine.world.art, engine.level, Random(seed)
        self._atlas = Atlas(spare_world(engine.world))
        self._goals: tuple[Goal, ...] = ()
        self._sought = Counter[int]()  # stints, by item

    def best_stint(self, before: _Stint) -> _Stint | None:
        """None if every try ended in death, or where no way leads on."""
        best, random = None, self._random
        for attempt in range(_TRIES):
            mood = _Mood(random.random() < 0.5, random.randint(-1, 1), random.randint(0, 1), random.randrange(_STINT))
            stint = self._play(before, mood if attempt or random.random() < 0.3 else _Mood())
            if stint and (not best or stint.worth > best.worth):
                best = stint
            if stint and (stint.worth >= before.worth - _SCRATCH or stint.saved["world"]["outcome"]):
                return stint
        return best

    def _play(self, before: _Stint, mood: _Mood) -> _Stint | None:
        engine = NativeEngine.restored(self._art, self._level, before.saved)
        world, actions, self._goals = engine.world, list[Action](), before.goals
        while len(actions) < _STINT and not world.outcome:
            if not (leg := self._next_leg(world)):
                actions += _wait(engine)
                if not (world.outcome or self._next_leg(world)):
                    return None
                break
            trail, is_over = Trail(places_of(self._atlas, leg)), False
            trail.gap(world.player.x, world.player.y)
            while len(actions) < _STINT and not world.outcome and not is_over:
                own = mood if len(actions) < mood.flips else replace(mood, sidestep=-mood.sidestep)
                start = world.player.x, world.player.y
                actions.append(action := _act(world, leg, trail, own))
                engine.step(action)
                is_lost = trail.gap(world.player.x, world.player.y) > LOST
                is_over = is_lost or action.use or has_ended(world, leg.goal, start)
        if world.outcome == "died":
            return None
        idle = before.idle + 1 if self._goals[:1] == before.goals[:1] else 0
        return _Stint(actions, engine.export(), self._goals, _worth(world), idle)

    def _next_leg(self, world: World) -> Leg | None:
        """Planned afresh, since fights push the player about and doors close."""
        atlas, situation = self._atlas, situation_in(world)
        cell = atlas.grid.footing(world, world.player.x, world.player.y)
        if cell is None:
            return None
        leg, self._goals = next_leg(atlas, situation, cell, self._goals)
        return leg and (self._detour(world, situation, cell) or leg)

    def _detour(self, world: World, situation: Situation, cell: int) -> Leg | None:
        """To the nearest item that is wanted, and that is a plain walk away."""
        near = world.crowd.in_box(world.player.x, world.player.y, _DETOUR)
        items = [item for item in near if is_wanted(world, item) and self._sought[item.id] < _ITEM_PATIENCE * _TRIES]
        if not items:
            return None
        goals = [item_goal(self._atlas.grid, item) for item in items]
        sweep = Sweep(self._atlas, situation, cell, extra=goals, most_cost=_DETOUR)
        found = [arrival for arrival in sweep.arrivals.values() if arrival.goal in goals and not arrival.before]
        if not found:
            return None
        nearest = min(found, key=lambda arrival: arrival.cost)
        self._sought[nearest.goal.index] += 1
        return sweep.legs_to(nearest)[0]


def _wait(engine: NativeEngine) -> list[Action]:
    start = engine.world.tic
    for _ in range(_DEATH_THROES):
        engine.step(Action())
    return [Action()] * (engine.world.tic - start)


def _act(world: World, leg: Leg, trail: Trail, mood: _Mood) -> Action:
    player, deed = world.player, leg.goal.deed
    velocity = facing = trail.velocity(player.x, player.y)
    is_there = trail.is_at_end and deed in ("use", "shot", "kill")
    foe = None if is_there and deed == "use" else choose_foe(world)
    if foe:
        facing = foe.x - player.x, foe.y - player.y
        velocity = velocity if mood.advances else _dodge(player.bearing(foe), mood)
    elif is_there:
        facing = leg.aim[0] - player.x, leg.aim[1] - player.y
    turn, is_aimed = turn_towards(world, *facing)
    attack = is_aimed and bool(foe or (is_there and deed != "use"))
    use = is_aimed and is_there and deed == "use" and not world.marine.held_use
    return Action(*thrust_for(world, velocity, turn), turn, attack, use, True, choose_slot(world))


def _dodge(bearing: float, mood: _Mood) -> Vector:
    east, north = heading(bearing)
    return (north * mood.sidestep - east * mood.backstep) * _DODGE, (
        -east * mood.sidestep - north * mood.backstep
    ) * _DODGE


def _worth(world: World) -> float:
    return world.player.health + world.marine.armor / 2
