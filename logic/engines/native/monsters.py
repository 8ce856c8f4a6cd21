"""How a monster notices the player, finds its way, and decides to attack."""

import math

from logic.engines.native.attacks import in_melee_range, is_hard_to_see
from logic.engines.native.collision import probe
from logic.engines.native.lines import activate
from logic.engines.native.motion import float_past, push, step_to, steps_for
from logic.engines.native.sight import sees
from logic.engines.native.terrain import heading, turn_between
from logic.engines.native.things import NO_COURSE, NOBODY, PLAYER, Thing
from logic.engines.native.world import World

_COURSES = [heading(45 * eighth) for eighth in range(8)]
_EAST, _NORTH, _WEST, _SOUTH = 0, 2, 4, 6


def look(world: World, thing: Thing) -> None:
    thing.grudge = 0
    if thing.sector.heard and (not thing.ambush or sees(world, thing, world.player)) or _notices(world, thing):
        thing.target = PLAYER
        _ = world.play(thing, "wake") or world.play(thing, "chase")


def chase(world: World, thing: Thing) -> None:
    kind, target = thing.kind, world.things.get(thing.target)
    if kind.raises_dead and _raise_dead(world, thing):
        return
    thing.reaction, thing.grudge = max(thing.reaction - 1, 0), max(thing.grudge - 1, 0)
    if thing.course != NO_COURSE:
        facing = thing.angle // 45 * 45
        turn = turn_between(facing, 45 * thing.course)
        thing.angle = (facing + math.copysign(45, turn) * bool(turn)) % 360
    if not (target and target.shootable):
        thing.grudge, thing.target = 0, PLAYER if _notices(world, thing, all_round=True) else NOBODY
        if thing.target == NOBODY:
            world.play(thing, "idle")
    elif thing.has_fired:
        thing.has_fired = False
        if not world.skill.fast:
            _choose_course(world, thing, target)
    elif "melee" in kind.frames and in_melee_range(world, thing, target):
        world.play(thing, "melee")
    elif "ranged" in kind.frames and (world.skill.fast or not thing.steps_left) and _will_fire(world, thing, target):
        thing.has_fired = True
        world.play(thing, "ranged")
    else:
        thing.steps_left -= 1
        if thing.steps_left < 0 or not _walk(world, thing):
            _choose_course(world, thing, target)


def hover(world: World, thing: Thing) -> None:
    """A flier drifts to the height of a target that is near."""
    if (target := world.things.get(thing.target)) and not thing.charging:
        rise, physics = target.z + thing.height / 2 - thing.z, world.rules.world
        if abs(rise) > thing.distance(target) * world.rules.tactics.float_slope:
            z = thing.z + math.copysign(physics.float_speed, rise)
            thing.z, world.changed[thing] = max(min(z, thing.ceiling - thing.height), thing.floor), None


def respawn_dead(world: World) -> None:
    """Returns dead monsters to their places on the map, at a skill that respawns them."""
    tactics, fog = world.rules.tactics, world.rules.teleports.fog
    if not world.skill.respawn_after or world.clock % tactics.respawn_every:
        return
    for corpse in [each for each in world.things.values() if each.dead and each.kind.monster and each.home]:
        x, y, angle = corpse.home
        if world.clock - corpse.died_at < world.skill.respawn_after or not world.chance(tactics.respawn_chance):
            continue
        if not any(other.solid for other in world.thing_index.in_box(x, y, corpse.radius)):
            world.remove(corpse)
            reborn = world.spawn(corpse.kind.name, x, y, None, angle, corpse.sector)
            reborn.home, reborn.ambush = corpse.home, corpse.ambush
            for each in (corpse, reborn):
                world.spawn(fog, each.x, each.y, each.z, 0, each.sector)
            world.emit("spawn", reborn)


def _notices(world: World, thing: Thing, all_round: bool = False) -> bool:
    player, tactics = world.player, world.rules.tactics
    if not all_round:
        east, north = heading(thing.angle)
        is_behind = (player.x - thing.x) * east + (player.y - thing.y) * north < 0
        if is_behind and thing.distance(player) > tactics.wakes_within:
            return False
    if not sees(world, thing, player):
        return False
    return bool(player.vx or player.vy) or not (is_hard_to_see(world, player) and world.chance(tactics.blind_chance))


