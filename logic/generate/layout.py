"""Lays a level out: rooms and the passages between them, then keys, loops, secrets and interiors."""

import math
import warnings
from dataclasses import dataclass, field
from random import Random

import numpy as np

from logic.generate.blueprint import Blueprint
from logic.generate.brief import Brief, write_brief
from logic.generate.growth import grow
from logic.generate.interiors import add_interiors
from logic.generate.loops import add_loops, distances_from
from logic.generate.rooms import Room
from logic.generate.secrets import add_secret
from logic.generate.spec import LevelSpec
from logic.generate.themes import Theme
from logic.io.errors import UserError

_TRIES, _TRIES_FOR_LOOPS = 40, 4
_CELLS_A_ROOM = 20  # what one more room on the way counts for, beside the distance as the crow flies
_BLOCK = 60  # cells. The grid is an odd number of these across, which puts the first room in the middle of one.


@dataclass(frozen=True)
class Layout:
    """A level's geometry, rooms and keys, before things are placed in it."""

    blueprint: Blueprint
    rooms: list[int]  # their labels in the order of play: the start first, and the exit last
    keys: dict[str, int] = field(default_factory=dict)  # by colour: the room that holds it
    secrets: list[int] = field(default_factory=list)
    platforms: dict[int, list[int]] = field(default_factory=dict)  # by room: its other floors that things can stand on


def lay_out(spec: LevelSpec, theme: Theme, random: Random) -> Layout:
    """Rooms can wall each other in, or leave no space for a loop, so it may take a few attempts."""
    best: tuple[int, Layout] | None = None
    for attempt in range(_TRIES):
        brief = write_brief(spec, theme, random)
        if (result := _attempt(brief, spec, theme, random)) and (best is None or result[0] < best[0]):
            best = result
        if best and (best[0] == 0 or attempt >= (_TRIES - 1 if spec.loops else _TRIES_FOR_LOOPS)):
            break
    if best is None:
        raise UserError("No layout was found for that sentence. Ask for more rooms, or for fewer secrets.")
    if best[0] and spec.loops:
        warnings.warn(f"There was no space for {best[0]} of the loops.", stacklevel=1)
    return best[1]


def _attempt(brief: Brief, spec: LevelSpec, theme: Theme, random: Random) -> tuple[int, Layout] | None:
    """Returns the number of loops that are missing, and the layout."""
    ground = sum((max(room.mask.shape) + 30) ** 2 for room in brief.rooms)
    side = _BLOCK * (2 * math.ceil(1.6 * math.sqrt(ground) / _BLOCK) + 3)
    blueprint = Blueprint(np.zeros((side, side), np.int32), theme.style.slack)
    if not grow(blueprint, brief, spec, theme, random):
        return None
    keys = {colour: _key_room(brief.rooms, zone) for zone, colour in enumerate(brief.colours)}
    missing = brief.loops - add_loops(blueprint, brief, keys, spec, theme, random)
    hosts, secrets = brief.rooms[1:] or brief.rooms, list[int]()
    has_door = spec.doors != 0 and theme.style.doors > 0
    for room in random.sample(hosts, len(hosts)) * brief.secrets:
        if len(secrets) < brief.secrets and (label := add_secret(blueprint, room, has_door, theme, random)):
            secrets.append(label)
    if len(secrets) < (spec.secrets or 0):
        return None
    platforms = add_interiors(blueprint, brief.rooms, spec, theme, random)
    labels = [room.label for room in brief.rooms]
    return missing, Layout(blueprint, labels, {key: room.label for key, room in keys.items()}, secrets, platforms)


def _key_room(rooms: list[Room], zone: int) -> Room:
    """The room of a zone that is farthest from the locked door out of it, and not the start if there is another."""
    gate = next(room for room in rooms if room.zone == zone + 1)
    distances, own = distances_from(gate), [room for room in rooms if room.zone == zone]

    def remoteness(room: Room) -> tuple[bool, bool, float]:
        apart = float(np.hypot(*(room.middle - gate.middle)))
        return distances[room] > 1, room is not rooms[0], apart + _CELLS_A_ROOM * distances[room]

    return max(own, key=remoteness)
