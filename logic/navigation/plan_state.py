"""What decides where the player can go: heights, what is moving, keys, and what has been used up."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from logic.engines.native.world import Mover, World
from logic.rules.machinery import Effect

FLOOR, CEILING = 0, 1
PLANES = {"floor": FLOOR, "ceiling": CEILING}
Plane = tuple[int, int]  # a sector, and FLOOR or CEILING
_PLAIN = Effect(type="nothing")  # of a move that an edit began


class Motion(NamedTuple):
    """The heights that a plane has yet to pass through. A player who waits can have any of them."""

    low: float
    high: float
    leaves_low: float = math.inf  # tics from now, for the last time
    leaves_high: float = math.inf
    speed: float = 1.0
    stops: float = math.inf

    def after(self, tics: float) -> "Motion":
        return Motion(
            self.low, self.high, self.leaves_low - tics, self.leaves_high - tics, self.speed, self.stops - tics
        )


@dataclass(frozen=True, eq=False)
class PlanState:
    """The planner's state: the part of the world that decides where the player can go."""

    heights: NDArray[np.float64]  # (sectors, 2), where each plane comes to rest
    motions: Mapping[Plane, Motion]
    keys: frozenset[str]
    spent: frozenset[int]  # lines
    slain: frozenset[int]  # things

    @property
    def lasting(self) -> tuple:
        """A key that is equal for two states that differ only in temporary movement."""
        endless = frozenset(plane for plane, motion in self.motions.items() if motion.stops == math.inf)
        return self.heights.tobytes(), endless, self.keys, self.spent, self.slain

    def after(self, tics: float) -> "PlanState":
        motions = {plane: motion.after(tics) for plane, motion in self.motions.items() if motion.stops > tics}
        return replace(self, motions=motions)

    def moving(self, moves: Mapping[Plane, tuple[float, Motion]]) -> "PlanState":
        """`moves` holds where each plane comes to rest, and how."""
        heights = self.heights.copy()
        for plane, (rest, _) in moves.items():
            heights[plane] = rest
        return replace(self, heights=heights, motions={**self.motions, **{p: move[1] for p, move in moves.items()}})


def plan_state_of(world: World) -> PlanState:
    heights = np.array([(sector.floor, sector.ceiling) for sector in world.terrain.sectors], float)
    slain = frozenset(thing.id for thing in world.things.values() if thing.dead)
    still = PlanState(heights, {}, frozenset(world.status.keys), frozenset(world.spent_lines), slain)
    return still.moving(moves_in(world))


def moves_in(world: World) -> dict[Plane, tuple[float, Motion]]:
    return {(m.sector, PLANES[m.plane]): _foresee(world, m) for m in world.movers.values() if not m.paused}


def _foresee(world: World, mover: Mover) -> tuple[float, Motion]:
    sector, effect = world.terrain.sectors[mover.sector], world.effects.get(mover.effect, _PLAIN)
    height = getattr(sector, mover.plane)
    path = [min(each, sector.ceiling) if mover.plane == "floor" else max(each, sector.floor) for each in mover.path]
    if effect.loops:
        return height, Motion(min(height, *path), max(height, *path))
    leaves, tic, arrival, speed = {height: float(mover.waiting)}, float(mover.waiting), 0.0, mover.speed
    for leg, goal in list(enumerate(path))[mover.leg :]:
        speed = effect.return_speed or mover.speed * effect.return_share if leg else mover.speed
        is_at_once = not leg and effect.way == ("down" if goal > height else "up")
        arrival = tic + (1 if is_at_once else abs(goal - height) / speed)
        height, tic = goal, arrival + effect.wait
        leaves[goal] = tic
    low, high = min(leaves), max(leaves)
    return height, Motion(low, high, leaves[low], leaves[high], speed, arrival)
