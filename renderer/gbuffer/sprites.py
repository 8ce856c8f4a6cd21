"""Draws what lies over the surfaces: actors, the weapon, and status-bar glyphs."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.world.camera import (
    CENTRE_X,
    CENTRE_Y,
    FOCAL_X,
    FOCAL_Y,
    HEIGHT,
    NEAREST_SPRITE,
    VIEW_HEIGHT,
    WIDTH,
    Camera,
    place_sprite,
    sprite_rotation,
    to_view,
    weapon_row,
)
from logic.world.state import Style
from renderer.gbuffer.pixels import NO_SURFACE, PixelClass, put, shade_of
from renderer.gbuffer.scene import Scene


@njit(cache=True)
def draw_actors(
    pixels: NDArray[np.void],
    behind: NDArray[np.void],
    scene: Scene,
    camera: Camera,
    crossings: NDArray[np.void],
    counts: NDArray[np.int32],
    actors: NDArray[np.void],
    views: NDArray[np.int32],
    scales: NDArray[np.float64],
    shapes: NDArray[np.void],
    opaque: NDArray[np.bool_],
) -> None:
    """`views` holds each actor's eight materials, and `scales` its width and height as shares of theirs."""
    depths, rows, count = np.empty(len(actors)), np.empty(len(actors), np.intp), 0
    for row in range(len(actors)):
        right, depth = to_view(camera, actors[row]["x"], actors[row]["y"])
        beyond = abs(right) - depth * CENTRE_X / FOCAL_X
        if depth >= NEAREST_SPRITE and beyond < scales[row, 0] * _reach(views[row], shapes, scene.scales):
            place, count = count, count + 1
            while place and depths[place - 1] < depth:  # farthest first; numba takes seconds to compile argsort
                depths[place], rows[place], place = depths[place - 1], rows[place - 1], place - 1
            depths[place], rows[place] = depth, row
    for row in rows[:count]:
        actor = actors[row]
        right, depth = to_view(camera, actor["x"], actor["y"])
        view = views[row, sprite_rotation(camera, actor["x"], actor["y"], actor["angle"])]
        shape = shapes[abs(view)]
        width, height = shape["width"], shape["height"]
        across, down = (
            scales[row, 0] / abs(scene.scales[abs(view), 0]),
            scales[row, 1] / abs(scene.scales[abs(view), 1]),
        )
        first, end, v0, step = place_sprite(camera, right, depth, actor["z"], shape, view < 0, across, down)
        sector = scene.sectors[actor["sector"]]
        shade = 0 if actor["bright"] and not sector["is_foggy"] else shade_of(sector["actor_light"], depth)
        highest, lowest = max(0, math.ceil(-v0 / step)), min(VIEW_HEIGHT, math.ceil((height - v0) / step))
        if sector["clips_actors"]:
            highest = max(highest, math.floor(CENTRE_Y - (sector["ceiling"] - camera.z) * FOCAL_Y / depth))
            lowest = min(lowest, math.floor(CENTRE_Y - (sector["floor"] - camera.z) * FOCAL_Y / depth))
        for x in range(max(first, 0), min(end, WIDTH)):
            top, bottom = highest, lowest
            passed = counts[x]
            while passed > 0 and crossings[x, passed - 1]["depth"] >= depth:
                passed -= 1
            if passed > 0:
                top, bottom = max(top, crossings[x, passed - 1]["top"]), min(bottom, crossings[x, passed - 1]["bottom"])
            u = (x - first) * width // (end - first)
            u = width - 1 - u if view < 0 else u
            for y in range(top, bottom):
                v, pixel = min(max(int(v0 + y * step), 0), height - 1), pixels[y, x]
                if not opaque[shape["start"] + v * width + u]:
                    continue
                if not _hides(pixel, depth):
                    if actor["style"] != Style.SOLID and pixel["style"] == Style.SOLID:
                        behind[y, x] = pixel
                    put(pixel, PixelClass.ACTOR, abs(view), u, v, depth, shade, row)
                    pixel["style"] = actor["style"]
                elif (
                    pixel["style"] != Style.SOLID and actor["style"] == Style.SOLID and not _hides(behind[y, x], depth)
                ):
                    put(behind[y, x], PixelClass.ACTOR, abs(view), u, v, depth, shade, row)


@njit(cache=True, inline="always")
def _hides(pixel: np.void, depth: float) -> bool:
    return pixel["kind"] == PixelClass.WALL and pixel["depth"] < depth


@njit(cache=True, inline="always")
def _reach(sides: NDArray[np.int32], shapes: NDArray[np.void], scales: NDArray[np.float64]) -> float:
    """More than any side of a sprite extends to the left or right of its actor."""
    reach = 0.0
    for side in sides:
        shape = shapes[abs(side)]
        reach = max(reach, (shape["width"] + abs(shape["left"]) + 1) / abs(scales[abs(side), 0]))
    return reach


@njit(cache=True)
def draw_weapon(
    pixels: NDArray[np.void],
    behind: NDArray[np.void],
    material: int,
    offset: tuple[float, float],
    shade: int,
    style: int,
    shapes: NDArray[np.void],
    scales: NDArray[np.float64],
    opaque: NDArray[np.bool_],
) -> None:
    shape, wide, tall = shapes[material], abs(scales[material, 0]), abs(scales[material, 1])
    left = math.floor(math.floor(offset[0]) - shape["left"] / wide)
    for y in range(VIEW_HEIGHT):
        v = math.floor(weapon_row(y, offset[1]) * tall) + shape["top"]
        if not 0 <= v < shape["height"]:
            continue
        for x in range(max(left, 0), min(left + int(shape["width"] / wide), WIDTH)):
            u = int((x - left) * wide)
            if opaque[shape["start"] + v * shape["width"] + u]:
                pixel = pixels[y, x]
                if style != Style.SOLID and pixel["style"] == Style.SOLID:
                    behind[y, x] = pixel
                put(pixel, PixelClass.WEAPON, material, u, v, 0.0, shade, NO_SURFACE)
                pixel["style"] = style


@njit(cache=True)
def draw_glyphs(
    pixels: NDArray[np.void], glyphs: NDArray[np.int32], shapes: NDArray[np.void], opaque: NDArray[np.bool_]
) -> None:
    """`glyphs` holds rows of material, x and y."""
    for y in range(VIEW_HEIGHT, HEIGHT):
        for x in range(WIDTH):
            put(pixels[y, x], PixelClass.STATUS_BAR, 0, 0, 0, 0.0, 0, NO_SURFACE)
    for material, origin_x, origin_y in glyphs:
        shape = shapes[material]
        left, top = origin_x - shape["left"], origin_y - shape["top"]
        for y in range(max(top, VIEW_HEIGHT), min(top + shape["height"], HEIGHT)):
            for x in range(max(left, 0), min(left + shape["width"], WIDTH)):
                if opaque[shape["start"] + (y - top) * shape["width"] + x - left]:
                    put(pixels[y, x], PixelClass.STATUS_BAR, material, x - left, y - top, 0.0, 0, NO_SURFACE)
