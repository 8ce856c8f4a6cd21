"""Draws walls, floors, ceilings and sky, a column at a time from near to far."""

import math

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from logic.wad.art import NO_MATERIAL
from logic.world.camera import CENTRE_X, CENTRE_Y, FOCAL_X, FOCAL_Y, PIXEL_ASPECT, VIEW_HEIGHT, WIDTH, Camera
from logic.world.state import Style
from renderer.gbuffer.pixels import NO_SURFACE, SKY_DEPTH, PixelClass, put, shade_of, texel_of
from renderer.gbuffer.scene import OPEN_SKY, Scene

UPPER, LOWER, MIDDLE = 0, 1, 2
SCALE_BITS = 14
_BAND = 16  # columns that one thread draws together


@njit(cache=True, parallel=True)
def draw_surfaces_on_all_cores(
    pixels: NDArray[np.void],
    behind: NDArray[np.void],
    scene: Scene,
    camera: Camera,
    crossings: NDArray[np.void],
    counts: NDArray[np.int32],
    shapes: NDArray[np.void],
    opaque: NDArray[np.bool_],
) -> None:
    for band in prange(WIDTH // _BAND):
        left = np.intp(band) * _BAND
        draw_surfaces(pixels, behind, scene, camera, crossings, counts, shapes, opaque, left, left + _BAND)  # type: ignore[arg-type]


@njit(cache=True)
def draw_surfaces(
    pixels: NDArray[np.void],
    behind: NDArray[np.void],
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
    upper, lower, middle, overhead = _plain(UPPER), _plain(LOWER), _plain(MIDDLE), _plain(1) > 0
    for x in range(left, right):
        top, bottom, actor_top, actor_bottom, masked_count = _plain(0), _plain(VIEW_HEIGHT), 0, VIEW_HEIGHT, 0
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
                _draw_flat(pixels, x, top, wall_top, scene, camera, own, overhead)
            if bottom > wall_bottom:
                _draw_flat(pixels, x, wall_bottom, bottom, scene, camera, own, not overhead)
            top, bottom = wall_top, wall_bottom
            if other < 0:
                _draw_wall(pixels, behind, x, top, bottom, scene, camera, crossing, middle, shapes, opaque)
                top = bottom
            else:
                # A step with no texture is left open, and the flats beyond fill it: maps rely on that.
                opening_top = _row(camera, far["ceiling"], depth, top, bottom)
                if opening_top > top and walls[side, UPPER] != NO_MATERIAL:
                    _draw_wall(pixels, behind, x, top, opening_top, scene, camera, crossing, upper, shapes, opaque)
                    top = opening_top
                opening_bottom = _row(camera, far["floor"], depth, top, bottom)
                if opening_bottom < bottom and walls[side, LOWER] != NO_MATERIAL:
                    _draw_wall(
                        pixels, behind, x, opening_bottom, bottom, scene, camera, crossing, lower, shapes, opaque
                    )
                    bottom = opening_bottom
                if walls[side, MIDDLE] != NO_MATERIAL:
                    masked[masked_count, 0], masked[masked_count, 1], masked[masked_count, 2] = index, top, bottom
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
        _draw_sky(pixels, x, top, bottom, scene.planes[-1, 1], camera)
        for number in range(masked_count - 1, -1, -1):
            index, top, bottom = masked[number, 0], masked[number, 1], masked[number, 2]
            _draw_wall(pixels, behind, x, top, bottom, scene, camera, crossings[x, index], middle, shapes, opaque)


@njit(cache=True, inline="always")
def _plain(constant: int) -> int:
    """numba would compile a kernel again, for seconds, for each constant that it is called with."""
    return np.intp(constant)  # type: ignore[return-value]


@njit(cache=True, inline="always")
def _row(camera: Camera, height: float, depth: float, top: int, bottom: int) -> int:
    return math.floor(min(max(CENTRE_Y - (height - camera.z) * FOCAL_Y / depth, top), bottom))


@njit(cache=True)
def _draw_sky(pixels: NDArray[np.void], x: int, top: int, bottom: int, plane: np.void, camera: Camera) -> None:
    turns, across, down = (
        (camera.angle + math.atan((CENTRE_X - x) / FOCAL_X)) / math.tau,
        plane["across"],
        plane["down"],
    )
    u = math.floor(turns * across[0] % abs(across[0]) + across[2])
    for y in range(top, bottom):
        v = math.floor((y + 1 - CENTRE_Y) / PIXEL_ASPECT * down[1] + down[2])
        put(pixels[y, x], PixelClass.SKY, plane["sky"], u, v, SKY_DEPTH, 0, NO_SURFACE)


@njit(cache=True, error_model="numpy")
def _draw_flat(
    pixels: NDArray[np.void], x: int, top: int, bottom: int, scene: Scene, camera: Camera, index: int, overhead: bool
) -> None:
    sector, material, plane = (
        scene.sectors[index],
        scene.flats[index, int(overhead)],
        scene.planes[index, int(overhead)],
    )
    if material == OPEN_SKY:
        _draw_sky(pixels, x, top, bottom, plane, camera)
        return
    rise = ((sector["ceiling"] if overhead else sector["floor"]) - camera.z) * FOCAL_Y
    slope, across, down = (x + 1 - CENTRE_X) / FOCAL_X, plane["across"], plane["down"]
    east, north = camera.cos + slope * camera.sin, camera.sin - slope * camera.cos
    u0, du = across[0] * camera.x + across[1] * camera.y + across[2], across[0] * east + across[1] * north
    v0, dv = down[0] * camera.x + down[1] * camera.y + down[2], down[0] * east + down[1] * north
    kind = PixelClass.CEILING if overhead else PixelClass.FLOOR
    light, surface = plane["light"], 3 * len(scene.sides) + 2 * index + overhead
    for y in range(top, bottom):
        depth = min(max(abs(rise / (CENTRE_Y - y - 0.5)), 0.01), SKY_DEPTH)
        u, v = math.floor(u0 + depth * du), math.floor(v0 + depth * dv)
        put(pixels[y, x], kind, material, u, v, depth, shade_of(light, depth), surface)
        pixels[y, x]["normal_z"] = -127 if overhead else 127


@njit(cache=True, error_model="numpy")
def _draw_wall(
    pixels: NDArray[np.void],
    behind: NDArray[np.void],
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
    if part == UPPER:
        hangs = line["upper_unpegged"]
        anchor = (near if hangs else far)["true_ceiling"]
    elif part == LOWER:
        both_sky = scene.flats[line["front_sector"], 1] == OPEN_SKY and scene.flats[line["back_sector"], 1] == OPEN_SKY
        hangs, anchor = (
            True,
            (far if both_sky else near)["true_ceiling"] if line["lower_unpegged"] else far["true_floor"],
        )
    elif line["lower_unpegged"]:
        hangs, anchor = False, max(near["true_floor"], far["true_floor"])
    else:
        hangs, anchor = True, min(near["true_ceiling"], far["true_ceiling"])

    shape, dx, dy = shapes[material], line["x2"] - line["x1"], line["y2"] - line["y1"]
    length, is_masked = math.hypot(dx, dy), part == MIDDLE and other >= 0
    (wide, left), (tall, lowered) = _stretch(scene, own, part, 0), _stretch(scene, own, part, 1)
    u = math.floor((crossing["along"] - (wide < 0)) * length * wide + (-left if is_masked and wide < 0 else left))
    step = depth / FOCAL_Y * (tall if is_masked or tall == 1 else _coarse(tall, shape["height"]))
    v0 = (anchor - camera.z) * tall + shape["height"] * (hangs == (tall < 0)) + lowered + (1 - CENTRE_Y) * step
    light = (near["true_light"] if is_masked else near["light"]) * (not side["has_own_light"]) + side["light"]
    shade = shade_of(light + line["contrast"][int(not crossing["from_front"])] + near["flash"], depth)
    facing = (127 if crossing["from_front"] else -127) / length
    style = Style.GLOWING if side["is_additive"] else Style.TRANSLUCENT if side["alpha"] < 1 else Style.SOLID
    is_see_through, wraps = is_masked and style != Style.SOLID, side["wraps"]
    for y in range(top, bottom):
        v = math.floor(v0 + y * step)
        if is_masked and not ((wraps or 0 <= v < shape["height"]) and opaque[texel_of(shape, u, v)]):
            continue
        pixel = pixels[y, x]
        if is_see_through and pixel["style"] == Style.SOLID:
            behind[y, x] = pixel
        put(pixel, PixelClass.WALL, material, u, v, depth, shade, 3 * own + part)
        pixel["normal_x"], pixel["normal_y"] = int(dy * facing), int(-dx * facing)
        if is_see_through:
            pixel["style"] = style.value


@njit(cache=True)
def _coarse(scale: float, height: int) -> float:
    """ViZDoom steps down a solid wall with this few bits of its scale."""
    unit = 2.0 ** (math.ceil(math.log2(height)) - SCALE_BITS)
    return math.floor(scale / unit) * unit


@njit(cache=True, inline="always")
def _stretch(scene: Scene, index: int, part: int, axis: int) -> tuple[float, float]:
    """A wall's texels to a map unit, which are negative if it is mirrored, and its offset in texels."""
    side, material = scene.sides[index], scene.walls[index, part]
    scale = side["scales"][part, axis] * scene.scales[material, axis]
    offset = side["offsets"][part, axis] + side["scroll"][axis] * scene.timers[side["timer"]]
    return scale, offset * (abs(scale) if scene.scales[material, 2] else math.copysign(1, scale))
