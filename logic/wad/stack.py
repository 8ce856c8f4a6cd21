"""WAD files, and the stack of them that a game is played from.

The directory is read here because omgifol opens files for writing, and hides maps that follow an unclosed marker.
"""

import hashlib
import importlib.util
import re
import struct
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from logic.io.errors import UserError
from logic.io.limits import MAX_BYTES, MAX_LUMPS, check_size
from logic.wad.pk3 import lump_for, read_pk3

_HEADER = struct.Struct("<4sii")
_ENTRY = struct.Struct("<ii8s")
_MAP_LUMPS = re.compile(
    "THINGS|LINEDEFS|SIDEDEFS|VERTEXES|SEGS|SSECTORS|NODES|SECTORS|REJECT|BLOCKMAP|BEHAVIOR|SCRIPTS"
)
# `upper` alone would turn three letters into capitals that no longer fit a byte of a name.
_CAPITALS = {code: chr(code).upper() for code in range(256) if chr(code) not in "ßµÿ"}

AddOns = str | Path | Sequence[str | Path] | None


def bundled_file(name: str) -> Path:
    """A file of the vizdoom package, found without importing it."""
    spec = importlib.util.find_spec("vizdoom")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).with_name(name)


def lump_name(raw: bytes) -> str:
    return raw.split(b"\0")[0].decode("latin-1").translate(_CAPITALS)


def pack_wad(lumps: list[tuple[str, bytes]]) -> bytes:
    directory, position = [], _HEADER.size
    for name, data in lumps:
        directory.append(_ENTRY.pack(position, len(data), name.encode("latin-1")))
        position += len(data)
    return b"".join([_HEADER.pack(b"PWAD", len(lumps), position), *(data for _, data in lumps), *directory])


def _read_file(path: Path) -> bytes:
    try:
        check_size(path, "bytes", size := path.stat().st_size, MAX_BYTES)
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise UserError(f"{path}: cannot read this WAD: {error.strerror}.") from error


def _read_lumps(path: Path, data: bytes) -> list[tuple[str, bytes]]:
    if data[:4] not in (b"IWAD", b"PWAD"):
        raise UserError(f"{path}: is not a WAD: it does not begin with IWAD or PWAD.")
    cut_off = UserError(f"{path}: this WAD is cut off after {len(data)} bytes. Copy or download it again.")
    if len(data) < _HEADER.size:
        raise cut_off
    _, count, start = _HEADER.unpack_from(data)
    if min(count, start) < 0 or start + count * _ENTRY.size > len(data):
        raise cut_off
    check_size(path, "lumps", count, MAX_LUMPS)
    entries = list(_ENTRY.iter_unpack(data[start : start + count * _ENTRY.size]))
    if any(size and (min(position, size) < 0 or position + size > len(data)) for position, size, _ in entries):
        raise cut_off
    check_size(path, "bytes of lumps", sum(size for _, size, _ in entries), MAX_BYTES)  # they may overlap
    return [(lump_name(name), data[position : position + size]) for position, size, name in entries]


class Wad:
    """A WAD's lumps or a PK3's loose files. `packed` is the bytes of a WAD that lies inside a PK3."""

    def __init__(self, path: Path, packed: bytes | None = None) -> None:
        self.path, self.is_packed = path, packed is not None
        self.data = data = _read_file(path) if packed is None else packed
        self.sha256 = hashlib.sha256(data).hexdigest()
        self.is_pk3 = data.startswith(b"PK") and packed is None
        self.lumps, inner = read_pk3(path, data) if self.is_pk3 else (_read_lumps(path, data), {})
        self.inner = [Wad(path / name, held) for name, held in inner.items()]
        for name, wad in zip(inner, self.inner, strict=True):
            starts = [at for at, (lump, _) in enumerate(wad.lumps) if at and lump in ("THINGS", "TEXTMAP")]
            if name.parts[0] == "maps" and starts:  # there, the file's name is the map's
                wad.lumps[starts[0] - 1] = lump_for(name), b""

    @cached_property
    def maps(self) -> dict[str, dict[str, bytes]]:
        """Each map's lumps, by map name."""
        found = {}
        for index, (name, _) in enumerate(self.lumps[:-1]):
            first = self.lumps[index + 1][0]
            if first not in ("THINGS", "TEXTMAP") or _MAP_LUMPS.fullmatch(name):
                continue
            own: dict[str, bytes] = {}
            for lump, data in self.lumps[index + 1 :]:
                if lump == "ENDMAP" or (first == "THINGS" and not _MAP_LUMPS.fullmatch(lump)):
                    break
                own.setdefault(lump, data)
            found[name] = own
        return found

    @property
    def besides_maps(self) -> list[tuple[str, bytes]]:
        """The lumps that art can come from."""
        return [(name, data) for name, data in self.lumps if not _MAP_LUMPS.fullmatch(name) and name != "TEXTMAP"]

    def between(self, letter: str) -> Iterator[tuple[str, bytes]]:
        """The lumps between markers such as S_START (or SS_START) and S_END."""
        inside = False
        for name, data in self.lumps:
            if name in (f"{letter}_START", f"{letter * 2}_START", f"{letter}_END", f"{letter * 2}_END"):
                inside = name.endswith("START")
            elif inside and data:
                yield name, data


