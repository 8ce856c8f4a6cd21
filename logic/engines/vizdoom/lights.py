"""Sector light. ViZDoom does not report it, so it is worked out from each sector's special and the clock.

Glowing and synchronised blinking are exact. A light that ViZDoom's random numbers drive gets its most likely level.
"""

import numpy as np
from numpy.typing import NDArray

from logic.wad.level import Level

_GLOW, _FIRE = 8, 17
_SYNCED_STROBES = {12: 35, 13: 15}  # special: tics of darkness
_RANDOM_STROBES = (2, 3, 4)
RANDOM_LIGHTS = (1, *_RANDOM_STROBES, _FIRE)
_BRIGHT_TICS = 5
_GLOW_STEP = 8
_FIRE_DIP = 24


class Lights:
    """Computes every sector's light at a given clock."""

    def __init__(self, level: Level) -> None:
        self._steady = level.sectors["light"].copy()
        special = level.sector_specials
        darkest = self._steady.copy()
        joining = level.lines[level.lines["back"] >= 0]
        for own, other in (("front_sector", "back_sector"), ("back_sector", "front_sector")):
            np.minimum.at(darkest, joining[own], self._steady[joining[other]])
        strobe_dark = np.where(darkest == self._steady, 0, darkest)

        self._cycles: list[tuple[int, list[int]]] = []
        for sector in np.flatnonzero(special > 0).tolist():
            bright = int(self._steady[sector])
            if special[sector] in _SYNCED_STROBES:
                cycle = [strobe_dark[sector]] * _SYNCED_STROBES[special[sector]] + [bright] * _BRIGHT_TICS
                self._cycles.append((sector, cycle))
            elif special[sector] == _GLOW and bright - _GLOW_STEP > darkest[sector]:
                fading = list(range(bright - _GLOW_STEP, darkest[sector], -_GLOW_STEP))
                self._cycles.append((sector, fading + fading[::-1]))
            elif special[sector] in _RANDOM_STROBES:
                self._steady[sector] = strobe_dark[sector]
            elif special[sector] == _FIRE:
                self._steady[sector] = max(bright - _FIRE_DIP, min(bright, darkest[sector] + 16))

    def at(self, clock: int) -> NDArray[np.int32]:
        light = self._steady.copy()
        for sector, cycle in self._cycles:
            light[sector] = cycle[(clock - 1) % len(cycle)]
        return light
