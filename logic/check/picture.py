"""A level from above, with the ground in reach, the route and its steps, and the items that are out of reach."""

from pathlib import Path

import numpy as np
import pygame

from logic.check.exits import Finding
from logic.engines.native.lines import special_of
from logic.engines.native.terrain import Line
from logic.engines.native.world import World
from logic.io.errors import UserError
from logic.io.files import replacing
from logic.navigation.grid import WALLED

Colour = tuple[int, int, int]
Point = tuple[float, float]
PAPER, REACHED, UNREACHED = (255, 255, 255), (219, 238, 219), (238, 222, 222)
WALL, EDGE, MACHINE = (40, 40, 40), (185, 185, 185), (0, 150, 160)
ROUTE, START, EXIT, LOST = (235, 110, 0), (0, 140, 60), (130, 40, 190), (215, 0, 120)
_KEYS = {"blue": (30, 80, 240), "yellow": (215, 180, 0), "red": (220, 30, 30)}
_LEGEND = {
    "in reach": REACHED,
    "out of reach": UNREACHED,
    "start": START,
    "route": ROUTE,
    "exit": EXIT,
    "switch, door or trigger": MACHINE,
    "unreachable item": LOST,
}
_LONGER_SIDE, _MIN_WIDTH, _MARGIN, _HEADING = 1400, 900, 20, 56  # pixels
_MAX_ZOOM = 2.0  # pixels to a map unit
_SMOOTHING = 2  # it is drawn this many times larger, and shrunk
_SUFFIXES = (".png", ".jpg", ".jpeg")


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise UserError(f"{path}: a picture's name should end in .png or .jpg.")
    if not path.parent.is_dir():
        raise UserError(f"{path}: cannot be written: there is no folder {path.parent}.")


def write_picture(path: Path, world: World, finding: Finding) -> None:
    with replacing(path) as temporary:
        pygame.image.save(draw_map(world, finding), temporary)


def draw_map(world: World, finding: Finding) -> pygame.Surface:
    sheet = _Sheet(finding)
    for line in sorted(world.terrain.lines, key=lambda line: (bool(line.special), line.back is None)):
        colour, width = _pen(world, line)
        sheet.path([(line.x, line.y), (line.x + line.dx, line.y + line.dy)], colour, width)
    for leg in finding.legs:
        sheet.path(finding.grid.places(leg.cells).tolist(), ROUTE, 2.5)
    for item in finding.lost_items:
        sheet.disc((item.x, item.y), LOST, 5)
    for thing in world.things.values():
        if thing.kind.gives and thing.kind.gives.key:
            sheet.disc((thing.x, thing.y), _key_colour(thing.kind.gives.key), 4 if thing in finding.lost_items else 12)
    sheet.disc((world.player.x, world.player.y), START, 9, "S")
    for number, leg in enumerate(finding.legs, 1):
        colour = EXIT if leg.result.exits else _key_colour(leg.result.key) if leg.result.key else WALL
        sheet.disc(finding.grid.place(int(leg.cells[-1])), colour, 9, str(number))
    return sheet.finish(f"{world.level.name}: exit {finding.verdict}")


def _pen(world: World, line: Line) -> tuple[Colour, float]:
    special = special_of(world, line)
    if special and world.effects[special.does].type.endswith("exit"):
        return EXIT, 4
    if special and special.lock:
        return _key_colour(special.lock), 4
    if special and special.player and special.by != "nothing":
        return MACHINE, 1.5
    return (WALL, 1.5) if line.back is None or line.blocking else (EDGE, 1)


def _key_colour(name: str) -> Colour:
    return next((colour for start, colour in _KEYS.items() if name.startswith(start)), WALL)


class _Sheet:
    """A canvas that takes places in map units and sizes in pixels. It starts with the ground drawn."""

    def __init__(self, finding: Finding) -> None:
        pygame.font.init()
        grid, (left, bottom, pitch, columns, rows) = finding.grid, finding.grid.lattice
        self._zoom = min(_LONGER_SIDE / (max(columns, rows) * pitch), _MAX_ZOOM) * _SMOOTHING
        self._left, self._top = left - pitch / 2, bottom + (rows - 0.5) * pitch
        width, height = (max(round(count * pitch * self._zoom), 1) for count in (columns, rows))
        self._corner = np.array([_MARGIN, _HEADING]) * _SMOOTHING
        size = max(width + 2 * self._corner[0], _MIN_WIDTH * _SMOOTHING), height + self._corner.sum()
        self._surface, self._font = pygame.Surface(size, depth=24), pygame.font.Font(None, 16 * _SMOOTHING)
        self._surface.fill(PAPER)
        kinds = np.where(finding.reached, 2, grid.patches.of_cell != WALLED).reshape(rows, columns)
        ground = pygame.surfarray.make_surface(np.array([PAPER, UNREACHED, REACHED], np.uint8)[kinds[::-1].T])
        self._surface.blit(pygame.transform.scale(ground, (width, height)), self._corner.tolist())

    def path(self, places: list[Point], colour: Colour, width: float) -> None:
        if len(places) > 1:
            pygame.draw.lines(self._surface, colour, False, list(map(self._pixel, places)), round(width * _SMOOTHING))

    def disc(self, place: Point, colour: Colour, radius: float, label: str = "") -> None:
        pygame.draw.circle(self._surface, colour, self._pixel(place), radius * _SMOOTHING)
        if label:
            text = self._font.render(label, True, PAPER)
            self._surface.blit(text, text.get_rect(center=self._pixel(place)))

    def finish(self, title: str) -> pygame.Surface:
        picture = pygame.transform.smoothscale_by(self._surface, 1 / _SMOOTHING)
        picture.blit(pygame.font.Font(None, 28).render(title, True, WALL), (_MARGIN, 10))
        font, x = pygame.font.Font(None, 20), _MARGIN
        for name, colour in _LEGEND.items():
            swatch = picture.fill(colour, (x, 36, 12, 12))
            x = picture.blit(font.render(name, True, WALL), (swatch.right + 5, swatch.top)).right + _MARGIN
        return picture

    def _pixel(self, place: Point) -> Point:
        x, y = self._corner + np.array([place[0] - self._left, self._top - place[1]]) * self._zoom
        return float(x), float(y)
