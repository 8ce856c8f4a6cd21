"""A WAD's own pictures, colours included.

Play never sees these colours: `Art` keeps only sizes, masks and hashes. The colours serve the gallery levels that
ViZDoom is recorded in, and the evaluation's baseline.
"""

import struct
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.world.errors import UserError
from logic.world.wad import WadStack, lump_name

TRANSPARENT = -1
FLAT_SIZE = 64
LARGEST_SIDE = 4096
END_OF_COLUMN = 255
_GLYPH_PREFIXES = ("STBAR", "STARMS", "STTNUM", "STTPRCNT", "STYSNUM", "STGNUM", "STKEYS", "STF")

Namespace = Literal["wall", "flat", "sprite", "glyph"]


@dataclass(frozen=True, eq=False)
class Picture:
    indices: NDArray[np.int16]  # (height, width) into the palette, or TRANSPARENT
    left: int = 0  # texels from the left edge to the origin
    top: int = 0


def read_pictures(wads: WadStack) -> dict[tuple[Namespace, str], Picture]:
    """Every wall, flat, sprite and status-bar glyph. A lump that is not in Doom's picture format is left out."""
    pictures: dict[tuple[Namespace, str], Picture] = {}
    try:
        pictures |= {("wall", name): picture for name, picture in _read_walls(wads).items()}
    except (struct.error, IndexError) as error:
        raise UserError(f"{wads.wads[-1].path}: its list of textures (TEXTURE1, PNAMES) is damaged.") from error
    for wad in wads.wads:
        for name, data in wad.between("F"):
            if len(data) == FLAT_SIZE**2:
                pictures["flat", name] = Picture(np.frombuffer(data, np.uint8).reshape(FLAT_SIZE, -1).astype(np.int16))
        for name, data in wad.between("S"):
            if sprite := _read_patch(data):
                pictures["sprite", name] = sprite
    for name, data in wads.lumps.items():
        if name.startswith(_GLYPH_PREFIXES) and (glyph := _read_patch(data)):
            pictures["glyph", name] = glyph
    return pictures


def read_palette(wads: WadStack) -> NDArray[np.uint8]:
    return np.frombuffer(wads.lumps["PLAYPAL"], np.uint8, 768).reshape(256, 3)


def _read_walls(wads: WadStack) -> dict[str, Picture]:
    walls: dict[str, Picture] = {}
    patches: dict[str, Picture | None] = {}
    listed = b""
    for wad in wads.wads:
        own = dict(wad.lumps)
        listed = own.get("PNAMES", listed)
        for table in filter(None, (own.get("TEXTURE2"), own.get("TEXTURE1"))):
            for start in reversed(struct.unpack_from(f"<{struct.unpack_from('<I', table)[0]}i", table, 4)):
                name, width, height, count = struct.unpack_from("<8s4xhh4xh", table, start)
                if not (0 < width <= LARGEST_SIDE and 0 < height <= LARGEST_SIDE):
                    continue
                canvas = np.full((height, width), TRANSPARENT, np.int16)
                for x, y, number in struct.iter_unpack("<hhH4x", table[start + 22 : start + 22 + 10 * count]):
                    patch_name = lump_name(listed[4 + 8 * number : 12 + 8 * number])
                    if patch_name not in patches:
                        patches[patch_name] = _read_patch(wads.lumps.get(patch_name, b""))
                    if patch := patches[patch_name]:
                        _paste(canvas, patch.indices, x, y)
                walls[lump_name(name)] = Picture(canvas)
    return walls


@njit(cache=True)
def _paste(canvas: NDArray[np.int16], patch: NDArray[np.int16], left: int, top: int) -> None:
    for y in range(max(0, -top), min(patch.shape[0], canvas.shape[0] - top)):
        for x in range(max(0, -left), min(patch.shape[1], canvas.shape[1] - left)):
            if patch[y, x] != TRANSPARENT:
                canvas[top + y, left + x] = patch[y, x]


def _read_patch(data: bytes) -> Picture | None:
    if len(data) < 8:
        return None
    width, height, left, top = struct.unpack_from("<4h", data)
    if not (0 < width <= LARGEST_SIDE and 0 < height <= LARGEST_SIDE and len(data) >= 8 + 4 * width):
        return None
    indices = np.full((height, width), TRANSPARENT, np.int16)
    _read_columns(np.frombuffer(data, np.uint8), np.frombuffer(data, np.uint32, width, 8), indices)
    return Picture(indices, left, top)


@njit(cache=True)
def _read_columns(data: NDArray[np.uint8], starts: NDArray[np.uint32], indices: NDArray[np.int16]) -> None:
    """A column is a list of runs: first row, length, a spare byte, the texels, a spare byte."""
    for x in range(len(starts)):
        at, row = int(starts[x]), -1
        while at + 3 < len(data) and data[at] != END_OF_COLUMN:
            # Pictures taller than a byte can count give a run's row relative to the run before.
            row = row + int(data[at]) if data[at] <= row else int(data[at])
            length = int(data[at + 1])
            for step in range(min(length, indices.shape[0] - row, len(data) - at - 3)):
                indices[row + step, x] = data[at + 3 + step]
            at += length + 4
