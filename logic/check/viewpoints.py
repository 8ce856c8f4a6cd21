"""Places from which to look at a map, spread over all of it."""

import math

import numpy as np

from logic.engines.native.terrain import Terrain
from logic.wad.level import PLAYER_START, Level
from logic.world.rays import BODY_HEIGHT

_FROM_WALL, _CLEARANCE = (96, 48, 24), 17  # map units; the player's radius is 16
_MAX_TRIED = 2000  # lines


def viewpoints(level: Level, count: int) -> list[tuple[int, int]]:
    """The start, and then each time the place that is farthest from those before it. A new sector counts double."""
    terrain, found = Terrain(level), []
    for line in terrain.lines[:: 1 + len(terrain.lines) // _MAX_TRIED]:
        length = math.hypot(line.dx, line.dy) or 1
        for gap in _FROM_WALL:
            x = round(line.x + line.dx / 2 + gap * line.dy / length)
            y = round(line.y + line.dy / 2 - gap * line.dx / length)
            sector = terrain.sector_at(x, y)
            if sector and sector.ceiling - sector.floor >= BODY_HEIGHT and not terrain.lines_in_box(x, y, _CLEARANCE):
                found.append((x, y, sector.index))
                break
    start = level.things[level.things["type"] == PLAYER_START][-1]
    chosen, places = [(round(start["x"]), round(start["y"]))], np.array(found).reshape(-1, 3)
    gaps, is_new = np.full(len(places), np.inf), np.ones(len(places), bool)
    while len(chosen) < count and len(places):
        gaps = np.minimum(gaps, np.hypot(*(places[:, :2] - chosen[-1]).T))
        if gaps[best := (gaps * (1 + is_new)).argmax()] < 2 * _CLEARANCE:
            break
        chosen.append((int(places[best, 0]), int(places[best, 1])))
        is_new &= places[:, 2] != places[best, 2]
    return chosen
