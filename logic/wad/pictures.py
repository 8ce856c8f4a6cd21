"""A picture with its colours, and the formats that one is stored in."""

import io
import math
import struct
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numba import njit
from numpy.typing import NDArray
from PIL import Image

from logic.io.errors import UserError
from logic.io.limits import MAX_TEXELS, check_size
from logic.wad.stack import WadStack

TRANSPARENT = -1
FLAT_SIZE = 64
LARGEST_SIDE = 4096
END_OF_COLUMN = 255
_FLAT_SIDES = (8, 16, 32, 64, 128, 256)
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"DDS ")
_FORMATS = ("PNG", "JPEG", "DDS", "PCX", "TGA")

Namespace = Literal["wall", "flat", "sprite", "glyph"]


@dataclass(frozen=True, eq=False)
class Picture:
    """An image as palette indices, with its origin."""

    indices: NDArray[np.int16]  # (height, width) into the palette, or TRANSPARENT
    left: int = 0  # texels from the left edge to the origin
    top: int = 0
    scale: tuple[float, float] = 1.0, 1.0  # texels to a map unit
    world_panning: bool = False  # a map gives its offsets in map units, and not in texels
    true_colours: NDArray[np.uint8] | None = None  # (height, width, 3), where `indices` are only the nearest

    def colours(self, palette: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return palette[self.indices.clip(0)] if self.true_colours is None else self.true_colours

    def at_unit_scale(self) -> "Picture":
        if self.scale == (1, 1):
            return self
        rows, columns = (
            np.linspace(0, size, min(max(round(size / abs(scale)), 1), LARGEST_SIDE), endpoint=False).astype(int)
            for size, scale in zip(self.indices.shape, self.scale[::-1], strict=True)
        )
        colours = None if self.true_colours is None else self.true_colours[rows[:, None], columns]
        origin = round(self.left / self.scale[0]), round(self.top / self.scale[1])
        return Picture(self.indices[rows[:, None], columns], *origin, true_colours=colours)


def read_palette(wads: WadStack) -> NDArray[np.uint8]:
    if len(wads.lumps["PLAYPAL"]) < 768:
        raise UserError(f"{wads.files[-1]}: its PLAYPAL has fewer than 256 colours.")
    return np.frombuffer(wads.lumps["PLAYPAL"], np.uint8, 768).reshape(256, 3)


def is_picture(data: bytes) -> bool:
    return data.startswith(_SIGNATURES) or _is_patch(data)


class Decoder:
    """Decodes pictures and counts their texels, since a few bytes can ask for a huge picture."""

    def __init__(self, wads: WadStack) -> None:
        self.palette, self._where, self._texels = read_palette(wads), wads.files[-1], 0
        self._nearest = Image.new("P", (1, 1))
        self._nearest.putpalette(self.palette.tobytes())

    def count(self, texels: int) -> None:
        self._texels += texels
        check_size(self._where, "texels or more", self._texels, MAX_TEXELS)

    def canvas(self, width: int, height: int) -> NDArray[np.int16]:
        self.count(width * height)
        return np.full((height, width), TRANSPARENT, np.int16)

    def flat(self, data: bytes) -> Picture | None:
        """As in ZDoom, one of 128 or 256 texels a side covers no more ground than one of 64."""
        side = math.isqrt(len(data))
        side = side if side * side == len(data) and side in _FLAT_SIDES else FLAT_SIZE
        if data.startswith(_SIGNATURES) or (len(data) != side * side and _is_patch(data)) or len(data) < side * side:
            flat = self.patch(data)
        else:
            flat = Picture(np.frombuffer(data, np.uint8, side * side).reshape(side, side).astype(np.int16))
        if flat and flat.indices.shape in ((128, 128), (256, 256)):
            scale = len(flat.indices) / FLAT_SIZE
            return replace(flat, scale=(scale, scale), world_panning=True)
        return flat

    def patch(self, data: bytes) -> Picture | None:
        if data.startswith(_SIGNATURES) or not _is_patch(data):
            return self._image(data)
        width, height, left, top = struct.unpack_from("<4h", data)
        indices = self.canvas(width, height)
        _read_columns(np.frombuffer(data, np.uint8), np.frombuffer(data, np.uint32, width, 8), indices)
        return Picture(indices, left, top)

    def from_colours(self, colours: NDArray[np.uint8], opaque: NDArray[np.bool_]) -> Picture:
        nearest = Image.fromarray(colours).quantize(palette=self._nearest, dither=Image.Dither.NONE)
        return Picture(np.where(opaque, np.asarray(nearest), np.int16(TRANSPARENT)), true_colours=colours)

    def _image(self, data: bytes) -> Picture | None:
        """ZDoom keeps the origin of a PNG in a grAb chunk."""
        try:
            with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
                if max(image.size) > LARGEST_SIDE:
                    return None
                self.count(image.width * image.height)
                pixels = np.asarray(image.convert("RGBA"))
        except (OSError, SyntaxError, ValueError, NotImplementedError, Image.DecompressionBombError):
            return None
        chunk = data.split(b"IDAT")[0].partition(b"grAb")[2] if data.startswith(_SIGNATURES[0]) else b""
        left, top = np.clip(struct.unpack_from(">2i", chunk.ljust(8, b"\0")), -32768, 32767).tolist()
        return replace(self.from_colours(pixels[..., :3].copy(), pixels[..., 3] > 127), left=left, top=top)


def _is_patch(data: bytes) -> bool:
    """Doom's own format has no signature, but its first column begins within the lump and after the list of them."""
    width, height, first = struct.unpack_from("<2h4xI", data[:12].ljust(12, b"\0"))
    return 0 < width <= LARGEST_SIDE and 0 < height <= LARGEST_SIDE and 8 + 4 * width <= first < len(data)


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
