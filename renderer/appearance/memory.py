"""Surface memory: what frames showed on walls, flats, the sky and the weapon, kept by texel in a table of fixed size.

A texel is found by its surface, material, u and v, never by its place in the world. So it moves with a door or a lift,
and a surface that is given another material is forgotten. A material repeats across its surface, so a look at one
part also tells of the parts that were hidden. Each scale of detail is written once, and the finest one that holds
something is read: that is how only a closer look replaces an earlier one.
"""

from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.wad.art import Art
from logic.world.camera import VIEW_HEIGHT, WIDTH
from renderer.conditions.history import Frame
from renderer.conditions.pixel_fields import STANDARD
from renderer.conditions.spec import ON
from renderer.gbuffer.pixels import SHADES, GBuffer, PixelClass, wrap

LIT, UNLIT, KNOWN, REMEMBERED = STANDARD.starts("lit", "unlit", "known", "remembered")
TILES = 1 << 17  # of 8x8 cells, 4 bytes each: 32 MiB. The tile that was needed longest ago gives way.
SIDE_BITS, SIDE = 3, 8
WAYS = 8  # places that a tile may take
SCALES = 6  # a cell of scale s covers 2**s texels each way
FILL_SCALES = 2  # a look is also written up to this much coarser, to fill the gaps between its pixels
BETTER_LIGHT = 12  # shades by which a look must be brighter to replace one of the same scale
# A cell is red, green, blue and a tag, which is zero while it is empty. Up to SHADES, the tag is its shade plus one.
# Above that the cell is a mean of real looks, relit to shade 0, and the rest of the tag is their weight.
_TAG = 3
_BEST_WEIGHT = 32  # of a real look from close by, in full light
_MAX_REAL_SCALE = 1  # a pixel of a real frame shows a single texel, but in a coarser look it is too often another
_NOWHERE = -1
MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)  # of the hash


class SurfaceMemory:
    def __init__(self, art: Art, tiles: int = TILES) -> None:
        self._shapes = art.shapes
        self._keys = np.zeros(tiles, np.uint64)
        self._needed = np.zeros(tiles, np.int64)  # the frame that last read or wrote each tile
        self._cells = np.zeros((tiles, SIDE * SIDE, 4), np.uint8)
        self._frame, self.tiles, self.is_empty = 1, tiles, True
        self.borrower: Callable[[], list[np.ndarray]] | None = None

    def remember(
        self, frame: Frame, gbuffer: GBuffer, conditions: NDArray[np.uint8] | None = None, real: bool = False
    ) -> None:
        """Writes what `frame` shows, except where `conditions` held an appearance: there it can show nothing new.

        `real` frames are averaged texel by texel, since a tenth of their pixels lie a texel off the G-buffer's.
        """
        self.take_back()
        self._frame, self.is_empty = self._frame + 1, False
        _remember(
            self._keys, self._needed, self._cells, self._frame, frame, gbuffer.pixels, self._shapes, conditions, real
        )

    def recall(self, gbuffer: GBuffer, out: NDArray[np.uint8], relight: NDArray[np.float32]) -> None:
        """Fills the appearance channels of `out` where they are unknown."""
        self.take_back()
        if not self.is_empty:
            _recall(self._keys, self._needed, self._cells, self._frame, gbuffer.pixels, self._shapes, out, relight)

    def clear(self) -> None:
        self.take_back()
        self._keys[:] = self._needed[:] = 0
        self.is_empty = True

    def lend(self, borrower: Callable[[], list[np.ndarray]]) -> list[np.ndarray]:
        """Its tables, for a device to go on with. `borrower` gives them back when they are next needed here."""
        self.take_back()
        self.borrower = borrower
        return [self._keys.view(np.int64), self._needed, self._cells, np.array([self._frame])]

    def take_back(self) -> None:
        if self.borrower:
            keys, self._needed[:], self._cells[:], frame = self.borrower()
            self._keys[:], self._frame, self.borrower = keys.view(np.uint64), int(frame[0]), None
            self.is_empty = not self._keys.any()

    def export(self) -> dict[str, NDArray[np.generic]]:
        self.take_back()
        used = np.flatnonzero(self._keys)
        stored: dict[str, NDArray[np.generic]] = {
            "keys": self._keys[used],
            "needed": self._needed[used],
            "cells": self._cells[used],
        }
        return {"places": used, "frame": np.array([self._frame]), **stored}

    def restore(self, saved: dict[str, NDArray[np.generic]]) -> None:
        self.clear()
        used = saved["places"].astype(np.int64)
        self._keys[used], self._needed[used], self._cells[used] = saved["keys"], saved["needed"], saved["cells"]
        self._frame = int(saved["frame"][0])
        self.is_empty = not len(used)