_read_bundled = cache(Wad)  # an installed IWAD never changes, so games share one copy


class WadStack:
    """An IWAD and the add-ons loaded over it. Later lumps win."""

    def __init__(self, wad: AddOns = None, iwad: str | Path | None = None) -> None:
        given: list[Any] = [] if wad is None else list(wad) if isinstance(wad, list | tuple) else [wad]
        if wrong := [each for each in (*given, iwad or "") if not isinstance(each, str | Path)]:
            raise UserError(f"A WAD is given by its path, not as {wrong[0]!r:.60}.")
        path = _find_iwad(iwad)
        self.iwad = _read_bundled(path) if path.parent == bundled_file("freedoom2.wad").parent else Wad(path)
        opened = [self.iwad, *(Wad(Path(each).expanduser()) for each in given)]
        self.files, self.checksums = [each.path for each in opened], [each.sha256 for each in opened]
        self.wads = [each for file in opened for each in (file, *file.inner)]
        self.lumps = {name: data for each in self.wads for name, data in each.lumps}
        if missing := [name for name in ("PLAYPAL", "PNAMES", "TEXTURE1") if name not in dict(self.iwad.lumps)]:
            raise UserError(f"{self.iwad.path}: is not an IWAD: it has no {missing[0]}. Give it as the WAD instead.")

    @property
    def portable_paths(self) -> list[str]:
        """Paths that find these files again from any folder, and the bundled IWADs in any installation."""
        paths = [path.absolute() for path in self.files]
        return [path.name if path == bundled_file(path.name) else str(path) for path in paths[:1]] + [
            str(path) for path in paths[1:]
        ]

    @property
    def map_names(self) -> list[str]:
        """The last add-on's come first."""
        return list(dict.fromkeys(name for wad in reversed(self.wads) for name in wad.maps))

    def find_map(self, name: str | None) -> tuple[str, Wad]:
        """A map's proper name and the file that holds it. None is the add-ons' first map, or else the IWAD's."""
        if name is None:
            name = next((each for wad in (*self.wads[1:], self.iwad) for each in wad.maps), None)
        # A WAD does not say how its names are encoded, and some begin or end with a space.
        typed = str(name)
        spellings = [typed.translate(_CAPITALS), typed.strip().translate(_CAPITALS), typed.strip().upper()]
        spellings += [lump_name(each.encode(errors="replace")) for each in (typed.strip(), typed.strip().upper())]
        for proper in spellings:
            for wad in reversed(self.wads):
                if proper in wad.maps:
                    return proper, wad
        names = ", ".join(self.map_names) or "none"
        raise UserError(f"{self.files[-1].name}: there is no map {name!r}. The maps are: {names}.")

    def map_after(self, name: str, secret: bool = False) -> str:
        """Where a map's exit leads. After the add-ons' last map, or the IWAD's, play starts over at their first."""
        name, wad = self.find_map(name)
        maps = {each for other in ([wad] if wad is self.iwad else self.wads[1:]) for each in other.maps}
        if secret and (hidden := _SECRET_MAP.get(name, f"{name[:3]}9" if name.startswith("E") else "")) in maps:
            return hidden
        if _AFTER_SECRET_MAP.get(name) in maps:
            return _AFTER_SECRET_MAP[name]
        order = sorted(each for each in maps if each == name or each not in _AFTER_SECRET_MAP)
        return order[(order.index(name) + 1) % len(order)]


_SECRET_MAP = {"MAP15": "MAP31", "MAP31": "MAP32"}
_AFTER_SECRET_MAP = {"MAP31": "MAP16", "MAP32": "MAP16", "E1M9": "E1M4", "E2M9": "E2M6", "E3M9": "E3M7", "E4M9": "E4M3"}


def _find_iwad(iwad: str | Path | None) -> Path:
    """The bare names of the two bundled IWADs work from any folder."""
    if iwad is None:
        return bundled_file("freedoom2.wad")
    path = Path(iwad).expanduser()
    if not path.exists() and str(iwad).lower() in ("freedoom1.wad", "freedoom2.wad"):
        return bundled_file(str(iwad).lower())
    return path
