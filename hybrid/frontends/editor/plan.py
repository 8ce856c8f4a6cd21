"""`Plan`: the map from above, with its tags, its things, and what has just fired."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import Rect, Vector2

from hybrid.frontends.editor.selection import THE_PLAYER, Selection, actors_of, places_of, select_actor
from hybrid.frontends.editor.theme import CHOSEN, DIM, FIRED, PAPER, TAG, render_text
from hybrid.frontends.editor.workspace import Workspace
from logic.engines.native.lines import sectors_of
from logic.engines.native.terrain import Line, Sector
from logic.engines.native.things import PLAYER, Thing
from logic.wad.level import Level

Point = tuple[float, float]
_MIN_SCALE, _MAX_SCALE, _ZOOM_A_NOTCH = 0.005, 8.0, 1.25  # pixels a map unit
_MARKER_REACH, _LINE_REACH = 8, 5  # pixels
_START_RADIUS = 16
_GRID = 8


class Marker(NamedTuple):
    """The dot that stands for a thing or an actor on the map."""

    x: float
    y: float
    angle: float
    radius: float
    colour: str
    selection: Selection
    is_absent: bool = False  # the map has a thing here, and the running game has none


class Plan:
    """The map seen from above, which can be panned, zoomed and picked from."""

    def __init__(self, workspace: Workspace, rect: Rect) -> None:
        self._workspace, self.rect, self.shows_tags = workspace, rect, True
        self._drawn: tuple[object, pygame.Surface] | None = None
        self.show_all()

    def show_all(self) -> None:
        ends = _ends(self._workspace.draft.level).reshape(-1, 2)
        low, high = ends.min(0), ends.max(0)
        self.centre = Vector2(*((low + high) / 2))
        self._scale = float(np.clip(0.92 * min(self.rect.size / (high - low + 1)), _MIN_SCALE, _MAX_SCALE))

    def pan(self, pixels: Point) -> None:
        self.centre -= Vector2(pixels[0], -pixels[1]) / self._scale

    def zoom(self, notches: float, about: Point) -> None:
        before = self.to_map(about)
        self._scale = min(max(self._scale * _ZOOM_A_NOTCH**notches, _MIN_SCALE), _MAX_SCALE)
        self.centre += before - self.to_map(about)

    def to_map(self, pixel: Point) -> Vector2:
        return self.centre + Vector2(pixel[0] - self.rect.centerx, self.rect.centery - pixel[1]) / self._scale

    def to_screen(self, x: float, y: float) -> Point:
        centre, scale = self.centre, self._scale
        return self.rect.centerx + (x - centre.x) * scale, self.rect.centery - (y - centre.y) * scale

    def snapped(self, pixel: Point) -> tuple[int, int]:
        """Snaps a point to Doom's usual grid, unless the jump would be noticeable at this zoom."""
        grid, (x, y) = _GRID if self._scale < 1 else 1, self.to_map(pixel)
        return round(x / grid) * grid, round(y / grid) * grid

    def pick(self, pixel: Point) -> Selection | None:
        """Returns what is at a pixel. A thing wins over a line, and a line over a sector."""
        point = self.to_map(pixel)
        near = [
            (distance, marker.selection.what != "thing", order, marker.selection)
            for order, marker in enumerate(self._markers())
            if (distance := math.dist(marker[:2], point)) < max(marker.radius, _MARKER_REACH / self._scale)
        ]
        if near:
            return min(near)[-1]
        starts, ends = _ends(self._workspace.draft.level).transpose(1, 0, 2)
        along, offset = ends - starts, np.array(point) - starts
        share = ((offset * along).sum(1) / (along**2).sum(1).clip(1e-9)).clip(0, 1)
        distances = np.hypot(*(offset - along * share[:, None]).T)
        if distances.min() * self._scale < _LINE_REACH:
            return Selection("line", int(distances.argmin()))
        sector = self._workspace.world.terrain.sector_at(*point)
        return Selection("sector", sector.index) if sector else None

    def things_in(self, box: Rect) -> list[int]:
        """The places of the map's things whose marks, or whose actors, are in a box of pixels."""
        box = box.clip(self.rect)
        inside = (each for each in self._markers() if box.collidepoint(self.to_screen(each.x, each.y)))
        return sorted({place for marker in inside for place in places_of(self._workspace, marker.selection)})

    def draw(
        self, screen: pygame.Surface, selection: Selection, fired: Iterable[Line | Sector], box: Rect | None
    ) -> None:
        """`box` is the one that is being dragged around things."""
        # The tags belong to the level, and are the same object for as long as no special or tag changes.
        key = self._workspace.world.level.tags, tuple(self.centre), self._scale, tuple(self.rect), self.shows_tags
        screen.set_clip(self.rect)
        if self._drawn and self._drawn[0] == key:
            screen.blit(self._drawn[1], self.rect)
        else:
            self._draw_geometry(screen)
            self._drawn = key, screen.subsurface(self.rect.clip(screen.get_rect())).copy()
        self._outline(screen, self._linked(selection), TAG, 3)
        terrain = self._workspace.world.terrain
        if selection.what in ("line", "sector"):
            chosen = terrain.lines[selection.number] if selection.what == "line" else terrain.sectors[selection.number]
            self._outline(screen, [chosen], CHOSEN, 2)
        self._outline(screen, fired, FIRED, 4)
        self._draw_markers(screen, selection)
        if box:
            pygame.draw.rect(screen, CHOSEN, box, 1)
        screen.set_clip(None)

    def _draw_geometry(self, screen: pygame.Surface) -> None:
        level, rect, terrain = self._workspace.world.level, self.rect, self._workspace.world.terrain
        screen.fill(PAPER, rect)
        ends = (_ends(level) - tuple(self.centre)) * (self._scale, -self._scale) + rect.center
        in_sight = ((ends.max(1) >= rect.topleft) & (ends.min(1) <= rect.bottomright)).all(1)
        is_special, is_open = level.lines["special"] != 0, level.lines["back"] >= 0
        for colour, which in (("gray32", is_open), ("gray78", ~is_open), (TAG, is_special & self.shows_tags)):
            for start, end in ends[in_sight & which].tolist():
                pygame.draw.line(screen, colour, start, end)
        for sector in terrain.sectors if self.shows_tags else ():
            if sector.tag > 0 and sector.lines:
                label = render_text(str(sector.tag), TAG, 12)
                screen.blit(label, label.get_rect(center=self.to_screen(*self._label_place(sector))))

    def _label_place(self, sector: Sector) -> Point:
        """The middle of its box, or of its longest line if it curls around that."""
        lines = sector.lines
        x = (min(line.left for line in lines) + max(line.right for line in lines)) / 2
        y = (min(line.bottom for line in lines) + max(line.top for line in lines)) / 2
        if self._workspace.world.terrain.sector_at(x, y) is sector:
            return x, y
        longest = max(lines, key=lambda line: math.hypot(line.dx, line.dy))
        return longest.x + longest.dx / 2, longest.y + longest.dy / 2

    def _linked(self, selection: Selection) -> Iterable[Line | Sector]:
        """The sectors that a line works, or the lines that work a sector."""
        world = self._workspace.world
        if selection.what == "line":
            line = world.terrain.lines[selection.number]
            if special := world.specials.get(line.index):
                return sectors_of(world, line, special)
            return world.terrain.tagged.get(line.tag, []) if line.tag else []
        if selection.what == "sector" and (tag := world.terrain.sectors[selection.number].tag) > 0:
            return [line for line in world.terrain.lines if line.special and line.tag == tag]
        return []

    def _outline(self, screen: pygame.Surface, parts: Iterable[Line | Sector], colour: str, width: int) -> None:
        for part in parts:
            for line in part.lines if isinstance(part, Sector) else [part]:
                start, end = self.to_screen(line.x, line.y), self.to_screen(line.x + line.dx, line.y + line.dy)
                if shown := self.rect.clipline(start, end):
                    pygame.draw.line(screen, colour, *shown, width)

    def _markers(self) -> Iterator[Marker]:
        workspace = self._workspace
        actors = [
            Marker(actor.x, actor.y, actor.angle, actor.radius, _colour(actor), select_actor(workspace, actor))
            for actor in reversed(workspace.world.things.values())
        ]
        at_home = {marker.selection.number for marker in actors if marker.selection.what == "thing"}
        for place, thing in workspace.draft.things():
            if place not in at_home:
                yield Marker(thing.x, thing.y, thing.angle, _START_RADIUS, DIM, Selection("thing", place), True)
        yield from actors

    def _draw_markers(self, screen: pygame.Surface, selection: Selection) -> None:
        chosen = {Selection("thing", place) for place in places_of(self._workspace, selection)}
        chosen |= {Selection("actor", actor.id) for actor in actors_of(self._workspace, selection)}
        ids = {Selection("thing", place): thing.id for place, thing in self._workspace.draft.things() if thing.id}
        for marker in self._markers():
            if not self.rect.inflate(64, 64).collidepoint(centre := self.to_screen(marker.x, marker.y)):
                continue
            radius, ahead = max(marker.radius * self._scale, 2.5), Vector2(1, 0).rotate(-marker.angle)
            if marker.selection == THE_PLAYER:
                radius = max(radius, 5)
                for edge in (-45, 45):
                    pygame.draw.aaline(screen, marker.colour, centre, centre + ahead.rotate(edge) * (radius + 28))
            pygame.draw.circle(screen, marker.colour, centre, radius, marker.is_absent)
            if radius > 4:
                pygame.draw.line(screen, DIM if marker.is_absent else PAPER, centre, centre + ahead * radius, 2)
            if marker.selection in chosen:
                pygame.draw.circle(screen, CHOSEN, centre, radius + 4, 2)
            if ids and self.shows_tags and (id := ids.get(marker.selection)):
                screen.blit(render_text(f"#{id}", TAG, 12), (centre[0] + radius + 6, centre[1] - 9))


def _ends(level: Level) -> NDArray[np.float64]:
    """(lines, start and end, x and y)"""
    return np.stack([level.lines[name] for name in ("x1", "y1", "x2", "y2")], 1).reshape(-1, 2, 2)


def _colour(actor: Thing) -> str:
    if actor.id == PLAYER:
        return "#5be06a"
    return "#f0524a" if actor.kind.monster and not actor.dead else "#d9a441" if actor.kind.gives else "gray45"
