"""Recovers animation frames, which ViZDoom does not report, by laying sprite masks over its label silhouettes."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.world.camera import NEAREST_SPRITE, VIEW_HEIGHT, WIDTH, Camera, place_sprite, sprite_rotation, to_view

_SAMPLES_ACROSS = 48  # a sprite wider than this on screen is sampled, not scanned
_COST_OF_OVERHANG = 0.25  # a mask pixel off the silhouette may only be hidden, so it costs less than a hit earns


@njit(cache=True)
def score_frames(
    silhouettes: NDArray[np.uint8],
    value: int,
    camera: Camera,
    pose: tuple[float, float, float, float, float, float],
    frames: NDArray[np.int64],
    views: NDArray[np.int32],
    shapes: NDArray[np.void],
    scales: NDArray[np.float64],
    opaque: NDArray[np.bool_],
) -> NDArray[np.float64]:
    """How well each frame explains the pixels labelled `value`. `pose` is x, y, z, angle and the kind's two scales."""
    scores = np.zeros(len(frames))
    right, depth = to_view(camera, pose[0], pose[1])
    if depth < NEAREST_SPRITE:
        return scores
    rotation = sprite_rotation(camera, pose[0], pose[1], pose[3])
    stride = max(1, int(WIDTH * 24 * pose[4] / depth / _SAMPLES_ACROSS))
    for index in range(len(frames)):
        view = views[frames[index], rotation]
        shape = shapes[abs(view)]
        width = shape["width"]
        across, down = pose[4] / abs(scales[abs(view), 0]), pose[5] / abs(scales[abs(view), 1])
        first, end, v0, step = place_sprite(camera, right, depth, pose[2], shape, view < 0, across, down)
        # Every frame is sampled on the same grid, so that their scores can be compared.
        top = -(-max(0, math.ceil(-v0 / step)) // stride) * stride
        bottom = min(VIEW_HEIGHT, math.ceil((shape["height"] - v0) / step))
        for x in range(-(-max(first, 0) // stride) * stride, min(end, WIDTH), stride):
            u = (x - first) * width // (end - first)
            column = shape["start"] + (width - 1 - u if view < 0 else u)
            for y in range(top, bottom, stride):
                if opaque[column + min(max(int(v0 + y * step), 0), shape["height"] - 1) * width]:
                    scores[index] += 1.0 if silhouettes[y, x] == value else -_COST_OF_OVERHANG
    return scores
