"""Draws walls, floors, ceilings and sky, a column at a time from near to far."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from logic.wad.art import NO_MATERIAL
from logic.world.camera import CENTRE_X, CENTRE_Y, FOCAL_X, FOCAL_Y, PIXEL_ASPECT, VIEW_HEIGHT, WIDTH, Camera
from renderer.gbuffer.pixels import NO_SURFACE, SKY_DEPTH, PixelClass, put, shade_of, texel_of

OPEN_SKY = -1  # in place of a flat's material
UPPER, LOWER, MIDDLE = 0, 1, 2
SKY_COLUMNS = 1024  # in a full turn
SKY_HORIZON = 100
_BAND = 16  # columns that one thread draws together
AXIS_CONTRAST = 16  # north-south walls are this much brighter, and east-west walls this much darker


class Scene(NamedTuple):
    """A level as it stands in one tic."""

    lines: NDArray[np.void]
    sides: NDArray[np.void]
    sectors: NDArray[np.void]
    walls: NDArray[np.int32]  # (sides, 3) materials: UPPER, LOWER, MIDDLE
    flats: NDArray[np.int32]  # (sectors, 2) materials: floor, ceiling
    sky: int
    clock: int
    extra_light: int


@njit(cache=True, parallel=True)
def draw_surfaces_on_all_cores(
    pixels: NDArray[np.void],
    scene: Scene,
    camera: Camera,
    crossings: NDArray[np.void],
    counts: NDArray[np.int32],
    shapes: NDArray[np.void],
    opaque: NDArray[np.bool_],
) -> None:
    for band in prange(WIDTH // _BAND):
        left = np.intp(band) * _BAND
        draw_surfaces(pixels, scene, camera, crossings, counts, shapes, opaque, left, left + _BAND)  # type: ignore[arg-type]


@njit(cache=True)
def draw_surfaces(
    pixels: NDArray[np.void],
    scene: Scene,
    camera: Camera,
    crossings: NDArray[np.void],
    counts: NDArray[np.int32],
    shapes: NDArray[np.void],
    opaque: NDArray[np.bool_],
    left: int = 0,
    right: int = WIDTH,
) -> None:
    """Also trims `counts` to the lines that show, and notes in each crossing what it leaves of actors behind it."""
    lines, sectors, walls, flats = scene.lines, scene.sectors, scene.walls, scene.flats
    masked = np.empty((crossings.shape[1], 3), np.int64)
    for x in range(left, right):
        top, bottom, actor_top, actor_bottom, masked_count = 0, VIEW_HEIGHT, 0, VIEW_HEIGHT, 0
        for index in range(counts[x]):
            crossing = crossings[x, index]
            line, depth = lines[crossing["line"]], crossing["depth"]
            side, own, other = line["front"], line["front_sector"], line["back_sector"]
            if not crossing["from_front"]:
                side, own, other = line["back"], other, own
            near, far = sectors[own], sectors[other if other >= 0 else own]
            # Between two skies there is no upper wall, which is how outdoor areas change height.
            ceiling = far["ceiling"] if flats[own, 1] == OPEN_SKY and flats[other, 1] == OPEN_SKY else near["ceiling"]
            wall_top = _row(camera, ceiling, depth, top, bottom)
            wall_bottom = _row(camera, near["floor"], depth, wall_top, bottom)
            if wall_top > top:
                _draw_flat(pixels, x, top, wall_top, scene, camera, own, True)
            if bottom > wall_bottom:
                _draw_flat(pixels, x, wall_bottom, bottom, scene, camera, own, False)
            top, bottom = wall_top, wall_bottom
            if other < 0:
                _draw_wall(pixels, x, top, bottom, scene, camera, crossing, MIDDLE, shapes, opaque)
                top = bottom
            else:
                # A step with no texture is left open, and the flats beyond fill it: maps rely on that.
                opening_top = _row(camera, far["ceiling"], depth, top, bottom)
                if opening_top > top and walls[side, UPPER] != NO_MATERIAL:
                    _draw_wall(pixels, x, top, opening_top, scene, camera, crossing, UPPER, shapes, opaque)
                    top = opening_top
                opening_bottom = _row(camera, far["floor"], depth, top, bottom)
                if opening_bottom < bottom and walls[side, LOWER] != NO_MATERIAL:
                    _draw_wall(pixels, x, opening_bottom, bottom, scene, camera, crossing, LOWER, shapes, opaque)
                    bottom = opening_bottom
                if walls[side, MIDDLE] != NO_MATERIAL:
                    masked[masked_count] = np.int64(index), top, bottom
                    masked_count += 1
            # Only a change of height clips actors: their feet may reach below the floor they stand on.
            if far["floor"] != near["floor"] or top >= bottom:
                actor_bottom = bottom
            if far["ceiling"] != near["ceiling"] or top >= bottom:
                actor_top = top
            crossing["top"], crossing["bottom"] = actor_top, actor_bottom
            if top >= bottom:
                counts[x] = index + 1
                break
        _draw_sky(pixels, x, top, bottom, scene.sky, camera)
        for index, top, bottom in masked[:masked_count][::-1]:
            _draw_wall(pixels, x, top, bottom, scene, camera, crossings[x, index], MIDDLE, shapes, opaque)


@njit(cache=True, inline="always")
def _row(camera: Camera, height: float, depth: float, top: int, bottom: int) -> int:
    return math.floor(min(max(CENTRE_Y - (height - camera.z) * FOCAL_Y / depth, top), bottom))


@njit(cache=True)
def _draw_sky(pixels: NDArray[np.void], x: int, top: int, bottom: int, material: int, camera: Camera) -> None:
    u = math.floor((camera.angle + math.atan((CENTRE_X - x) / FOCAL_X)) * SKY_COLUMNS / math.tau) % SKY_COLUMNS
    for y in range(top, bottom):
        v = math.floor((y + 1 - CENTRE_Y) / PIXEL_ASPECT + SKY_HORIZON)
        put(pixels[y, x], PixelClass.SKY, material, u, v, SKY_DEPTH, 0, NO_SURFACE)


@njit(cache=True, error_model="numpy")
def _draw_flat(
    pixels: NDArray[np.void], x: int, top: int, bottom: int, scene: Scene, camera: Camera, index: int, overhead: bool
) -> None:
    sector, material = scene.sectors[index], scene.flats[index, int(overhead)]
    if material == OPEN_SKY:
        _draw_sky(pixels, x, top, bottom, scene.sky, camera)
        return
    rise = ((sector["ceiling"] if overhead else sector["floor"]) - camera.z) * FOCAL_Y
    slope = (x + 1 - CENTRE_X) / FOCAL_X
    east, north = camera.cos + slope * camera.sin, camera.sin - slope * camera.cos
    kind = PixelClass.CEILING if overhead else PixelClass.FLOOR
    light, surface = sector["light"] + scene.extra_light, 3 * len(scene.sides) + 2 * index + overhead
    for y in range(top, bottom):
        depth = min(max(abs(rise / (CENTRE_Y - y - 0.5)), 0.01), SKY_DEPTH)
        u, v = math.floor(camera.x + depth * east), math.floor(-camera.y - depth * north)
        put(pixels[y, x], kind, material, u, v, depth, shade_of(light, depth), surface)
        pixels[y, x]["normal_z"] = -127 if overhead else 127


@njit(cache=True, error_model="numpy")
def _draw_wall(
    pixels: NDArray[np.void],
    x: int,
    top: int,
    bottom: int,
    scene: Scene,
    camera: Camera,
    crossing: np.void,
    part: int,
    shapes: NDArray[np.void],
    opaque: NDArray[np.bool_],
) -> None:
    line, depth = scene.lines[crossing["line"]], crossing["depth"]
    own, other = (line["front"], line["back"]) if crossing["from_front"] else (line["back"], line["front"])
    side, material = scene.sides[own], scene.walls[own, part]
    near = scene.sectors[side["sector"]]
    far = scene.sectors[scene.sides[other]["sector"]] if other >= 0 else near
    shape = shapes[material]
    if part == UPPER:
        anchor = near["ceiling"] if line["upper_unpegged"] else far["ceiling"] + shape["height"]
    elif part == LOWER:
        both_sky = scene.flats[line["front_sector"], 1] == OPEN_SKY and scene.flats[line["back_sector"], 1] == OPEN_SKY
        anchor = (far if both_sky else near)["ceiling"] if line["lower_unpegged"] else far["floor"]
    elif line["lower_unpegged"]:
        anchor = max(near["floor"], far["floor"]) + shape["height"]
    else:
        anchor = min(near["ceiling"], far["ceiling"])

    dx, dy = line["x2"] - line["x1"], line["y2"] - line["y1"]
    length = math.hypot(dx, dy)
    facing = (127 if crossing["from_front"] else -127) / length
    u = math.floor(crossing["along"] * length + side["x"] + side["scroll_x"] * scene.clock)
    step = depth / FOCAL_Y
    v0 = anchor + side["y"] + side["scroll_y"] * scene.clock - camera.z + (1 - CENTRE_Y) * step
    contrast = -AXIS_CONTRAST if dy == 0 else AXIS_CONTRAST if dx == 0 else 0
    shade = shade_of(near["light"] + scene.extra_light + contrast, depth)
    is_masked = part == MIDDLE and other >= 0
    for y in range(top, bottom):
        v = math.floor(v0 + y * step)
        if is_masked and not (0 <= v < shape["height"] and opaque[texel_of(shape, u, v)]):
            continue
        pixel = pixels[y, x]
        put(pixel, PixelClass.WALL, material, u, v, depth, shade, 3 * own + part)
        pixel["normal_x"], pixel["normal_y"] = int(dy * facing), int(-dx * facing)
