"""Small UDMF maps, drawn as a row of rooms from west to east. The player starts at (0, 0), facing east."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from logic.wad.level import PLAYER_START
from logic.wad.stack import pack_wad

Fields = Mapping[str, Any]  # of UDMF


@dataclass(frozen=True)
class Room:
    """One sector in an arena's row."""

    length: int
    floor: int = 0
    ceiling: int = 128
    sector: Fields = field(default_factory=dict)
    entry: Fields = field(default_factory=dict)  # of its western line, which faces west
    wall: str = "STARTAN2"
    side: Fields = field(default_factory=dict)  # of each side that faces it
    middle: str = "-"  # the texture that hangs in its western line


@dataclass(frozen=True)
class FreeLine:
    """A line that stands in the open, within one room."""

    ends: tuple[int, int, int, int]  # x and y of its start, and of its end
    room: int
    fields: Fields
    side: Fields = field(default_factory=dict)


@dataclass(frozen=True)
class Arena:
    """A test map: a row of rooms, and the things in them."""

    rooms: Sequence[Room]
    things: Sequence[tuple[int, float, float]] = ()  # type, x and y; they face west, and their ids count from 1
    behind: int = 64  # how far the first room reaches west of the player
    width: int = 256
    namespace: str = "doom"
    lines: Sequence[FreeLine] = ()

    def text(self) -> str:
        edges, north = [-self.behind], self.width // 2
        blocks: list[tuple[str, Fields]] = []
        for room in self.rooms:
            edges.append(edges[-1] + room.length)
            flats = {"texturefloor": "FLOOR4_8", "textureceiling": "CEIL3_5", "lightlevel": 192}
            blocks.append(
                ("sector", {"heightfloor": room.floor, "heightceiling": room.ceiling, **flats, **room.sector})
            )
        blocks += [("vertex", {"x": float(x), "y": float(y)}) for x in edges for y in (-north, north)]
        last = len(self.rooms)
        lines: list[tuple[int, int, tuple[int, ...], Fields]] = [
            (0, 1, (0,), {}),
            (2 * last + 1, 2 * last, (last - 1,), {}),
        ]
        lines += [(2 * n + 1, 2 * n, (n - 1, n), room.entry) for n, room in enumerate(self.rooms) if n]
        for n in range(last):
            lines += [(2 * n + 1, 2 * n + 3, (n,), {}), (2 * n + 2, 2 * n, (n,), {})]
        sides = 0
        for start, end, sectors, own in lines:
            is_open = len(sectors) == 2
            faces = {"sideback": sides + 1, "twosided": True} if is_open else {"blocking": True}
            parts = ("texturetop", "texturebottom") if is_open else ("texturemiddle",)
            textures = dict.fromkeys(parts, self.rooms[sectors[-1]].wall)
            textures = {"texturemiddle": self.rooms[sectors[-1]].middle} | textures
            blocks.append(("linedef", {"v1": start, "v2": end, "sidefront": sides, **faces, **own}))
            blocks += [("sidedef", {"sector": sector, **textures, **self.rooms[sector].side}) for sector in sectors]
            sides += len(sectors)
        for number, line in enumerate(self.lines):
            start, faces = 2 * (len(edges) + number), {"sidefront": sides, "sideback": sides + 1, "twosided": True}
            blocks += [("vertex", {"x": float(x), "y": float(y)}) for x, y in (line.ends[:2], line.ends[2:])]
            blocks.append(("linedef", {"v1": start, "v2": start + 1, **faces, **line.fields}))
            blocks += [("sidedef", {"sector": line.room, **line.side})] * 2
            sides += 2
        always = {"single": True, **{f"skill{skill}": True for skill in range(1, 6)}}
        for number, (kind, x, y) in enumerate([(PLAYER_START, 0, 0), *self.things]):
            own = always | {"id": number}
            angle = 0 if kind == PLAYER_START else 180
            blocks.append(("thing", {"x": float(x), "y": float(y), "angle": angle, "type": kind, **own}))
        written = (f"{name} {{ {''.join(f'{k} = {json.dumps(v)}; ' for k, v in own.items())}}}" for name, own in blocks)
        return "\n".join([f'namespace = "{self.namespace}";', *written])


def map_name(index: int) -> str:
    """A name with no special behaviour in ViZDoom, unlike MAP07."""
    return f"ARENA{index:03}"


def pack_arenas(arenas: Sequence[Arena]) -> bytes:
    maps = (((map_name(n), b""), ("TEXTMAP", arena.text().encode()), ("ENDMAP", b"")) for n, arena in enumerate(arenas))
    return pack_wad([lump for lumps in maps for lump in lumps])


def special(number: int, tag: int = 0) -> Fields:
    """A line's fields in Doom's numbering."""
    return {"special": number, "id": tag, "arg0": tag}
