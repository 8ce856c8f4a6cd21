"""Floors and ceilings in motion, and what becomes of the things between them."""

from logic.engines.native.collision import refit
from logic.engines.native.damage import hurt
from logic.engines.native.terrain import Sector
from logic.engines.native.things import Thing
from logic.engines.native.world import Mover, World
from logic.rules.machinery import Effect

_ROUNDING = 1 + 1e-9
_PLAIN = Effect(type="nothing")


def run_movers(world: World) -> None:
    for key, mover in list(world.movers.items()):
        if mover.paused:
            continue
        if mover.waiting:
            mover.waiting -= 1
        elif _advance(world, mover, world.effects.get(mover.effect, _PLAIN)):
            del world.movers[key]


def set_height(world: World, sector: Sector, plane: str, height: float) -> list[Thing]:
    """Returns the living things that are left without room."""
    setattr(sector, plane, height)
    world.terrain.publish(sector)
    world.terrain.last_noise = None
    squeezed = []
    for thing in [thing for thing in world.things.values() if sector in thing.touching]:
        if refit(world, thing):
            continue
        if thing.shootable:
            squeezed.append(thing)
        elif thing.dead and thing.kind.bleeds and thing.tics < 0 and not thing.solid:
            world.remove(thing)
            world.spawn(world.rules.world.gibs, thing.x, thing.y, None, 0, thing.sector)
        elif thing.dropped:
            world.remove(thing)
    return squeezed


def take_flat(world: World, sector: Sector, plane: str, model: Sector, with_special: bool = True) -> None:
    floor, ceiling = (model, sector) if plane == "floor" else (sector, model)
    world.terrain.cover(sector, floor.floor_flat, ceiling.ceiling_flat)
    if with_special:
        sector.special, sector.damage = model.special, model.damage


def _advance(world: World, mover: Mover, effect: Effect) -> bool:
    """Returns whether it has finished."""
    sector = world.terrain.sectors[mover.sector]
    before, goal = getattr(sector, mover.plane), mover.path[mover.leg]
    speed = effect.crush_speed if mover.slowed else mover.speed
    if mover.leg:
        speed = effect.return_speed or speed * effect.return_share
    # Maps rely on a goal that lies the wrong way being reached at once.
    is_past = not mover.leg and effect.way == ("down" if goal > before else "up")
    if not is_past:
        goal = min(goal, sector.ceiling) if mover.plane == "floor" else max(goal, sector.floor)
    arrives = is_past or abs(goal - before) <= speed * _ROUNDING
    is_closing = (goal > before) == (mover.plane == "floor") and goal != before
    height = goal if arrives else before + (speed if goal > before else -speed)
    squeezed = set_height(world, sector, mover.plane, height)
    if squeezed and is_closing:
        if effect.crush and world.clock % world.rules.world.crush_every == 0:
            for thing in squeezed:
                hurt(world, thing, effect.crush)
        mover.slowed = bool(effect.crush_speed)
        if not (effect.crush and mover.plane == "ceiling"):
            set_height(world, sector, mover.plane, before)
            if effect.reverses:
                mover.leg = (mover.leg - 1) % len(mover.path)
            return False
    if not arrives:
        return False
    mover.leg, mover.waiting, mover.slowed = mover.leg + 1, effect.wait, False
    if effect.loops:
        mover.leg %= len(mover.path)
    if mover.leg < len(mover.path):
        return False
    if mover.model >= 0:
        take_flat(world, sector, mover.plane, world.terrain.sectors[mover.model])
    return True
