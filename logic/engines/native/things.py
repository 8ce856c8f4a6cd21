"""The things in a level, and the pymunk space that finds those that can be touched. That space is never stepped."""

import math
from dataclasses import dataclass, field
from typing import Any

import pymunk

from logic.engines.native.declared import TRANSIENT, saved_as
from logic.engines.native.terrain import ANYTHING, Sector
from logic.rules.animations import Frame
from logic.rules.kinds import Kind

NOBODY = -1
PLAYER = 0
NO_COURSE = -1


@dataclass(slots=True, eq=False)
class Thing:
    """An actor or the player's body, as an upright box. It refers to other things by id, so that it can be saved."""

    id: int
    kind: Kind = field(metadata=TRANSIENT)
    frame: Frame = field(metadata=TRANSIENT)
    sector: Sector = field(metadata=TRANSIENT)
    x: float
    y: float
    z: float
    angle: float
    radius: float
    height: float
    health: int
    solid: bool
    shootable: bool
    flies: bool
    in_flight: bool  # a missile that has not struck yet
    tics: int = 0  # left of its frame
    vx: float = 0.0
    vy: float = 0.0
    vz: float = 0.0
    touching: tuple[Sector, ...] = field(default=(), metadata=TRANSIENT)  # every sector under its box
    floor: float = 0.0  # what holds it up
    ceiling: float = 0.0
    perched: bool = False  # its floor is another thing
    dead: bool = False
    gone: bool = False
    dropped: bool = False
    target: int = NOBODY
    source: int = NOBODY  # who fired it, or set it off
    weapon: str = ""  # that fired it
    ambush: bool = False
    course: int = 0  # in eighths of a turn. As in ViZDoom it begins eastward, whichever way the thing faces
    steps_left: int = 0
    reaction: int = 0
    grudge: int = 0  # steps for which it keeps its target, whoever else hurts it
    was_hit: bool = False
    has_fired: bool = False
    charging: bool = False
    died_at: int = 0
    home: tuple[float, ...] = field(default=(), metadata=saved_as(tuple, tuple))  # x, y and angle on the map
    placed: int = NOBODY  # its place among the map's things

    def bearing(self, other: "Thing") -> float:
        return math.degrees(math.atan2(other.y - self.y, other.x - self.x)) % 360

    def distance(self, other: "Thing") -> float:
        """Doom's approximate distance along the floor. It is up to 12% too long, which Doom's ranges allow for."""
        dx, dy = abs(other.x - self.x), abs(other.y - self.y)
        return dx + dy / 2 if dx > dy else dy + dx / 2


class _Square(pymunk.Poly):
    thing: Thing


class ThingIndex:
    """A spatial index of the things that can be touched."""

    def __init__(self) -> None:
        self._space = pymunk.Space()
        self._squares: dict[Thing, tuple[pymunk.Body, _Square]] = {}

    def add(self, thing: Thing) -> None:
        body, radius = pymunk.Body(body_type=pymunk.Body.KINEMATIC), thing.radius
        body.position = thing.x, thing.y
        square = _Square(body, [(-radius, -radius), (radius, -radius), (radius, radius), (-radius, radius)])
        square.thing = thing
        self._space.add(body, square)
        self._squares[thing] = body, square

    def remove(self, thing: Thing) -> None:
        if parts := self._squares.pop(thing, None):
            self._space.remove(*parts)

    def moved(self, thing: Thing) -> None:
        if parts := self._squares.get(thing):
            parts[0].position = thing.x, thing.y
            self._space.reindex_shape(parts[1])

    def in_box(self, x: float, y: float, radius: float) -> list[Thing]:
        """Returns the things that overlap a square, in order of id."""
        squares: list[Any] = self._space.bb_query(pymunk.BB(x - radius, y - radius, x + radius, y + radius), ANYTHING)
        found = []
        for square in squares:
            thing = square.thing
            if abs(thing.x - x) < radius + thing.radius > abs(thing.y - y):
                found.append(thing)
        if len(found) > 1:
            found.sort(key=_id)
        return found

    def along(self, start: tuple[float, float], end: tuple[float, float]) -> list[tuple[float, int, Thing]]:
        """Returns the fraction of the way to each thing on a segment, its id and the thing, nearest first."""
        hits: list[Any] = self._space.segment_query(start, end, 0, ANYTHING)
        return sorted([(hit.alpha, hit.shape.thing.id, hit.shape.thing) for hit in hits])


def _id(thing: Thing) -> int:
    return thing.id
