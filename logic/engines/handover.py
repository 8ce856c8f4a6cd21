"""Hands a world that ViZDoom is running to the native engine, which can be edited.

ViZDoom reports no monster's health and no line's state, so wounded monsters recover, and a line that works once can
work once more.
"""

from functools import cached_property
from typing import Any, cast

from logic.engines.engine import Engine, NotEditable
from logic.engines.native.collision import put_down
from logic.engines.native.engine import NativeEngine
from logic.engines.native.movers import set_height
from logic.engines.native.spawning import wake
from logic.engines.native.things import PLAYER
from logic.engines.native.weapons import STEADY
from logic.engines.native.world import Mover, World
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.rules.kinds import Kind
from logic.wad.art import Art
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.state import Actor

_SETTLING_TICS, _SETTLING_SPEED = 12 * TICS_PER_SECOND, 2.0  # a door's speed, in map units a tic


class Handover:
    """Until `finish`, the engine that is running is left as it is."""

    def __init__(self, running: Engine, art: Art) -> None:
        self._running, self._art = cast(VizdoomEngine, running), art

    @cached_property
    def twin(self) -> NativeEngine:
        return _native_twin(self._running, self._art)

    def successor(self) -> NativeEngine:
        """The twin, unless the map has scripts or actors of its own that would be lost."""
        if unplayed := [each for each in self.twin.ignored if each not in self.twin.level.unread.undrawn]:
            raise NotEditable(
                f"That needs the native engine, which would ignore this in {self.twin.level.name}: "
                f'{"; ".join(unplayed)}. To play it so, start a new game with the engine "native".'
            )
        return self.twin

    def finish(self) -> None:
        _settle(self._running, self.twin)


def _native_twin(engine: VizdoomEngine, art: Art) -> NativeEngine:
    """The same world, with its doors and lifts standing still."""
    state, player = engine.state, engine.state.player
    is_usual = not player.own_weapons and player.weapon_kind
    twin = NativeEngine(art, state.level, engine.skill, engine.seed, carried=player if is_usual else None)
    world, status = twin.world, twin.world.status
    world.movers.clear()
    for sector, now in zip(world.terrain.sectors, state.sectors, strict=True):
        for plane in ("floor", "ceiling"):
            if getattr(sector, plane) != getattr(now, plane):
                set_height(world, sector, plane, getattr(now, plane))
    _match_things(world, [actor for actor in state.actors if actor.sprite and actor.kind in world.rules.actors])
    put_down(world, world.player, player.x, player.y)
    world.player.z, world.player.angle = max(player.z, world.player.floor), player.angle
    status.keys, status.powers, status.lowered, status.switching = list(player.keys), dict(player.powers), 0.0, STEADY
    world.tic, world.clock, world.outcome, world.decor = state.tic, state.clock, state.outcome, state.decor
    world.kills, world.items, world.secrets = state.kills or 0, state.items or 0, state.secrets or 0
    world.events.clear()
    twin.refresh()
    return twin


def _settle(engine: VizdoomEngine, twin: NativeEngine) -> None:
    """Ends `engine`. It plays on first, to learn where doors and lifts come to rest, or they would stick halfway."""
    process, world = engine.process, twin.world
    try:
        for tic in range(_SETTLING_TICS):
            if not process.outcome():
                process.advance(Action(), () if tic else ("buddha", "notarget"), tic + 1 == _SETTLING_TICS)
        resting: Any = [] if process.outcome() else process.observe().heights
    finally:
        engine.close()
    for sector, heights in zip(world.terrain.sectors, resting, strict=False):
        for plane in ("floor", "ceiling"):
            if heights[plane] != getattr(sector, plane):
                mover = Mover(sector.index, plane, [float(heights[plane])], _SETTLING_SPEED, waiting=TICS_PER_SECOND)
                world.movers.setdefault((sector.index, plane), mover)


def _match_things(world: World, actors: list[Actor]) -> None:
    """What is where the map put it stays, with its flags. So do the markers, which have no sprite."""
    shown = [thing for thing in world.things.values() if thing.id != PLAYER and thing.frame.sprite]
    unmoved = {(actor.kind, actor.x, actor.y) for actor in actors if actor.alive}
    for thing in (each for each in shown if (each.kind.name, each.x, each.y) not in unmoved):
        world.remove(thing)
    kept = {(thing.kind.name, thing.x, thing.y) for thing in shown if not thing.gone}
    for actor in actors:
        kind = world.rules.actors[actor.kind]
        if ((actor.kind, actor.x, actor.y) in kept and actor.alive) or not _lasts(kind, actor):
            continue
        thing = world.spawn(actor.kind, actor.x, actor.y, actor.z, actor.angle, world.terrain.sectors[actor.sector])
        if actor.alive:
            wake(world, thing)
        else:
            thing.dead, thing.solid, thing.shootable, thing.flies, thing.health = True, False, False, False, 0
            thing.frame = kind.frames["death"][-1]
            thing.tics = thing.frame.tics or 1


def _lasts(kind: Kind, actor: Actor) -> bool:
    """Missiles, puffs and barrels that are going up are gone in a moment anyway."""
    return kind.number is not None and (actor.alive or (kind.monster and "death" in kind.frames))
