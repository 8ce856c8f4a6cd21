"""The last boss: cubes that hatch into monsters, and the fireworks of its death."""

import math

from logic.engines.native.shots import launch
from logic.engines.native.teleports import clear_place
from logic.engines.native.things import PLAYER, Thing
from logic.engines.native.world import World
from logic.io.limits import MAX_THINGS


def spit(world: World, eye: Thing) -> None:
    """Launches a cube at each spawn spot in turn. At an easy skill, every other turn is skipped."""
    marks = [thing for thing in world.things.values() if thing.kind.name == eye.kind.marks]
    eye.steps_left += 1
    turn, is_skipped = divmod(eye.steps_left, 2) if world.skill.skipped_cubes else (eye.steps_left, 0)
    if marks and not is_skipped:
        mark = marks[turn % len(marks)]
        drop = mark.z - eye.z - world.rules.aiming.missile_height
        slope = drop / max(math.hypot(mark.x - eye.x, mark.y - eye.y), 1)
        launch(world, eye, eye.kind.missile, eye.bearing(mark), slope).target = mark.id


def hatch(world: World, cube: Thing) -> None:
    mark, kind = world.things.get(cube.target), cube.kind
    if mark and (mark.x - cube.x) * cube.vx + (mark.y - cube.y) * cube.vy > 0:
        return
    world.remove(cube)
    if not mark or not any(kind.hatches.values()) or len(world.things) >= MAX_THINGS:
        return
    if kind.trail:
        world.spawn(kind.trail, mark.x, mark.y, mark.z, 0, mark.sector)
    name = world.random.choices(list(kind.hatches), list(kind.hatches.values()))[0]
    monster = world.spawn(name, mark.x, mark.y, mark.z, 0, mark.sector)
    clear_place(world, monster, mark, telefrags=True)
    monster.target = PLAYER
    world.emit("spawn", monster)
    world.play(monster, "chase")


def scatter(world: World, thing: Thing, ahead: float, across: float) -> None:
    """Spawns one of its missiles, at rest, at a random place on a vertical plane to its south."""
    x, z = thing.x + world.scatter(across), thing.z + world.random.random() * across
    world.spawn(thing.kind.missile, x, thing.y - ahead, z, 0, thing.sector)
