"""Finds room for the actors that an edit brings in."""

import itertools
import math
from collections.abc import Collection, Iterator

from logic.engines.native.things import PLAYER, Thing
from logic.engines.native.world import World
from logic.io.errors import UserError
from logic.rules.kinds import Kind
from logic.world.rays import in_sight

Place = tuple[float, float]
_RINGS, _TRIES = 8, 200


def floor_with_room(
    world: World, x: float, y: float, radius: float, height: float, leaving: Collection[Thing] = ()
) -> float | None:
    """None where a box of this size would be in a wall, in something solid, or over an edge."""
    lines = world.terrain.lines_in_box(x, y, radius + 1)
    if any(not line.back or line.blocking for line in lines) or not (sector := world.terrain.sector_at(x, y)):
        return None
    if any(thing.solid and thing not in leaving for thing in world.thing_index.in_box(x, y, radius + 1)):
        return None
    under = [sector, *(side for line in lines for side in (line.front, line.back) if side)]
    floor, ceiling = max(each.floor for each in under), min(each.ceiling for each in under)
    is_level = floor - min(each.floor for each in under) <= world.rules.world.step_height
    return floor if is_level and ceiling - floor >= height else None


def check_tag(world: World, tag: int) -> None:
    if tag not in world.level.things["id"] and tag not in world.terrain.tagged:
        raise UserError(f"{world.level.name} has no thing with the id {tag}, and no sector with that tag.")


def tagged_place(world: World, kind: Kind, tag: int) -> Place:
    """At one of the map's things with this id, by chance, or else anywhere in the sectors with this tag."""
    if len(spots := world.level.things[world.level.things["id"] == tag]):
        return place_near(world, kind, *spots[["x", "y"]][world.rule_random.randrange(len(spots))].item())
    sectors, lines = world.terrain.tagged[tag], world.level.lines
    for _ in range(_TRIES):
        sector = world.rule_random.choice(sectors)
        edges = lines[(lines["front_sector"] == sector.index) | (lines["back_sector"] == sector.index)]
        x, y = (
            world.rule_random.uniform(edges[axis].min(), edges[axis].max()) if len(edges) else 0
            for axis in ("x1", "y1")
        )
        if world.terrain.sector_at(x, y) is sector and _has_room(world, kind, x, y):
            return float(x), float(y)
    raise UserError(f"There is no room for a {kind.name} in the sectors with tag {tag}.")


def place_near(world: World, kind: Kind, x: float, y: float) -> Place:
    """The nearest place with room that no wall hides from this one."""
    lines, sectors = world.level.lines, world.terrain.columns
    for place in _rings(x, y, 2 * kind.radius * kind.scale + 4):
        if _has_room(world, kind, *place) and (sector := world.terrain.sector_at(*place)):
            eye = sector.floor + kind.height * kind.scale / 2
            if place == (x, y) or in_sight(lines, sectors, (x, y, eye), (*place, eye)):
                return place
    raise UserError(f"There is no room for a {kind.name} near ({x:g}, {y:g}).")


def wake(world: World, thing: Thing) -> None:
    if thing.kind.monster and "chase" in thing.kind.frames:
        thing.target = PLAYER
        world.play(thing, "chase")


def _has_room(world: World, kind: Kind, x: float, y: float) -> bool:
    """Items need no room, but two in one place would look like one."""
    radius = kind.radius * kind.scale
    is_on_its_like = any(each.kind is kind and not each.dead for each in world.thing_index.in_box(x, y, radius))
    return not is_on_its_like and floor_with_room(world, x, y, radius, kind.height * kind.scale) is not None


def _rings(x: float, y: float, pitch: float) -> Iterator[Place]:
    steps = sorted(itertools.product(range(-_RINGS, _RINGS + 1), repeat=2), key=lambda step: math.hypot(*step))
    return ((x + east * pitch, y + north * pitch) for east, north in steps)
