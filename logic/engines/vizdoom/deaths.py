"""Who has died. ViZDoom counts only kinds that ask for it, and a script can remove a body before it is ever seen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from logic.wad.mod.actors import Definitions
from logic.world.state import Event


@dataclass(frozen=True)
class Deaths:
    uncounted: int = 0  # by ViZDoom
    hits: int = 0  # its counts in the last tic
    kills: int = 0

    def after(
        self, died: NDArray[np.void], gone: NDArray[np.void], hits: int, kills: int, definitions: Definitions
    ) -> tuple["Deaths", list[Event]]:
        """A monster that vanishes has died if, in that tic, the player hit something or ViZDoom counted a kill."""
        if not (len(died) or len(gone)):
            return Deaths(self.uncounted, hits, kills), []
        vanished = gone[gone["alive"] & (hits > self.hits or kills > self.kills)]
        dead = [actor for actor in (*died, *vanished) if actor["monster"]]
        names = [actor["kind"].decode("latin-1") for actor in dead]
        uncounted = sum("countkill" not in definitions.kind(name).properties for name in names)
        events = [
            Event("kill", name, int(each["id"]), int(each["sector"])) for name, each in zip(names, dead, strict=True)
        ]
        return Deaths(self.uncounted + uncounted, hits, kills), events
