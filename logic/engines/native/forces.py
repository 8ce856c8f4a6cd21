"""What a sector does to a body's speed: ice and mud, conveyors, wind, currents, and points that push or pull."""

import math

from logic.engines.native.terrain import Sector
from logic.engines.native.things import Thing
from logic.engines.native.world import World
from logic.rules.schema import PLAYER_KIND
from logic.wad.forces import HAS_PUSH, approximate_length
from logic.world.scrolling import after_tic, displacement

# Boom's figures, which it gives in 65,536ths.
_FIXED, _USUAL_FRICTION, _USUAL_GRIP, _LEAST_GRIP = 65536, 0xE800, 2048, 32
_MUD_SPEED = 15000 / _FIXED  # each doubling of it doubles the grip in mud, three times over
_CARRY = 3 / 32  # of a conveyor's speed is added each tic, so that friction leaves all of it
_POINT_UNIT = 256


def friction_under(world: World, thing: Thing) -> float:
    """That of the muddiest floor that it stands on."""
    frictions = [each.friction for each in thing.touching if each.friction and thing.z <= _surface(each)]
    return min(frictions) if frictions and not thing.flies else world.friction


def grip_of(world: World, player: Thing) -> float:
    """The share of a player's thrust that the floor takes up."""
    if (friction := friction_under(world, player)) == world.friction:
        return 1.0
    if (fixed := round(friction * _FIXED)) >= _USUAL_FRICTION:
        return max((0x10092 - fixed) * 1024 // 4352 + 568, _LEAST_GRIP) / _USUAL_GRIP
    speed = approximate_length(player.vx, player.vy)
    doublings = sum(speed > _MUD_SPEED * 2**step for step in range(3))
    return max((fixed - 0xDB34) * 10 // 128, _LEAST_GRIP) * 2**doublings / _USUAL_GRIP


def run_conveyors(world: World) -> None:
    """Sets each conveyor's speed for this tic."""
    level, columns = world.level, world.terrain.columns
    lifted = {index: displacement(level, columns, index) for index in level.controls}
    for index, conveyors in level.forces.conveyors.items():
        east = north = 0.0
        for each in conveyors:
            control, accelerates = divmod(each.timer - 1, 2)
            rate = lifted[control] - world.lifted.get(control, 0) * (not accelerates) if each.timer else 1
            east, north = east + each.east * rate, north + each.north * rate
        world.terrain.sectors[index].carries = east, north
    world.lifted, world.scrolled = lifted, after_tic(level, columns, world.scrolled)


def carry(world: World, thing: Thing) -> tuple[float, float]:
    """Adds the speed of any conveyors under it. One too slow to overcome friction returns a step to take instead."""
    speeds = [each.carries for each in thing.touching if any(each.carries) and thing.z <= _surface(each)]
    if not speeds or thing.flies or thing.kind.ghost or thing.in_flight:
        return 0.0, 0.0
    east, north = (sum(axis) / max(sum(map(bool, axis)), 1) for axis in zip(*speeds, strict=True))
    is_east_fast, is_north_fast = (abs(each) * _CARRY > world.rules.world.stop_speed for each in (east, north))
    thing.vx, thing.vy = thing.vx + east * _CARRY * is_east_fast, thing.vy + north * _CARRY * is_north_fast
    return east * (not is_east_fast), north * (not is_north_fast)


def blow(world: World) -> None:
    """As under ViZDoom, only players feel wind, currents and points."""
    forces, flags = world.level.forces, world.level.sector_flags
    for thing in world.things.values():
        if thing.kind.name != PLAYER_KIND or thing.flies:
            continue
        for sector in thing.touching:
            if flags[sector.index] & HAS_PUSH:
                own, is_wet = forces.sectors[sector.index], thing.z <= _surface(sector)
                is_submerged = thing.z + world.status.eye < _surface(sector)
                east, north = own["current"] * is_wet + own["wind"] * (0 if is_submerged else 0.5 if is_wet else 1)
                thing.vx, thing.vy = thing.vx + float(east), thing.vy + float(north)
        for point in forces.points:
            source, dx, dy = world.terrain.sector_at(point.x, point.y), thing.x - point.x, thing.y - point.y
            speed = (point.strength - int(approximate_length(dx, dy)) // 2) / _POINT_UNIT
            is_on = (
                source and flags[source.index] & HAS_PUSH and source.index in world.level.tags[point.tag or source.tag]
            )
            if speed > 0 and is_on and world.terrain.first_wall((point.x, point.y), (thing.x, thing.y)) is None:
                angle = math.atan2(dy, dx)
                thing.vx += point.sign * speed * math.cos(angle)
                thing.vy += point.sign * speed * math.sin(angle)


def _surface(sector: Sector) -> float:
    """The floor, or the top of any deep water over it."""
    return max(sector.floor, sector.water.floor) if sector.water else sector.floor
