"""Which materials are mere scenery, and which tell the player something and must stay recognisable."""

import re

import numpy as np

from logic.wad.art import Art
from logic.wad.level import Level

_TELLING = re.compile(r"SW[12]|.*DOOR|DOR|EXIT|.*SKY|GATE\d|PLAT\d|NUKAGE|LAVA|BLOOD\d|FWATER")
_HURTING = (4, 5, 7, 11, 16, 18, 19, 51)  # sector specials


def is_scenery(art: Art, material: int) -> bool:
    """A solid, still wall or flat whose name is not that of a door, switch, exit, teleporter, lift or liquid."""
    namespace, name = art.names[material]
    if namespace not in ("wall", "flat") or _TELLING.match(name) or not art.mask(material).all():
        return False
    return material not in art.cycles


def telling_materials(art: Art, level: Level) -> set[int]:
    """What this level uses on floors that hurt, and mostly on the faces of its doors, whatever the name."""
    hurting = np.isin(level.sector_specials, _HURTING) | (level.sector_flags & 3 > 0)
    telling = {art.surface("flat", level.flats[sector][0]) for sector in np.flatnonzero(hurting)}
    lines, sectors = level.lines, level.sectors
    closed = (lines["back"] >= 0) & (sectors["ceiling"] <= sectors["floor"])[lines["back_sector"]]
    doors = [level.walls[side][0] for side in lines["front"][closed & lines["usable"]]]
    walls = [name for side in level.walls for name in side]
    # A secret door wears the wall around it, and stays secret only if the two are dreamed alike.
    return telling | {art.surface("wall", name) for name in set(doors) if 2 * doors.count(name) >= walls.count(name)}
