"""A scroller of Boom's goes by the clock, by how far a control sector has moved, or by the sum of that over time."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from logic.wad.level import Level


def displacement(level: Level, sectors: NDArray[np.void], index: int) -> float:
    now, before = sectors[index], level.sectors[index]
    return float(now["floor"] + now["ceiling"] - before["floor"] - before["ceiling"])


def after_tic(level: Level, sectors: NDArray[np.void], scrolled: Mapping[int, float]) -> dict[int, float]:
    """The next `scrolled` of a state."""
    return {index: scrolled.get(index, 0) + displacement(level, sectors, index) for index in level.controls}


def timers(level: Level, sectors: NDArray[np.void], clock: int, scrolled: Mapping[int, float]) -> NDArray[np.float64]:
    """What each scroller's `timer` reads."""
    values = np.zeros(1 + 2 * len(sectors))
    values[0] = clock
    for index in level.controls:
        values[1 + 2 * index], values[2 + 2 * index] = displacement(level, sectors, index), scrolled.get(index, 0)
    return values
