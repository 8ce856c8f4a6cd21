"""Moving a thing to another place at once."""

from logic.native.collision import put_down
from logic.native.damage import kill
from logic.native.terrain import heading
from logic.native.things import PLAYER, Thing
from logic.native.world import World
from logic.rules.schema import PLAYER_KIND


def teleport(world: World, thing: Thing, tag: int) -> bool:
    rules = world.rules.teleports
    pads = [each for each in world.things.values() if each.kind.name == rules.destination and each.sector.tag == tag]
    if not pads or not tag:
        return False
    pad = min(pads, key=lambda each: each.sector.index)
    telefrags = thing.kind.name == PLAYER_KIND or world.level.name.lower() in rules.monsters_telefrag_on
    if not clear_place(world, thing, pad, telefrags):
        return False
    world.spawn(rules.fog, thing.x, thing.y, thing.z, 0, thing.sector)
    put_down(world, thing, pad.x, pad.y)
    east, north = heading(pad.angle)
    world.spawn(rules.fog, pad.x + east * rules.fog_ahead, pad.y + north * rules.fog_ahead, thing.z, 0, thing.sector)
    thing.angle, thing.vx, thing.vy, thing.vz = pad.angle, 0.0, 0.0, 0.0
    if thing.id == PLAYER:
        world.marine.frozen = rules.freeze_tics
    world.tell("teleport", thing)
    return True


def clear_place(world: World, thing: Thing, pad: Thing, telefrags: bool) -> bool:
    """Whether `thing` can arrive. With `telefrags`, whoever stands there dies."""
    there = [
        other
        for other in world.crowd.in_box(pad.x, pad.y, thing.radius)
        if other is not thing and other.shootable and other.z < pad.z + thing.height and pad.z < other.z + other.height
    ]
    for other in there if telefrags else ():
        other.health = -other.kind.health - 1
        kill(world, other, thing)
    return telefrags or not there
