"""Closets behind a hidden door or a false wall, which count as secrets."""

from dataclasses import replace
from random import Random

from logic.generate.blueprint import Blueprint
from logic.generate.passages import Fittings, Passage
from logic.generate.rooms import WAYS, Room
from logic.generate.themes import Theme

_SECRET = 9  # Doom's sector special
_OPENING, _NECK, _WIDTH, _DEPTH = 4, 3, 8, 7  # cells: the way in, across and along; the closet
_TRIES = 30


def add_secret(blueprint: Blueprint, room: Room, has_door: bool, theme: Theme, random: Random) -> int | None:
    """Returns the closet's label, or None if there is no space. The way in has another texture, as a hint."""
    ports = [(way, port) for way in WAYS for port in room.ports(way, _OPENING)]
    for way, port in random.sample(ports, min(len(ports), _TRIES)):
        neck = Passage(way, port, _NECK, Fittings(_OPENING))
        closet = Passage(way, port, _NECK + _DEPTH, Fittings(_WIDTH))
        if closet.is_clear(blueprint, room):
            floor, hint = room.area.floor, random.choice([each for each in theme.walls if each != room.area.wall])
            inside = replace(room.area, ceiling=floor + 72, ceiling_flat=theme.ceilings[0], special=0)
            neck.open_mouth(blueprint, room)
            blueprint.add(inside, neck.cells(0, _NECK, _OPENING))
            way_in = replace(inside, ceiling=floor, face=hint, lock="") if has_door else replace(inside, veil=hint)
            blueprint.add(replace(way_in, is_hidden=True), neck.cells(0, 1 if has_door else _NECK, _OPENING))
            inside = replace(inside, ceiling=floor + 96, light=min(inside.light + 32, 255), special=_SECRET)
            return blueprint.add(inside, closet.cells(_NECK, _NECK + _DEPTH, _WIDTH))
    return None
