"""`Scene`: a level as it is to be drawn in one tic. Both rasterisers draw from it."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.wad.art import Art
from logic.wad.surfaces import FAKES_ONLY_THE_FLOOR
from logic.world.scrolling import timers
from logic.world.state import WorldState

OPEN_SKY = -1  # in place of a flat's material
_SKY_COLUMNS = 1024  # in a full turn, unless the picture is wider
_SKY_HORIZON, _TALL_SKY = -28, 200  # ViZDoom's row at the horizon; a taller sky ends this far above it
_SKY_TURN = 64  # of a side's offset, for one column of the sky that it gives
DRAWN_SECTOR = np.dtype(
    [
        ("floor", "f8"),
        ("ceiling", "f8"),
        ("true_floor", "f8"),  # textures hang from these two, which deep water does not change
        ("true_ceiling", "f8"),
        ("light", "i4"),
        ("true_light", "i4"),  # which a middle texture between two sectors keeps under water
        ("flash", "i4"),  # what a muzzle flash adds to any light here
        ("actor_light", "i4"),  # with the flash
        ("source", "i4"),  # the sector whose colours it has
        ("is_foggy", "?"),  # nothing is full bright in fog
        ("clips_actors", "?"),  # its floor or its ceiling is the surface of water
    ],
    align=True,
)
# A flat's texel is `across` and `down` times (x, y, 1). A sky's is `across` times (turns, 0, 1), and `down` times
# (0, rows below the horizon, 1).
DRAWN_PLANE = np.dtype([("across", "f8", 3), ("down", "f8", 3), ("light", "i4"), ("sky", "i4")], align=True)


class Scene(NamedTuple):
    lines: NDArray[np.void]
    sides: NDArray[np.void]
    sectors: NDArray[np.void]  # DRAWN_SECTOR
    walls: NDArray[np.int32]  # (sides, 3) materials: UPPER, LOWER, MIDDLE
    flats: NDArray[np.int32]  # (sectors, 2) materials: floor, ceiling
    planes: NDArray[np.void]  # (sectors + 1, 2) DRAWN_PLANE; the last is the sky outside the map
    timers: NDArray[np.float64]
    scales: NDArray[np.float64]  # of each material, as `Art` has them


def build_scene(
    art: Art,
    state: WorldState,
    eye_z: float,
    walls: NDArray[np.int32],
    flats: NDArray[np.int32],
    sky: tuple[int, float],
) -> Scene:
    """From the materials that show in this tic, and the columns that the sky has drifted. It changes `flats`."""
    level, now, surfaces = state.level, state.sectors.columns, state.level.surfaces
    sectors, planes = np.zeros(len(now), DRAWN_SECTOR), np.zeros((len(now) + 1, 2), DRAWN_PLANE)
    _lay_sectors(sectors, flats, now, surfaces.rooms, state.player.sector, eye_z, state.player.pose.light)
    scene = Scene(
        level.lines,
        level.sides,
        sectors,
        walls,
        flats,
        planes,
        timers(level, now, state.clock, state.scrolled),
        art.scales,
    )
    _lay_planes(scene, surfaces.planes, surfaces.rooms, now, art.shapes, *sky)
    return scene


@njit(cache=True)
def _lay_sectors(
    sectors: NDArray[np.void],
    flats: NDArray[np.int32],
    now: NDArray[np.void],
    rooms: NDArray[np.void],
    viewer: int,
    eye_z: float,
    flash: int,
) -> None:
    """Deep water draws a sector at another's heights and, from beyond those, with the other's flats and light."""
    around = rooms[viewer]["heights_from"]
    is_under = around >= 0 and eye_z <= now[around]["floor"]
    is_over = around >= 0 and eye_z >= now[around]["ceiling"]
    for index in range(len(now)):
        sector, own, control = sectors[index], now[index], rooms[index]["heights_from"]
        sector["floor"] = sector["true_floor"] = own["floor"]
        sector["ceiling"] = sector["true_ceiling"] = own["ceiling"]
        sector["source"], sector["clips_actors"], sector["true_light"] = index, control >= 0, own["light"]
        if control >= 0:
            other, has_ceiling = now[control], not rooms[index]["heights_flags"] & FAKES_ONLY_THE_FLOOR
            if is_under:
                sector["ceiling"], sector["source"] = other["floor"], control
                flats[index, 0] = flats[control, 0]
                flats[index, 1] = flats[control, int(flats[control, 1] != OPEN_SKY)]
            elif is_over and has_ceiling and own["ceiling"] > other["ceiling"]:
                sector["floor"], sector["source"] = other["ceiling"], control
                flats[index, 0] = flats[control, int(flats[control, 0] == OPEN_SKY)]
                flats[index, 1] = flats[control, 1]
            else:
                sector["floor"], sector["ceiling"] = other["floor"], other["ceiling"] if has_ceiling else own["ceiling"]
        sector["light"], sector["is_foggy"] = now[sector["source"]]["light"], rooms[sector["source"]]["fade"] != 0
        sector["flash"] = 0 if sector["is_foggy"] else flash


@njit(cache=True)
def _lay_planes(
    scene: Scene,
    given: NDArray[np.void],
    rooms: NDArray[np.void],
    now: NDArray[np.void],
    shapes: NDArray[np.void],
    sky: int,
    sky_shift: float,
) -> None:
    usual = scene.planes[-1, 1]
    _lay_sky(usual, sky, shapes, scene.scales)
    usual["across"][2] = sky_shift
    for index in range(len(now)):
        sector, room = scene.sectors[index], rooms[index]
        own_sky = scene.walls[room["sky_side"], 0] * (room["sky_side"] >= 0)
        for overhead in range(2):
            own, material = given[sector["source"], overhead], scene.flats[index, overhead]
            plane = scene.planes[index, overhead]
            if material != OPEN_SKY:
                _lay_flat(plane, own, scene.scales[material], scene.timers[own["timer"]])
            elif own_sky:
                _lay_sky(plane, own_sky, shapes, scene.scales)
                _turn_sky(plane, scene, room["sky_side"], room["sky_is_flipped"])
            else:
                scene.planes[index, overhead] = usual
            light = own["light"] + now[own["light_from"]]["light"] * (not own["has_own_light"])
            plane["light"] = sector["flash"] + (min(max(light, 0), 255) if own["light"] else light)
        sector["actor_light"] = scene.planes[index, int(scene.flats[index, 1] == OPEN_SKY)]["light"]


@njit(cache=True)
def _lay_flat(plane: np.void, own: np.void, scales: NDArray[np.float64], time: float) -> None:
    cos, sin = (math.cos(own["angle"]), math.sin(own["angle"])) if own["angle"] else (1.0, 0.0)
    wide, tall = own["scales"][0] * scales[0], own["scales"][1] * scales[1]
    across, down = plane["across"], plane["down"]
    across[0], across[1], across[2] = wide * cos, -wide * sin, wide * (own["offsets"][0] + own["scroll"][0] * time)
    down[0], down[1], down[2] = -tall * sin, -tall * cos, tall * (own["offsets"][1] + own["scroll"][1] * time)


@njit(cache=True)
def _lay_sky(plane: np.void, material: int, shapes: NDArray[np.void], scales: NDArray[np.float64]) -> None:
    width, height = shapes[material]["width"], shapes[material]["height"]
    wide, tall = scales[material, 0], scales[material, 1]
    rows = height / abs(tall)
    horizon = _TALL_SKY - rows if rows > _TALL_SKY else _SKY_HORIZON if 128 <= rows < _TALL_SKY else 0
    plane["sky"], plane["across"][0] = material, max(width, _SKY_COLUMNS * abs(wide))
    plane["down"][1], plane["down"][2] = abs(tall), horizon * abs(tall) + height


@njit(cache=True)
def _turn_sky(plane: np.void, scene: Scene, index: int, is_flipped: bool) -> None:
    """MBF's transferred sky moves with the offsets of the side that gives it."""
    side = scene.sides[index]
    time = scene.timers[side["timer"]]
    plane["across"][0] *= -1 if is_flipped else 1
    plane["across"][2] = -(side["offsets"][0, 0] + side["scroll"][0] * time) / _SKY_TURN
    plane["down"][2] = (side["offsets"][0, 1] + side["scroll"][1] * time + _SKY_HORIZON) * plane["down"][1]
