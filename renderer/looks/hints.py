"""What the look branch is told of each pixel. Training and play share it. No hint knows which look is set."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from logic.wad.level import Level
from logic.wad.surfaces import SKY_FLAT
from logic.world.camera import CENTRE_X, CENTRE_Y, FOCAL_X, FOCAL_Y, VIEW_HEIGHT, WIDTH, Camera
from logic.world.lights import RADIUS, RED, X, Y, Z, lights_of
from logic.world.materials import hue_of
from logic.world.state import WorldState
from logic.world.view import View
from renderer.appearance.look_up import LINEAR_RELIGHT, Appearance, Texels, colour_of
from renderer.buffers import Buffers
from renderer.conditions.history import Frame
from renderer.gbuffer.pixels import GBuffer, PixelClass, texel_of
from renderer.looks.shadows import bearing_of, cast_shadows, nearest_lights
from renderer.threads import follow_torch, signed

# Channels, each from 0 to 255. Three each:
COLOUR = 0  # the denoiser's frame
MIRRORED = 3  # on a floor, the part of that frame which lies opposite, across the floor's far edge
LAMPLIGHT = 6  # the point lights that reach the pixel, times its appearance
TINT = 9
# One each:
NEARNESS, SHADE, IS_SKY, IS_FLOOR = range(12, 16)
IS_OPEN = 16  # it lies under open sky
THROUGH_OPEN = 17  # it does, or the player does
FACING = 18  # how squarely it faces one fixed direction, high in the sky
# Noise, which a model this small cannot make for itself: streaks that fall, specks that drift, waves, and a flicker.
STREAKS, SPECKS, WAVES, FLICKER = range(19, 23)
HINTS = 23
HALF_NEAR = 256.0

_SUN = (0.55, 0.35, 0.76)
_NOISE = 256  # the side of a tile of it
_SLACK = 6.0  # by which a pixel may lie behind a wall and still be lit: pixels are placed to within this
_HINTS = Buffers((VIEW_HEIGHT, WIDTH, HINTS), np.uint8)


class _Scene(NamedTuple):
    pitch: float  # radians
    parallel: float
    clock: int
    open_surfaces: NDArray[np.bool_]
    open_actors: NDArray[np.bool_]
    is_outdoors: bool
    tints: NDArray[np.uint8]  # (actors, 3)
    lights: NDArray[np.float64]
    reaches: NDArray[np.float32]


def build_hints(
    frame: Frame, gbuffer: GBuffer, state: WorldState, view: View, appearance: Appearance | None
) -> NDArray[np.uint8]:
    """Returns (208, 320, HINTS). Without an `appearance`, lamps light the colours that the frame itself shows."""
    actors, (open_sectors, open_surfaces) = state.actors.columns, _under_sky(state.level)
    tints = np.zeros((len(actors), 3), np.uint8)
    for kind, colour in state.tints.items():
        tints[actors["kind"] == kind.encode()] = np.multiply(hue_of(colour), 255)
    lights = nearest_lights(lights_of(state), view.camera, bool(view.parallel))
    scene = _Scene(
        *(math.radians(view.pitch), float(view.parallel), state.clock),
        *(open_surfaces, open_sectors[actors["sector"]], bool(open_sectors[state.player.sector])),
        *(tints, lights, cast_shadows(lights, state.level.lines, state.sectors.columns)),
    )
    hints = _HINTS.take()
    follow_torch()
    _fill(hints, frame, gbuffer.pixels, view.camera, scene, appearance.texels if appearance else None, _noise())
    return hints


@lru_cache(4)
def _under_sky(level: Level) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """By sector, and by the G-buffer's surface."""
    sectors = np.array([ceiling == SKY_FLAT for _, ceiling in level.flats])
    return sectors, np.concatenate([sectors[level.sides["sector"]].repeat(3), sectors.repeat(2)])


