"""Sector lights that blink, strobe, glow or flicker like fire."""

from logic.engines.native.terrain import Sector
from logic.engines.native.world import LightCycle, World


def darkest_around(sector: Sector) -> int:
    return min(each.light for each in (sector, *sector.neighbours))


def start_lamp(world: World, sector: Sector, name: str) -> None:
    pattern, darkest = world.rules.lights[name], darkest_around(sector)
    if pattern.type == "strobe" and darkest == sector.light:
        darkest = 0
    elif pattern.type == "fire":
        darkest = min(darkest + pattern.step, sector.light)
    world.lamps[sector.index] = LightCycle(name, sector.light, darkest, pattern.first.roll(world.light_random))


def set_light(world: World, sector: Sector, level: int) -> None:
    sector.light = level
    world.terrain.publish(sector)


def run_lamps(world: World) -> None:
    for index, lamp in world.lamps.items():
        lamp.tics -= 1
        if lamp.tics <= 0:
            _change(world, world.terrain.sectors[index], lamp)


def _change(world: World, sector: Sector, lamp: LightCycle) -> None:
    pattern, random = world.rules.lights[lamp.pattern], world.light_random
    if pattern.type == "glow":
        level = sector.light + (pattern.step if lamp.rising else -pattern.step)
        if not lamp.darkest < level < lamp.brightest:
            lamp.rising, level = not lamp.rising, sector.light
    elif pattern.type == "fire":
        level = max(lamp.brightest - pattern.dip.roll(random), lamp.darkest)
    else:
        level = lamp.darkest if sector.light == lamp.brightest else lamp.brightest
    is_dark = pattern.type != "fire" and level != lamp.brightest
    lamp.tics = (pattern.dark if is_dark else pattern.bright).roll(random)
    set_light(world, sector, level)
