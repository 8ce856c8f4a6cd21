"""An agent's estimate of the world, made from states alone, so that it plans alike under either engine.

A state does not say where a lift is going. So a native world plays the agent's actions too, and each state corrects it.
"""

import math

import numpy as np

from logic.engines.native.collision import put_down
from logic.engines.native.engine import play_tic
from logic.engines.native.frame_actions import FRAME_ACTIONS
from logic.engines.native.movers import set_height
from logic.engines.native.populate import populate
from logic.engines.native.things import PLAYER, Thing
from logic.engines.native.world import World
from logic.rules.schema import Rules
from logic.wad.art import Art
from logic.world.action import Action
from logic.world.state import Actor, WorldState

_ANY_SKILL = 3
_MAX_DRIFT, _TELEPORTED = 0.25, 48.0  # map units


class WorldEstimate:
    """A native world without monsters, kept in step with the real game."""

    def __init__(self, art: Art, rules: Rules, state: WorldState) -> None:
        self.world = world = World(state.level, art, rules, _ANY_SKILL, 0, FRAME_ACTIONS)
        populate(world, _ANY_SKILL, None)
        world.movers.clear()
        for thing in list(world.things.values()):
            if thing.id != PLAYER and thing.kind.is_tangible:
                world.remove(thing)
        for actor in state.actors:
            kind = rules.actors.get(actor.kind)
            if kind and actor.alive and not kind.monster and (kind.solid or (kind.gives and kind.gives.key)):
                self._spawn(actor)
        world.spent_lines = {
            line for line in state.switches if line in world.specials and not world.specials[line].repeats
        }
        self._place = state.player.x, state.player.y
        self._correct(state)

    def follow(self, action: Action, state: WorldState) -> None:
        """Plays `action`, and corrects the world by the `state` that it led to in the real game."""
        play_tic(self.world, action)
        self._correct(state)

    def stand_in(self, actor: Actor) -> Thing:
        """Returns a `Thing` with the actor's place and size, which is not added to the world."""
        self.world.remove(thing := self._spawn(actor))
        return thing

    def _spawn(self, actor: Actor) -> Thing:
        return self.world.spawn(
            actor.kind, actor.x, actor.y, None, actor.angle, self.world.terrain.sectors[actor.sector]
        )

    def _correct(self, state: WorldState) -> None:
        world, body, player, reported = self.world, self.world.player, state.player, state.sectors.columns
        for plane in ("floor", "ceiling"):
            for index in np.flatnonzero(reported[plane] != world.terrain.columns[plane]).tolist():
                if (index, plane) not in world.movers:
                    set_height(world, world.terrain.sectors[index], plane, float(reported[plane][index]))
        if math.dist((body.x, body.y), (player.x, player.y)) > _MAX_DRIFT:
            dx, dy = player.x - self._place[0], player.y - self._place[1]
            keeps = world.friction * (math.hypot(dx, dy) < _TELEPORTED)
            put_down(world, body, player.x, player.y)
            body.vx, body.vy, body.z = dx * keeps, dy * keeps, max(player.z, body.floor)
        self._place, body.angle, body.health = (player.x, player.y), player.angle, 100
        world.status.keys, world.status.ammo["bullets"], world.outcome, world.events = list(player.keys), 50, None, []
        world.changed.clear()
        # A press that worked here may have missed in the game.
        world.spent_lines = {
            line for line in world.spent_lines if line in state.switches or world.specials[line].by != "use"
        }
