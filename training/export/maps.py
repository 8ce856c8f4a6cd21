"""Turns a G-buffer into the four kinds of control image that controlnet-aux's detectors make."""

import numpy as np
from numpy.typing import NDArray

from logic.world.camera import VIEW_HEIGHT
from logic.world.state import WorldState
from renderer.gbuffer.pixels import GBuffer, PixelClass

Picture = NDArray[np.uint8]  # (208, 320, 3)
# ADE20K's colours.
CLASSES = {
    "wall": (120, 120, 120),
    "floor": (80, 50, 50),
    "ceiling": (120, 120, 80),
    "sky": (6, 230, 230),
    "box": (0, 255, 20),
    "person": (150, 5, 61),
}
_NEAREST = 48.0  # map units: the depth that is white, and the weapon's
_STEP = 0.1  # the share by which depth must jump to be an edge


def depth_map(gbuffer: GBuffer, state: WorldState) -> Picture:
    """As MiDaS: inverse depth, stretched in each frame from black to white."""
    nearness = 1 / gbuffer.pixels["depth"][:VIEW_HEIGHT].clip(_NEAREST)
    return _grey((nearness - nearness.min()) / max(np.ptp(nearness), 1e-9) * 255)


def normal_map(gbuffer: GBuffer, state: WorldState) -> Picture:
    """As NormalBae: red is to the left, green is up, and blue is towards the camera."""
    pixels, camera = gbuffer.pixels[:VIEW_HEIGHT], gbuffer.camera
    x, y, z = (pixels[f"normal_{axis}"] / 127 for axis in "xyz")
    normals = np.stack([y * camera.cos - x * camera.sin, z, -x * camera.cos - y * camera.sin], 2)
    normals[pixels["kind"] >= PixelClass.SKY] = 0, 0, 1
    return np.rint((normals + 1) * 127.5).clip(0, 255).astype(np.uint8)


def class_map(gbuffer: GBuffer, state: WorldState) -> Picture:
    """ADE20K has no monsters: they and the player's hand are "person", and other actors "box"."""
    pixels = gbuffer.pixels[:VIEW_HEIGHT]
    classes, is_actor = pixels["kind"].copy(), pixels["kind"] == PixelClass.ACTOR
    classes[is_actor] += state.actors.columns["monster"][pixels["surface"][is_actor]]
    return np.array(list(CLASSES.values()), np.uint8)[classes]


def edge_map(gbuffer: GBuffer, state: WorldState) -> Picture:
    """As Canny: white lines a pixel wide on black. They are where shapes meet, and not in textures."""
    pixels = gbuffer.pixels[:VIEW_HEIGHT]
    edges = np.zeros(pixels.shape, bool)
    for one, other, marked in ((pixels[1:], pixels[:-1], edges[1:]), (pixels[:, 1:], pixels[:, :-1], edges[:, 1:])):
        bend = sum(abs(one[f"normal_{axis}"].astype(int) - other[f"normal_{axis}"]) for axis in "xyz")
        jump = abs(one["depth"] - other["depth"]) > _STEP * one["depth"]
        marked |= (one["kind"] != other["kind"]) | (bend > 32) | (jump & (one["surface"] != other["surface"]))
    return _grey(255 * edges)


def _grey(levels: NDArray[np.generic]) -> Picture:
    return levels.astype(np.uint8)[..., None].repeat(3, 2)


MAPS = {"depth": depth_map, "normal": normal_map, "class": class_map, "edge": edge_map}
