"""A level's lines and sectors as they stand, and the pymunk space that finds them. That space is never stepped."""

import math
from dataclasses import dataclass, field
from random import Random
from typing import Any
from weakref import WeakKeyDictionary

import pymunk

from logic.engines.native.declared import TRANSIENT, saved_as
from logic.wad.forces import HAS_FRICTION
from logic.wad.level import Level, Stops
from logic.wad.surfaces import SKY_FLAT
from logic.world.state import SECTOR

_WALL, _OPENING = 1, 2
ANYTHING = pymunk.ShapeFilter()
_WALLS, _OPENINGS = pymunk.ShapeFilter(mask=_WALL), pymunk.ShapeFilter(mask=_OPENING)
# Maps are drawn on a grid. A ray that starts off it, at an odd slope, passes through no corner.
_ODD_START, _ODD_RAY = (0.000_173, 0.000_071), (131_072.0, 9_973.7)


@dataclass(slots=True, eq=False)
class Sector:
    """A sector's current heights, light and flats."""

    index: int = field(metadata=TRANSIENT)
    floor: float
    ceiling: float
    light: int
    special: int
    tag: int = field(metadata=TRANSIENT)
    floor_flat: str = field(metadata=TRANSIENT)  # `Terrain.flats` saves those that have changed
    ceiling_flat: str = field(metadata=TRANSIENT)
    damage: int = 0
    is_secret: bool = False
    heard: bool = False  # whether the noise of the player's weapon has reached it
    gravity: float = field(default=1.0, metadata=TRANSIENT)  # as a share of the world's
    friction: float = field(default=0.0, metadata=TRANSIENT)  # 0 for the world's
    carries: tuple[float, float] = field(default=(0.0, 0.0), metadata=TRANSIENT)  # a conveyor's speed in this tic
    water: "Sector | None" = field(default=None, repr=False, metadata=TRANSIENT)  # its floor is the surface here
    lines: list["Line"] = field(default_factory=list, repr=False, metadata=TRANSIENT)
    # For each neighbour, whether every line between the two blocks sound.
    neighbours: dict["Sector", bool] = field(default_factory=dict, repr=False, metadata=TRANSIENT)

    @property
    def is_outdoors(self) -> bool:
        return self.ceiling_flat == SKY_FLAT


@dataclass(slots=True, eq=False)
class Line:
    """A map line from (x, y) to (x + dx, y + dy), with its bounding box."""

    index: int
    x: float
    y: float
    dx: float
    dy: float
    front: Sector
    back: Sector | None
    blocking: bool  # it stops the player
    stops: int  # Stops
    special: int
    tag: int
    left: float
    right: float
    bottom: float
    top: float

    def side(self, x: float, y: float) -> float:
        """The signed distance from the line times the line's length. It is positive in front."""
        return (x - self.x) * self.dy - (y - self.y) * self.dx

    def opening(self) -> tuple[float, float]:
        front, back = self.front, self.back
        if back is None:
            return front.floor, front.floor
        return max(front.floor, back.floor), min(front.ceiling, back.ceiling)


class _Segment(pymunk.Segment):
    index: int  # of its line


_SPACES: WeakKeyDictionary[Level, pymunk.Space] = WeakKeyDictionary()  # building one is most of a restore's work


_BY_INDEX = saved_as(
    lambda names: [[index, *own] for index, own in names.items()],
    lambda rows: {index: tuple(own) for index, *own in rows},
)


