"""Checks a state that came from a file. The kernels that draw it index by its numbers, and test none of them."""

import numpy as np

from logic.world.edits import FARTHEST
from logic.world.state import AMMO, KEYS, SECTOR, WEAPON_SLOTS, Style, WorldState

_BELONGINGS = {*KEYS, *WEAPON_SLOTS}


def validate_state(state: WorldState) -> WorldState:
    """Raises `ValueError`, which whoever read the file reports as damage."""
    player, actors, sectors, pose = state.player, state.actors.columns, state.sectors.columns, state.player.pose
    if sectors.dtype != SECTOR or sectors.shape != state.level.sectors.shape:
        raise ValueError("its sectors are not the map's")
    indices = {
        "a sector": ([player.sector, *actors["sector"].tolist()], len(sectors)),
        "a switch": (state.switches, len(state.level.lines)),
        "a side": (list(state.walls), len(state.level.sides)),
        "a style": (actors["style"], len(Style)),
    }
    for what, (numbers, count) in indices.items():
        if len(numbers) and not (np.array(numbers).dtype.kind in "iu" and 0 <= min(numbers) <= max(numbers) < count):
            raise ValueError(f"it names {what} that does not exist")
    belongings = {*player.keys, *player.weapons} - player.own_weapons.keys()
    if not ({*player.ammo} == {*player.max_ammo} >= {*AMMO} and belongings <= _BELONGINGS):
        raise ValueError("its player has an unknown key, weapon or kind of ammo")
    own = [player.x, player.y, player.z, player.eye_z, player.angle, pose.x, pose.y, pose.light, state.clock]
    own += state.scrolled.values()
    if not all(
        0 < scale <= FARTHEST for scale in (*state.scales.values(), *(each.width for each in state.guises.values()))
    ):
        raise ValueError("it has a scale that is out of range")
    columns = [*(actors[name] for name in ("x", "y", "z", "angle")), *(sectors[name] for name in SECTOR.names or ())]
    if not (np.abs(np.concatenate([own, *columns])) <= FARTHEST).all():
        raise ValueError("it has a position or a height that is out of range")
    return state
