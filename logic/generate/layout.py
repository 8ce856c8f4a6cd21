"""Lays out rooms on a grid, joins them with passages, stairs and doors, and locks the way to the exit."""

import math
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from logic.generate.blueprint import VOID, Area, Blueprint
from logic.generate.spec import LevelSpec, Theme
from logic.language.names import KEY_COLOURS
from logic.wad.surfaces import SKY_FLAT

Slot = tuple[int, int]  # column and row
_STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))
_MIN_REACH, _GAP = 7, 4  # cells from a room's middle to a wall; from that wall to the edge of its slot
_DOORWAY, _TREAD = 5, 2  # cells: a jamb of two, the door, and another jamb; a step
_LANDING = _DOORWAY + 3  # where stairs begin: no one fits on a step and under a lintel at once
_TRIMS = {"blue": "DOORBLU", "yellow": "DOORYEL", "red": "DOORRED"}
_SHORTCUTS, _HURTING = 0.3, 5


@dataclass
class Room:
    """One room of a layout, and its place in the tree of rooms."""

    middle: tuple[int, int]  # x and y, in cells
    reach: dict[Slot, int]  # to the wall in each direction
    area: Area
    label: int = VOID
    depth: int = 0  # rooms from the start
    zone: int = 0  # locked doors from the start


@dataclass(frozen=True)
class Layout:
    """A level's geometry, rooms and keys, before things are placed in it."""

    blueprint: Blueprint
    rooms: list[int]  # their labels: the start first, and the exit last
    keys: dict[str, int]  # by colour: the room that holds it


