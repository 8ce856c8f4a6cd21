"""Reads the counters off a drawn status bar, and redraws from learned glyphs those that disagree with the state."""

from functools import cache
from typing import Protocol

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.wad.art import NO_MATERIAL, Art
from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from logic.world.state import WorldState
from renderer.conditions.history import Frame
from renderer.conditions.vector_fields import is_plain
from renderer.gbuffer.status_bar import FACE_COLUMNS, StatusBar, bar_choices

ILLEGIBLE = -1
_LEGIBLE = 0.08  # a reading's squared error, as a share of the way to the most similar other glyph; a tie is 0.25
WORN = 4.0  # grey levels of error, beyond which a glyph, or the bar itself, is redrawn
_GHOST = 0.25  # error as a share of a cell's own contrast: in a blank cell, the faintest digit can be read
_ROUNDING = 0.25  # the squared error that whole grey levels can leave
FAINTEST, STRONGEST = 0.08, 1.1  # the least and the most that a flash leaves of the bar


class Pictures(Protocol):
    """What a model has learned that materials look like."""

    @property
    def known(self) -> NDArray[np.bool_]:
        """By material."""

    def picture(self, material: int) -> NDArray[np.uint8]:
        """A known material at full brightness."""


class CounterRepair:
    def __init__(self, art: Art, pictures: Pictures) -> None:
        self.art, self._known, self.bar = art, pictures.known, StatusBar(art)
        self._picture = cache(pictures.picture)
        cells = self.bar.cells
        self._boxes = np.array([self.bar.box(cell) for cell in cells])  # top, bottom, left, right
        self._counts = np.array([len(cell.choices) for cell in cells])
        self._background = self._draw(self.bar.background)
        # Bar number n shows choice n in every cell that has so many.
        self._templates = np.stack(
            [
                self._draw([*self.bar.background, *((c.choices[n], c.x, c.y) for c in cells if n < len(c.choices))])
                for n in range(self._counts.max())
            ]
        )
        self._tolerances = _tolerances(self._templates, self._boxes, self._counts)
        fixed = np.ones((HEIGHT - VIEW_HEIGHT, WIDTH), bool)
        fixed[:, FACE_COLUMNS] = False
        for top, bottom, left, right in self._boxes:
            fixed[top:bottom, left:right] = False
        self._fixed, self._mean_colour = np.argwhere(fixed), self._background[fixed].mean(0)

    @staticmethod
    def can_draw(art: Art, pictures: Pictures) -> bool:
        bar = StatusBar(art)
        glyphs = {glyph for cell in bar.cells for glyph in cell.choices} - {NO_MATERIAL}
        return bool(pictures.known[[*glyphs, *(glyph for glyph, _, _ in bar.background)]].all())

    def repair(self, frame: Frame, state: WorldState) -> int:
        """Changes `frame` in place, and returns how many counters were wrong."""
        drawn = frame[VIEW_HEIGHT:]
        gain, offset, wear = _fit_flash(drawn, self._background, self._fixed)
        # A tint that no flash accounts for is drift, and would feed on itself.
        is_tinted = abs((gain - 1) * self._mean_colour + offset).max() > WORN
        is_worn = not FAINTEST < gain < STRONGEST or wear > WORN * gain or (is_tinted and is_plain(state.player))
        if is_worn:
            gain, offset = 1.0, np.zeros(3)
        readings = _read(drawn, gain, offset, self._templates, self._boxes, self._counts, self._tolerances)
        truth = bar_choices(state)
        wrong = np.flatnonzero(readings != truth)
        if is_worn:
            drawn[:] = self.true_bar(state)
        for cell in wrong:
            top, bottom, left, right = self._boxes[cell]
            glyph = self._templates[truth[cell], top:bottom, left:right]
            drawn[top:bottom, left:right] = (glyph * gain + offset).round().clip(0, 255)
        return self.count_counters(wrong)

    def true_bar(self, state: WorldState) -> NDArray[np.uint8]:
        return self._draw(self.bar.glyphs(state))

    def count_counters(self, cells: NDArray[np.int64]) -> int:
        """A counter has a cell for each of its digits."""
        return len({self.bar.cells[cell].counter for cell in cells})

    def tables(self) -> tuple[np.ndarray, ...]:
        """The templates; the bare bar; masks of its fixed part and of each cell; tolerances, -1 for no choice."""
        fixed, boxes = (
            np.zeros(self._background.shape[:2], bool),
            np.zeros((len(self._boxes), *self._background.shape[:2]), bool),
        )
        fixed[*self._fixed.T] = True
        for mask, (top, bottom, left, right) in zip(boxes, self._boxes, strict=True):
            mask[top:bottom, left:right] = True
        tolerances = np.where(np.arange(len(self._templates)) < self._counts[:, None], self._tolerances, -1)
        return self._templates, self._background, fixed, boxes, tolerances

    def _draw(self, glyphs: list[tuple[int, int, int]]) -> NDArray[np.uint8]:
        bar = np.zeros((HEIGHT - VIEW_HEIGHT, WIDTH, 3), np.uint8)
        for glyph, x, y in glyphs:
            if self._known[glyph]:
                shape = self.art.shapes[glyph]
                place = int(x - shape["left"]), int(y - VIEW_HEIGHT - shape["top"])
                _paste(bar, self._picture(glyph), self.art.mask(glyph), *place)
        return bar


