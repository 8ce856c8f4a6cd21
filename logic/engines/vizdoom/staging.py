"""Copies a game's files to where ViZDoom runs.

Under plain names they fit its command line, and it is given what we read, whatever becomes of the user's files since.
"""

import re
import struct
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path

from logic.wad.level import PLAYER_START
from logic.wad.mod.text import builtin_file
from logic.wad.stack import Wad, WadStack, bundled_file, pack_wad

Start = tuple[float, float, float]  # x, y and angle
_AT_EVERY_SKILL, _HEXEN_ALWAYS = 0x7, 0x7E7
# ViZDoom would read any other name as a flag, a console command, a file or a marker.
_PLAIN_MAP_NAME = re.compile(r"(?!.*_(START|END)$)\w[\w.+-]*", re.ASCII)
_MAP_ALIAS = "HYBALIAS"


@dataclass(frozen=True)
class Staged:
    """What to tell ViZDoom. The files' names are relative to its folder."""

    iwad: str
    add_ons: list[str]
    map_name: str


def stage(folder: Path, wads: WadStack, map_name: str, start: Start | None) -> Staged:
    """`start` is added to a map that has no player start of its own."""
    contents = [(".wad", _silent_locks())]
    contents += [(".pk3", wad.data) if wad.is_pk3 else (".wad", pack_wad(wad.lumps)) for wad in _unseen(wads)]
    holder = wads.find_map(map_name)[1]
    staged_name = map_name if _PLAIN_MAP_NAME.fullmatch(map_name) else _MAP_ALIAS
    if start or holder is not wads.iwad or staged_name != map_name:
        # The map goes last and alone, because ViZDoom overlooks one that follows an unclosed marker.
        lumps = {
            name: data.removeprefix(BOM_UTF8) if name == "TEXTMAP" else data
            for name, data in holder.maps[map_name].items()
        }
        lumps = _with_start(lumps, start) if start else lumps
        body = [*lumps.items(), *[("ENDMAP", b"")] * ("TEXTMAP" in lumps)]
        contents.append((".wad", pack_wad([(map_name, b""), *body])))  # a demo asks for the map by its own name
        if staged_name != map_name:
            contents.append((".wad", pack_wad([*_map_info_for_alias(wads, map_name), (staged_name, b""), *body])))
    names = [f"add-on-{number}{suffix}" for number, (suffix, _) in enumerate(contents)]
    for name, (_, data) in zip(names, contents, strict=True):
        (folder / name).write_bytes(data)
    return Staged(_stage_iwad(folder, wads.iwad), names, staged_name)


def _stage_iwad(folder: Path, iwad: Wad) -> str:
    if iwad.path == bundled_file(iwad.path.name):
        return str(iwad.path)
    name = "game.pk3" if iwad.is_pk3 else "game.wad"
    (folder / name).write_bytes(iwad.data)
    return name


def _map_info_for_alias(wads: WadStack, map_name: str) -> list[tuple[str, bytes]]:
    """The MAPINFO lumps that describe the map, rewritten so that its sky, gravity and so on go to the alias."""
    name = re.escape(map_name.encode("latin-1"))
    heading = re.compile(rb'(?im)^([ \t]*map\s+)(?:"%b"|%b(?=[\s{]))' % (name, name))
    return [
        (lump, heading.sub(rb"\g<1>" + _MAP_ALIAS.encode(), data))
        for lump in ("MAPINFO", "ZMAPINFO")
        for _, data in wads.named(lump)
        if heading.search(data)
    ]


def _silent_locks() -> bytes:
    """A locked door writes across ViZDoom's picture even with messages off, and the text never goes away."""
    locks = re.sub(rb'(?i)\b(remote)?message\s+"[^"]*"', b"", builtin_file("lockdefs.txt") or b"")
    return pack_wad([("LOCKDEFS", locks)])


def _unseen(wads: WadStack) -> list[Wad]:
    """ViZDoom finds the WADs at the top of a PK3 by itself."""
    return [wad for wad in wads.wads[1:] if not (wad.is_packed and wad.path.parent in wads.files)]


def _with_start(lumps: dict[str, bytes], start: Start) -> dict[str, bytes]:
    x, y, angle = (round(number) for number in start)
    if "TEXTMAP" in lumps:
        thing = f"\nthing {{ x = {x}.0; y = {y}.0; angle = {angle}; type = {PLAYER_START}; single = true; }}\n"
        return lumps | {"TEXTMAP": lumps["TEXTMAP"] + thing.encode()}
    if "BEHAVIOR" in lumps:
        record = struct.pack("<2x2h2x3H6x", x, y, angle % 360, PLAYER_START, _HEXEN_ALWAYS)
    else:
        record = struct.pack("<2h3H", x, y, angle % 360, PLAYER_START, _AT_EVERY_SKILL)
    return lumps | {"THINGS": lumps["THINGS"] + record}
