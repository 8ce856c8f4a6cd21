"""Moving a thing to another place at once."""

import math
from dataclasses import replace

from logic.engines.native.collision import put_down
from logic.engines.native.damage import kill
from logic.engines.native.terrain import Line, heading
from logic.engines.native.things import NOBODY, PLAYER, Thing
from logic.engines.native.world import World
from logic.rules.machinery import Effect
from logic.rules.schema import PLAYER_KIND

_OFF_THE_LINE = 1 / 32  # at least, so that it is clear which sector one has arrived in


def destination(world: World, tag: int, effect: Effect) -> Thing | None:
    """A Hexen line names a thing's id, a sector's tag or both. A Doom line has only its own `tag`."""
    tag, ids = tag if effect.to_tag is None else effect.to_tag, world.level.things["id"]
    tagged = set(world.terrain.tagged.get(tag, ()))
    pads = [each for each in world.things.values() if not tag or each.sector in tagged]
    if effect.to_id:
        pads = [each for each in pads if each.placed != NOBODY and ids[each.placed] == effect.to_id]
    else:
        pads = [each for each in pads if tag and each.kind.name == world.rules.teleports.destination]
    return min(pads, key=lambda each: (each.kind.is_tangible, each.sector.index), default=None)


def teleport(world: World, thing: Thing, line: Line, effect: Effect) -> bool:
    rules = world.rules.teleports
    if effect.to_line:
        return _pass_to_line(world, thing, line, effect)
    if not (pad := destination(world, line.tag, effect)):
        return False
    telefrags = thing.kind.name == PLAYER_KIND or world.level.name.lower() in rules.monsters_telefrag_on
    if not clear_place(world, thing, pad, telefrags):
        return False
    if effect.silent:
        _pass_silently(world, thing, line, pad)
        return True
    world.spawn(rules.fog, thing.x, thing.y, thing.z, 0, thing.sector)
    put_down(world, thing, pad.x, pad.y)
    east, north = heading(pad.angle)
    world.spawn(rules.fog, pad.x + east * rules.fog_ahead, pad.y + north * rules.fog_ahead, thing.z, 0, thing.sector)
    thing.angle, thing.vx, thing.vy, thing.vz = pad.angle, 0.0, 0.0, 0.0
    if thing.id == PLAYER:
        world.status.frozen = rules.freeze_tics
    world.emit("teleport", thing)
    return True


def _pass_silently(world: World, thing: Thing, line: Line, pad: Thing) -> None:
    """It keeps its speed, and is turned by the angle between the pad and the way across the line."""
    _turn(thing, math.degrees(math.atan2(line.dy, line.dx)) + 90 - pad.angle)
    put_down(world, thing, pad.x, pad.y)
    world.emit("teleport", thing)


def _pass_to_line(world: World, thing: Thing, line: Line, effect: Effect) -> bool:
    """It comes out of the other line as it went into this one, and at the same height above the floor."""
    others = (world.terrain.lines[index] for index in world.level.line_ids[effect.to_id or line.tag])
    other = next((each for each in others if each is not line and each.back and (each.dx or each.dy)), None)
    if not other or not (effect.to_id or line.tag):
        return False
    length, other_length = math.hypot(line.dx, line.dy), math.hypot(other.dx, other.dy)
    along = ((thing.x - line.x) * line.dx + (thing.y - line.y) * line.dy) / length**2
    beyond = max(-line.side(thing.x, thing.y) / length, _OFF_THE_LINE) / other_length
    along, beyond = (along, -beyond) if effect.reversed else (1 - along, beyond)
    x, y = other.x + along * other.dx + beyond * other.dy, other.y + along * other.dy - beyond * other.dx
    if not clear_place(world, thing, replace(thing, x=x, y=y, z=other.opening()[0]), thing.kind.name == PLAYER_KIND):
        return False
    turn = math.degrees(math.atan2(other.dy, other.dx) - math.atan2(line.dy, line.dx)) + 180 * (not effect.reversed)
    height = thing.z - thing.floor
    _turn(thing, turn)
    put_down(world, thing, x, y)
    thing.z += height
    world.emit("teleport", thing)
    return True


def _turn(thing: Thing, degrees: float) -> None:
    cos, sin = heading(degrees)
    thing.angle = (thing.angle + degrees) % 360
    thing.vx, thing.vy = thing.vx * cos - thing.vy * sin, thing.vx * sin + thing.vy * cos


def clear_place(world: World, thing: Thing, pad: Thing, telefrags: bool) -> bool:
    """Whether `thing` can arrive. With `telefrags`, whoever stands there dies."""
    there = [
        other
        for other in world.thing_index.in_box(pad.x, pad.y, thing.radius)
        if other is not thing and other.shootable and other.z < pad.z + thing.height and pad.z < other.z + other.height
    ]
    for other in there if telefrags else ():
        other.health = -other.kind.health - 1
        kill(world, other, thing)
    return telefrags or not there