@dataclass(init=False, eq=False)
class Terrain:
    """The level's geometry as it is now, with spatial queries over its lines."""

    flats: dict[int, tuple[str, str]] = field(metadata=_BY_INDEX)  # floor and ceiling by sector, where they changed
    walls: dict[int, tuple[str, str, str]] = field(metadata=_BY_INDEX)  # upper, lower and middle by side, likewise

    def __init__(self, level: Level) -> None:
        specials = level.sector_specials.clip(0).tolist()
        self.sectors = [
            Sector(index, floor, ceiling, light, specials[index], tag, *level.flats[index])
            for index, (floor, ceiling, light, _, tag) in enumerate(level.sectors.tolist())
        ]
        self.tagged = {tag: [self.sectors[index] for index in own] for tag, own in level.tags.by_tag.items()}
        forces, waters = level.forces.sectors, level.surfaces.rooms["heights_from"].tolist()
        frictions = (forces["friction"] * (level.sector_flags & HAS_FRICTION > 0)).tolist()
        for sector, gravity in zip(self.sectors, forces["gravity"].tolist(), strict=True):
            sector.gravity, sector.friction = gravity, frictions[sector.index]
            sector.water = self.sectors[waters[sector.index]] if waters[sector.index] >= 0 else None
        names = ["x1", "y1", "x2", "y2", "front_sector", "back_sector", "blocking", "stops", "special", "tag"]
        self.lines = [self._line(index, *row) for index, row in enumerate(level.lines[names].tolist())]
        for line in self.lines:
            self._join(line, bool(line.stops & Stops.SOUND.value))
        self.columns = level.sectors[["floor", "ceiling", "light"]].astype(SECTOR)
        self.flats, self.walls = {}, {}
        self.last_noise: Sector | None = None  # where it began, for as long as nothing has moved since
        if level not in _SPACES:
            _SPACES[level] = _space_of(self.lines)
        self._space = _SPACES[level]

    def publish(self, sector: Sector) -> None:
        """Copies a sector's heights and light to `columns`. Call it after changing them."""
        self.columns[sector.index] = sector.floor, sector.ceiling, sector.light

    def cover(self, sector: Sector, floor: str, ceiling: str) -> None:
        sector.floor_flat, sector.ceiling_flat = self.flats[sector.index] = floor, ceiling

    def lines_in_box(self, x: float, y: float, radius: float) -> list[Line]:
        """Returns the lines that pass through a square, in the map's order."""
        left, bottom, right, top = x - radius, y - radius, x + radius, y + radius
        found = []
        shapes: list[Any] = self._space.bb_query(pymunk.BB(left, bottom, right, top), ANYTHING)
        for shape in shapes:
            line = self.lines[shape.index]
            if line.right > left and line.left < right and line.top > bottom and line.bottom < top:
                dx, dy = line.dx, line.dy
                if abs((x - line.x) * dy - (y - line.y) * dx) < radius * (abs(dx) + abs(dy)):
                    found.append(line)
        if len(found) > 1:
            found.sort(key=_index)
        return found

    def first_wall(self, start: tuple[float, float], end: tuple[float, float]) -> float | None:
        """Returns the fraction of the way at which a one-sided line is met, if any is."""
        hit = self._space.segment_query_first(start, end, 0, _WALLS)
        return hit.alpha if hit else None

    def crossings(
        self, start: tuple[float, float], end: tuple[float, float], walls: bool = True
    ) -> list[tuple[float, int, Line]]:
        """Returns the fraction of the way to each line, its index and the line, nearest first."""
        hits: list[Any] = self._space.segment_query(start, end, 0, ANYTHING if walls else _OPENINGS)
        return sorted([(hit.alpha, hit.shape.index, self.lines[hit.shape.index]) for hit in hits])

    def sector_at(self, x: float, y: float) -> Sector | None:
        """Returns the sector at a place, or None outside the map. It needs no BSP tree, which a map may lack."""
        x, y = x + _ODD_START[0], y + _ODD_START[1]
        hit: Any = self._space.segment_query_first((x, y), (x + _ODD_RAY[0], y + _ODD_RAY[1]), 0, ANYTHING)
        if hit is None:
            return None
        line = self.lines[hit.shape.index]
        return line.front if line.side(x, y) > 0 else line.back

    def spread_noise(self, origin: Sector) -> None:
        """Marks the sectors that hear a shot: through every opening, and across one sound-blocking line."""
        if self.last_noise is origin:
            return
        self.last_noise = origin
        reached, beyond = {origin}, [origin]
        for _ in ("clear", "muffled"):
            waiting, beyond = beyond, []
            reached.update(waiting)
            while waiting:
                sector = waiting.pop()
                sector.heard = True
                for other, muffles in sector.neighbours.items():
                    if other in reached or min(sector.ceiling, other.ceiling) <= max(sector.floor, other.floor):
                        continue
                    if muffles:
                        beyond.append(other)
                    else:
                        reached.add(other)
                        waiting.append(other)

    def _line(self, index: int, x1: float, y1: float, x2: float, y2: float, front: int, back: int, *rest: Any) -> Line:
        sides = self.sectors[front], self.sectors[back] if back >= 0 else None
        blocking, stops, special, tag = rest
        box = min(x1, x2), max(x1, x2), min(y1, y2), max(y1, y2)
        return Line(index, x1, y1, x2 - x1, y2 - y1, *sides, blocking, stops, special, tag, *box)

    @staticmethod
    def _join(line: Line, muffles: bool) -> None:
        line.front.lines.append(line)
        if line.back and line.back is not line.front:
            line.back.lines.append(line)
            for one, other in ((line.front, line.back), (line.back, line.front)):
                one.neighbours[other] = muffles and one.neighbours.get(other, True)


def _space_of(lines: list[Line]) -> pymunk.Space:
    space, random = pymunk.Space(), Random(0)
    # Lines in the map's own order make a lopsided tree.
    for line in sorted(lines, key=lambda _: random.random()):
        if line.dx or line.dy:
            segment = _Segment(space.static_body, (line.x, line.y), (line.x + line.dx, line.y + line.dy), 0)
            segment.index = line.index
            segment.filter = pymunk.ShapeFilter(categories=_OPENING if line.back else _WALL)
            space.add(segment)
    return space


def _index(line: Line) -> int:
    return line.index


def heading(degrees: float) -> tuple[float, float]:
    radians = math.radians(degrees)
    return math.cos(radians), math.sin(radians)


def turn_between(start: float, end: float) -> float:
    """In degrees, the shorter way round."""
    return (end - start + 180) % 360 - 180
