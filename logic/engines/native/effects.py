"""Starts what a line, a sector or a boss's death sets off."""

from logic.engines.native.lights import darkest_around, set_light, start_lamp
from logic.engines.native.movers import take_flat
from logic.engines.native.terrain import Line, Sector
from logic.engines.native.things import Thing
from logic.engines.native.world import Mover, World
from logic.rules.machinery import Effect


def start_effect(world: World, name: str, sectors: list[Sector], line: Line | None = None) -> bool:
    """Starts an effect, and returns whether it changed anything."""
    effect = world.effects[name]
    if effect.type in ("exit", "secret_exit"):
        leave_level(world, effect.type == "secret_exit")
        return True
    worked = sum(_start_in(world, name, effect, sector, line) for sector in sectors) > 0
    if second := effect.also or effect.otherwise * (not worked):
        worked |= sum(_start_in(world, second, world.effects[second], sector, line) for sector in sectors) > 0
    return worked


def leave_level(world: World, secret: bool = False) -> None:
    if not world.outcome:
        world.outcome, world.secret_exit = "exited", secret
        world.emit("exit", text="secret" if secret else None)


def boss_died(world: World, thing: Thing) -> None:
    name, bosses = thing.kind.name, world.rules.bosses
    death = bosses.get(world.level.name.lower(), {}).get(name) or bosses.get("any", {}).get(name)
    if death and not any(other.kind is thing.kind and not other.dead for other in world.things.values()):
        start_effect(world, death.does, world.terrain.tagged.get(death.tag, []) if death.tag else [])


def height_named(world: World, sector: Sector, name: str, line: Line | None = None) -> float:
    floors = [other.floor for other in sector.neighbours] or [sector.floor]
    ceilings = [other.ceiling for other in sector.neighbours] or [sector.ceiling]
    if name.endswith("_texture"):
        plane, sign, _ = name.split("_")
        return getattr(sector, plane) + _shortest_step(world, sector, plane) * (1 if sign == "and" else -1)
    return {
        "floor": sector.floor,
        "lowest_floor": min(sector.floor, *floors),
        "highest_floor": max(floors),
        "top_floor": max(sector.floor, *floors),
        "next_floor": min((floor for floor in floors if floor > sector.floor), default=sector.floor),
        "floor_below": max((floor for floor in floors if floor < sector.floor), default=sector.floor),
        "ceiling": sector.ceiling,
        "next_ceiling": min((each for each in ceilings if each > sector.ceiling), default=sector.ceiling),
        "ceiling_below": max((each for each in ceilings if each < sector.ceiling), default=sector.ceiling),
        "under_ceilings": min(sector.floor, *ceilings),
        "zero": 0.0,
        "front_floor": line.front.floor if line else sector.floor,
        "floor_or_ceiling": sector.ceiling
        if sector.floor < sector.ceiling
        else float(world.level.sectors["floor"][sector.index]),
        "lowest_ceiling": min(ceilings),
        "highest_ceiling": max(ceilings),
        "headroom": min(sector.ceiling, *ceilings),
    }[name]


def _start_in(world: World, name: str, effect: Effect, sector: Sector, line: Line | None) -> bool:
    match effect.type:
        case "floor" | "ceiling":
            return _start_mover(world, name, effect, sector, line)
        case "stop_floor" | "stop_ceiling":
            if mover := world.movers.get((sector.index, effect.type.removeprefix("stop_"))):
                mover.paused = mover.paused or bool(mover.effect and world.effects[mover.effect].loops)
        case "elevator":
            return _start_elevator(world, name, effect, sector, line)
        case "stairs":
            return _build_stairs(world, name, effect, sector)
        case "donut":
            return _start_donut(world, name, effect, sector)
        case "light" if effect.pattern:
            start_lamp(world, sector, effect.pattern)
        case "light":
            set_light(world, sector, effect.level)
        case "light_brightest":
            set_light(world, sector, max(other.light for other in sector.neighbours or [sector]))
        case "light_darkest":
            set_light(world, sector, darkest_around(sector))
    return True


def _start_mover(world: World, name: str, effect: Effect, sector: Sector, line: Line | None) -> bool:
    if busy := world.movers.get((sector.index, effect.type)):
        resumes = busy.paused and effect.loops
        busy.paused = busy.paused and not resumes
        return resumes
    path = [height_named(world, sector, height, line) + offset for height, offset in effect.path]
    if effect.stays_unless_timed and not effect.wait:
        del path[1:]
    mover = world.movers[sector.index, effect.type] = Mover(sector.index, effect.type, path, effect.speed, name)
    if effect.takes == "neighbour" or (effect.takes and effect.from_neighbour):
        models = (other for other in sector.neighbours if getattr(other, effect.type) == path[-1])
        mover.model = next((other.index for other in models), -1)
    elif effect.takes and line:
        take_flat(world, sector, effect.type, line.front, with_special=effect.takes == "front")
        if effect.takes == "front_harmless":
            sector.special = sector.damage = 0
    return True


def _start_elevator(world: World, name: str, effect: Effect, sector: Sector, line: Line | None) -> bool:
    """The plane that makes room moves first, so that the other never squeezes anyone."""
    if any((sector.index, plane) in world.movers for plane in ("floor", "ceiling")):
        return False
    height, offset = effect.path[0]
    rise = height_named(world, sector, height, line) + offset - sector.floor
    for plane in ("ceiling", "floor") if rise > 0 else ("floor", "ceiling"):
        path = [getattr(sector, plane) + rise]
        world.movers[sector.index, plane] = Mover(sector.index, plane, path, effect.speed, name)
    return True


def _move_floor(world: World, name: str, sector: Sector, height: float, model: int = -1) -> bool:
    if (sector.index, "floor") in world.movers:
        return False
    speed = world.effects[name].speed
    world.movers[sector.index, "floor"] = Mover(sector.index, "floor", [height], speed, name, model=model)
    return True


def _build_stairs(world: World, name: str, effect: Effect, first: Sector) -> bool:
    """Each step lies behind a line that faces the one before, and has the same flat."""
    step: Sector | None = first
    rise = -effect.rise if effect.way == "down" else effect.rise
    height = first.floor + rise
    if not _move_floor(world, name, first, height):
        return False
    while step:
        height += rise
        behind = [line.back for line in step.lines if line.front is step and line.back]
        alike = (other for other in behind if effect.any_flat or other.floor_flat == first.floor_flat)
        step = next((other for other in alike if _move_floor(world, name, other, height)), None)
    return True


def _start_donut(world: World, name: str, effect: Effect, pillar: Sector) -> bool:
    """The pillar and the pool around it both go to the level of the floor outside, and the pool takes its flat."""
    pool = next(iter(pillar.neighbours), None)
    outside = next((line.back for line in pool.lines if line.back not in (None, pillar)), None) if pool else None
    if not (pool and outside and _move_floor(world, name, pillar, outside.floor)):
        return False
    _move_floor(world, name, pool, outside.floor, outside.index)
    return True


def _shortest_step(world: World, sector: Sector, plane: str) -> float:
    level, art, part = world.level, world.art, int(plane == "floor")
    sides = (level.lines[line.index][side] for line in sector.lines if line.back for side in ("front", "back"))
    materials = {art.surface("wall", level.walls[side][part]) for side in sides} - {0}
    return min((float(art.shapes["height"][material]) for material in materials), default=0.0)
