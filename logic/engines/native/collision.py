"""Whether a thing's box fits in a place, and putting it there."""

from dataclasses import dataclass

from logic.engines.native.terrain import Line, Sector
from logic.engines.native.things import PLAYER, Thing
from logic.engines.native.world import World
from logic.rules.schema import PLAYER_KIND
from logic.wad.level import Stops

_RAILING_HEIGHT = 32


@dataclass(slots=True)
class Fit:
    """What a thing's box would touch at one place, and the room that it would have there."""

    x: float
    y: float
    lines: list[Line]  # through the box
    sector: Sector
    touching: tuple[Sector, ...]
    floor: float
    ceiling: float
    lowest: float  # floor under the box
    walled: bool = False
    bumped: Thing | None = None
    perched: bool = False


def probe(world: World, thing: Thing, x: float, y: float, near: bool = True) -> Fit:
    """What `thing` would meet at a place. `near` promises that the place is within its radius."""
    terrain = world.terrain
    lines = terrain.lines_in_box(x, y, thing.radius)
    sector = thing.sector
    if not near or any((line.side(x, y) > 0) != (line.side(thing.x, thing.y) > 0) for line in lines):
        sector = terrain.sector_at(x, y) or sector
    fit = Fit(x, y, lines, sector, (sector,), sector.floor, sector.ceiling, sector.floor)
    for line in lines:
        if is_barrier(line, thing):
            fit.walled = fit.walled or not (near and _is_leaving(line, thing, x, y))
        if line.back:
            for side in (line.front, line.back):
                if side not in fit.touching:
                    fit.touching += (side,)
                    fit.floor, fit.ceiling = max(fit.floor, side.floor), min(fit.ceiling, side.ceiling)
                    fit.lowest = min(fit.lowest, side.floor)
    if thing.solid or thing.in_flight:
        _meet_things(world, thing, fit, near)
    return fit


def is_barrier(line: Line, thing: Thing) -> bool:
    """Whether it stops `thing`, however wide the opening is."""
    if line.back is None:
        return True
    if not line.stops:
        return False
    if line.stops & Stops.RAILING and thing.z < line.opening()[0] + _RAILING_HEIGHT:
        return True
    if thing.in_flight:
        return bool(line.stops & Stops.PROJECTILES)
    if thing.kind.name == PLAYER_KIND:
        return bool(line.stops & Stops.PLAYERS)
    return bool(line.stops & Stops.MONSTERS or (thing.flies and line.stops & Stops.FLOATERS))


def is_too_tight(world: World, thing: Thing, floor: float, ceiling: float) -> bool:
    step = 0 if thing.in_flight else world.rules.world.step_height
    return ceiling - floor < thing.height or ceiling - thing.z < thing.height or floor - thing.z > step


def allows(world: World, thing: Thing, fit: Fit, may_fall: bool = True) -> bool:
    if fit.walled or fit.bumped or is_too_tight(world, thing, fit.floor, fit.ceiling):
        return False
    if may_fall or thing.flies or fit.floor - fit.lowest <= world.rules.world.step_height:
        return True
    # One that hangs over an edge already may move, so long as the drop gets no deeper.
    lowest = min(sector.floor for sector in thing.touching)
    return thing.floor - lowest > world.rules.world.step_height and fit.lowest >= lowest


def place(world: World, thing: Thing, fit: Fit) -> None:
    thing.x, thing.y, thing.sector, thing.touching = fit.x, fit.y, fit.sector, fit.touching
    thing.floor, thing.ceiling, thing.perched = fit.floor, fit.ceiling, fit.perched
    world.thing_index.moved(thing)
    world.changed[thing] = None


def put_down(world: World, thing: Thing, x: float, y: float) -> None:
    """Puts a thing on the floor at a place, or under the ceiling if it hangs, whatever is in the way."""
    fit = probe(world, thing, x, y, near=False)
    place(world, thing, fit)
    refit(world, thing)
    if thing.dead or not thing.kind.hangs:
        thing.z = thing.floor


def refit(world: World, thing: Thing) -> bool:
    """Carries a thing with the floors and ceilings that it touches. Returns whether it has room."""
    was_standing, was_hanging = thing.z <= thing.floor and not thing.perched, thing.kind.hangs and not thing.dead
    thing.floor = max(sector.floor for sector in thing.touching)
    thing.ceiling = min(sector.ceiling for sector in thing.touching)
    if was_standing and not was_hanging:
        thing.z = thing.floor
    elif was_hanging:
        thing.z = thing.ceiling - thing.height
    else:
        thing.z = max(min(thing.z, thing.ceiling - thing.height), thing.floor)
    world.changed[thing] = None
    return thing.ceiling - thing.floor >= thing.height


def _is_leaving(line: Line, thing: Thing, x: float, y: float) -> bool:
    """Maps and edits put things partly in walls. Such a thing may step away."""
    before, after = line.side(thing.x, thing.y), line.side(x, y)
    radius = thing.radius
    was_in = abs(before) < radius * (abs(line.dx) + abs(line.dy))
    was_in = was_in and line.left - radius < thing.x < line.right + radius
    was_in = was_in and line.bottom - radius < thing.y < line.top + radius
    return was_in and not thing.in_flight and before * after > 0 and abs(after) > abs(before)


def _meet_things(world: World, thing: Thing, fit: Fit, near: bool) -> None:
    climb = world.rules.world.step_height if thing.id == PLAYER else 0
    for other in world.thing_index.in_box(fit.x, fit.y, thing.radius):
        if other is thing or not (other.solid or (other.shootable and thing.in_flight)):
            continue
        top = other.z + other.height
        if thing.in_flight:
            if other.id != thing.source and thing.z <= top and thing.z + thing.height >= other.z:
                fit.bumped = other
                return
        elif top <= thing.z + climb:
            if top > fit.floor:
                fit.floor, fit.perched = top, True
        elif other.z >= thing.z + thing.height:
            fit.ceiling = min(fit.ceiling, other.z)
        elif not (near and _is_parting(thing, other, fit)):
            fit.bumped = other
            return


def _is_parting(thing: Thing, other: Thing, fit: Fit) -> bool:
    dx, dy = thing.x - other.x, thing.y - other.y
    is_inside = max(abs(dx), abs(dy)) < thing.radius + other.radius
    return is_inside and (fit.x - other.x) ** 2 + (fit.y - other.y) ** 2 >= dx * dx + dy * dy
