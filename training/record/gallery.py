"""Generates gallery levels: rows of booths that show every picture from close by, for ViZDoom to draw.

Walls, flats, sprites and glyphs all hang as wall textures under new names. A material is known by its picture, so what
is learned from the copy holds for the original.
"""

import struct
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray
from omg.udmf import ULinedef, UMapEditor, USector, USidedef, UThing, UVertex

from logic.wad.art import picture_hash
from logic.wad.catalogue import read_pictures
from logic.wad.level import PLAYER_START
from logic.wad.pictures import END_OF_COLUMN, TRANSPARENT, Picture, read_palette
from logic.wad.stack import WadStack, pack_wad

VIEWPOINT = 9001  # a map spot, which ViZDoom does not draw
_DISTANCE = 80  # from the eye to the wall, where a texel covers 2 x 2.4 pixels
_WALL_WIDTH, _WALL_HEIGHT = 156, 82
_MARGIN = 1  # texels shown twice, because the pixels at a panel's edge may belong to its neighbour
_OFF_GRID = 0.25  # keeps pixels off the borders between texels, where rounding decides which one shows
_BOOTHS_A_LEVEL, _BOOTHS_A_ROW, _SPACING = 256, 16, 256
_FULL_LIGHT = 255
_DIM_LIGHTS = range(70, 194, 4)  # one for each shade, at this distance
_ENOUGH_TEXELS = 6
_LONGEST_RUN = 128


@dataclass(frozen=True)
class Panel:
    """A strip of a picture that hangs on a booth's wall, from texel (u, v)."""

    picture: int
    u: int
    v: int
    width: int


Booth = tuple[list[Panel], int]  # what hangs in it, and its light


def distinct_pictures(wads: WadStack) -> dict[int, Picture]:
    palette = read_palette(wads)
    return {picture_hash(picture, palette): picture for picture in read_pictures(wads).values()}


def build_gallery(pictures: list[Picture], dim_booths: bool = True, wads: WadStack | None = None) -> bytes:
    """A PWAD with as many maps as `pictures` need. The dim booths show what light does to each colour.

    It takes the palette of `wads`, which may be an add-on's own.
    """
    panels = [
        Panel(index, u, v, min(picture.indices.shape[1] - u, _WALL_WIDTH - 2 * _MARGIN))
        for index, picture in enumerate(pictures)
        for v in range(0, picture.indices.shape[0], _WALL_HEIGHT - 2 * _MARGIN)
        for u in range(0, picture.indices.shape[1], _WALL_WIDTH - 2 * _MARGIN)
    ]
    booths = [(wall, _FULL_LIGHT) for wall in _hang(panels)]
    if dim_booths:
        booths += [(wall, light) for wall in _hang(_every_colour(panels, pictures)) for light in _DIM_LIGHTS]
    lumps: list[tuple[str, bytes]] = []
    lumps += [(name, wads.lumps[name]) for name in ("PLAYPAL", "COLORMAP") if wads and name in wads.lumps]
    lumps += _texture_lumps(pictures)
    for number, start in enumerate(range(0, len(booths), _BOOTHS_A_LEVEL), 1):
        textmap = _level(booths[start : start + _BOOTHS_A_LEVEL]).encode()
        lumps += [(f"MAP{number:02}", b""), ("TEXTMAP", textmap), ("ENDMAP", b"")]
    return pack_wad(lumps)


def _hang(panels: list[Panel]) -> list[list[Panel]]:
    """Packs panels onto walls, widest first."""
    walls: list[list[Panel]] = []
    room = np.full(len(panels), _WALL_WIDTH)
    for panel in sorted(panels, key=lambda panel: -panel.width):
        place = int((room >= panel.width + 2 * _MARGIN).argmax())
        if place == len(walls):
            walls.append([])
        walls[place].append(panel)
        room[place] -= panel.width + 2 * _MARGIN
    return walls


def _every_colour(panels: list[Panel], pictures: list[Picture]) -> list[Panel]:
    """A few panels that between them hold every colour."""
    crops = (pictures[p.picture].indices[p.v : p.v + _WALL_HEIGHT - 2 * _MARGIN, p.u : p.u + p.width] for p in panels)
    holds = np.array([np.bincount(crop[crop != TRANSPARENT], minlength=256) >= _ENOUGH_TEXELS for crop in crops])
    chosen = []
    while holds.any():
        best = holds.sum(1).argmax()
        chosen.append(panels[best])
        holds &= ~holds[best]
    return chosen