def lay_out(spec: LevelSpec, theme: Theme, random: Random) -> Layout:
    count = spec.rooms or random.randint(7, 12)
    count = count * 2 if spec.is_maze and spec.rooms is None else count
    keys = min(random.randint(0, 2), count - 1) if spec.keys is None else spec.keys
    others = [colour for colour in random.sample(KEY_COLOURS, 3) if colour not in spec.key_colours]
    parents, path = _grow(max(count, keys + 1), keys, random)
    locks = {
        path[len(path) * (n + 1) // (keys + 1)]: colour for n, colour in enumerate([*spec.key_colours, *others][:keys])
    }
    size = (max(max(slot) for slot in parents) + 1) * spec.room_size
    blueprint, rooms = Blueprint(np.zeros((size, size), np.int32)), dict[Slot, Room]()
    for slot, parent in parents.items():
        room = rooms[slot] = _room(slot, spec, theme, random)
        if parent:
            before = rooms[parent]
            rise = spec.climb * _treads(before, room) * random.choice([-1, -0.5, 0, 0, 0.5, 1])
            floor = before.area.floor + int(max(min(rise, 96), -96) / 8) * 8
            room.area = replace(room.area, floor=floor, ceiling=floor + room.area.ceiling)
            room.depth, room.zone = before.depth + 1, before.zone + (slot in locks)
        _carve(blueprint, room, spec, theme, random, is_plain=slot in (path[0], path[-1]))
        if parent:
            lock = locks.get(slot, "" if random.random() < spec.doors else None)
            _join(blueprint, rooms[parent], room, lock, spec, random)
    for (x, y), room in rooms.items():
        for slot in ((x + 1, y), (x, y + 1)):
            if (other := rooms.get(slot)) and parents[slot] != (x, y) and parents[x, y] != slot:
                is_level = abs(room.area.floor - other.area.floor) <= 16 * _treads(room, other)
                if is_level and room.zone == other.zone and random.random() < _SHORTCUTS * (not spec.is_maze):
                    _join(blueprint, room, other, None, spec, random)
    # A key lies off the way to the exit, as far in as can be got without it.
    zones = {colour: [slot for slot in rooms if rooms[slot].zone == zone] for zone, colour in enumerate(locks.values())}
    hidden = {colour: max(own, key=lambda slot: (slot not in path, rooms[slot].depth)) for colour, own in zones.items()}
    order = sorted(rooms, key=lambda slot: (slot == path[-1], rooms[slot].depth))
    return Layout(
        blueprint, [rooms[slot].label for slot in order], {key: rooms[at].label for key, at in hidden.items()}
    )


def _grow(count: int, keys: int, random: Random) -> tuple[dict[Slot, Slot | None], list[Slot]]:
    """A tree of slots, each after its parent, and its longest way from the root."""
    side = math.ceil(math.sqrt(count * 1.2))
    parents: dict[Slot, Slot | None] = {(random.randrange(side), 0): None}
    paths = {slot: [slot] for slot in parents}
    while len(parents) < count:
        # It mostly goes on from the newest room, which makes long ways, and always until every lock has a place.
        x, y = list(parents)[-1] if len(parents) <= keys or random.random() < 0.7 else random.choice(list(parents))
        east, north = random.choice(_STEPS)
        if (slot := (x + east, y + north)) not in parents and min(slot) >= 0 and max(slot) < side:
            parents[slot], paths[slot] = (x, y), [*paths[x, y], slot]
    return parents, max(paths.values(), key=len)


def _room(slot: Slot, spec: LevelSpec, theme: Theme, random: Random) -> Room:
    half, is_outdoors = spec.room_size // 2, random.random() < spec.sky
    reach = {step: random.randint(max(_MIN_REACH, half // 2), half - _GAP) for step in _STEPS}
    height = 128 + 32 * random.randint(0, 0 if spec.is_maze else 2) + 32 * is_outdoors
    light = min(spec.light + 16 * random.randint(-1, 1) + 24 * is_outdoors, 255)
    flats = random.choice(theme.floors), SKY_FLAT if is_outdoors else random.choice(theme.ceilings)
    middle = slot[0] * spec.room_size + half, slot[1] * spec.room_size + half
    return Room(middle, reach, Area(0, height, light, random.choice(theme.walls), *flats))


def _carve(blueprint: Blueprint, room: Room, spec: LevelSpec, theme: Theme, random: Random, is_plain: bool) -> None:
    (x, y), (east, north, west, south), area = room.middle, room.reach.values(), room.area
    rows, columns = np.mgrid[y - south : y + north, x - west : x + east]
    inset = np.minimum(columns - columns.min(), columns.max() - columns) + np.minimum(
        rows - rows.min(), rows.max() - rows
    )
    least = min(room.reach.values())
    inside = inset >= random.choice([0, 0, min(least - 6, 6)])  # its corners are cut
    room.label = blueprint.add(area, (rows[inside], columns[inside]))
    if is_plain or least < 10:
        return
    middle = np.s_[y - 3 : y + 3, x - 3 : x + 3]
    if random.random() < spec.pools:
        blueprint.add(replace(area, floor=area.floor - 16, floor_flat=theme.pool, special=_HURTING), middle)
    elif (feature := random.random()) < 0.35 and spec.climb:
        blueprint.add(replace(area, floor=area.floor + 16, light=min(area.light + 32, 255)), middle)
    elif feature < 0.6:
        blueprint.cells[y - 2 : y + 2, x - 2 : x + 2] = VOID


def _span(one: Room, other: Room) -> tuple[Slot, int]:
    """The direction from one to the other, and the cells between their walls."""
    dx, dy = other.middle[0] - one.middle[0], other.middle[1] - one.middle[1]
    way = int(np.sign(dx)), int(np.sign(dy))
    return way, abs(dx + dy) - one.reach[way] - other.reach[-way[0], -way[1]]


def _treads(one: Room, other: Room) -> int:
    return (_span(one, other)[1] - _LANDING) // _TREAD


def _join(blueprint: Blueprint, one: Room, other: Room, lock: str | None, spec: LevelSpec, random: Random) -> None:
    (way, length), treads, half = (
        _span(one, other),
        _treads(one, other),
        2 if spec.is_maze else random.choice([2, 4, 4]),
    )
    floor, axis, rise = one.area.floor, abs(way[1]), other.area.floor - one.area.floor
    roof = next(
        (each for each in (one.area.ceiling_flat, other.area.ceiling_flat) if each != SKY_FLAT), one.area.floor_flat
    )
    passage = replace(one.area, ceiling=floor + 112, ceiling_flat=roof, light=min(one.area.light, other.area.light) - 8)

    def dig(area: Area, start: int, end: int) -> None:
        ends = sorted(one.middle[axis] + way[axis] * (one.reach[way] + each) for each in (start, end))
        across = slice(one.middle[1 - axis] - half, one.middle[1 - axis] + half)
        blueprint.add(area, (slice(*ends), across) if axis else (across, slice(*ends)))

    dig(passage, 0, length)
    for step in range(treads if rise else 0):
        height = floor + round(rise * (step + 1) / treads)
        dig(replace(passage, floor=height, ceiling=height + 112), _LANDING + step * _TREAD, length)
    if lock is not None:
        face, height = ("BIGDOOR2", 112) if half == 4 else ("DOOR3", 72)
        jamb = replace(
            passage, ceiling=floor + height, wall=_TRIMS.get(lock, passage.wall), light=max(passage.light, 160)
        )
        dig(jamb, 0, _DOORWAY)
        dig(replace(jamb, ceiling=floor, wall="DOORTRAK", face=face, lock=lock), _DOORWAY // 2, _DOORWAY // 2 + 1)
