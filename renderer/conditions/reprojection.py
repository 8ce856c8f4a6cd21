"""Moves the last frame to the new pose, so that each pixel starts from what the same point looked like."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.world.camera import (
    CENTRE_X,
    CENTRE_Y,
    FOCAL_X,
    FOCAL_Y,
    HEIGHT,
    PIXEL_ASPECT,
    VIEW_HEIGHT,
    WIDTH,
    Camera,
    to_view,
)
from logic.world.state import WorldState
from renderer.conditions.history import Frame, Past
from renderer.conditions.pixel_fields import STANDARD
from renderer.conditions.spec import ON
from renderer.gbuffer.pixels import GBuffer, PixelClass

REPROJECTED, TRACKED = STANDARD.starts("reprojected", "tracked")
NEAREST = 1.0
_BITS = 6  # of a place within a pixel
PARTS, _FIELD = 1 << _BITS, 8 + 2 * _BITS
_f = np.float32


class Motion(NamedTuple):
    """The last frame, and how things have moved since."""

    frame: Frame
    pixels: NDArray[np.void]  # its guide's
    steps: NDArray[np.float64]  # (actors, 3), the way to where each was
    weapon_x: float
    weapon_y: float
    relight: NDArray[np.float32]  # [a, b] is how much brighter shade b is than shade a

    @staticmethod
    def of(past: Past, state: WorldState, relight: NDArray[np.float32]) -> "Motion":
        pose, old_pose = state.player.pose, past.state.player.pose
        shift = float(math.floor(old_pose.x) - math.floor(pose.x)), float((old_pose.y - pose.y) * PIXEL_ASPECT)
        return Motion(
            np.ascontiguousarray(past.last), past.gbuffer.pixels, _steps_back(past.state, state), *shift, relight
        )


def reproject(past: Past, state: WorldState, gbuffer: GBuffer, relight: NDArray[np.float32]) -> tuple[Frame, NDArray]:
    """Returns the last frame at the new pose, and where that shows the same point of the same thing."""
    motion, out = Motion.of(past, state, relight), np.zeros((HEIGHT, WIDTH, STANDARD.channels), np.uint8)
    for y in range(HEIGHT):
        reproject_row(out[y], gbuffer.pixels[y], y, motion, past.gbuffer.camera, gbuffer.camera)
    return out[..., STANDARD["reprojected"]], out[..., TRACKED] > 0


def _steps_back(before: WorldState, now: WorldState) -> NDArray[np.float64]:
    """For each actor, the way to where it was. One that was not there stays put."""
    old, new = before.actors.columns, now.actors.columns
    if np.array_equal(old["id"], new["id"]):
        return np.stack([old[name] - new[name] for name in "xyz"], 1, dtype=np.float64)
    _, old_rows, new_rows = np.intersect1d(old["id"], new["id"], assume_unique=True, return_indices=True)
    steps = np.zeros((len(new), 3))
    for axis, name in enumerate("xyz"):
        steps[new_rows, axis] = old[name][old_rows] - new[name][new_rows]
    return steps


@njit(cache=True)
def reproject_row(
    out: NDArray[np.uint8], row: NDArray[np.void], y: int, past: Motion, old_camera: Camera, camera: Camera
) -> None:
    if y >= VIEW_HEIGHT:
        for x in range(WIDTH):
            out[x, TRACKED] = ON
    else:
        places = _old_places(row, y, old_camera, camera, past.steps, (past.weapon_x, past.weapon_y))
        _carry_row(out, row, places, past.frame, past.pixels, past.relight)


@njit(cache=True, fastmath=True, error_model="numpy")
def _old_places(
    row: NDArray[np.void],
    y: int,
    old_camera: Camera,
    camera: Camera,
    steps: NDArray[np.float64],
    weapon_shift: tuple[float, float],
) -> NDArray[np.int32]:
    """(2, WIDTH): where each pixel was in the last frame, in parts of a pixel."""
    depths, flat = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32)
    eye = np.empty((3, WIDTH), np.float32)  # in the old view: to its right, along it, and above it
    eye_right, eye_ahead = to_view(old_camera, camera.x, camera.y)
    for x in range(WIDTH):
        pixel = row[x]
        eye[0, x], eye[1, x], eye[2, x] = eye_right, eye_ahead, camera.z - old_camera.z
        depths[x], flat[x] = pixel["depth"], (pixel["kind"] == PixelClass.FLOOR) | (pixel["kind"] == PixelClass.CEILING)
        if pixel["kind"] == PixelClass.ACTOR:
            actor = pixel["surface"]
            eye[0, x], eye[1, x] = to_view(old_camera, camera.x + steps[actor, 0], camera.y + steps[actor, 1])
            eye[2, x] += steps[actor, 2]
    cos, sin = _f(np.cos(camera.angle - old_camera.angle)), _f(np.sin(camera.angle - old_camera.angle))
    places = np.empty((2, WIDTH), np.int32)
    for x in range(WIDTH):
        # Where in a pixel the engine samples: flats at its right edge, all else at its bottom left corner.
        centre_x, centre_y = _f(CENTRE_X) - flat[x], _f(CENTRE_Y - 1) + _f(0.5) * flat[x]
        right, rise = (_f(x) - centre_x) * depths[x] / _f(FOCAL_X), (centre_y - _f(y)) * depths[x] / _f(FOCAL_Y)
        scale = _f(1) / max(eye[1, x] + depths[x] * cos + right * sin, _f(NEAREST))
        places[0, x] = _in_parts(centre_x + _f(FOCAL_X) * (eye[0, x] + right * cos - depths[x] * sin) * scale)
        places[1, x] = _in_parts(centre_y - _f(FOCAL_Y) * (eye[2, x] + rise) * scale)
    for x in range(WIDTH):
        if row[x]["kind"] == PixelClass.WEAPON:
            places[0, x], places[1, x] = _in_parts(_f(x + weapon_shift[0])), _in_parts(_f(y + weapon_shift[1]))
    return places


@njit(cache=True, fastmath=True, inline="always")
def _in_parts(place: np.float32) -> np.int32:
    return np.int32(np.floor(min(max(place, _f(-1)), _f(WIDTH)) * _f(PARTS) + _f(0.5)))


@njit(cache=True, fastmath=True)
def _carry_row(
    out: NDArray[np.uint8],
    row: NDArray[np.void],
    places: NDArray[np.int32],
    frame: Frame,
    old_pixels: NDArray[np.void],
    relight: NDArray[np.float32],
) -> None:
    """Indices are unsigned, or numba would test each for wrapping."""
    colours, before = frame.reshape(-1), old_pixels.reshape(-1)
    for x in range(WIDTH):
        pixel, old_x, old_y = row[x], places[0, x], places[1, x]
        column, line = np.uintp(old_x + PARTS // 2 >> _BITS), np.uintp(old_y + PARTS // 2 >> _BITS)
        if column >= np.uintp(WIDTH) or line >= np.uintp(VIEW_HEIGHT):
            continue
        was = before[line * np.uintp(WIDTH) + column]
        if pixel["kind"] >= PixelClass.ACTOR:
            if was["material"] != pixel["material"]:
                continue
        elif was["kind"] != pixel["kind"] or was["surface"] != pixel["surface"]:
            continue
        # On the last column or row, the neighbour that does not belong gets no weight.
        old_x, old_y = min(max(old_x, 0), (WIDTH - 1) * PARTS), min(max(old_y, 0), (VIEW_HEIGHT - 1) * PARTS)
        at, across, down = 3 * ((old_y >> _BITS) * WIDTH + (old_x >> _BITS)), old_x % PARTS, old_y % PARTS
        upper = _spread(colours, at) * (PARTS - across) + _spread(colours, at + 3) * across
        lower = _spread(colours, at + 3 * WIDTH) * (PARTS - across) + _spread(colours, at + 3 * WIDTH + 3) * across
        mean, gain = upper * (PARTS - down) + lower * down, int(relight[was["shade"], pixel["shade"]] * _f(1 << 16))
        for channel in range(3):
            lit = (mean >> _FIELD * channel & (1 << _FIELD) - 1) * gain
            out[x, REPROJECTED + channel] = min((lit >> 15 + 2 * _BITS) + 1 >> 1, 255)
        out[x, TRACKED] = ON


@njit(cache=True, inline="always")
def _spread(colours: NDArray[np.uint8], at: int) -> int:
    """A colour's channels in one number, far enough apart to be weighted all at once."""
    red, green, blue = colours[np.uintp(at)], colours[np.uintp(at + 1)], colours[np.uintp(at + 2)]
    return np.int64(red) | np.int64(green) << _FIELD | np.int64(blue) << 2 * _FIELD  # type: ignore[return-value]
