"""A fan of rays along the floor of the map, which is how the `state` level is told what lies ahead.

A ray has a few stops: the last is where it ends, and the others are the changes of height or light that matter most on
the way. It also names the actor that it meets. It knows no materials, and nothing of any row of the screen.
"""

import math
import zlib
from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.wad.art import NO_MATERIAL, Art
from logic.wad.level import Level
from logic.wad.surfaces import SKY_FLAT
from logic.world.camera import (
    CENTRE_X,
    CENTRE_Y,
    FOCAL_X,
    FOCAL_Y,
    NEAREST_SPRITE,
    WIDTH,
    Camera,
    sprite_rotation,
    to_view,
)
from logic.world.rays import crossings
from logic.world.state import WorldState

RAYS, STOPS = 40, 4
# A stop's numbers. Heights are from the eye, and they, the light and the sky are those of the stretch before the stop.
DEPTH, WALL, ALONG, FACING, FLOOR, CEILING, LIGHT, SKY, STOP_SIZE = range(9)
# WALL is even where the wall is met from its front. ALONG is from its first end, and FACING is the cosine between the
# ray and the wall's way from left to right.
# The actor's numbers follow the stops. ASIDE is from its middle to the ray, and FEET and HEAD are from the eye.
ACTOR_DEPTH, SPRITE, ASIDE, FEET, HEAD, ACTOR_LIGHT, RAY_SIZE = range(STOPS * STOP_SIZE, STOPS * STOP_SIZE + 7)
CODES = 1 << 23  # a code is a whole number up to this, which a float32 holds exactly
_REACH = 32768.0
_FULL_BRIGHT = 1000.0
_LIGHT_WORTH = 1 / 24  # a step in light of one matters as much as a step in height of this many rows


def cast_rays(state: WorldState, art: Art) -> NDArray[np.float32]:
    """Returns (RAYS, RAY_SIZE), from left to right."""
    rays, camera, actors = np.zeros((RAYS, RAY_SIZE), np.float32), Camera.of(state.player), state.actors.columns
    sectors, flash = state.sectors.columns, state.player.pose.light
    _meet_walls(rays, camera, state.level.lines, sectors, _open_to_the_sky(state.level), state.player.sector, flash)
    _meet_actors(rays, camera, actors, art.views[art.frames(actors["sprite"])], art.shapes, art.hashes, sectors, flash)
    return rays


@lru_cache(8)
def map_code(level: Level) -> int:
    """Tells maps apart by where their walls are, since many have the same name. It is never 0."""
    corners = np.stack([level.lines[name] for name in ("x1", "y1", "x2", "y2")]).round().astype("<i4")
    return zlib.crc32(corners.tobytes()) % CODES + 1


@lru_cache(8)
def _open_to_the_sky(level: Level) -> NDArray[np.bool_]:
    return np.array([ceiling == SKY_FLAT for _, ceiling in level.flats])


@njit(cache=True, inline="always")
def ray_slant(ray: int) -> float:
    """How far a ray goes to the right for each unit ahead."""
    return ((ray + 0.5) * WIDTH / RAYS - CENTRE_X) / FOCAL_X