def _paste(bar: NDArray[np.uint8], glyph: NDArray[np.uint8], mask: NDArray[np.bool_], left: int, top: int) -> None:
    under = bar[max(top, 0) : max(top + mask.shape[0], 0), max(left, 0) : max(left + mask.shape[1], 0)]
    part = np.s_[max(-top, 0) : max(-top, 0) + under.shape[0], max(-left, 0) : max(-left, 0) + under.shape[1]]
    np.copyto(under, glyph[part], where=mask[part][..., None])


@njit(cache=True)
def _fit_flash(
    drawn: NDArray[np.uint8], plain: NDArray[np.uint8], places: NDArray[np.int64]
) -> tuple[float, NDArray[np.float64], float]:
    """The gain and colour offset that best turn the plain bar into the drawn one, and the error that is left."""
    before, after, squares_before, squares_after, products = np.zeros(3), np.zeros(3), 0, 0, 0
    for channel in range(3):
        total_before = total_after = 0
        for index in range(len(places)):
            y, x = np.uintp(places[index, 0]), np.uintp(places[index, 1])
            one, other = int(plain[y, x, channel]), int(drawn[y, x, channel])
            total_before, total_after = total_before + one, total_after + other
            squares_before, squares_after = squares_before + one * one, squares_after + other * other
            products += one * other
        before[channel], after[channel] = total_before / len(places), total_after / len(places)
    spread = squares_before - len(places) * (before * before).sum()
    covariance = products - len(places) * (before * after).sum()
    gain = covariance / (spread + 1)
    left = squares_after - len(places) * (after * after).sum() - 2 * gain * covariance + gain**2 * spread
    return gain, after - gain * before, np.sqrt(max(left, 0.0) / (3 * len(places)))


@njit(cache=True, fastmath=True)
def _error(
    drawn: NDArray[np.uint8],
    gain: float,
    offset: NDArray[np.float64],
    template: NDArray[np.uint8],
    box: NDArray[np.int64],
) -> float:
    total = 0.0
    for y in range(box[0], box[1]):
        for x in range(box[2], box[3]):
            for channel in range(3):
                total += (drawn[y, x, channel] - offset[channel] - gain * template[y, x, channel]) ** 2
    return total / gain**2


def _tolerances(
    templates: NDArray[np.uint8], boxes: NDArray[np.int64], counts: NDArray[np.int64]
) -> NDArray[np.float64]:
    """For each cell and choice, the squared error within which it counts as drawn."""
    tolerances = np.zeros((len(boxes), len(templates)))
    for cell in range(len(boxes)):
        top, bottom, left, right = boxes[cell]
        for one in range(counts[cell]):
            box = templates[one, top:bottom, left:right]
            variance = box.var((0, 1)).mean() if box.size else 0.0
            tolerance = min(WORN**2, _GHOST * variance + _ROUNDING) * box.size
            for other in range(counts[cell]):
                if one != other:
                    distance = _error(templates[one], 1.0, np.zeros(3), templates[other], boxes[cell])
                    tolerance = min(tolerance, _LEGIBLE * distance)
            tolerances[cell, one] = tolerance
    return tolerances


@njit(cache=True)
def _read(
    drawn: NDArray[np.uint8],
    gain: float,
    offset: NDArray[np.float64],
    templates: NDArray[np.uint8],
    boxes: NDArray[np.int64],
    counts: NDArray[np.int64],
    tolerances: NDArray[np.float64],
) -> NDArray[np.int64]:
    readings = np.full(len(boxes), ILLEGIBLE)
    for cell in range(len(boxes)):
        for choice in range(counts[cell]):
            if _error(drawn, gain, offset, templates[choice], boxes[cell]) <= tolerances[cell, choice]:
                readings[cell] = choice
                break
    return readings
