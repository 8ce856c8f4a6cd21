"""The one function that builds the model's inputs, in training and in play."""

from dataclasses import dataclass

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from logic.world.action import Action
from logic.world.camera import HEIGHT, WIDTH, Camera
from logic.world.state import Style, WorldState
from renderer.appearance.look_up import Appearance, Texels, look_up_row
from renderer.appearance.memory import SurfaceMemory
from renderer.buffers import Buffers
from renderer.conditions import channels
from renderer.conditions.channels import BEFORE_LAST, CARRIED, CLASS, DEPTH, LAST, NORMAL, ON, SHADE, STYLES
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import CONTEXT, Frame, History
from renderer.conditions.reprojection import Past, reproject_row
from renderer.conditions.vector import action_vector, build_vector
from renderer.gbuffer.pixels import GBuffer
from renderer.threads import follow_torch, signed

HALF_NEAR = 128.0  # the depth that is coded as half of the range
_PIXELS, _BLACK = Buffers((HEIGHT, WIDTH, channels.CHANNELS), np.uint8), np.zeros((HEIGHT, WIDTH, 3), np.uint8)


@dataclass(frozen=True)
class Conditions:
    pixels: NDArray[np.uint8]  # (240, 320, CHANNELS)
    vector: NDArray[np.float32]  # (VECTOR_SIZE,)
    has_unknown_surfaces: bool = True  # some wall, flat or sky has no learned or dreamed appearance


def build_conditions(
    grounding: Grounding,
    state: WorldState,
    action: Action,
    gbuffer: GBuffer,
    past: History | None,
    appearance: Appearance,
    memory: SurfaceMemory | None,
    context: int = CONTEXT,
) -> Conditions:
    pixels = _PIXELS.take()
    history = past or History(_BLACK, _BLACK, state, action, gbuffer)
    frames = Past.of(history, state, appearance.relight), np.ascontiguousarray(history.before_last)
    asked = grounding >= Grounding.GEOMETRY, past is not None, grounding == Grounding.MATERIALS
    follow_torch()
    unknown = _fill(
        pixels,
        *asked,
        gbuffer.pixels,
        gbuffer.behind,
        gbuffer.camera,
        history.gbuffer.camera,
        *frames,
        appearance.texels,
    )
    if grounding >= Grounding.GEOMETRY and memory and unknown:
        memory.recall(gbuffer, pixels, appearance.relight)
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
        return [(_BLACK, Action())] * count
    oldest = past.earlier[-1][0] if past.earlier else past.before_last
    return [*past.earlier, *[(oldest, Action())] * count][:count]


@njit(cache=True, parallel=True)
def _fill(
    out: NDArray[np.uint8],
    has_geometry: bool,
    has_past: bool,
    has_materials: bool,
    pixels: NDArray[np.void],
    behind: NDArray[np.void],
    camera: Camera,
    old_camera: Camera,
    past: Past,
    before_last: Frame,
    texels: Texels,
) -> bool:
    """All channels in one pass, while a row is in the cache. Returns whether some surface has no appearance."""
    unknown = 0
    for y in prange(HEIGHT):
        _copy_frames(out[y], past.frame[y], before_last[y])
        if has_geometry:
            _describe_geometry(out[y], pixels[y], camera)
            if has_past:
                reproject_row(out[y], pixels[y], signed(y), past, old_camera, camera)
        unknown += not has_materials or look_up_row(out[y], pixels[y], behind[y], signed(y), texels)
    return unknown > 0


@njit(cache=True)
def _copy_frames(out: NDArray[np.uint8], last: Frame, before_last: Frame) -> None:
    out.fill(0)
    for x in range(WIDTH):
        for channel in range(3):
            out[x, CARRIED + channel] = out[x, LAST + channel] = last[x, channel]
            out[x, BEFORE_LAST + channel] = before_last[x, channel]


@njit(cache=True, fastmath=True, error_model="numpy")
def _describe_geometry(out: NDArray[np.uint8], row: NDArray[np.void], camera: Camera) -> None:
    for x in range(WIDTH):
        pixel = row[x]
        out[x, DEPTH] = int(ON * HALF_NEAR / (HALF_NEAR + pixel["depth"]))
        out[x, SHADE] = ON - 8 * pixel["shade"]
        out[x, CLASS] = 36 * (pixel["kind"] + 1)
        out[x, NORMAL] = int(128 + pixel["normal_x"] * camera.sin - pixel["normal_y"] * camera.cos)
        out[x, NORMAL + 1] = 128 + pixel["normal_z"]
        if pixel["style"] != Style.SOLID:
            out[x, STYLES + pixel["style"] - 1] = ON
