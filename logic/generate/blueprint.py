"""A level as a grid of areas and a list of things, and the WAD that holds such levels."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logic.generate.outlines import outlines
from logic.wad.level import DECOR_LUMP
from logic.wad.stack import pack_wad

CELL = 16  # map units
VOID = 0
_DOORS = {"": 1, "blue": 32, "red": 33, "yellow": 34}  # Doom's line specials. A locked door stays open.
_WALK_TO_EXIT, _USE_LIFT, _WALK_TO_LIFT = 52, 62, 88
ALL_SKILLS = range(1, 6)


@dataclass(frozen=True)
class Area:
    """A region of the grid that becomes one sector."""

    floor: int
    ceiling: int
    light: int
    wall: str
    floor_flat: str
    ceiling_flat: str
    face: str = ""  # what it shows above its neighbours' heads, if not their own wall
    special: int = 0
    lock: str | None = None  # a door's key colour, or "" for a door without one
    is_exit: bool = False
    is_lift: bool = False
    is_hidden: bool = False  # the automap shows a wall
    riser: str = ""  # what it shows below its floor, if not its neighbours' own wall
    veil: str = ""  # a wall that is drawn around it, and stops nothing


@dataclass(frozen=True)
class Thing:
    """A thing of the map, at a place in map units."""

    number: int
    x: int
    y: int
    angle: int
    skills: range = ALL_SKILLS
    waits: bool = False  # for the sight of the player, whatever it hears


@dataclass
class Blueprint:
    """A generated level before it is written as a map."""

    cells: NDArray[np.int32]  # area n is n + 1, and rows run north
    slack: float = 0.75  # makes one line of a staircase of cells, and leaves a notch of one cell alone
    areas: list[Area] = field(default_factory=list)
    things: list[Thing] = field(default_factory=list)
    decor: list[dict[str, Any]] = field(default_factory=list)  # edits

    def add(self, area: Area, where: Any) -> int:
        self.areas.append(area)
        self.cells[where] = len(self.areas)
        return len(self.areas)

    def area(self, label: int) -> Area:
        return self.areas[label - 1]

    def to_udmf(self) -> bytes:
        sectors = {label: number for number, label in enumerate(np.unique(self.cells[self.cells != VOID]).tolist())}
        corners: dict[tuple[int, int], int] = {}
        lines, sides = [], list[str]()
        for start, end, front, back in outlines(self.cells, self._rank, self.slack):
            v1, v2 = (corners.setdefault(each, len(corners)) for each in (start, end))
            lines.append(
                _block("linedef", v1=v1, v2=v2, sidefront=len(sides), **self._line(front, back, len(sides) + 1))
            )
            for own, other in [(front, back), (back, front)][: 1 + (back != VOID)]:
                sides.append(_block("sidedef", sector=sectors[own], **self._side(own, other)))
        blocks = ['namespace = "doom";', *(_block("vertex", x=float(x * CELL), y=float(y * CELL)) for x, y in corners)]
        blocks += [*lines, *sides, *(_sector(self.area(label), label) for label in sectors), *map(_thing, self.things)]
        return "\n".join(blocks).encode()

    def _rank(self, label: int) -> tuple:
        """A door or a lift is used from the front of its lines."""
        return label != VOID, label != VOID and self.area(label).lock is None and not self.area(label).is_lift, label

    def _line(self, front: int, back: int, back_side: int) -> dict[str, Any]:
        if back == VOID:
            return {"blocking": True, "dontpegbottom": not self.area(front).is_lift}
        beyond, keys = self.area(back), {"sideback": back_side, "twosided": True}
        keys |= {"secret": True} if beyond.is_hidden or self.area(front).is_hidden else {}
        if beyond.is_lift:
            special = _USE_LIFT if self.area(front).floor < beyond.floor else _WALK_TO_LIFT
            return keys | {"special": special, "id": back, "arg0": back}
        if beyond.lock is not None:
            return keys | {"special": _DOORS[beyond.lock]}
        return keys | ({"special": _WALK_TO_EXIT} if beyond.is_exit or self.area(front).is_exit else {})

    def _side(self, own: int, other: int) -> dict[str, Any]:
        wall = self.area(own).wall
        if other == VOID:
            return {"texturemiddle": wall}
        beyond = self.area(other)
        veil = {"texturemiddle": beyond.veil} if beyond.veil else {}
        return {"texturetop": beyond.face or wall, "texturebottom": beyond.riser or wall} | veil


def pack_levels(levels: Sequence[Blueprint]) -> bytes:
    """Returns a WAD of the levels, in UDMF with Doom's specials, so that ports build the nodes themselves."""
    named = {f"MAP{number:02}": level for number, level in enumerate(levels, 1)}
    lumps = [
        lump for name, level in named.items() for lump in ((name, b""), ("TEXTMAP", level.to_udmf()), ("ENDMAP", b""))
    ]
    decor = {name: level.decor for name, level in named.items() if level.decor}
    return pack_wad(lumps + [(DECOR_LUMP, json.dumps(decor).encode())] * bool(decor))


def _thing(thing: Thing) -> str:
    flags = {f"skill{skill}": True for skill in thing.skills} | {"single": True, "ambush": thing.waits}
    return _block("thing", x=float(thing.x), y=float(thing.y), angle=thing.angle, type=thing.number, **flags)


def _sector(area: Area, label: int) -> str:
    heights = {"heightfloor": area.floor, "heightceiling": area.ceiling, "lightlevel": area.light}
    heights |= {"id": label} if area.is_lift else {}
    return _block(
        "sector", **heights, texturefloor=area.floor_flat, textureceiling=area.ceiling_flat, special=area.special
    )


def _block(name: str, **keys: Any) -> str:
    return f"{name} {{ {' '.join(f'{key} = {json.dumps(value)};' for key, value in keys.items())} }}"