@njit(cache=True, inline="always")
def _texel(pixel: np.void, shapes: NDArray[np.void]) -> tuple[int, int]:
    shape = shapes[pixel["material"]]
    return wrap(pixel["u"], shape["width"]), wrap(pixel["v"], shape["height"])


@njit(cache=True, inline="always")
def _key(pixel: np.void, texel: tuple[int, int], scale: int) -> np.uint64:
    key = np.uint64(pixel["surface"] + 2) << np.uint64(24) | np.uint64(pixel["material"] << 4 | scale)
    for coordinate in texel:
        key = (key ^ key >> np.uint64(29)) * MIXERS[0] + np.uint64(coordinate >> scale + SIDE_BITS)
    return (key ^ key >> np.uint64(31)) * MIXERS[1] | np.uint64(1)


@njit(cache=True, inline="always")
def _cell(texel: tuple[int, int], scale: int) -> int:
    return (texel[1] >> scale & SIDE - 1) * SIDE + (texel[0] >> scale & SIDE - 1)


@njit(cache=True, inline="always")
def _first_way(keys: NDArray[np.uint64], key: np.uint64) -> int:
    return int(np.int64(key >> np.uint64(36))) * WAYS & len(keys) - 1


@njit(cache=True, inline="always")
def _find(keys: NDArray[np.uint64], key: np.uint64) -> int:
    first = _first_way(keys, key)
    for place in range(first, first + WAYS):
        if keys[place] == key:
            return place
    return _NOWHERE


@njit(cache=True, inline="always")
def _claim(keys: NDArray[np.uint64], needed: NDArray[np.int64], cells: NDArray[np.uint8], key: np.uint64) -> int:
    place = _find(keys, key)
    if place == _NOWHERE:
        first = _first_way(keys, key)
        place = first + int(needed[first : first + WAYS].argmin())
        keys[place], cells[place] = key, 0
    return place


@njit(cache=True, inline="always")
def _shade_in(tag: int) -> int:
    return tag - 1 if tag <= SHADES else 0


@njit(cache=True, inline="always")
def _footprint(pixels: NDArray[np.void], x: int, y: int) -> int:
    """The area in texels that a pixel stands for, from the texels between it and its neighbours."""
    pixel, area = pixels[y, x], 1
    for neighbour in (pixels[y, x ^ 1], pixels[y ^ 1, x]):
        if neighbour["surface"] == pixel["surface"] and neighbour["kind"] == pixel["kind"]:
            area *= max(abs(neighbour["u"] - pixel["u"]), abs(neighbour["v"] - pixel["v"]), 1)
    return area


@njit(cache=True, inline="always")
def _scale_seen(area: int) -> int:
    """The finest scale of which a look with this footprint covers a fair share."""
    scale = 0
    while scale < SCALES - 1 and area > 8 << 2 * scale:
        scale += 1
    return scale


@njit(cache=True)
def _average(
    out: NDArray[np.uint8], frame: Frame, pixels: NDArray[np.void], x: int, y: int, scale: int, reach: int
) -> None:
    """The mean of the pixels within `reach` that show the same cell. One of them alone would be noise."""
    pixel, red, green, blue, count = pixels[y, x], 0, 0, 0, 0
    for row in range(max(y - reach, 0), min(y + reach + 1, VIEW_HEIGHT)):
        for column in range(max(x - reach, 0), min(x + reach + 1, WIDTH)):
            other = pixels[row, column]
            is_near = ((other["u"] ^ pixel["u"]) | (other["v"] ^ pixel["v"])) >> scale == 0
            if is_near and other["material"] == pixel["material"] and other["surface"] == pixel["surface"]:
                red, green, blue = (
                    red + frame[row, column, 0],
                    green + frame[row, column, 1],
                    blue + frame[row, column, 2],
                )
                count += 1
    out[0], out[1], out[2] = red / count + 0.5, green / count + 0.5, blue / count + 0.5


