"""A WAD's own pictures, colours included.

Play never sees these colours: `Art` keeps only sizes, masks and hashes. The colours serve the gallery levels that
ViZDoom is recorded in, and the evaluation's baseline.
"""

import io
import struct
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba import njit
from numpy.typing import NDArray
from PIL import Image

from logic.io.errors import UserError
from logic.io.limits import MAX_TEXELS, check_size
from logic.wad.stack import WadStack, lump_name

TRANSPARENT = -1
FLAT_SIZE = 64
LARGEST_SIDE = 4096
END_OF_COLUMN = 255
_GLYPH_PREFIXES = ("STBAR", "STARMS", "STTNUM", "STTPRCNT", "STYSNUM", "STGNUM", "STKEYS", "STF")

Namespace = Literal["wall", "flat", "sprite", "glyph"]
_MARKED: dict[str, Namespace] = {"S": "sprite", "TX": "wall"}
_PNG = b"\x89PNG"


@dataclass(frozen=True, eq=False)
class Picture:
    """An image as palette indices, with its origin."""

    indices: NDArray[np.int16]  # (height, width) into the palette, or TRANSPARENT
    left: int = 0  # texels from the left edge to the origin
    top: int = 0


def read_pictures(wads: WadStack) -> dict[tuple[Namespace, str], Picture]:
    """Every wall, flat, sprite and status-bar glyph. One that is neither in Doom's format nor a PNG is left out."""
    pictures: dict[tuple[Namespace, str], Picture] = {}
    reader = _Reader(wads)
    try:
        pictures |= {("wall", name): picture for name, picture in _read_walls(wads, reader).items()}
    except (struct.error, IndexError) as error:
        raise UserError(f"{wads.files[-1]}: its list of textures (TEXTURE1, PNAMES) is damaged.") from error
    for wad in wads.wads:
        for name, data in wad.between("F"):
            if flat := reader.flat(data):
                pictures["flat", name] = flat
        for marker, namespace in _MARKED.items():
            for name, data in wad.between(marker):
                if picture := reader.patch(data):
                    pictures[namespace, name] = picture
    for name, data in wads.lumps.items():
        if name.startswith(_GLYPH_PREFIXES) and (glyph := reader.patch(data)):
            pictures["glyph", name] = glyph
    return pictures


def read_palette(wads: WadStack) -> NDArray[np.uint8]:
    return np.frombuffer(wads.lumps["PLAYPAL"], np.uint8, 768).reshape(256, 3)


def _read_walls(wads: WadStack, reader: "_Reader") -> dict[str, Picture]:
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
                canvas = reader.canvas(width, height)
                for x, y, number in struct.iter_unpack("<hhH4x", table[start + 22 : start + 22 + 10 * count]):
                    patch_name = lump_name(listed[4 + 8 * number : 12 + 8 * number])
                    if patch_name not in patches:
                        patches[patch_name] = reader.patch(wads.lumps.get(patch_name, b""))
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


class _Reader:
    """Decodes pictures and counts their texels, since a few bytes can ask for a huge picture."""

    def __init__(self, wads: WadStack) -> None:
        self._wads, self._texels = wads, 0

    def canvas(self, width: int, height: int) -> NDArray[np.int16]:
        self._texels += width * height
        check_size(self._wads.files[-1], "texels or more", self._texels, MAX_TEXELS)
        return np.full((height, width), TRANSPARENT, np.int16)

    def flat(self, data: bytes) -> Picture | None:
        if data.startswith(_PNG):
            return self._png(data)
        if len(data) != FLAT_SIZE**2:
            return None
        return Picture(np.frombuffer(data, np.uint8).reshape(FLAT_SIZE, -1).astype(np.int16))

    def patch(self, data: bytes) -> Picture | None:
        if data.startswith(_PNG):
            return self._png(data)
        width, height, left, top = struct.unpack_from("<4h", data.ljust(8, b"\0"))
        if not (0 < width <= LARGEST_SIDE and 0 < height <= LARGEST_SIDE and len(data) >= 8 + 4 * width):
            return None
        indices = self.canvas(width, height)
        _read_columns(np.frombuffer(data, np.uint8), np.frombuffer(data, np.uint32, width, 8), indices)
        return Picture(indices, left, top)

    def _png(self, data: bytes) -> Picture | None:
        """In the nearest colours of the palette, as ViZDoom draws it. ZDoom keeps a sprite's origin in a grAb chunk."""
        width, height = struct.unpack_from(">2I", data.ljust(24, b"\0"), 16)
        if not (0 < width <= LARGEST_SIDE and 0 < height <= LARGEST_SIDE):
            return None
        indices = self.canvas(width, height)
        try:
            pixels = np.asarray(Image.open(io.BytesIO(data)).convert("RGBA"))
        except (OSError, SyntaxError, ValueError):
            return None
        opaque, palette = pixels[..., 3] > 127, Image.new("P", (1, 1))
        palette.putpalette(read_palette(self._wads).tobytes())
        nearest = Image.fromarray(pixels[..., :3]).quantize(palette=palette, dither=Image.Dither.NONE)
        indices[opaque] = np.asarray(nearest)[opaque]
        origin = data.split(b"IDAT")[0].partition(b"grAb")[2].ljust(8, b"\0")
        return Picture(indices, *struct.unpack_from(">2i", origin))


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
