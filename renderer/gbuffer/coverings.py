"""Which surfaces a state's materials from words and pictures cover."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from logic.wad.art import NO_MATERIAL, Art
from logic.wad.level import Level
from logic.wad.surfaces import SKY_FLAT
from renderer.appearance.roles import is_scenery, telling_materials

_PLANES = {"floor": 0, "ceiling": 1, "floors": 0, "ceilings": 1}


@lru_cache(4)
def coverings(art: Art, level: Level, surfaces: tuple[str, ...]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The spare material on each wall and flat, or 0. One for a whole level spares doors, switches and hazards."""
    walls = np.array([[art.surface("wall", name) for name in names] for names in level.walls])
    flats = np.array([[0 if name == SKY_FLAT else art.surface("flat", name) for name in own] for own in level.flats])
    plain = {*walls.ravel().tolist(), *flats.ravel().tolist()} - telling_materials(art, level)
    scenery = [material for material in plain if is_scenery(art, material)]
    solid, open_lines = walls != NO_MATERIAL, level.lines[level.lines["back"] >= 0]
    solid[open_lines["front"], 2] = solid[open_lines["back"], 2] = False  # gratings would become walls
    on_walls, on_flats = np.zeros(walls.shape, np.int32), np.zeros(flats.shape, np.int32)
    for spare, path in zip(art.spares, surfaces, strict=False):
        match path.split("."):
            case ["walls"]:
                on_walls[solid & np.isin(walls, scenery)] = spare
            case ["sides", side]:
                on_walls[int(side), solid[int(side)]] = spare
            case ["sectors", sector, plane] if flats[int(sector), _PLANES[plane]]:
                on_flats[int(sector), _PLANES[plane]] = spare
            case [planes]:
                on_flats[np.isin(flats[:, _PLANES[planes]], scenery), _PLANES[planes]] = spare
    return on_walls, on_flats