def _will_fire(world: World, thing: Thing, target: Thing) -> bool:
    kind, tactics = thing.kind, world.rules.tactics
    if (thing.reaction and not thing.was_hit) or not sees(world, thing, target):
        return False
    if thing.was_hit:
        thing.was_hit = False
        return True
    distance = thing.distance(target) - tactics.sure_shot_within
    if "melee" not in kind.frames:
        distance -= tactics.no_melee_bonus
    if (kind.farthest_shot and distance > kind.farthest_shot) or (kind.nearest_shot and distance < kind.nearest_shot):
        return False
    return not world.chance(min(distance / kind.eagerness * tactics.hesitation, kind.most_hesitation))


def _walk(world: World, thing: Thing) -> bool:
    """Takes one step on its course. Floating towards an opening, or opening a door, counts as a step."""
    if thing.course == NO_COURSE or (thing.z > thing.floor and not thing.flies):
        return thing.course != NO_COURSE
    dx, dy = (part * thing.kind.speed for part in _COURSES[thing.course])
    steps = steps_for(thing, dx, dy)
    for _ in range(steps):
        x, y = thing.x + dx / steps, thing.y + dy / steps
        if fit := step_to(world, thing, x, y, may_fall=False):
            if fit.bumped and fit.bumped.kind.pushable:
                push(thing, fit.bumped, dx, dy)
            if float_past(world, thing, fit):
                return True
            doors = [line for line in fit.lines if line.special and line.side(thing.x, thing.y) > 0]
            if any(activate(world, line, thing, "use") for line in doors):
                thing.course = NO_COURSE
                return True
            return False
        thing.z = max(thing.z, thing.floor) if thing.flies else thing.floor
        if (thing.x, thing.y) != (x, y):
            break
    return True


def _choose_course(world: World, thing: Thing, target: Thing) -> None:
    """Tries the direction of the target, then each axis, the old course, any other, and last the way back."""
    tactics, dx, dy = world.rules.tactics, target.x - thing.x, target.y - thing.y
    before, back = thing.course, (thing.course + 4) % 8 if thing.course != NO_COURSE else NO_COURSE
    axes = [_EAST if dx > 0 else _WEST] * (abs(dx) > tactics.aligned_within)
    axes += [_NORTH if dy > 0 else _SOUTH] * (abs(dy) > tactics.aligned_within)
    diagonal = [{(True, True): 1, (False, True): 3, (False, False): 5, (True, False): 7}[dx > 0, dy > 0]]
    if world.chance(tactics.crosswise_chance) or abs(dy) > abs(dx):
        axes.reverse()
    any_way = range(8) if world.chance(0.5) else range(7, -1, -1)
    courses = dict.fromkeys([*diagonal * (len(axes) == 2), *axes, before, *any_way])
    for course in [*(each for each in courses if each != back), back]:
        thing.course = course
        if _walk(world, thing):
            thing.steps_left = tactics.stride.roll(world.random)
            return
    thing.course = NO_COURSE


def _raise_dead(world: World, thing: Thing) -> bool:
    if thing.course == NO_COURSE:
        return False
    east, north = (part * thing.kind.speed for part in _COURSES[thing.course])
    for corpse in world.thing_index.in_box(thing.x + east, thing.y + north, thing.radius):
        kind = corpse.kind
        if not (corpse.dead and corpse.tics < 0 and "revive" in kind.frames):
            continue
        lying = corpse.height, corpse.solid
        corpse.height, corpse.solid = kind.height * kind.scale, True
        fit = probe(world, corpse, corpse.x, corpse.y, near=False)
        if fit.bumped or fit.ceiling - fit.floor < corpse.height:
            corpse.height, corpse.solid = lying
            continue
        corpse.dead, corpse.shootable, corpse.flies, corpse.health = False, True, kind.flies, kind.health
        corpse.target, corpse.vx, corpse.vy, thing.angle = NOBODY, 0.0, 0.0, thing.bearing(corpse)
        world.play(corpse, "revive")
        world.play(thing, "heal")
        world.emit("spawn", corpse)
        return True
    return False
