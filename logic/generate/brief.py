"""Settles what a sentence leaves open about the rooms: how many, their shapes and heights, and the way into each."""

from dataclasses import dataclass, replace
from random import Random

from logic.generate.blueprint import Area
from logic.generate.passages import BENDING_WIDTH, Fittings
from logic.generate.rooms import Room
from logic.generate.shapes import draw_shape
from logic.generate.spec import MAX_ROOMS, LevelSpec
from logic.generate.themes import Theme
from logic.language.names import KEY_COLOURS
from logic.wad.surfaces import SKY_FLAT

_ARENA_REACH, _MAZE_REACH, _LEAST_REACH = (22, 27), (6, 9), 7  # cells
_STAIR_RISES, _LIFT_RISES = (32, 48, 56, 72, 88), (96, 112, 128, 160)  # map units
_MONSTERS_A_ROOM = 12  # the most that a room is expected to hold
_GRAND = 1.2  # a large level has larger rooms, as well as more
_MOST_LOOPS = 5  # unless more are asked for
_FLICKER = 17  # Doom's sector special


@dataclass(frozen=True)
class Brief:
    """A level's rooms in the order of play, not yet placed. Their floors are all at 0."""

    rooms: list[Room]
    entrances: list[Fittings]  # of each room but the first
    colours: list[str]  # of the keys, in the order in which they are found
    great_room: Room | None
    loops: int
    secrets: int


def write_brief(spec: LevelSpec, theme: Theme, random: Random) -> Brief:
    count = _count_rooms(spec, random)
    keys = spec.keys
    if keys is None:
        keys = 0 if spec.doors == 0 or spec.is_linear else min(random.randint(1, 2) + (count > 20), (count - 2) // 4)
    others = [colour for colour in random.sample(KEY_COLOURS, 3) if colour not in spec.key_colours]
    colours = [*spec.key_colours, *others][: max(keys, 0)]
    # The last zone holds no key, so it can be smaller than the others.
    gates = {round(zone * count / (keys + 0.6)): colour for zone, colour in enumerate(colours, 1)}
    great = (count - 1 if spec.ends_in_great_room else count // 2) if spec.great_room else None
    sky = theme.style.sky * (not spec.is_maze) if spec.sky is None else spec.sky
    order = random.sample(range(count), count)
    order.sort(key=lambda index: not (index == great and (spec.has_courtyard or sky > 0.5)))
    outdoors = order[: max(round(sky * count), bool(spec.sky or spec.has_courtyard))]
    rooms = [
        _room(spec, theme, random, sum(gate <= index for gate in gates), index == great, index in outdoors)
        for index in range(count)
    ]
    loops = 0 if spec.is_linear else min(max(count // 3, count > 2), _MOST_LOOPS) if spec.loops is None else spec.loops
    secrets = min(1 + count // 6 + random.randint(0, 1), 6) if spec.secrets is None else spec.secrets
    entrances = _entrances(spec, theme, random, count, gates)
    return Brief(rooms, entrances, colours, None if great is None else rooms[great], loops, secrets)


def fit_passage(spec: LevelSpec, theme: Theme, random: Random) -> Fittings:
    """A level passage, with a door or without."""
    doors = theme.style.doors * (0.3 if spec.is_maze else 1) if spec.doors is None else spec.doors
    width = spec.passage_width or (4 if spec.is_maze else 8 if spec.is_arena else random.choice(theme.style.widths))
    is_winding = spec.is_winding or (theme.style.course == "winding" and width >= BENDING_WIDTH)
    width = max(width, BENDING_WIDTH) if is_winding else width
    return Fittings(width, lock="" if random.random() < doors else None, is_winding=is_winding)


def _count_rooms(spec: LevelSpec, random: Random) -> int:
    if spec.rooms:
        return spec.rooms
    usual = spec.size or random.randint(11, 15)
    count = 3 if spec.is_arena else usual * 2 if spec.is_maze else usual
    for_keys = (2 if spec.size else 3) * (spec.keys or 0) + 1
    for_monsters = sum(order.count or 0 for order in spec.monsters) // _MONSTERS_A_ROOM // (1 + 3 * spec.is_arena) + 2
    return min(max(count, for_keys, for_monsters, (spec.lifts or 0) + 1, (spec.loops or 0) * 2 + 2), MAX_ROOMS)


def _room(spec: LevelSpec, theme: Theme, random: Random, zone: int, is_great: bool, is_outdoors: bool) -> Room:
    shape = theme.style.shapes[0] if is_great or spec.is_arena else random.choice(theme.style.shapes)
    if is_great:
        reach = spec.great_room, spec.great_room + random.randint(0, 6)
    elif spec.is_arena or spec.is_maze:
        span = _ARENA_REACH if spec.is_arena else _MAZE_REACH
        reach = random.randint(*span), random.randint(*span)
    else:
        scale = spec.room_scale * (_GRAND if (spec.size or 0) >= 20 else 1)
        x, y = (max(round(random.randint(*theme.style.reach) * scale), _LEAST_REACH) for _ in "xy")
        reach = x, y
    height = spec.headroom or 128 + 32 * (random.randint(0, min(reach) // 7) + is_outdoors + is_great)
    light = min(spec.light + 16 * random.randint(-1, 1) + 16 * (is_outdoors and spec.light > 144), 255)
    flats = random.choice(theme.floors), SKY_FLAT if is_outdoors else random.choice(theme.ceilings)
    area = Area(0, height, light, random.choice(theme.walls), *flats)
    area = replace(area, special=_FLICKER) if spec.flickers and (not zone or random.random() < 0.5) else area
    return Room(draw_shape(shape, reach, random), area, zone)


def _entrances(spec: LevelSpec, theme: Theme, random: Random, count: int, gates: dict[int, str]) -> list[Fittings]:
    lifts = spec.lifts
    if lifts is None:
        lifts = max(round(theme.style.lifts * count), count > 3) if spec.relief else 0
    shuffled = random.sample(range(1, count), count - 1)
    climbs = round((count - 1) * (0.9 if spec.relief > 1 or spec.slope else 0.3 if spec.is_maze else 0.6))
    stairs = max(climbs, 1) if spec.relief and spec.has_stairs is not False else 0
    trend, entrances = spec.slope or random.choice((-1, 1)), []
    for index in range(1, count):
        has_lift, has_stairs = index in shuffled[:lifts], index in shuffled[lifts : lifts + stairs]
        rise = random.choice(_LIFT_RISES if has_lift else _STAIR_RISES) * (has_lift or has_stairs) * (spec.relief or 1)
        # Most rises go the same way, so that they add up to more than one storey.
        sign = trend if spec.slope or random.random() < 0.8 else -trend
        plain = fit_passage(spec, theme, random)
        entrances.append(replace(plain, rise=sign * round(rise), lock=gates.get(index, plain.lock), has_lift=has_lift))
    return entrances
