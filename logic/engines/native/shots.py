"""Bullets and missiles, whoever fires them."""

import math

from logic.engines.native.damage import hurt, shorten_frame
from logic.engines.native.lines import activate
from logic.engines.native.motion import travel
from logic.engines.native.sight import aim, trace
from logic.engines.native.terrain import heading, turn_between
from logic.engines.native.things import Thing
from logic.engines.native.world import World


def fire_bullet(
    world: World, shooter: Thing, angle: float, slope: float, reach: float, damage: int, knocks_back: bool = True
) -> Thing | None:
    """Returns the thing that it hit."""
    hit = trace(world, shooter, angle, slope, reach)
    if hit is None:
        return None
    for line in hit.lines:
        if line.special:
            activate(world, line, shooter, "shot")
    if not hit.is_sky:
        name = world.rules.world.blood if hit.thing and hit.thing.kind.bleeds else world.rules.world.puff
        z = hit.z + world.scatter(world.rules.world.puff_scatter)
        shorten_frame(world, world.spawn(name, hit.x, hit.y, z, 0, shooter.sector))
    if hit.thing:
        hurt(world, hit.thing, damage, shooter if knocks_back else None, shooter)
    return hit.thing


def launch(world: World, shooter: Thing, name: str, angle: float, slope: float, weapon: str = "") -> Thing:
    z = shooter.z + (world.rules.aiming.missile_height + shooter.kind.missile_lift) * shooter.kind.scale
    missile = world.spawn(name, shooter.x, shooter.y, z, angle, shooter.sector)
    missile.source, missile.target, missile.weapon = shooter.id, shooter.target, weapon
    speed = (world.skill.fast and missile.kind.fast_speed) or missile.kind.speed
    level_speed = speed / math.hypot(1, slope)
    east, north = heading(angle)
    missile.vx, missile.vy, missile.vz = east * level_speed, north * level_speed, slope * level_speed
    shorten_frame(world, missile)
    if missile.in_flight and speed and not missile.kind.ghost:
        # It starts a little ahead, so that one fired into a wall bursts on this side of it.
        head_start = min(0.5, shooter.radius / speed)
        missile.z += missile.vz * head_start
        travel(world, missile, head_start)
    return missile


def seek(world: World, missile: Thing, every: float, turn: float, climb: float, aim_height: float) -> None:
    """Turns a homing missile. It homes only on some tics, so one that is fired between them flies straight."""
    if world.clock % max(int(every), 1):
        return
    if missile.kind.trail:
        world.spawn(missile.kind.trail, missile.x - missile.vx, missile.y - missile.vy, missile.z, 0, missile.sector)
    target, speed = world.things.get(missile.target), missile.kind.speed
    if not (target and target.shootable and speed):
        return
    missile.angle = (missile.angle + max(min(turn_between(missile.angle, missile.bearing(target)), turn), -turn)) % 360
    east, north = heading(missile.angle)
    missile.vx, missile.vy = east * speed, north * speed
    wanted = (target.z + aim_height - missile.z) / max(missile.distance(target) // speed, 1)
    missile.vz += -climb if wanted < missile.vz else climb


def spray(world: World, missile: Thing) -> None:
    """A fan of rays from whoever fired the missile, in the direction that it was fired."""
    kind, source = missile.kind, world.things.get(missile.source)
    for ray in range(kind.bullets if source else 0):
        assert source and kind.ray_damage
        _, victim = aim(world, source, missile.angle + kind.spread * (2 * ray / kind.bullets - 1), kind.range)
        if victim:
            if kind.trail:
                z = victim.z + victim.height * world.rules.tactics.spray_height
                world.spawn(kind.trail, victim.x, victim.y, z, 0, victim.sector)
            hurt(world, victim, kind.ray_damage.roll(world.random), source, source)
