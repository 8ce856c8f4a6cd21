"""The projection that makes our pixels line up with ViZDoom's at 320x240."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from logic.world.state import Player

WIDTH, HEIGHT, VIEW_HEIGHT = 320, 240, 208
CENTRE_X, CENTRE_Y = 160.0, 104.0
FOCAL_X, FOCAL_Y = 160.0, 192.0
PIXEL_ASPECT = FOCAL_Y / FOCAL_X
ANGLE_STEPS = 8192
NEAREST_SPRITE = 4.0
WEAPON_HORIZON = 67.625  # the row of a resting weapon's canvas that lies at the view's centre


class Camera(NamedTuple):
    x: float
    y: float
    z: float
    angle: float  # radians
    cos: float
    sin: float

    @staticmethod
    def of(player: Player) -> "Camera":
        # The engine turns its view in whole steps, and looks along the middle of one.
        # The epsilon undoes rounding in its degrees.
        angle = (math.floor(player.angle / 360 * ANGLE_STEPS + 1e-4) + 0.5) * math.tau / ANGLE_STEPS
        return Camera(float(player.x), float(player.y), float(player.eye_z), angle, math.cos(angle), math.sin(angle))


@njit(cache=True, inline="always")
def to_view(camera: Camera, x: float, y: float) -> tuple[float, float]:
    """How far a map point is to the right of the view axis, and how far along it."""
    dx, dy = x - camera.x, y - camera.y
    return dx * camera.sin - dy * camera.cos, dx * camera.cos + dy * camera.sin


@njit(cache=True)
def sprite_rotation(camera: Camera, x: float, y: float, facing: float) -> int:
    """Which of an actor's eight sides the camera sees; 0 is its front."""
    bearing = math.degrees(math.atan2(y - camera.y, x - camera.x))
    return int((bearing - facing + 202.5) % 360 // 45) % 8


@njit(cache=True)
def place_sprite(
    camera: Camera, right: float, depth: float, z: float, shape: np.void, mirrored: bool, across: float, down: float
) -> tuple[int, int, float, float]:
    """A billboard's first column, the column after its last, its texel row at screen row 0, and texels a row.

    One texel is `across` map units wide and `down` high.
    """
    edge = right - across * (shape["width"] - shape["left"] - 1 if mirrored else shape["left"])
    first = math.floor(CENTRE_X + edge * FOCAL_X / depth)
    end = math.floor(CENTRE_X + (edge + across * shape["width"]) * FOCAL_X / depth)
    step = depth / FOCAL_Y
    return first, end, (z + down * shape["top"] - camera.z + (1 - CENTRE_Y) * step) / down, step / down


@njit(cache=True)
def weapon_row(y: int, lowered: float) -> float:
    """The row of the weapon's canvas that screen row `y` shows."""
    return (y + 1 - CENTRE_Y) / PIXEL_ASPECT + WEAPON_HORIZON - lowered
