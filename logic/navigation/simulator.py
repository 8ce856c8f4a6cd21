"""Predicts what an interaction does by trying it in a copy of the world, so that planner and engine cannot disagree."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from logic.engines.native.collision import put_down
from logic.engines.native.effects import boss_died
from logic.engines.native.frame_actions import FRAME_ACTIONS
from logic.engines.native.lines import activate, special_of
from logic.engines.native.saving import export_world, restore_world
from logic.engines.native.terrain import Line
from logic.engines.native.things import Thing
from logic.engines.native.world import World
from logic.navigation.goals import Goal
from logic.navigation.plan_state import Motion, Plane, PlanState, moves_in

_ANY_SKILL = 3  # machinery does not depend on it


@dataclass(frozen=True)
class Result:
    """What one interaction changes."""

    moves: Mapping[Plane, tuple[float, Motion]] = field(default_factory=dict)
    lands: tuple[float, float] | None = None  # after a teleport
    exits: bool = False
    lasts: bool = False  # whether things stay changed
    key: str = ""
    spends: frozenset[int] = frozenset()
    slays: frozenset[int] = frozenset()

    def after(self, before: PlanState) -> PlanState:
        keys = before.keys | {self.key} - {""}
        return replace(
            before.moving(self.moves), keys=keys, spent=before.spent | self.spends, slain=before.slain | self.slays
        )


def copy_world(world: World) -> World:
    kinds = {
        name: kind for name, kind in world.rules.actors.items() if name not in world.variants
    }  # those are restored
    spare = World(
        world.level, world.art, world.rules.model_copy(update={"actors": kinds}), _ANY_SKILL, 0, FRAME_ACTIONS
    )
    restore_world(spare, export_world(world))
    return spare


class Simulator:
    """Tries switches, teleporters and boss deaths in its own copy of the world."""

    def __init__(self, world: World) -> None:
        self._world = spare = copy_world(world)
        self._heights = np.array([(sector.floor, sector.ceiling) for sector in spare.terrain.sectors], float)
        self._landings: dict[tuple[int, bool], tuple[float, float] | None] = {}
        self._things = dict(spare.things)
        self.targets: Collection[Goal] = ()  # if there are any, doing one of them stands for the exit
        self._rest()
        for thing in spare.things.values():
            thing.dead |= thing.kind.monster  # a boss's death counts only once the rest of its kind are dead
        self.lines = [line for line in world.terrain.lines if _matters(world, line)]
        self.bosses = [thing for thing in world.things.values() if not thing.dead and self._is_boss(thing)]

    def result(self, goal: Goal, plan_state: PlanState, from_front: bool = True) -> Result | None:
        """Returns what doing the goal would change, or None if it would change nothing."""
        if goal in self.targets and not goal.is_line:
            return Result(exits=True, lasts=True)
        result = self._own_result(goal, plan_state, from_front)
        if self.targets and result and (goal in self.targets or result.exits):
            return replace(result, exits=goal in self.targets, lasts=True)
        return result

    def _own_result(self, goal: Goal, plan_state: PlanState, from_front: bool) -> Result | None:
        if goal.verb == "enter":
            return Result(exits=True, lasts=True)
        if goal.verb == "take":
            gift = goal.thing and goal.thing.kind.gives
            key = gift and gift.key or ""
            return None if key in plan_state.keys else Result(key=key, lasts=True)
        self._arrange(plan_state)
        return self._kill(goal, plan_state) if goal.verb == "kill" else self._work(goal, plan_state, from_front)

    def _work(self, goal: Goal, plan_state: PlanState, from_front: bool) -> Result | None:
        world, line = self._world, self._world.terrain.lines[goal.index]
        special = special_of(world, line)
        if special is None or line.index in plan_state.spent:
            return None
        spends = frozenset(() if special.repeats else [line.index])
        if world.effects[special.does].type == "teleport":
            lands = self._landing(line, special.by, from_front)
            return Result(lands=lands, spends=spends, lasts=bool(spends)) if lands else None
        activate(world, line, world.player, special.by, from_front)
        result = self._notice(plan_state)
        return result and replace(result, spends=spends, lasts=result.lasts or bool(spends))

    def _kill(self, goal: Goal, plan_state: PlanState) -> Result | None:
        if goal.index in plan_state.slain:
            return None
        boss, slays = self._things[goal.index], frozenset([goal.index])
        if "exit" in boss.kind.frame_actions:
            return Result(exits=True, lasts=True, slays=slays)
        if all(other.id in plan_state.slain | slays for other in self.bosses if other.kind is boss.kind):
            boss_died(self._world, boss)
        return replace(self._notice(plan_state) or Result(), lasts=True, slays=slays)

    def _landing(self, line: Line, by: str, from_front: bool) -> tuple[float, float] | None:
        if (line.index, from_front) not in self._landings:
            world, middle = self._world, (line.x + line.dx / 2, line.y + line.dy / 2)
            put_down(world, world.player, *middle)
            activate(world, line, world.player, by, from_front)
            place = world.player.x, world.player.y
            self._landings[line.index, from_front] = None if place == middle else place
            self._rest()
        return self._landings[line.index, from_front]

    def _notice(self, plan_state: PlanState) -> Result | None:
        exits, moves, lasts = self._world.outcome == "exited", {}, False
        for plane, (rest, motion) in moves_in(self._world).items():
            is_endless = plane in plan_state.motions and plan_state.motions[plane].stops == math.inf
            if motion.low < motion.high and not is_endless:
                moves[plane] = rest, motion
                lasts |= rest != plan_state.heights[plane] or motion.stops == math.inf
        self._rest()
        return Result(moves, exits=exits, lasts=lasts or exits) if moves or exits else None

    def _is_boss(self, thing: Thing) -> bool:
        actions = thing.kind.frame_actions if thing.kind.shootable else set()
        if "boss" not in actions:
            return "exit" in actions
        boss_died(self._world, self._things[thing.id])
        matters = bool(self._world.movers or self._world.outcome)
        self._rest()
        return matters

    def _arrange(self, plan_state: PlanState) -> None:
        if plan_state.heights is not self._heights:
            for index in np.flatnonzero((plan_state.heights != self._heights).any(1)).tolist():
                sector = self._world.terrain.sectors[index]
                sector.floor, sector.ceiling = plan_state.heights[index].tolist()
            self._heights = plan_state.heights
        self._world.status.keys = list(plan_state.keys)

    def _rest(self) -> None:
        world = self._world
        world.outcome, world.movers, world.events, world.spent_lines = None, {}, [], set()


def _matters(world: World, line: Line) -> bool:
    special = special_of(world, line)
    if special is None or not special.player or special.by == "nothing" or not (line.dx or line.dy):
        return False
    return not world.effects[special.does].type.startswith(("light", "nothing", "stop"))
