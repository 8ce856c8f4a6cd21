"""The frame actions with which a monster attacks."""

import math

from logic.engines.native.collision import allows, place, probe
from logic.engines.native.damage import blast, hurt, kill
from logic.engines.native.motion import step_to, steps_for
from logic.engines.native.shots import fire_bullet, launch
from logic.engines.native.sight import aim, sees
from logic.engines.native.terrain import heading
from logic.engines.native.things import PLAYER, Thing
from logic.engines.native.world import World
from logic.io.limits import MAX_THINGS


def is_hard_to_see(world: World, thing: Thing) -> bool:
    return thing.kind.style == "fuzzy" or (thing.id == PLAYER and "invisibility" in world.status.powers)


def in_melee_range(world: World, thing: Thing, target: Thing) -> bool:
    # A monster that is scaled up reaches further by as much as it has grown.
    reach = world.rules.tactics.melee_range + target.radius + thing.radius - thing.kind.radius
    is_level = target.z <= thing.z + thing.height and target.z + target.height >= thing.z
    return thing.distance(target) < reach and is_level and sees(world, thing, target)


def face(world: World, thing: Thing) -> None:
    _face(world, thing)


def shoot(world: World, thing: Thing) -> None:
    kind = thing.kind
    if _face(world, thing) and kind.damage:
        slope, _ = aim(world, thing, thing.angle, kind.range)
        for _ in range(kind.bullets):
            angle = thing.angle + world.scatter(kind.spread)
            fire_bullet(world, thing, angle, slope, kind.range, kind.damage.roll(world.random))


def bite(world: World, thing: Thing) -> bool:
    target = _face(world, thing)
    if not (target and thing.kind.melee_damage and in_melee_range(world, thing, target)):
        return False
    hurt(world, target, thing.kind.melee_damage.roll(world.random), thing, thing)
    return True


def strike(world: World, thing: Thing) -> None:
    if not bite(world, thing):
        throw(world, thing, 0)


def throw(world: World, thing: Thing, *offsets: float) -> None:
    """Launches a missile at each of these angles from the target, parallel to the line between their feet."""
    if target := _face(world, thing):
        lift = thing.kind.missile_lift + world.rules.aiming.missile_height * (thing.kind.scale - 1)
        slope = (target.z - thing.z - lift) / max(math.hypot(target.x - thing.x, target.y - thing.y), 1)
        for offset in offsets:
            if is_hard_to_see(world, target):
                offset += world.scatter(world.rules.tactics.blind_missile_spread)
            launch(world, thing, thing.kind.missile, thing.bearing(target) + offset, slope)


def persist(world: World, thing: Thing, blind_chance: float) -> None:
    """Ends a burst once the target is dead or hidden, but for a chance of firing on regardless."""
    target = _face(world, thing)
    if not world.chance(blind_chance) and not (target and target.shootable and sees(world, thing, target)):
        world.play(thing, "chase")


def charge(world: World, thing: Thing, speed: float) -> None:
    if (target := _face(world, thing)) and speed > 0:
        east, north = heading(thing.angle)
        thing.charging, thing.vx, thing.vy = True, east * speed, north * speed
        thing.vz = (target.z + target.height / 2 - thing.z) / max(thing.distance(target) // speed, 1)


def breed(world: World, thing: Thing, *offsets: float) -> None:
    """Spawns one of its brood at each of these angles. One that has no room dies."""
    _face(world, thing)
    for offset in offsets[: max(MAX_THINGS - len(world.things), 0)]:
        z = thing.z + world.rules.aiming.gun_height
        child = world.spawn(thing.kind.brood, thing.x, thing.y, z, thing.angle + offset, thing.sector)
        distance = world.rules.world.brood_gap * (thing.radius + child.radius)
        dx, dy = (distance * part for part in heading(child.angle))
        steps, was_solid, child.solid = steps_for(child, dx, dy), child.solid, False
        is_out = not any(step_to(world, child, child.x + dx / steps, child.y + dy / steps) for _ in range(steps))
        child.solid, child.target = was_solid, thing.target
        fit = probe(world, child, child.x, child.y, near=False)
        place(world, child, fit)
        world.emit("spawn", child)
        if not (is_out and allows(world, child, fit)):
            kill(world, child, thing)
        elif charges := [frame for frame in child.kind.frames.get("ranged", ()) if frame.action == "charge"]:
            charge(world, child, *charges[0].arguments)


def ignite(world: World, thing: Thing) -> None:
    if target := _face(world, thing):
        fire = world.spawn(thing.kind.missile, target.x, target.y, target.z, 0, target.sector)
        fire.source, fire.target = thing.id, target.id
        world.play(fire, "idle")


def follow(world: World, fire: Thing, ahead: float) -> None:
    """Keeps an arch-vile's fire in front of its target, for as long as the arch-vile sees that target."""
    maker, target = world.things.get(fire.source), world.things.get(fire.target)
    if maker and target and sees(world, maker, target):
        east, north = heading(target.angle)
        fire.x, fire.y, fire.z, fire.sector = target.x + east * ahead, target.y + north * ahead, target.z, target.sector
        fire.touching, fire.floor, fire.ceiling = target.touching, target.floor, target.ceiling


def burn(world: World, thing: Thing, toss: float) -> None:
    """Hurts a target in sight, sets off the fire between the two, and tosses it by `toss` over its mass."""
    target = _face(world, thing)
    if not (target and thing.kind.damage and sees(world, thing, target)):
        return
    hurt(world, target, thing.kind.damage.roll(world.random), thing, thing)
    fires = [each for each in world.things.values() if each.source == thing.id and each.frame.action == "follow"]
    for fire in fires[-1:]:
        ahead, (east, north) = fire.frame.arguments[0], heading(thing.angle)
        fire.x, fire.y, fire.z = target.x - east * ahead, target.y - north * ahead, target.z
        world.changed[fire] = None
        blast(world, fire, thing, thing)
    target.vz = toss / target.kind.mass


def _face(world: World, thing: Thing) -> Thing | None:
    if target := world.things.get(thing.target):
        thing.ambush, thing.angle = False, thing.bearing(target)
        if is_hard_to_see(world, target):
            thing.angle = (thing.angle + world.scatter(world.rules.tactics.blind_spread)) % 360
    return target
