"""Pushable things as rigid bodies.

A stepped pymunk space keeps contacts that no save can hold, so each tic builds a fresh one from the world.
"""

import math

import pymunk

from logic.engines.native.collision import is_barrier, is_too_tight
from logic.engines.native.motion import slow_down, step_to, steps_for
from logic.engines.native.terrain import Line
from logic.engines.native.things import Thing
from logic.engines.native.world import World
from logic.rules.figures import FASTEST

_MARGIN = 0.5  # a body is this much wider than its thing, because the solver lets bodies sink in a little
_SUBSTEP = 0.25  # of a radius


def move_pushables(world: World, moving: list[Thing]) -> None:
    space, bodies, lines, obstacles = pymunk.Space(), dict[Thing, pymunk.Body](), set[Line](), set[Thing]()
    space.collision_slop = _MARGIN / 10
    fastest = min(max(math.hypot(thing.vx, thing.vy) for thing in moving), FASTEST)
    waiting = list(moving)
    for thing in waiting:  # it grows by the resting ones within reach
        bodies[thing] = _add_box(world, space, thing, thing.kind.mass)
        reach = thing.radius + fastest + 2 * _MARGIN
        near = world.terrain.lines_in_box(thing.x, thing.y, reach)
        lines.update(line for line in near if is_barrier(line, thing) or is_too_tight(world, thing, *line.opening()))
        for other in world.thing_index.in_box(thing.x, thing.y, reach):
            if other.solid and other.z < thing.z + thing.height and thing.z < other.z + other.height:
                if not other.kind.pushable:
                    obstacles.add(other)
                elif other not in waiting:
                    waiting.append(other)
    for other in sorted(obstacles, key=lambda each: each.id):
        _add_box(world, space, other, None)
    for line in sorted(lines, key=lambda each: each.index):
        wall = pymunk.Segment(space.static_body, (line.x, line.y), (line.x + line.dx, line.y + line.dy), 0)
        wall.elasticity = 1
        space.add(wall)
    substeps = min(math.ceil(fastest / (min(thing.radius for thing in bodies) * _SUBSTEP)) + 1, 256)
    for _ in range(substeps):
        space.step(1 / substeps)
    for thing, body in bodies.items():
        _follow(world, thing, body)


def _add_box(world: World, space: pymunk.Space, thing: Thing, mass: float | None) -> pymunk.Body:
    """Doom's boxes never turn, so the moment is infinite."""
    body = pymunk.Body(mass, math.inf) if mass else pymunk.Body(body_type=pymunk.Body.STATIC)
    body.position = thing.x, thing.y
    if mass:
        limit = FASTEST / max(math.hypot(thing.vx, thing.vy), FASTEST)
        body.velocity = thing.vx * limit, thing.vy * limit
    side = 2 * (thing.radius + (_MARGIN if mass else 0))
    box = pymunk.Poly.create_box(body, (side, side))
    box.elasticity = world.rules.world.bounce if mass else 1
    space.add(body, box)
    return body


def _follow(world: World, thing: Thing, body: pymunk.Body) -> None:
    """The thing walks to where its body went, so that steps, lines and walls count as for any other."""
    thing.vx, thing.vy = body.velocity
    dx, dy = body.position.x - thing.x, body.position.y - thing.y
    steps = steps_for(thing, dx, dy) if dx or dy else 0
    was_solid, thing.solid = thing.solid, False  # pymunk has kept the boxes apart
    for _ in range(steps):
        x, y = thing.x + dx / steps, thing.y + dy / steps
        if step_to(world, thing, x, y) or (thing.x, thing.y) != (x, y):
            break
    thing.solid = was_solid
    slow_down(world, thing)
