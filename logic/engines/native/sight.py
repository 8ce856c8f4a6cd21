"""Straight lines through the level: what can be seen, aimed at and hit."""

from collections.abc import Iterator
from dataclasses import dataclass

from logic.engines.native.terrain import Line, heading
from logic.engines.native.things import Thing
from logic.engines.native.world import World
from logic.wad.level import Stops

_NEAREST = 1e-6  # keeps a slope finite for a line that the ray starts on
_STOPS_SIGHT, _STOPS_HITSCANS = int(Stops.SIGHT), int(Stops.HITSCANS)  # plain numbers, which are much quicker


@dataclass(frozen=True, slots=True)
class Hit:
    """Where a traced shot ends, what it struck, and the lines that it crossed."""

    x: float
    y: float
    z: float
    thing: Thing | None  # None for a wall, floor or ceiling
    is_sky: bool
    lines: list[Line]  # that the shot met on its way, the last one included


def sees(world: World, viewer: Thing, other: Thing) -> bool:
    terrain, start, end = world.terrain, (viewer.x, viewer.y), (other.x, other.y)
    if terrain.first_wall(start, end) is not None:
        return False
    eye = viewer.z + viewer.height * world.rules.aiming.eye_share
    low, high = other.z - eye, other.z + other.height - eye  # what shows of it, as heights at its distance
    for share, _, line in terrain.crossings(start, end, walls=False):
        bottom, top = line.opening()
        share = share or _NEAREST
        low, high = max(low, (bottom - eye) / share), min(high, (top - eye) / share)
        if high <= low or top <= bottom or line.stops & _STOPS_SIGHT:
            return False
    return True


def gun_height(world: World, shooter: Thing) -> float:
    return shooter.z + shooter.height / 2 + world.rules.aiming.gun_height


def aim(world: World, shooter: Thing, angle: float, reach: float) -> tuple[float, Thing | None]:
    """Returns the slope to the middle of the visible part of the first thing in that direction, and the thing."""
    z, high = gun_height(world, shooter), world.rules.aiming.slope
    low = -high
    for distance, met in _along(world, shooter, angle, reach):
        if isinstance(met, Line):
            bottom, top = met.opening()
            low, high = max(low, (bottom - z) / distance), min(high, (top - z) / distance)
            if high <= low or top <= bottom or met.stops & _STOPS_HITSCANS:
                break
        else:
            feet, head = max(low, (met.z - z) / distance), min(high, (met.z + met.height - z) / distance)
            if feet <= head:
                return (feet + head) / 2, met
    return 0.0, None


def auto_aim(world: World, shooter: Thing) -> tuple[float, float, Thing | None]:
    """The angle and slope at which something is found ahead, or a little to either side, and what it is."""
    aiming = world.rules.aiming
    for offset in (0, aiming.sideways, -aiming.sideways):
        slope, found = aim(world, shooter, shooter.angle + offset, aiming.range)
        if found:
            return shooter.angle + offset, slope, found
    return shooter.angle, 0.0, None


def trace(world: World, shooter: Thing, angle: float, slope: float, reach: float) -> Hit | None:
    z, sector, lines = gun_height(world, shooter), shooter.sector, list[Line]()
    east, north = heading(angle)

    def hit(distance: float, thing: Thing | None = None, is_sky: bool = False) -> Hit:
        # It stops just short, so that a puff shows in front of the wall.
        distance = max(distance - world.rules.world.puff_scatter, 0)
        return Hit(
            shooter.x + east * distance, shooter.y + north * distance, z + slope * distance, thing, is_sky, lines
        )

    for distance, met in _along(world, shooter, angle, reach):
        height = z + slope * distance
        if slope and not sector.floor <= height <= sector.ceiling:
            plane = sector.ceiling if slope > 0 else sector.floor
            return hit(min((plane - z) / slope, distance), is_sky=slope > 0 and sector.is_outdoors)
        if isinstance(met, Thing):
            # It may go in by the top or the bottom.
            beyond = height + slope * 2 * met.radius
            if max(height, beyond) >= met.z and min(height, beyond) <= met.z + met.height:
                return hit(distance, met)
            continue
        lines.append(met)
        bottom, top = met.opening()
        if met.back is None or not bottom <= height <= top or top <= bottom or met.stops & _STOPS_HITSCANS:
            return hit(distance, is_sky=bool(met.back and height > top and met.back.is_outdoors and sector.is_outdoors))
        sector = met.back if met.side(shooter.x - east, shooter.y - north) > 0 else met.front
    return None


def _along(world: World, shooter: Thing, angle: float, reach: float) -> Iterator[tuple[float, Line | Thing]]:
    """Lines and shootable things, nearest first, as far as the first wall."""
    (east, north), start = heading(angle), (shooter.x, shooter.y)
    if (share := world.terrain.first_wall(start, (start[0] + east * reach, start[1] + north * reach))) is not None:
        reach = reach * share + 1
    end = start[0] + east * reach, start[1] + north * reach
    met: list[tuple[float, int, int, Line | Thing]] = [
        (share, 0, index, line) for share, index, line in world.terrain.crossings(start, end)
    ]
    for share, number, thing in world.thing_index.along(start, end):
        if thing.shootable and thing is not shooter:
            met.append((share, 1, number, thing))
    return ((share * reach or _NEAREST, each) for share, _, _, each in sorted(met))