@njit(cache=True, error_model="numpy")
def _meet_walls(
    rays: NDArray[np.float32],
    camera: Camera,
    lines: NDArray[np.void],
    sectors: NDArray[np.void],
    skies: NDArray[np.bool_],
    own_sector: int,
    flash: int,
) -> None:
    for ray in range(RAYS):
        turned = math.atan(ray_slant(ray))
        angle = camera.angle - turned
        dx, dy, met = (
            math.cos(angle),
            math.sin(angle),
            crossings(lines, camera.x, camera.y, math.degrees(angle), _REACH),
        )
        stops, worths, areas = np.zeros((len(met) + 1, STOP_SIZE)), np.zeros(len(met) + 1), np.zeros(len(met) + 1)
        count, top, bottom = 0, CENTRE_Y, -CENTRE_Y  # the rows that are still open, upwards from the horizon
        for distance, index, from_front in met:
            line, stop = lines[index], stops[count]
            near, far = line["front_sector"], line["back_sector"] if line["back"] >= 0 else -1
            near, far = (near, far) if from_front else (far, near)
            near = near if near >= 0 else own_sector  # only from outside the map
            wall_x, wall_y = line["x2"] - line["x1"], line["y2"] - line["y1"]
            stop[DEPTH], stop[WALL] = max(distance * math.cos(turned), 1.0), 2 * index + 1 + from_front
            stop[ALONG] = math.hypot(camera.x + distance * dx - line["x1"], camera.y + distance * dy - line["y1"])
            stop[FACING] = (wall_x * dx + wall_y * dy) / math.hypot(wall_x, wall_y) * (1 if from_front else -1)
            stop[FLOOR], stop[CEILING] = sectors[near]["floor"] - camera.z, sectors[near]["ceiling"] - camera.z
            stop[LIGHT], stop[SKY] = sectors[near]["light"] + flash, skies[near]
            rows, open_rows = FOCAL_Y / stop[DEPTH], top - bottom
            top, bottom = min(top, max(stop[CEILING] * rows, bottom)), max(bottom, min(stop[FLOOR] * rows, top))
            areas[count] = open_rows - (top - bottom)
            count += 1
            if far < 0:
                break
            floor, ceiling = sectors[far]["floor"] - camera.z, sectors[far]["ceiling"] - camera.z
            ceiling = stop[CEILING] if skies[near] and skies[far] else ceiling  # no wall stands between two skies
            worth = abs(_within(floor * rows) - _within(stop[FLOOR] * rows))
            worth += abs(_within(ceiling * rows) - _within(stop[CEILING] * rows))
            worths[count - 1] = worth + _LIGHT_WORTH * abs(sectors[far]["light"] - sectors[near]["light"])
            top, bottom = min(top, ceiling * rows), max(bottom, floor * rows)
            if top <= bottom:
                break
        while count > STOPS:
            least = worths[: count - 1].argmin()
            if areas[least] > areas[least + 1]:  # the two stretches take the heights of the one that shows more
                stops[least + 1, FLOOR:] = stops[least, FLOOR:]
            areas[least + 1] += areas[least]
            for neighbour in (least - 1, least + 1):  # or a whole flight of small steps would be left out
                if 0 <= neighbour < count - 1:
                    worths[neighbour] += worths[least] / 2
            for at in range(least, count - 1):
                stops[at], worths[at], areas[at] = stops[at + 1], worths[at + 1], areas[at + 1]
            count -= 1
        for at in range(STOPS):
            rays[ray, at * STOP_SIZE : (at + 1) * STOP_SIZE] = stops[max(min(at, count - 1), 0)]


@njit(cache=True, inline="always")
def _within(row: float) -> float:
    return min(max(row, -CENTRE_Y), CENTRE_Y)


@njit(cache=True, error_model="numpy")
def _meet_actors(
    rays: NDArray[np.float32],
    camera: Camera,
    actors: NDArray[np.void],
    views: NDArray[np.int32],
    shapes: NDArray[np.void],
    hashes: NDArray[np.int64],
    sectors: NDArray[np.void],
    flash: int,
) -> None:
    """Of the actors that a ray passes before it ends, it keeps the one that looks tallest."""
    tallest = np.zeros(RAYS)
    for row in range(len(actors)):
        actor = actors[row]
        right, depth = to_view(camera, actor["x"], actor["y"])
        if depth < NEAREST_SPRITE:
            continue
        view = views[row, sprite_rotation(camera, actor["x"], actor["y"], actor["angle"])]
        if view == NO_MATERIAL:
            continue
        shape, half_beam = shapes[abs(view)], depth * WIDTH / RAYS / FOCAL_X / 2
        head = actor["z"] + shape["top"] - camera.z
        height = _within(head * FOCAL_Y / depth) - _within((head - shape["height"]) * FOCAL_Y / depth)
        for ray in range(RAYS):
            aside = (ray_slant(ray) * depth - right) * (1 if view > 0 else -1)
            is_met = -half_beam < aside + shape["left"] < shape["width"] + half_beam
            if is_met and depth < rays[ray, ACTOR_DEPTH - STOP_SIZE + DEPTH] and height > tallest[ray]:
                tallest[ray], own = height, rays[ray]
                own[ACTOR_DEPTH], own[SPRITE], own[ASIDE] = depth, hashes[abs(view)] % CODES + 1, aside
                own[FEET], own[HEAD] = head - shape["height"], head
                own[ACTOR_LIGHT] = _FULL_BRIGHT if actor["bright"] else sectors[actor["sector"]]["light"] + flash
