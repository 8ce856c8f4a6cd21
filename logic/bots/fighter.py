"""Combat for the agent that follows instructions: each tic's target, dodge and shot."""

import math

from logic.bots.estimate import WorldEstimate
from logic.bots.footwork import best_step
from logic.bots.steering import Vector, thrust_for, turn_towards
from logic.bots.targeting import Targeting
from logic.bots.threats import Enemy, ThreatTracker
from logic.engines.native.world import World
from logic.navigation.nav_map import NavMap
from logic.world.action import Action
from logic.world.state import WorldState

_HOLD_TICS = 24  # tics for which it stands its ground once no enemy is in sight
_THINKS_EVERY = 2  # tics
_CORNERED, _WORTH_A_DODGE = 180.0, 10.0  # map units; health


class Fighter:
    """Takes over from navigation while enemies or missiles are a threat."""

    def __init__(self, estimate: WorldEstimate, nav: NavMap) -> None:
        rules = estimate.world.rules
        self._world, self._nav, self._threats, self._targeting = (
            estimate.world,
            nav,
            ThreatTracker(rules),
            Targeting(rules),
        )
        self._hold_until, self._last_seen, self._spot, self._thought_at = 0, (0.0, 0.0), (0.0, 0.0), -_THINKS_EVERY
        self.target: Enemy | None = None

    def act(self, state: WorldState, target_id: int | None) -> Action | None:
        """Returns None if the agent should travel on. On a damaging floor it does so unless an enemy is close."""
        player, body, threats = state.player, self._world.player, self._threats
        threats.look(state, target_id)
        self.target = target = self._targeting.target(player, threats.enemies, target_id)
        if target:
            self._hold_until, self._last_seen = state.tic + _HOLD_TICS, target.place[:2]
        is_on_hazard = body.sector.damage and body.z == body.sector.floor
        is_fighting = bool(target and target.gap < _CORNERED) if is_on_hazard else state.tic < self._hold_until
        is_crushing = any(_is_crusher(self._world, sector.index) for sector in body.touching)
        if is_crushing or not (is_fighting or threats.missiles):
            return None
        if not is_fighting or state.tic >= self._thought_at + _THINKS_EVERY:
            is_ready = self._targeting.is_ready(player) or player.weapon in (2, 4, 6)
            step, saves = best_step(self._nav, state, threats, target, is_ready, (body.vx, body.vy))
            if not is_fighting and saves < _WORTH_A_DODGE:
                return None
            self._spot, self._thought_at = (player.x + step[0], player.y + step[1]), state.tic
        dx, dy = self._spot[0] - player.x, self._spot[1] - player.y
        pace = min(math.sqrt(2.5 * (gap := math.hypot(dx, dy))), gap) / max(gap, 1e-6)
        return self.shooting(state, (dx * pace, dy * pace))

    def shooting(self, state: WorldState, velocity: Vector) -> Action:
        player, target = state.player, self.target
        turn, is_aimed = turn_towards(self._world, self._last_seen[0] - player.x, self._last_seen[1] - player.y)
        attack = bool(target and is_aimed and self._targeting.should_fire(player, target))
        return Action(
            *thrust_for(self._world, velocity, turn), turn, attack, False, True, self._targeting.slot(player, target)
        )


def _is_crusher(world: World, sector: int) -> bool:
    mover = world.movers.get((sector, "ceiling"))
    return bool(mover and mover.effect in world.effects and world.effects[mover.effect].loops)
