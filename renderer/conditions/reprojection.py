"""Moves the last frame to the new pose, so that each pixel starts from what the same point looked like."""

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from logic.world.camera import CENTRE_X, CENTRE_Y, FOCAL_X, FOCAL_Y, PIXEL_ASPECT, VIEW_HEIGHT, WIDTH, Camera, to_view
from logic.world.state import WorldState
from renderer.conditions.channels import CARRIED, ON, TRACKED
from renderer.conditions.history import Frame, History
from renderer.guide.pixels import Guide, PixelClass
from renderer.threads import follow_torch

_NEAREST = 1.0


def reproject(
    out: NDArray[np.uint8], past: History, state: WorldState, guide: Guide, relight: NDArray[np.float32]
) -> None:
    """`relight[a, b]` is how much brighter shade b is than shade a. Pixels that were hidden are left as they are."""
    pose, old_pose = state.player.pose, past.state.player.pose
    weapon_shift = float(np.floor(old_pose.x) - np.floor(pose.x)), float((old_pose.y - pose.y) * PIXEL_ASPECT)
    old, steps = past.guide, _steps_back(past.state, state)
    follow_torch()
    _carry(out, past.last, old.pixels, guide.pixels, old.camera, guide.camera, steps, weapon_shift, relight)
    out[VIEW_HEIGHT:, :, TRACKED] = ON


def _steps_back(before: WorldState, now: WorldState) -> NDArray[np.float64]:
    """For each actor, the way to where it was. One that was not there stays put."""
    old, new = before.actors.columns, now.actors.columns
    _, old_rows, new_rows = np.intersect1d(old["id"], new["id"], assume_unique=True, return_indices=True)
    steps = np.zeros((len(new), 3))
    for axis, name in enumerate("xyz"):
        steps[new_rows, axis] = old[name][old_rows] - new[name][new_rows]
    return steps


@njit(cache=True, fastmath=True, error_model="numpy", parallel=True)
def _carry(
    out: NDArray[np.uint8],
    frame: Frame,
    old_pixels: NDArray[np.void],
    pixels: NDArray[np.void],
    old_camera: Camera,
    camera: Camera,
    steps: NDArray[np.float64],
    weapon_shift: tuple[float, float],
    relight: NDArray[np.float32],
) -> None:
    for y in prange(VIEW_HEIGHT):
        for x in range(WIDTH):
            pixel = pixels[y, x]
            if pixel["kind"] == PixelClass.WEAPON:
                old_x, old_y = x + weapon_shift[0], y + weapon_shift[1]
            else:
                # Where in a pixel the engine samples: flats at its right edge, all else at its bottom left corner.
                is_flat = pixel["kind"] == PixelClass.FLOOR or pixel["kind"] == PixelClass.CEILING
                centre_x, centre_y = (CENTRE_X - 1, CENTRE_Y - 0.5) if is_flat else (CENTRE_X, CENTRE_Y - 1)
                depth = pixel["depth"]
                right, rise = (x - centre_x) * (depth / FOCAL_X), (centre_y - y) * (depth / FOCAL_Y)
                east = camera.x + depth * camera.cos + right * camera.sin
                north = camera.y + depth * camera.sin - right * camera.cos
                if pixel["kind"] == PixelClass.ACTOR:
                    row = pixel["surface"]
                    east, north, rise = east + steps[row, 0], north + steps[row, 1], rise + steps[row, 2]
                right, depth = to_view(old_camera, east, north)
                scale = 1 / max(depth, _NEAREST)
                old_x = centre_x + FOCAL_X * right * scale
                old_y = centre_y - FOCAL_Y * (rise + camera.z - old_camera.z) * scale
            if not (-0.5 < old_x < WIDTH - 0.5 and -0.5 < old_y < VIEW_HEIGHT - 0.5):
                continue
            was = old_pixels[int(old_y + 0.5), int(old_x + 0.5)]
            is_sprite = pixel["kind"] >= PixelClass.ACTOR
            if was["material"] == pixel["material"] if is_sprite else _same_surface(was, pixel):
                _sample(out, x, y, frame, old_x, old_y, relight[was["shade"], pixel["shade"]])


@njit(cache=True, inline="always")
def _same_surface(one: np.void, other: np.void) -> bool:
    return one["kind"] == other["kind"] and one["surface"] == other["surface"]


@njit(cache=True, inline="always", fastmath=True)
def _sample(out: NDArray[np.uint8], x: int, y: int, frame: Frame, old_x: float, old_y: float, gain: float) -> None:
    left, top = min(int(old_x), WIDTH - 2), min(int(old_y), VIEW_HEIGHT - 2)
    across, down = min(max(old_x - left, 0.0), 1.0), min(max(old_y - top, 0.0), 1.0)
    for channel in range(3):
        upper = frame[top, left, channel] * (1 - across) + frame[top, left + 1, channel] * across
        lower = frame[top + 1, left, channel] * (1 - across) + frame[top + 1, left + 1, channel] * across
        out[y, x, CARRIED + channel] = min(int((upper + (lower - upper) * down) * gain + 0.5), 255)
    out[y, x, TRACKED] = ON