@lru_cache(1)
def _noise() -> NDArray[np.uint8]:
    """Three tiles that wrap: streaks, specks and waves."""
    random, turns = np.random.default_rng(0), np.arange(_NOISE) * math.tau / _NOISE
    drops, flakes = (random.random((_NOISE, _NOISE)) ** power for power in (400, 250))
    streaks = np.max([np.roll(drops, (-row, row // 5), (0, 1)) * (1 - row / 16) for row in range(14)], 0)
    large = flakes * (random.random(flakes.shape) < 0.5)
    specks = np.max([flakes, *(np.roll(large, shift, (0, 1)) for shift in ((0, 1), (1, 0), (1, 1)))], 0)
    across, down = np.meshgrid(turns, turns)
    waves = np.sin(4 * across + 1.5 * np.sin(3 * down)) + np.sin(5 * down + 1.5 * np.sin(2 * across))
    return (255 * np.stack([streaks, specks, np.exp(-2 * waves**2)])).astype(np.uint8)


@njit(cache=True, parallel=True)
def _fill(
    out: NDArray[np.uint8],
    frame: Frame,
    pixels: NDArray[np.void],
    camera: Camera,
    scene: _Scene,
    texels: Texels | None,
    noise: NDArray[np.uint8],
) -> None:
    for y in prange(VIEW_HEIGHT):
        _describe_row(out[y], frame[y], pixels[y], signed(y), camera, scene, noise)
        if len(scene.lights):
            _light_row(out[y], pixels[y], signed(y), camera, scene, texels)
    _mirror(out, frame)


@njit(cache=True, fastmath=True, error_model="numpy")
def _describe_row(
    out: NDArray[np.uint8],
    colours: Frame,
    row: NDArray[np.void],
    y: int,
    camera: Camera,
    scene: _Scene,
    noise: NDArray[np.uint8],
) -> None:
    out.fill(0)
    clock, turned, wrap = scene.clock, int(camera.angle * FOCAL_X), _NOISE - 1
    flicker = int(128 + 70 * math.sin(clock * 0.31) + 50 * math.sin(clock * 0.83))
    sway = int(6 * math.sin(clock * 0.05 + y * 0.04))
    for x in range(WIDTH):
        pixel, hint = row[x], out[x]
        kind = pixel["kind"]
        is_open = kind == PixelClass.SKY or (kind == PixelClass.WEAPON and scene.is_outdoors)
        if kind == PixelClass.ACTOR:
            is_open = scene.open_actors[pixel["surface"]]
            for channel in range(3):
                hint[TINT + channel] = scene.tints[pixel["surface"], channel]
        elif kind < PixelClass.SKY:
            is_open = scene.open_surfaces[pixel["surface"]]
            hint[WAVES] = noise[2, pixel["v"] + clock // 2 & wrap, pixel["u"] + clock // 3 & wrap]
        for channel in range(3):
            hint[COLOUR + channel] = colours[x, channel]
        facing = pixel["normal_x"] * _SUN[0] + pixel["normal_y"] * _SUN[1] + pixel["normal_z"] * _SUN[2]
        hint[FACING] = int(2 * max(facing, 0)) if kind < PixelClass.SKY else 128
        hint[NEARNESS], hint[SHADE] = int(255 * HALF_NEAR / (HALF_NEAR + pixel["depth"])), 255 - 8 * pixel["shade"]
        hint[IS_SKY], hint[IS_FLOOR] = 255 * (kind == PixelClass.SKY), 255 * (kind == PixelClass.FLOOR)
        hint[IS_OPEN], hint[THROUGH_OPEN] = 255 * is_open, 255 * (is_open or scene.is_outdoors)
        hint[STREAKS] = noise[0, y - 15 * clock & wrap, x - turned + 3 * clock & wrap]
        hint[SPECKS], hint[FLICKER] = noise[1, y - clock & wrap, x - turned + sway & wrap], flicker


@njit(cache=True, fastmath=True, error_model="numpy")
def _light_row(
    out: NDArray[np.uint8], row: NDArray[np.void], y: int, camera: Camera, scene: _Scene, texels: Texels | None
) -> None:
    lights, level, tilt = scene.lights, math.cos(scene.pitch), math.sin(scene.pitch)
    for x in range(WIDTH):
        pixel = row[x]
        if pixel["kind"] == PixelClass.SKY or (texels is not None and not texels.known[pixel["material"]]):
            continue
        size, ahead = scene.parallel or pixel["depth"], pixel["depth"] - scene.parallel
        right, up = (x + 0.5 - CENTRE_X) / FOCAL_X * size, (CENTRE_Y - y - 0.75) / FOCAL_Y * size
        along, z = ahead * level - up * tilt, camera.z + ahead * tilt + up * level
        east, north = (
            camera.x + along * camera.cos + right * camera.sin,
            camera.y + along * camera.sin - right * camera.cos,
        )
        red = green = blue = 0.0
        for number in range(len(lights)):
            dx, dy, dz = east - lights[number, X], north - lights[number, Y], z - lights[number, Z]
            square, radius = dx * dx + dy * dy + dz * dz, lights[number, RADIUS]
            if square < radius**2 and dx * dx + dy * dy < (scene.reaches[number, bearing_of(dx, dy)] + _SLACK) ** 2:
                facing = -(dx * pixel["normal_x"] + dy * pixel["normal_y"] + dz * pixel["normal_z"]) / 127
                facing = facing / math.sqrt(square + 1) if pixel["kind"] < PixelClass.SKY else 0.5
                share = (1 - square / radius**2) ** 2 * (0.35 + 0.65 * facing) * (facing > 0)
                red, green = red + share * lights[number, RED], green + share * lights[number, RED + 1]
                blue += share * lights[number, RED + 2]
        if red + green + blue:
            dimming = 1 / (1 + 0.6 * max(red, green, blue))  # or a burst of plasma would turn the room white
            for channel, light in enumerate((red, green, blue)):
                if texels is None:
                    albedo = min(int(out[x, COLOUR + channel] * LINEAR_RELIGHT[pixel["shade"], 0]), 255)
                else:
                    at = texel_of(texels.shapes[pixel["material"]], pixel["u"], pixel["v"])
                    albedo = colour_of(texels, at, 0, channel)
                out[x, LAMPLIGHT + channel] = min(int(light * dimming * (albedo + 16)), 255)


@njit(cache=True)
def _mirror(out: NDArray[np.uint8], frame: Frame) -> None:
    """It is exact for an upright wall at the floor's edge."""
    edges = np.zeros(WIDTH, np.int64)
    for y in range(VIEW_HEIGHT):
        for x in range(WIDTH):
            if not out[y, x, IS_FLOOR]:
                edges[x] = y + 1
            else:
                for channel in range(3):
                    out[y, x, MIRRORED + channel] = frame[max(2 * edges[x] - 1 - y, 0), x, channel]
