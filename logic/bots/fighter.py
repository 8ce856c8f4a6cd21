"""One tic of an agent's fight."""

import math

from logic.bots.defence import Defence
from logic.bots.footwork import best_step
from logic.bots.shadow import Shadow
from logic.bots.steering import Vector, thrust_for, turn_towards
from logic.bots.threats import Foe, Lookout
from logic.engines.native.world import World
from logic.navigation.atlas import Atlas
from logic.world.action import Action
from logic.world.state import WorldState

_WARY = 24  # tics for which it stands its ground once no foe is in sight
_THINKS_EVERY = 2  # tics
_CORNERED, _WORTH_A_DODGE = 180.0, 10.0  # map units; health


class Fighter:
    def __init__(self, shadow: Shadow, atlas: Atlas) -> None:
        rules = shadow.world.rules
        self._world, self._atlas, self._lookout, self._defence = shadow.world, atlas, Lookout(rules), Defence(rules)
        self._wary_until, self._last_seen, self._spot, self._thought_at = 0, (0.0, 0.0), (0.0, 0.0), -_THINKS_EVERY
        self.target: Foe | None = None

    def act(self, state: WorldState, quarry: int | None) -> Action | None:
        """None if it should go on its way. On a floor that hurts it does, unless a foe is close."""
        player, body, lookout = state.player, self._world.player, self._lookout
        lookout.look(state, quarry)
        self.target = target = self._defence.target(player, lookout.foes, quarry)
        if target:
            self._wary_until, self._last_seen = state.tic + _WARY, target.place[:2]
        is_burning = body.sector.damage and body.z == body.sector.floor
        is_fighting = bool(target and target.gap < _CORNERED) if is_burning else state.tic < self._wary_until
        is_crushing = any(_is_crusher(self._world, sector.index) for sector in body.touching)
        if is_crushing or not (is_fighting or lookout.missiles):
            return None
        if not is_fighting or state.tic >= self._thought_at + _THINKS_EVERY:
            is_ready = self._defence.is_ready(player) or player.weapon in (2, 4, 6)
            step, saves = best_step(self._atlas, state, lookout, target, is_ready, (body.vx, body.vy))
            if not is_fighting and saves < _WORTH_A_DODGE:
                return None
            self._spot, self._thought_at = (player.x + step[0], player.y + step[1]), state.tic
        dx, dy = self._spot[0] - player.x, self._spot[1] - player.y
        pace = min(math.sqrt(2.5 * (gap := math.hypot(dx, dy))), gap) / max(gap, 1e-6)
        return self.shooting(state, (dx * pace, dy * pace))

    def shooting(self, state: WorldState, velocity: Vector) -> Action:
        player, target = state.player, self.target
        turn, is_aimed = turn_towards(self._world, self._last_seen[0] - player.x, self._last_seen[1] - player.y)
        attack = bool(target and is_aimed and self._defence.pulls(player, target))
        return Action(
            *thrust_for(self._world, velocity, turn), turn, attack, False, True, self._defence.slot(player, target)
        )


def _is_crusher(world: World, sector: int) -> bool:
    mover = world.movers.get((sector, "ceiling"))
    return bool(mover and mover.effect in world.effects and world.effects[mover.effect].loops)
