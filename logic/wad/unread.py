"""Names whatever in a map or a mod nothing has read. unread.toml lists what need not be named, and where."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from logic.wad.mapfile.blocks import MapBlocks
from logic.wad.mod.contents import mod_of
from logic.wad.mod.map_info import THE_END
from logic.wad.pictures import is_picture
from logic.wad.stack import Wad, WadStack
from logic.wad.statics import Static, StaticLine

_EMPTY_BEHAVIOR = 32  # bytes at most: editors write one for a map with no scripts
_PICTURE_NAMESPACES = ("flats", "sprites", "textures", "hires", "patches", "graphics")
_SOUNDS = (b"\x03\x00", b"RIFF", b"OggS", b"fLaC", b"ID3", b"MThd", b"MUS\x1a")
_FOLLOWED_WATER_FLAGS = 3


@dataclass(frozen=True)
class Unread:
    """Each is a phrase for a warning."""

    undrawn: tuple[str, ...] = ()  # neither engine shows it
    unplayed: tuple[str, ...] = ()  # only ViZDoom runs it
    lines: frozenset[int] = frozenset()  # the specials that those phrases stand for


def find_unread(wads: WadStack, name: str, blocks: MapBlocks, statics: list[StaticLine]) -> Unread:
    """Call it when all else has been read from `blocks`."""
    mod, lumps = mod_of(wads), wads.find_map(name)[1].maps[name]
    specials = blocks["linedef"].integers("special")
    lines = set(specials.tolist()) - {int(specials[each.line]) for each in statics}
    is_universal, info = name in mod.unknown_to_vizdoom, mod.info(name)
    found = {
        "Doom line special" if blocks.doom_numbering else "line special": map(str, sorted(lines)),
        "thing type": map(str, sorted(set(blocks["thing"].integers("type").tolist()))),
        **{f"{kind} field": each.unread() for kind, each in blocks.by_kind.items()},
        "map lump": [lump for lump, data in lumps.items() if len(data) > _EMPTY_BEHAVIOR * (lump == "BEHAVIOR")],
        "UMAPINFO property" if is_universal else "MAPINFO property": sorted(info.unread),
        **{f"{lump} keyword": sorted(words) for lump, words in mod.unread.items()},
        "lump": [lump for wad in wads.wads[1:] for lump in _unread_lumps(wad, mod.lumps_read)],
    }
    undrawn, unplayed = _sort(found)
    unplayed += ["DECORATE"] * bool(mod.decorate and "DECORATE" not in unplayed)
    absent = {info.next, info.secret_next} - {"", THE_END, *wads.map_names} if name in mod.described_maps else set()
    undrawn += [f"the next map {each}, which does not exist" for each in sorted(absent)]
    undrawn += _of_water(statics)
    known = _table()["features"]["Doom line special" if blocks.doom_numbering else "line special"]
    named = frozenset(number for number in lines if any(re.fullmatch(each, str(number)) for each in known.values()))
    return Unread(tuple(undrawn), tuple(unplayed), named)


def phrases(found: Mapping[str, Iterable[str]]) -> list[str]:
    """For what an engine has left unread itself."""
    return _sort(found)[0]


def _sort(found: Mapping[str, Iterable[str]]) -> tuple[list[str], list[str]]:
    table, undrawn, unplayed = _table(), dict[str, list[str]](), dict[str, list[str]]()
    for what, names in found.items():
        for name in dict.fromkeys(names):
            features = table["features"].get(what, {})
            feature = next((each for each, pattern in features.items() if _is_in(pattern, name)), None)
            phrases = unplayed if _is_in(table["played_by_vizdoom"].get(what), name) else undrawn
            if feature:
                phrases[feature] = []
            elif not _is_in(table["harmless"].get(what), name):
                phrases.setdefault(what, []).append(name)
    return [*map(_phrase, undrawn.items())], [*map(_phrase, unplayed.items())]


def _phrase(entry: tuple[str, list[str]], most: int = 12) -> str:
    what, names = entry
    more = f" and {len(names) - most} more" * (len(names) > most)
    return f"{what} {', '.join(name[:60] for name in names[:most])}{more}".strip()


def _is_in(pattern: str | None, name: str) -> bool:
    return bool(pattern and re.fullmatch("|".join(pattern.split()), name, re.IGNORECASE))


def _unread_lumps(wad: Wad, read: set[bytes]) -> Iterator[str]:
    """A picture, a sound or a tune is read when something names it, and does no harm otherwise."""
    for space, lumps in wad.namespaces.items():
        if space in (*_PICTURE_NAMESPACES, "sounds", "music"):
            continue
        paths = {id(data): str(path) for path, data in wad.files.items()}
        for name, data in lumps:
            if data and data not in read and not (space != "filter" and (is_picture(data) or data.startswith(_SOUNDS))):
                yield paths.get(id(data), f"{space}/{name}") if space else name


def _of_water(statics: list[StaticLine]) -> list[str]:
    flags = [each.arguments[1] for each in statics if each.special == Static.HEIGHTS]
    return ["the flags of Transfer_Heights above 2"] * any(each & ~_FOLLOWED_WATER_FLAGS for each in flags)


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
