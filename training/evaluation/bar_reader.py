"""Reads a status bar. It scores the counter repair, so it shares no code, layout, glyphs or method with it.

The glyphs are the WAD's own. They are matched by correlation, which a screen flash leaves as it is.
"""

import numpy as np
from numpy.typing import NDArray

from logic.wad.catalogue import read_pictures
from logic.wad.pictures import TRANSPARENT, read_palette
from logic.wad.stack import WadStack

_BAR_TOP = 208
_LEGIBLE = 0.85  # the least correlation with a glyph
_LARGE_NUMBERS = {"ammo": 2, "health": 48, "armor": 179}  # the left of the first of three digits
_SMALL_ROWS = {"bullets": 5, "shells": 11, "rockets": 17, "cells": 23}
_SLOTS = {2: (111, 4), 3: (123, 4), 4: (135, 4), 5: (111, 14), 6: (123, 14), 7: (135, 14)}
_KEYS = {"blue": (3, "036"), "yellow": (13, "147"), "red": (23, "258")}


class BarReader:
    """Reads the counters from a frame's status bar by template matching."""

    def __init__(self, wads: WadStack) -> None:
        self._pictures = {name: picture for (space, name), picture in read_pictures(wads).items() if space == "glyph"}
        self._palette = read_palette(wads)
        self._plain = np.zeros((32, 320, 3), np.uint8)
        self._stamp(self._plain, "STBAR", 0, 0)
        self._stamp(self._plain, "STARMS", 104, 0)
        self._places: list[tuple[str, tuple[slice, slice], list[str], NDArray[np.float32]]] = []
        for counter, left in _LARGE_NUMBERS.items():
            self._expect_digits(counter, "STTNUM", left, 3, (14, 16))
        for counter, top in _SMALL_ROWS.items():
            self._expect_digits(counter, "STYSNUM", 276, top, (4, 6))
            self._expect_digits(f"max {counter}", "STYSNUM", 302, top, (4, 6))
        for slot, (left, top) in _SLOTS.items():
            self._expect(f"slot {slot}", {"no": f"STGNUM{slot}", "yes": f"STYSNUM{slot}"}, left, top, (4, 6))
        for colour, (top, numbers) in _KEYS.items():
            icons = {kind: f"STKEYS{number}" for kind, number in zip(("card", "skull", "both"), numbers, strict=True)}
            self._expect(f"{colour} key", {"": ""} | icons, 239, top, (8, 7))

    def read(self, frame: NDArray[np.uint8]) -> dict[str, str]:
        """Each counter as text, with a ? for each illegible glyph."""
        readings: dict[str, str] = {}
        for counter, window, meanings, patterns in self._places:
            likeness = patterns @ _pattern(frame[_BAR_TOP:][window])
            meaning = meanings[likeness.argmax()]
            readings[counter] = readings.get(counter, "") + ("?" if meaning and likeness.max() < _LEGIBLE else meaning)
        return readings

    def _expect_digits(self, counter: str, font: str, left: int, top: int, size: tuple[int, int]) -> None:
        digits = {"": ""} | {digit: font + digit for digit in "0123456789"}
        width = self._pictures[f"{font}0"].indices.shape[1]
        for place in range(3):
            self._expect(counter, digits, left + 3 * (size[0] - width) + place * width, top, (width, size[1]))

    def _expect(self, counter: str, glyphs: dict[str, str], left: int, top: int, size: tuple[int, int]) -> None:
        window, patterns = (slice(top, top + size[1]), slice(left, left + size[0])), []
        for glyph in glyphs.values():
            bar = self._plain.copy()
            self._stamp(bar, glyph, left, top)
            patterns.append(_pattern(bar[window]))
        self._places.append((counter, window, list(glyphs), np.stack(patterns)))

    def _stamp(self, bar: NDArray[np.uint8], glyph: str, left: int, top: int) -> None:
        if picture := self._pictures.get(glyph):
            rows, columns = np.nonzero(picture.indices != TRANSPARENT)
            bar[rows + top - picture.top, columns + left - picture.left] = self._palette[picture.indices[rows, columns]]


def _pattern(window: NDArray[np.uint8]) -> NDArray[np.float32]:
    colours = window.reshape(-1, 3).astype(np.float32)
    centred = (colours - colours.sum(0) / len(colours)).ravel()
    return centred / (np.sqrt(centred @ centred) + 1e-6)
