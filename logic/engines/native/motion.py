"""Momentum: moving along the floor, sliding along walls, friction and falling."""

import math

from logic.engines.native.collision import Fit, allows, is_barrier, is_too_tight, place, probe
from logic.engines.native.damage import hurt, shorten_frame
from logic.engines.native.forces import friction_under
from logic.engines.native.lines import activate
from logic.engines.native.terrain import Line
from logic.engines.native.things import NOBODY, PLAYER, Thing
from logic.engines.native.world import World
from logic.rules.figures import FASTEST
from logic.wad.level import Stops

_STRIDE = 15 / 16  # as a fraction of the radius, so that no wall fits between one place and the next
_SKIN = 1 / 32  # the gap kept between a sliding box and its wall, against rounding errors
_SLIDES = 2  # walls that one step can glance off


def step_to(world: World, thing: Thing, x: float, y: float, may_fall: bool = True) -> Fit | None:
    """Moves it by less than its radius, and sets off the lines that it crosses. Returns what is in the way."""
    fit = probe(world, thing, x, y)
    if not allows(world, thing, fit, may_fall):
        if not world.level.doom_numbering:
            _bump(world, thing, fit)
        return fit
    start = thing.x, thing.y
    place(world, thing, fit)
    for line in fit.lines:
        if line.special and (from_front := line.side(*start) > 0) != (line.side(x, y) > 0):
            activate(world, line, thing, "missile" if thing.in_flight else "walk", from_front)
            if (thing.x, thing.y) != (x, y):
                break
    return None


def _bump(world: World, thing: Thing, fit: Fit) -> None:
    """Sets off the lines that are in its way, as their Hexen flags may allow."""
    for line in fit.lines:
        if line.special and (is_barrier(line, thing) or is_too_tight(world, thing, *line.opening())):
            pusher = world.things.get(thing.source) if thing.in_flight else thing
            if pusher:
                activate(world, line, pusher, "shot" if thing.in_flight else "push", line.side(thing.x, thing.y) > 0)


def steps_for(thing: Thing, dx: float, dy: float) -> int:
    return int(max(abs(dx), abs(dy)) / (thing.radius * _STRIDE)) + 1


def move(world: World, thing: Thing) -> None:
    """Moves a thing by one tic of its momentum."""
    if thing.kind.ghost:
        thing.x, thing.y, thing.z = thing.x + thing.vx, thing.y + thing.vy, thing.z + thing.vz
        thing.sector, world.changed[thing] = world.terrain.sector_at(thing.x, thing.y) or thing.sector, None
        return
    was_standing = thing.z <= thing.floor
    if thing.perched:
        place(world, thing, probe(world, thing, thing.x, thing.y))
    if (thing.vx or thing.vy) and not thing.kind.pushable:
        travel(world, thing, 1.0)
        slow_down(world, thing)
    elif thing.charging:
        _end_charge(world, thing)
    if not thing.gone and (thing.vz or thing.z != thing.floor):
        _rise_or_fall(world, thing, was_standing)


def travel(world: World, thing: Thing, tics: float) -> None:
    if (speed := math.hypot(thing.vx, thing.vy)) > FASTEST:
        thing.vx, thing.vy = thing.vx * FASTEST / speed, thing.vy * FASTEST / speed
    steps = steps_for(thing, thing.vx * tics, thing.vy * tics)
    may_fall = thing.dead or not thing.kind.monster
    for _ in range(steps):
        dx, dy = thing.vx * tics / steps, thing.vy * tics / steps
        if not (dx or dy) or not (fit := step_to(world, thing, thing.x + dx, thing.y + dy, may_fall)):
            continue
        if thing.in_flight:
            _strike(world, thing, fit)
        elif thing.charging:
            if fit.bumped and thing.kind.damage:
                hurt(world, fit.bumped, thing.kind.damage.roll(world.random), thing, thing)
            _end_charge(world, thing)
        elif thing.id == PLAYER:
            _slide(world, thing, dx, dy, fit)
            continue
        thing.vx = thing.vy = 0.0
        return


def slow_down(world: World, thing: Thing) -> None:
    is_player = thing.id == PLAYER
    if thing.in_flight or thing.charging or (thing.z > thing.floor and not (is_player and thing.flies)):
        return
    least = world.rules.world.stop_speed
    if abs(thing.vx) < least > abs(thing.vy) and not (is_player and world.status.is_steering):
        thing.vx = thing.vy = 0.0
    else:
        friction = friction_under(world, thing)
        thing.vx, thing.vy = thing.vx * friction, thing.vy * friction


def push(pusher: Thing, other: Thing, vx: float, vy: float) -> tuple[float, float]:
    """An inelastic collision along the axis on which two things touch. Returns the pusher's velocity."""
    share = pusher.kind.mass / (pusher.kind.mass + other.kind.mass)
    if abs(other.x - pusher.x) > abs(other.y - pusher.y):
        if (vx - other.vx) * (other.x - pusher.x) > 0:
            vx = other.vx = other.vx + (vx - other.vx) * share
    elif (vy - other.vy) * (other.y - pusher.y) > 0:
        vy = other.vy = other.vy + (vy - other.vy) * share
    return vx, vy


def float_past(world: World, thing: Thing, fit: Fit) -> bool:
    """A flier that is stopped by a step or a lintel rises or sinks towards the opening."""
    if not thing.flies or fit.walled or fit.bumped or fit.ceiling - fit.floor < thing.height:
        return False
    speed = world.rules.world.float_speed
    thing.z += speed if thing.z < fit.floor else -speed
    thing.z, world.changed[thing] = max(min(thing.z, thing.ceiling - thing.height), thing.floor), None
    return True


