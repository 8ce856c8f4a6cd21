"""Does before play what would otherwise freeze or swell it halfway."""

import gc
import sys

from hybrid.frontends.allocator import release_large_blocks
from logic.world.rays import USE_RANGE, crossings
from logic.world.state import WorldState

# Seconds. A frame lets go of Python's lock a hundred times, and each time a job could keep it for this long.
_SWITCH_INTERVAL = 1e-4


def warm_up(state: WorldState) -> None:
    """The garbage collector leaves alone all that exists by now, until `gc.unfreeze`. The other settings stay."""
    player = state.player
    crossings(state.level.lines, player.x, player.y, player.angle, USE_RANGE)  # or the first "use" compiles
    sys.setswitchinterval(_SWITCH_INTERVAL)
    release_large_blocks()
    gc.freeze()  # a full collection takes 0.4 s to walk torch's and numba's objects
