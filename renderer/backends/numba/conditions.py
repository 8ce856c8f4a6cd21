"""Builds a model's conditions on the CPU, in training and in play."""

from functools import cache

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from logic.world.camera import HEIGHT, WIDTH, Camera
from logic.world.state import Style
from renderer.appearance.look_up import Texels, look_up_row
from renderer.appearance.tinting import tint_appearance
from renderer.buffers import Buffers
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import CONTEXT, Frame, Past
from renderer.conditions.pixel_fields import HALF_NEAR, STANDARD
from renderer.conditions.reprojection import Motion, reproject_row
from renderer.conditions.request import Request
from renderer.conditions.spec import ON, Conditions, ConditionSpec
from renderer.threads import follow_torch, signed

REPROJECTED, LAST, BEFORE_LAST = STANDARD.starts("reprojected", "last", "before_last")
STYLES, NEARNESS, LIGHT, CLASS, NORMAL = STANDARD.starts("styles", "nearness", "light", "class", "normal")
_BLACK = np.zeros((HEIGHT, WIDTH, 3), np.uint8)


def build_conditions(request: Request) -> Conditions:
    return select_conditions(request, build_standard(request)[0])


def build_standard(request: Request) -> tuple[NDArray[np.uint8], bool]:
    """Returns all the standard pixel fields, and whether some wall, flat or sky has no appearance."""
    (state, _, gbuffer), level, pixels = request.tic, request.level, _buffers(STANDARD.channels).take()
    if not request.spec.pixels:
        return pixels, True
    past = request.past or Past(_BLACK, _BLACK, *request.tic)
    before_last = np.ascontiguousarray(past.before_last if request.spec.context >= CONTEXT else _BLACK)
    asked = level >= Grounding.GEOMETRY, request.past is not None, level == Grounding.MATERIALS
    views = gbuffer.pixels, gbuffer.behind, gbuffer.camera, past.gbuffer.camera
    history = Motion.of(past, state, request.relight), before_last
    follow_torch()
    unknown = _fill(pixels, *asked, *views, *history, request.appearance.texels)  # type: ignore[arg-type]
    if level == Grounding.MATERIALS:
        tint_appearance(pixels, gbuffer, request.appearance)
    if request.memory and unknown:
        request.memory.recall(gbuffer, pixels, request.relight)
    return pixels, unknown


def select_conditions(request: Request, standard: NDArray[np.uint8]) -> Conditions:
    """Takes the standard fields that the model wants, and computes its others."""
    spec, pixels = request.spec, standard
    if spec.pixels != STANDARD.pixels:
        pixels = _buffers(spec.channels).take()
        _take_channels(pixels, standard, _standard_channels(spec))
        for field in spec.pixels:
            if field.compute:
                pixels[..., spec[field.name]] = request.compute(field) if request.level >= field.level else 0
    return Conditions(spec, pixels, request.vector())


@cache
def _buffers(channels: int) -> Buffers:
    return Buffers((HEIGHT, WIDTH, channels), np.uint8)


@cache
def _standard_channels(spec: ConditionSpec) -> NDArray[np.uint64]:
    """For each of the spec's channels, the standard one that it is. A field that is computed apart gets the first."""
    channels = np.zeros(spec.channels, np.uint64)
    for field in spec.pixels:
        if not field.compute:
            channels[spec[field.name]] = np.arange(STANDARD.channels)[STANDARD[field.name]]
    return channels


@njit(cache=True, parallel=True)
def _take_channels(out: NDArray[np.uint8], standard: NDArray[np.uint8], channels: NDArray[np.uint64]) -> None:
    for y in prange(HEIGHT):
        for x in range(WIDTH):
            for channel in range(len(channels)):
                out[y, x, channel] = standard[y, x, channels[channel]]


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
    past: Motion,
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
            out[x, REPROJECTED + channel] = out[x, LAST + channel] = last[x, channel]
            out[x, BEFORE_LAST + channel] = before_last[x, channel]


@njit(cache=True, fastmath=True, error_model="numpy")
def _describe_geometry(out: NDArray[np.uint8], row: NDArray[np.void], camera: Camera) -> None:
    for x in range(WIDTH):
        pixel = row[x]
        out[x, NEARNESS] = int(ON * HALF_NEAR / (HALF_NEAR + pixel["depth"]))
        out[x, LIGHT] = ON - 8 * pixel["shade"]
        out[x, CLASS] = 36 * (pixel["kind"] + 1)
        out[x, NORMAL] = int(128 + pixel["normal_x"] * camera.sin - pixel["normal_y"] * camera.cos)
        out[x, NORMAL + 1] = 128 + pixel["normal_z"]
        if pixel["style"] != Style.SOLID:
            out[x, STYLES + pixel["style"] - 1] = ON