def burst(world: World, missile: Thing) -> None:
    missile.in_flight, missile.flies, missile.vx, missile.vy, missile.vz = False, True, 0.0, 0.0, 0.0
    if world.play(missile, "death"):
        shorten_frame(world, missile)
    else:
        world.remove(missile)


def _slide(world: World, thing: Thing, dx: float, dy: float, fit: Fit) -> None:
    if fit.bumped and fit.bumped.kind.pushable:
        thing.vx, thing.vy = push(thing, fit.bumped, thing.vx, thing.vy)
        return
    if float_past(world, thing, fit):
        return
    if all(line.stops & Stops.RAILING for line in fit.lines if is_barrier(line, thing)) and fit.walled:
        if not dy or step_to(world, thing, thing.x, thing.y + dy):  # as under ViZDoom, one does not slide along these
            step_to(world, thing, thing.x + dx, thing.y)
        return
    for _ in range(_SLIDES):
        walls = [
            (share, line) for line in fit.lines if (share := _share_before(world, thing, line, dx, dy)) is not None
        ]
        if not walls:
            break
        share, wall = min(walls, key=lambda each: each[0])
        if share and step_to(world, thing, thing.x + dx * share, thing.y + dy * share):
            break
        dx, dy = _along(wall, dx * (1 - share), dy * (1 - share))
        thing.vx, thing.vy = _along(wall, thing.vx, thing.vy)
        if not (thing.vx or thing.vy) or not (blocked := step_to(world, thing, thing.x + dx, thing.y + dy)):
            return
        fit = blocked
    # A corner, or another box: its faces lie along the axes.
    if dy and not step_to(world, thing, thing.x, thing.y + dy):
        thing.vx = 0.0
    elif dx and not step_to(world, thing, thing.x + dx, thing.y):
        thing.vy = 0.0
    else:
        thing.vx = thing.vy = 0.0


def _share_before(world: World, thing: Thing, line: Line, dx: float, dy: float) -> float | None:
    """How much of a step is taken before the box's corner meets the face of `line`. None if it does not."""
    if not (is_barrier(line, thing) or is_too_tight(world, thing, *line.opening())):
        return None
    side = line.side(thing.x, thing.y)
    gap = abs(side) - thing.radius * (abs(line.dx) + abs(line.dy))
    closing = (dy * line.dx - dx * line.dy) * math.copysign(1, side)
    if gap < 0 or closing <= 0:
        return None
    return min(max((gap - _SKIN * math.hypot(line.dx, line.dy)) / closing, 0.0), 1.0)


def _along(line: Line, dx: float, dy: float) -> tuple[float, float]:
    share = (dx * line.dx + dy * line.dy) / (line.dx**2 + line.dy**2)
    return line.dx * share, line.dy * share


def _rise_or_fall(world: World, thing: Thing, was_standing: bool) -> None:
    status, view = world.status, world.rules.view
    if thing.id == PLAYER and thing.z < thing.floor:  # the eye follows a step up smoothly
        status.eye -= thing.floor - thing.z
        status.knees = (view.eye_height - status.eye) * view.knee_bend
    if thing.solid and not thing.perched and thing.z > thing.floor:
        thing.z += thing.vz
        fit = probe(world, thing, thing.x, thing.y)
        if fit.bumped and thing.vz:  # it has come down on another thing, or up under one
            thing.z -= thing.vz
            fit = probe(world, thing, thing.x, thing.y)
            thing.z += thing.vz
        thing.floor, thing.ceiling, thing.perched = fit.floor, fit.ceiling, fit.perched
    else:
        thing.z += thing.vz
    world.changed[thing] = None
    if thing.z > thing.floor and not thing.flies:
        thing.vz -= world.gravity * thing.sector.gravity * (2 if was_standing and not thing.vz else 1)
    elif thing.flies and not (thing.in_flight or thing.charging or thing.kind.rises):
        thing.vz = thing.vz * world.friction if abs(thing.vz) > world.rules.world.stop_speed else 0.0
    is_low, is_high = thing.z <= thing.floor, thing.z + thing.height > thing.ceiling
    if not (is_low or is_high):
        return
    if thing.id == PLAYER and is_low and thing.vz < -view.hard_landing:
        status.knees = thing.vz * view.knee_bend
    thing.z = max(min(thing.z, thing.ceiling - thing.height), thing.floor)
    if thing.in_flight and is_high and thing.sector.is_outdoors:
        world.remove(thing)
    elif thing.in_flight:
        burst(world, thing)
    elif (thing.vz < 0) == is_low:
        thing.vz = -thing.vz if thing.charging else 0.0


def _strike(world: World, missile: Thing, fit: Fit) -> None:
    victim, source = fit.bumped, world.things.get(missile.source)
    if victim is None:
        if not fit.walled and missile.z + missile.height > fit.ceiling and all(s.is_outdoors for s in fit.touching):
            world.remove(missile)
            return
    elif victim.shootable and not (source and _are_kin(source, victim)):
        own = world.rules.weapons[missile.weapon].damage if missile.weapon else None
        if dice := own or missile.kind.damage:
            hurt(world, victim, dice.roll(world.random), missile, source)
    burst(world, missile)


def _are_kin(one: Thing, other: Thing) -> bool:
    return one.kind.monster and (one.kind.species or one.kind.name) == (other.kind.species or other.kind.name)


def _end_charge(world: World, thing: Thing) -> None:
    thing.charging, thing.vx, thing.vy, thing.vz = False, 0.0, 0.0, 0.0
    if not thing.dead:
        world.play(thing, "chase" if thing.target != NOBODY else "idle")