@njit(cache=True, inline="always")
def _add_real_look(cell: NDArray[np.uint8], colour: NDArray[np.uint8], shade: int, area: int) -> None:
    """A far look counts for less, and so does a dim one, in which Doom's palette has rounded more away."""
    light = (SHADES + 0.5 - shade) / (SHADES + 0.5)
    weight = max(int(_BEST_WEIGHT * light**2 / np.sqrt(area) + 0.5), 1)
    total = max(int(cell[_TAG]) - SHADES, 0) + weight
    for channel in range(3):
        cell[channel] = int(cell[channel] + (min(colour[channel] / light, 255) - cell[channel]) * weight / total + 0.5)
    cell[_TAG] = min(SHADES + total, 255)


@njit(cache=True)
def _remember(
    keys: NDArray[np.uint64],
    needed: NDArray[np.int64],
    cells: NDArray[np.uint8],
    now: int,
    frame: Frame,
    pixels: NDArray[np.void],
    shapes: NDArray[np.void],
    conditions: NDArray[np.uint8] | None,
    is_real: bool,
) -> None:
    for y in range(VIEW_HEIGHT):
        for x in range(WIDTH):
            pixel = pixels[y, x]
            if pixel["kind"] == PixelClass.ACTOR or (conditions is not None and conditions[y, x, KNOWN]):
                continue
            area, texel = _footprint(pixels, x, y), _texel(pixel, shapes)
            finest = _scale_seen(area)
            if is_real and finest <= _MAX_REAL_SCALE:
                place = _claim(keys, needed, cells, _key(pixel, texel, 0))
                needed[place] = now
                _add_real_look(cells[place, _cell(texel, 0)], frame[y, x], pixel["shade"], area)
            for scale in range(finest, min(finest + FILL_SCALES + 1, SCALES)):
                place, cell = _claim(keys, needed, cells, _key(pixel, texel, scale)), _cell(texel, scale)
                needed[place], tag = now, int(cells[place, cell, _TAG])
                if not tag or _shade_in(tag) >= pixel["shade"] + BETTER_LIGHT:
                    _average(cells[place, cell], frame, pixels, x, y, scale, (1 << scale - finest) - 1)
                    cells[place, cell, _TAG] = pixel["shade"] + 1


@njit(cache=True, fastmath=True)
def _recall(
    keys: NDArray[np.uint64],
    needed: NDArray[np.int64],
    cells: NDArray[np.uint8],
    now: int,
    pixels: NDArray[np.void],
    shapes: NDArray[np.void],
    out: NDArray[np.uint8],
    relight: NDArray[np.float32],
) -> None:
    for y in range(VIEW_HEIGHT):
        for x in range(WIDTH):
            pixel = pixels[y, x]
            if pixel["kind"] == PixelClass.ACTOR or out[y, x, KNOWN]:
                continue
            texel = _texel(pixel, shapes)
            for scale in range(SCALES):
                place, cell = _find(keys, _key(pixel, texel, scale)), _cell(texel, scale)
                if place == _NOWHERE or not cells[place, cell, _TAG]:
                    continue
                needed[place], seen_at = now, _shade_in(int(cells[place, cell, _TAG]))
                for channel in range(3):
                    colour = cells[place, cell, channel]
                    out[y, x, LIT + channel] = min(int(colour * relight[seen_at, pixel["shade"]] + 0.5), 255)
                    out[y, x, UNLIT + channel] = min(int(colour * relight[seen_at, 0] + 0.5), 255)
                # The mask also tells the denoiser how coarse the memory is.
                out[y, x, KNOWN], out[y, x, REMEMBERED] = ON, 128 if scale == 0 else ON
                break
