"""The point lights of a state: the designer's own, and those of lamps and projectiles."""

import numpy as np
from numpy.typing import NDArray

from logic.world.materials import hue_of
from logic.world.state import WorldState

X, Y, Z, RADIUS, RED = range(5)  # the columns of a table of lights; green and blue follow
# By sprite: colour, radius, and height above the actor's feet. The colours are those of Freedoom's art.
_SHINING = {
    **dict.fromkeys((b"BAL1", b"BAL2", b"MISL", b"MANF", b"FATB", b"FBXP", b"SKUL"), ("#ff9040", 192, 12)),
    **dict.fromkeys((b"BEXP", b"FIRE", b"FCAN"), ("#ff9040", 256, 40)),
    **dict.fromkeys((b"BAL7", b"BFS1", b"BFE1", b"BFE2", b"TFOG", b"APLS", b"APBX"), ("#60ff60", 192, 16)),
    **dict.fromkeys((b"PLSS", b"PLSE"), ("#6080ff", 160, 8)),
    **dict.fromkeys((b"TRED", b"SMRT"), ("#ff6030", 224, 64)),
    **dict.fromkeys((b"TGRN", b"SMGT"), ("#60ff60", 224, 64)),
    **dict.fromkeys((b"TBLU", b"SMBT"), ("#6080ff", 224, 64)),
    **dict.fromkeys((b"TLMP", b"TLP2"), ("#d0e0ff", 256, 60)),
    **dict.fromkeys((b"COLU", b"CBRA"), ("#ffe0a0", 224, 44)),
    b"CAND": ("#ffc070", 96, 16),
}
_SPRITES = np.array(sorted(_SHINING), "S4")
_ROWS = np.array([(0, 0, up, radius, *hue_of(hue)) for hue, radius, up in map(_SHINING.__getitem__, sorted(_SHINING))])
_MUZZLE = (224, *hue_of("#ffd090"))


def lights_of(state: WorldState) -> NDArray[np.float64]:
    """Lamps and projectiles shine only under a look, so that a plain frame is Doom's."""
    own = [(each.x, each.y, each.z, each.radius, *hue_of(each.colour)) for each in state.decor.lights]
    player, actors = state.player, state.actors.columns
    if not state.look:
        return np.array(own, float).reshape(-1, RED + 3)
    own += [(player.x, player.y, player.eye_z, *_MUZZLE)] * bool(player.pose.flash)
    sprites = actors["sprite"].astype("S4")
    rows = np.searchsorted(_SPRITES, sprites).clip(max=len(_SPRITES) - 1)
    shines = (_SPRITES[rows] == sprites) & actors["bright"]
    lights = _ROWS[rows[shines]]
    for column, axis in ((X, "x"), (Y, "y"), (Z, "z")):
        lights[:, column] += actors[axis][shines]
    return np.concatenate([np.reshape(own, (-1, RED + 3)), lights])
