"""Finds room for a new actor, where the player asked for it and can see it."""

import itertools
import math

from logic.engines.native.spawning import floor_with_room
from logic.engines.native.terrain import heading, turn_between
from logic.engines.native.things import Thing
from logic.engines.native.world import World
from logic.world.rays import in_sight
from logic.world.state import WorldState

Spot = tuple[float, float, float]  # x, y and radius
_GAP, _FARTHEST, _STEP = 4.0, 720, 24
_NUDGE = 256  # the furthest that one which has grown is moved
_WIDEST = 75  # degrees off the way that was asked for
_HIDDEN = 120  # what it costs to stand in line with another, in map units off the distance


def find_spot(
    world: World, state: WorldState, size: tuple[float, float], way: float | None, distance: float, taken: list[Spot]
) -> Spot | None:
    """`size` is radius and height, and `way` is degrees from straight ahead."""
    player, (radius, height), widest = state.player, size, 180 if way is None else _WIDEST
    nearest = int(radius + world.player.radius + 2 * _GAP)
    choices = [
        (far, off)
        for far in range(nearest, max(_FARTHEST, int(distance) + 1), _STEP)
        for off in range(-widest, widest + 1, 5)
    ]
    others = [turn_between(player.angle + (way or 0), facing_player(state, x, y) + 180) for x, y, _ in taken]

    def cost(far: int, off: int) -> float:
        is_hidden = any(abs(off - other) < math.degrees(2 * radius / far) for other in others)
        return abs(far - distance) + 4 * abs(off) + _HIDDEN * is_hidden

    for far, off in sorted(choices, key=lambda each: cost(*each)):
        east, north = heading(player.angle + (way or 0) + off)
        x, y = round(player.x + far * east), round(player.y + far * north)
        if any(max(abs(x - other[0]), abs(y - other[1])) < radius + other[2] + _GAP for other in taken):
            continue
        floor = floor_with_room(world, x, y, radius, height)
        eye, middle = (player.x, player.y, player.eye_z), (float(x), float(y), (floor or 0) + height * 0.75)
        if floor is not None and in_sight(state.level.lines, state.sectors.columns, eye, middle):
            return x, y, radius
    return None


def facing_player(state: WorldState, x: float, y: float) -> int:
    return round(math.degrees(math.atan2(state.player.y - y, state.player.x - x))) % 360


def spot_instead_of(
    world: World, thing: Thing, size: tuple[float, float], leaving: list[Thing], taken: list[Spot]
) -> Spot | None:
    """The nearest place to `thing` with room for one of this size, once all that are `leaving` have gone."""
    (radius, height), lines = size, world.level.lines
    offsets = sorted(itertools.product(range(-_NUDGE, _NUDGE + 1, 16), repeat=2), key=lambda each: math.hypot(*each))
    for x, y in ((thing.x + east, thing.y + north) for east, north in offsets):
        if any(max(abs(x - other[0]), abs(y - other[1])) < radius + other[2] for other in taken):
            continue
        floor = floor_with_room(world, x, y, radius, height, leaving)
        ends = (thing.x, thing.y, thing.z + thing.height / 2), (x, y, (floor or 0) + height / 2)
        if floor is not None and ((x, y) == (thing.x, thing.y) or in_sight(lines, world.terrain.columns, *ends)):
            return x, y, radius
    return None
