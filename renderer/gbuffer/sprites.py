"""Draws what lies over the surfaces: actors, the weapon, and status-bar glyphs."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.world.camera import (
    CENTRE_X,
    FOCAL_X,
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
from renderer.gbuffer.surfaces import Scene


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
    """`views` holds each actor's eight materials."""
    depths = np.zeros(len(actors))
    for row in range(len(actors)):
        right, depth = to_view(camera, actors[row]["x"], actors[row]["y"])
        if depth >= NEAREST_SPRITE and abs(right) < depth * CENTRE_X / FOCAL_X + scales[row] * _reach(
            views[row], shapes
        ):
            depths[row] = depth
    in_view = np.flatnonzero(depths)
    for row in in_view[np.argsort(-depths[in_view], kind="mergesort")]:
        actor = actors[row]
        right, depth = to_view(camera, actor["x"], actor["y"])
        view = views[row, sprite_rotation(camera, actor["x"], actor["y"], actor["angle"])]
        shape = shapes[abs(view)]
        width, height = shape["width"], shape["height"]
        # A sprite of twice the size looks like the same sprite half as far from the eye.
        scale = scales[row]
        z = actor["z"] if scale == 1 else camera.z + (actor["z"] - camera.z) / scale
        first, end, v0, step = place_sprite(
            camera, right / scale, depth / scale, z, width, shape["left"], shape["top"], view < 0
        )
        shade = 0 if actor["bright"] else shade_of(scene.sectors[actor["sector"]]["light"] + scene.extra_light, depth)
        for x in range(max(first, 0), min(end, WIDTH)):
            top, bottom = max(0, math.ceil(-v0 / step)), min(VIEW_HEIGHT, math.ceil((height - v0) / step))
            passed = counts[x]
            while passed > 0 and crossings[x, passed - 1]["depth"] >= depth:
                passed -= 1
            if passed > 0:
                top, bottom = max(top, crossings[x, passed - 1]["top"]), min(bottom, crossings[x, passed - 1]["bottom"])
            u = (x - first) * width // (end - first)
            u = width - 1 - u if view < 0 else u
            for y in range(top, bottom):
                v, pixel = min(int(v0 + y * step), height - 1), pixels[y, x]
                if opaque[shape["start"] + v * width + u] and not (
                    pixel["kind"] == PixelClass.WALL and pixel["depth"] < depth
                ):
                    if actor["style"] != Style.SOLID and pixel["style"] == Style.SOLID:
                        behind[y, x] = pixel
                    put(pixel, PixelClass.ACTOR, abs(view), u, v, depth, shade, row)
                    pixel["style"] = actor["style"]


@njit(cache=True, inline="always")
def _reach(sides: NDArray[np.int32], shapes: NDArray[np.void]) -> int:
    """More than any side of a sprite extends to the left or right of its actor."""
    reach = 0
    for side in sides:
        reach = max(reach, shapes[abs(side)]["width"] + abs(shapes[abs(side)]["left"]) + 1)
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
    opaque: NDArray[np.bool_],
) -> None:
    shape = shapes[material]
    left = math.floor(offset[0]) - shape["left"]
    for y in range(VIEW_HEIGHT):
        v = math.floor(weapon_row(y, offset[1])) + shape["top"]
        if not 0 <= v < shape["height"]:
            continue
        for x in range(max(left, 0), min(left + shape["width"], WIDTH)):
            if opaque[shape["start"] + v * shape["width"] + x - left]:
                pixel = pixels[y, x]
                if style != Style.SOLID and pixel["style"] == Style.SOLID:
                    behind[y, x] = pixel
                put(pixel, PixelClass.WEAPON, material, x - left, v, 0.0, shade, NO_SURFACE)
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
