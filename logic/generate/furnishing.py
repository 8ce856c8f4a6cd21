"""Puts the start, the exit, keys, monsters, supplies and lamps into a layout."""

import math
from dataclasses import replace
from random import Random

import numpy as np

from logic.generate.blueprint import CELL, Thing
from logic.generate.layout import Layout
from logic.generate.monsters import place_monsters
from logic.generate.placing import Place, Placer
from logic.generate.spec import LevelSpec
from logic.generate.supplies import Supplier
from logic.generate.themes import Theme
from logic.io.errors import UserError
from logic.wad.level import PLAYER_START

_PAD = 2  # cells from the exit's middle to its edge
_BREATHING_SPACE = 10  # cells around the start, in a level of one room, that hold no monster


def furnish(layout: Layout, spec: LevelSpec, theme: Theme, random: Random) -> None:
    blueprint, rooms, placer = layout.blueprint, layout.rooms, Placer(layout, random)
    start = placer.find(rooms[0], 2, 2)
    pad = placer.find(rooms[-1], _PAD + 1, _PAD + 1, start) or placer.find(rooms[-1], _PAD, _PAD + 1, start)
    if not (pad and start):
        raise UserError("The rooms are too narrow to hold a start and an exit.")
    _add_exit(layout, pad)
    y, x = np.argwhere(blueprint.cells == rooms[0]).mean(0) - start[::-1]
    angle = round(math.degrees(math.atan2(y, x))) % 360
    blueprint.things.append(Thing(PLAYER_START, start[0] * CELL, start[1] * CELL, angle))
    if len(rooms) == 1:
        placer.reserve(start, _BREATHING_SPACE)
    for colour, room in layout.keys.items():
        placer.put(colour + ("skull" if spec.has_skull_keys else "card"), rooms[rooms.index(room) :: -1])
    Supplier(layout, spec, placer, random).stock(place_monsters(layout, spec, placer, random))
    if theme.lamp not in {order.kind for order in spec.items}:
        for room in rooms[1:] * 2:
            placer.put(theme.lamp, [room])


def _add_exit(layout: Layout, pad: Place) -> None:
    (x, y), blueprint = pad, layout.blueprint
    around = blueprint.area(int(blueprint.cells[y, x]))
    sign = replace(around, floor=around.floor + 8, light=255, floor_flat="GATE4", special=0, is_exit=True)
    sign = replace(sign, ceiling=around.ceiling - 16, ceiling_flat="TLITE6_5", face="EXITSIGN")
    blueprint.add(sign, np.s_[y - _PAD : y + _PAD, x - _PAD : x + _PAD])
