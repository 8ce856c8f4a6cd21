"""Being hurt, dying, and blasts."""

import math

from logic.engines.native.sight import sees
from logic.engines.native.things import PLAYER, Thing
from logic.engines.native.world import World
from logic.rules.schema import PLAYER_KIND


def hurt(world: World, victim: Thing, amount: int, cause: Thing | None = None, source: Thing | None = None) -> None:
    """`cause` is what struck it and knocks it back, and `source` is who is to blame."""
    if not victim.shootable or amount <= 0:
        return
    if victim.charging:
        victim.vx = victim.vy = victim.vz = 0.0
    is_player = victim.kind.name == PLAYER_KIND
    if is_player and amount > 1:
        amount = int(amount * world.skill.damage)
    if source is world.player and not is_player:
        amount = int(amount * world.player_damage)
    if is_player and (world.is_god or "invulnerability" in world.status.powers):
        return
    if cause:
        physics = world.rules.world
        shove(victim, cause, min(amount * physics.knockback / victim.kind.mass, physics.most_knockback))
    if is_player:
        _hurt_player(world, amount)
        return
    victim.health -= amount
    world.changed[victim] = None
    world.emit("hurt", victim, amount=amount, text=source.kind.name if source else None)
    if victim.health <= 0:
        kill(world, victim, source)
    else:
        _provoke(world, victim, source)


def shove(thing: Thing, away_from: Thing, speed: float) -> None:
    angle = math.atan2(thing.y - away_from.y, thing.x - away_from.x)
    thing.vx += speed * math.cos(angle)
    thing.vy += speed * math.sin(angle)


def kill(world: World, victim: Thing, source: Thing | None = None) -> None:
    if victim.kind.name == PLAYER_KIND:  # a map's dummy player shares the real one's fate
        world.player.health, world.outcome = 0, world.outcome or "died"
        world.emit("kill", world.player)
        return
    kind, tactics = victim.kind, world.rules.tactics
    is_gibbed, victim.health = victim.health < -kind.health, 0
    victim.dead, victim.shootable, victim.charging, victim.died_at = True, False, False, world.clock
    victim.flies = victim.flies and (kind.hangs or not kind.falls_dead)
    victim.height *= tactics.corpse_height
    if source:
        victim.source = source.id
    world.kills += kind.monster
    world.emit("kill", victim)
    if not ((is_gibbed and world.play(victim, "gib")) or world.play(victim, "death")):
        world.remove(victim)
    shorten_frame(world, victim)


def shorten_frame(world: World, thing: Thing) -> None:
    """Shortens its frame a little, so that several which began together do not keep step."""
    if thing.tics > 0:
        thing.tics = max(thing.tics - world.rules.tactics.death_haste.roll(world.random), 1)


def fall(world: World, thing: Thing) -> None:
    """A dying thing stops blocking, and drops what it carried."""
    thing.solid = False
    if thing.kind.drops:
        height = thing.z + thing.kind.height / 2
        world.spawn(thing.kind.drops, thing.x, thing.y, height, 0, thing.sector).dropped = True


def explode(world: World, thing: Thing) -> None:
    blast(world, thing, thing, world.things.get(thing.source))


def blast(world: World, centre: Thing, maker: Thing, source: Thing | None) -> None:
    """Deals the blast damage of `maker`'s kind, which falls off with the distance to the nearest face of a box."""
    kind, physics = maker.kind, world.rules.world
    if not kind.blast_radius:
        return
    for other in world.thing_index.in_box(centre.x, centre.y, kind.blast_radius):
        if other is centre or other.kind.blast_proof or not (other.shootable or other.kind.pushable):
            continue
        across = max(abs(other.x - centre.x), abs(other.y - centre.y), other.radius) - other.radius
        is_column = kind.blast_is_a_column or other.kind.blast_is_a_column
        up = 0 if is_column else max(other.z - centre.z, centre.z - other.z - other.height, 0)
        amount = int(kind.blast_damage * (1 - math.hypot(across, up) / kind.blast_radius))
        if amount <= 0 or not sees(world, other, centre):
            continue
        if other.kind.pushable:
            speed = min(amount * physics.knockback / other.kind.mass, physics.most_knockback)
            other.vz += speed * physics.blast_lift
            if not other.shootable:
                shove(other, centre, speed)
        hurt(world, other, amount, centre, source)


def _hurt_player(world: World, amount: int) -> None:
    status, player, rules = world.status, world.player, world.rules
    if player.health <= 0:
        return
    if status.armor:
        absorbed = min(int(amount * rules.player.armor_absorbs[status.armor_class - 1]), status.armor)
        status.armor, amount = status.armor - absorbed, amount - absorbed
        status.armor_class *= status.armor > 0
    if (special := rules.sector_specials.get(player.sector.special)) and special.exit_at_health:
        amount = min(amount, player.health - 1)
    player.health -= amount
    status.hurt = min(status.hurt + amount, rules.player.most_hurt)
    world.emit("hurt", player, amount=amount)
    if player.health <= 0:
        kill(world, player)


def _provoke(world: World, victim: Thing, source: Thing | None) -> None:
    flinches = world.chance(victim.kind.pain_chance) and not victim.charging
    if flinches:
        world.play(victim, "pain")
    victim.reaction = 0
    if source and _may_retaliate(world, victim, source):
        victim.target, victim.grudge = source.id, world.rules.tactics.grudge
        if victim.frame.animation == "idle":
            world.play(victim, "chase")
    if flinches and (source is None or victim.target == source.id):
        victim.was_hit = True


def _may_retaliate(world: World, victim: Thing, source: Thing) -> bool:
    is_busy = victim.grudge and victim.target != source.id and not victim.kind.above_quarrels
    if source is victim or not source.shootable or is_busy:
        return False
    return source.id == PLAYER or (world.rules.world.infighting and not source.kind.above_quarrels)
