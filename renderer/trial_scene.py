"""A state that needs no engine, for trying a device or a rasteriser before it is trusted."""

import math
from functools import cache

import numpy as np

from logic.wad.art import Art
from logic.wad.level import Level, read_level
from logic.wad.stack import WadStack
from logic.world.state import ACTOR, AMMO, SECTOR, Actor, Player, Sector, Table, WeaponPose, WorldState

_PLAYER_START = 1  # its thing type
_ACTORS = 5
_AHEAD, _APART = 80.0, 28.0  # map units
_EYE_HEIGHT, _CEILING, _LIGHT = 41.0, 128.0, 192


def trial_state(art: Art) -> WorldState:
    """The start of Freedoom's first map, made level, with a row of `art`'s sprites from its first to its last."""
    level = _level()
    start = level.things[level.things["type"] == _PLAYER_START][0]
    x, y, angle = (float(start[name]) for name in ("x", "y", "angle"))
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    sprites = [name[:5].encode("latin-1") for namespace, name in art.names if namespace == "sprite"] or [b""]
    actors, aside = np.zeros(_ACTORS, ACTOR), (np.arange(_ACTORS) - _ACTORS // 2) * _APART
    actors["id"], actors["x"], actors["y"] = (
        range(_ACTORS),
        x + _AHEAD * cos + aside * sin,
        y + _AHEAD * sin - aside * cos,
    )
    actors["sprite"] = [sprites[index] for index in np.linspace(0, len(sprites) - 1, _ACTORS, dtype=int)]
    sectors = np.array([(0.0, _CEILING, _LIGHT)] * len(level.sectors), SECTOR)
    player = Player(
        x=x,
        y=y,
        z=0.0,
        angle=angle,
        eye_z=_EYE_HEIGHT,
        sector=0,
        health=100,
        armor=0,
        armor_class=0,
        ammo=dict.fromkeys(AMMO, 50),
        max_ammo=dict.fromkeys(AMMO, 200),
        weapon=2,
        weapon_kind="pistol",
        weapons=("fist", "pistol"),
        keys=(),
        powers={},
        pose=WeaponPose("PISGA"),
        hurt=0,
        bonus=0,
    )
    return WorldState(level, 0, 0, None, player, Table(actors, Actor), Table(sectors, Sector), ())


@cache
def _level() -> Level:
    return read_level(WadStack(), None)