def _level(booths: list[Booth]) -> str:
    level = UMapEditor(namespace="zdoom")
    for sector, (panels, light) in enumerate(booths):
        x, y = (place * _SPACING for place in divmod(sector, _BOOTHS_A_ROW))
        level.sectors.append(USector("FLAT1", "FLAT1", heightceiling=_WALL_HEIGHT, lightlevel=light))
        level.things.append(UThing(float(x), float(y), VIEWPOINT))
        left, edge, first = x - _WALL_WIDTH // 2, x - _WALL_WIDTH // 2, len(level.vertexes)
        corners = []
        for panel in panels:
            corners.append((edge, y + _DISTANCE, panel))
            edge += panel.width + 2 * _MARGIN
        filler = Panel(0, 0, 0, 0)
        right = left + _WALL_WIDTH + 1
        corners += [
            (edge, y + _DISTANCE, filler),
            (right, y + _DISTANCE, filler),
            (right, y - 32, filler),
            (left, y - 32, filler),
        ]
        for number, (corner_x, corner_y, panel) in enumerate(corners):
            level.vertexes.append(UVertex(corner_x + _OFF_GRID, float(corner_y)))
            level.linedefs.append(ULinedef(first + number, first + (number + 1) % len(corners), len(level.sidedefs)))
            offsets = {"offsetx": panel.u - _MARGIN, "offsety": panel.v - _MARGIN}
            level.sidedefs.append(USidedef(sector, texturemiddle=_name(panel.picture), **offsets))
    level.things.append(UThing(0.0, 0.0, PLAYER_START, angle=90, single=True))
    return level.to_textmap()


def _name(picture: int) -> str:
    return f"HD{picture:05}"


def _texture_lumps(pictures: list[Picture]) -> list[tuple[str, bytes]]:
    names = [_name(index).encode() for index in range(len(pictures))]
    # The engine never draws a list's first texture.
    entries = [(b"HDUNUSED", 0), *zip(names, range(len(names)), strict=True)]
    definitions = [
        struct.pack("<8s4xhh4xh4xh4x", name, *pictures[index].indices.shape[::-1], 1, index) for name, index in entries
    ]
    starts = (4 + 4 * len(entries) + len(definitions[0]) * np.arange(len(entries))).astype("<i4")
    return [
        ("PNAMES", struct.pack("<i", len(names)) + b"".join(name.ljust(8, b"\0") for name in names)),
        ("TEXTURE1", struct.pack("<i", len(entries)) + starts.tobytes() + b"".join(definitions)),
        ("PP_START", b""),
        *((_name(index), patch_lump(Picture(picture.indices))) for index, picture in enumerate(pictures)),
        ("PP_END", b""),
    ]


def patch_lump(picture: Picture) -> bytes:
    height, width = picture.indices.shape
    starts, columns = _columns(picture.indices)
    header = struct.pack("<4h", width, height, picture.left, picture.top)
    return header + (starts + 8 + 4 * width).astype("<u4").tobytes() + columns.tobytes()


@njit(cache=True)
def _columns(indices: NDArray[np.int16]) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    height, width = indices.shape
    starts, data, at = np.empty(width, np.int64), np.zeros(width * (5 * height + 16), np.uint8), 0
    for x in range(width):
        starts[x], y, last = at, 0, -1
        while y < height:
            length = 0
            while y + length < height and length < _LONGEST_RUN and indices[y + length, x] != TRANSPARENT:
                length += 1
            # Below row 254 a run's row is relative to the run before, so empty runs keep that one within reach.
            if length or y - last == _LONGEST_RUN or y == END_OF_COLUMN - 1:
                data[at], data[at + 1] = y if y < END_OF_COLUMN else y - last, length
                data[at + 3 : at + 3 + length] = indices[y : y + length, x]
                at, last = at + length + 4, y
            y += max(length, 1)
        data[at] = END_OF_COLUMN
        at += 1
    return starts, data[:at]
