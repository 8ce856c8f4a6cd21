"""The one function that builds the model's inputs, in training and in play."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.world.action import Action
from logic.world.camera import HEIGHT, WIDTH, Camera
from logic.world.state import Style, WorldState
from renderer.appearance.look_up import Appearance
from renderer.appearance.memory import SurfaceMemory
from renderer.conditions import channels
from renderer.conditions.channels import BEFORE_LAST, CARRIED, CLASS, DEPTH, LAST, NORMAL, ON, SHADE, STYLES
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import CONTEXT, Frame, History
from renderer.conditions.reprojection import reproject
from renderer.conditions.vector import action_vector, build_vector
from renderer.guide.pixels import Guide

_HALF_NEAR = 128.0  # the depth that is coded as half of the range


@dataclass(frozen=True)
class Conditions:
    pixels: NDArray[np.uint8]  # (240, 320, CHANNELS)
    vector: NDArray[np.float32]  # (VECTOR_SIZE,)
    has_unknown_surfaces: bool = True  # some wall, flat or sky has no learned or dreamed appearance


def build_conditions(
    grounding: Grounding,
    state: WorldState,
    action: Action,
    guide: Guide,
    past: History | None,
    appearance: Appearance,
    memory: SurfaceMemory | None,
    context: int = CONTEXT,
) -> Conditions:
    pixels = np.zeros((HEIGHT, WIDTH, channels.CHANNELS), np.uint8)
    unknown = True
    if past:
        _copy_frames(pixels, past.last, past.before_last)
    if grounding >= Grounding.GEOMETRY:
        _describe_geometry(pixels, guide.pixels, guide.camera)
        if past:
            reproject(pixels, past, state, guide, appearance.relight)
        if grounding == Grounding.MATERIALS:
            unknown = appearance.look_up(guide, pixels)
        if memory and unknown:
            memory.recall(guide, pixels, appearance.relight)
    vector = build_vector(grounding, state, action, past)
    if context < CONTEXT:
        pixels[..., BEFORE_LAST : BEFORE_LAST + 3] = 0
    elif context > CONTEXT:
        frames, actions = zip(*_earlier(past, context - CONTEXT), strict=True)
        pixels = np.concatenate([pixels, *frames], 2)
        vector = np.concatenate([vector, *map(action_vector, actions)], dtype=np.float32)
    return Conditions(pixels, vector, unknown)


def _earlier(past: History | None, count: int) -> list[tuple[Frame, Action]]:
    """A history that is still short is filled up as if the player had stood still before it."""
    if not past:
        return [(np.zeros((HEIGHT, WIDTH, 3), np.uint8), Action())] * count
    oldest = past.earlier[-1][0] if past.earlier else past.before_last
    return [*past.earlier, *[(oldest, Action())] * count][:count]


@njit(cache=True)
def _copy_frames(out: NDArray[np.uint8], last: Frame, before_last: Frame) -> None:
    for y in range(HEIGHT):
        for x in range(WIDTH):
            for channel in range(3):
                out[y, x, CARRIED + channel] = out[y, x, LAST + channel] = last[y, x, channel]
                out[y, x, BEFORE_LAST + channel] = before_last[y, x, channel]


@njit(cache=True, fastmath=True, error_model="numpy")
def _describe_geometry(out: NDArray[np.uint8], pixels: NDArray[np.void], camera: Camera) -> None:
    for y in range(HEIGHT):
        for x in range(WIDTH):
            pixel = pixels[y, x]
            out[y, x, DEPTH] = int(ON * _HALF_NEAR / (_HALF_NEAR + pixel["depth"]))
            out[y, x, SHADE] = ON - 8 * pixel["shade"]
            out[y, x, CLASS] = 36 * (pixel["kind"] + 1)
            out[y, x, NORMAL] = int(128 + pixel["normal_x"] * camera.sin - pixel["normal_y"] * camera.cos)
            out[y, x, NORMAL + 1] = 128 + pixel["normal_z"]
            if pixel["style"] != Style.SOLID:
                out[y, x, STYLES + pixel["style"] - 1] = ON
