"""The agent's observation: a small frame, rays cast through the map, and its health, armour and ammo."""

import math

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from PIL import Image

from logic.bots.rewards import CELL, Scorekeeper, cell_of
from logic.wad.level import Level
from logic.world.camera import VIEW_HEIGHT, WIDTH
from logic.world.rays import walk
from renderer.conditions.history import Frame

Observation = dict[str, NDArray]
_SHRINK = 4
_BEARINGS = (0, 15, -15, 35, -35, 60, -60, 90, -90, 135, -135, 180)
_REACH, _NEAR = 512.0, 96.0
_COUNTERS = 6
OBSERVATION_SPACE = spaces.Dict(
    frame=spaces.Box(0, 255, (3, VIEW_HEIGHT // _SHRINK, WIDTH // _SHRINK), np.uint8),
    map=spaces.Box(0, 1, (3 * len(_BEARINGS),), np.float32),
    state=spaces.Box(0, 1, (_COUNTERS,), np.float32),
)


def build_observation(frame: Frame, level: Level, sectors: NDArray[np.void], keeper: Scorekeeper) -> Observation:
    """Each ray gives how near the obstacle is, whether it is a door or switch, and how much ground is unvisited."""
    now, rays = keeper.standing, []
    for bearing in (now.angle + each for each in _BEARINGS):
        distance, line = walk(level.lines, sectors, now.x, now.y, bearing, _REACH)
        east, north = math.cos(math.radians(bearing)), math.sin(math.radians(bearing))
        cells = {cell_of(now.x + east * far, now.y + north * far) for far in range(CELL, int(distance), CELL)}
        nearness = _NEAR / (_NEAR + distance)
        rays += [
            nearness,
            nearness * (line >= 0 and level.lines["usable"][line]),
            len(cells - keeper.visited) * CELL / _REACH,
        ]
    small = np.asarray(Image.fromarray(frame[:VIEW_HEIGHT]).reduce(_SHRINK))
    figures = np.tanh(np.array([now.health, now.armor, *(2 * count for count in now.ammo)], np.float32) / 100)
    return {"frame": small.transpose(2, 0, 1).copy(), "map": np.array(rays, np.float32), "state": figures}
