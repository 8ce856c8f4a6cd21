"""Does before play what would otherwise freeze or swell it halfway."""

import gc

from hybrid.frontends.allocator import release_large_blocks
from logic.world.rays import USE_RANGE, crossings
from logic.world.state import WorldState


def warm_up(state: WorldState) -> None:
    """The garbage collector leaves alone all that exists by now, until `gc.unfreeze`. The allocator stays set."""
    player = state.player
    crossings(state.level.lines, player.x, player.y, player.angle, USE_RANGE)  # or the first "use" compiles, for 4 s
    release_large_blocks()
    gc.freeze()  # a full collection takes 0.4 s to walk torch's and numba's objects
