"""Copies a game's add-ons to where ViZDoom runs.

Under plain names they fit its command line, and it is given what we read, whatever becomes of the user's files since.
"""

import re
import struct
import zipfile
from codecs import BOM_UTF8
from pathlib import Path

from logic.world.level import PLAYER_START
from logic.world.wad import Wad, WadStack, bundled_file, pack_wad

Start = tuple[float, float, float]  # x, y and angle
_AT_EVERY_SKILL, _HEXEN_ALWAYS = 0x7, 0x7E7


def stage(folder: Path, wads: WadStack, map_name: str, start: Start | None) -> list[str]:
    """Returns the copies' names, in order. `start` is added to a map that has no player start of its own."""
    contents = [(".wad", _silent_locks())]
    contents += [(".pk3", wad.data) if wad.is_pk3 else (".wad", pack_wad(wad.lumps)) for wad in _unseen(wads)]
    holder = wads.find_map(map_name)[1]
    if start or holder is not wads.iwad:
        # The map goes last and alone, because ViZDoom overlooks one that follows an unclosed marker.
        lumps = {
            name: data.removeprefix(BOM_UTF8) if name == "TEXTMAP" else data
            for name, data in holder.maps[map_name].items()
        }
        lumps = _with_start(lumps, start) if start else lumps
        ending = [("ENDMAP", b"")] * ("TEXTMAP" in lumps)
        contents.append((".wad", pack_wad([(map_name, b""), *lumps.items(), *ending])))
    names = [f"add-on-{number}{suffix}" for number, (suffix, _) in enumerate(contents)]
    for name, (_, data) in zip(names, contents, strict=True):
        (folder / name).write_bytes(data)
    return names


def _silent_locks() -> bytes:
    """A locked door writes across ViZDoom's picture even with messages off, and the text never goes away."""
    with zipfile.ZipFile(bundled_file("vizdoom.pk3")) as archive:
        locks = re.sub(rb'(?i)\b(remote)?message\s+"[^"]*"', b"", archive.read("lockdefs.txt"))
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
