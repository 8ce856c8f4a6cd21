"""WAD files, and the stack of them that a game is played from.

A lump's name means something only within its namespace, which is named here as its folder in a PK3 is.
"""

import hashlib
import importlib.util
import re
import struct
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from logic.io.errors import UserError
from logic.io.limits import MAX_BYTES, MAX_LUMPS, check_size
from logic.wad.game_folder import RULES, read_folder, rules_in, with_origin
from logic.wad.pk3 import folder_of, inner_path, lump_for, read_pk3

_HEADER = struct.Struct("<4sii")
_ENTRY = struct.Struct("<ii8s")
_MAP_LUMPS = re.compile(
    "THINGS|LINEDEFS|SIDEDEFS|VERTEXES|SEGS|SSECTORS|NODES|SECTORS|REJECT|BLOCKMAP|BEHAVIOR|SCRIPTS"
)
# `upper` alone would turn three letters into capitals that no longer fit a byte of a name.
_CAPITALS = {code: chr(code).upper() for code in range(256) if chr(code) not in "ßµÿ"}
_MARKER = re.compile("(FF?|SS?|TX|HI|C|A|V|VX)_(START|END)")
_MARKED = {"F": "flats", "S": "sprites", "TX": "textures", "HI": "hires", "C": "colormaps", "A": "acs"}
_MARKED |= {"FF": "flats", "SS": "sprites", "V": "voices", "VX": "voxels"}
_FOUND_BY_NAME = ("patches", "", "graphics", "music", "sounds")  # a WAD keeps all of these outside its markers
_FLAT_BYTES = 64 * 64

Lumps = list[tuple[str, bytes]]
AddOns = str | Path | Sequence[str | Path] | None


def bundled_file(name: str) -> Path:
    """A file of the vizdoom package, found without importing it."""
    spec = importlib.util.find_spec("vizdoom")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).with_name(name)


def lump_name(raw: bytes) -> str:
    return raw.split(b"\0")[0].decode("latin-1").translate(_CAPITALS)


def typed_name(text: str) -> str:
    """A lump's or a picture's name as a text lump spells it."""
    return text.translate(_CAPITALS)


def pack_wad(lumps: Lumps) -> bytes:
    directory, position = [], _HEADER.size
    for name, data in lumps:
        directory.append(_ENTRY.pack(position, len(data), name.encode("latin-1")))
        position += len(data)
    return b"".join([_HEADER.pack(b"PWAD", len(lumps), position), *(data for _, data in lumps), *directory])


def _read_file(path: Path) -> bytes:
    try:
        if path.is_dir():
            return read_folder(path)
        check_size(path, "bytes", size := path.stat().st_size, MAX_BYTES)
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise UserError(f"{path}: cannot read this WAD: {error.strerror}.") from error


def _read_lumps(path: Path, data: bytes) -> Lumps:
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
    """A WAD's lumps or the loose files of a PK3 or a folder. `packed` is the bytes of a WAD that lies inside a PK3."""

    def __init__(self, path: Path, packed: bytes | None = None) -> None:
        self.path, self.is_packed = path, packed is not None
        self.data = data = _read_file(path) if packed is None else packed
        self.sha256 = hashlib.sha256(data).hexdigest()
        self.is_pk3 = data.startswith(b"PK") and packed is None
        files = read_pk3(path, data) if self.is_pk3 else {}
        inner = {name: held for name, held in files.items() if name.suffix == ".wad"}
        self.files = {name: held for name, held in files.items() if name not in inner}
        if self.is_pk3 and (PurePosixPath(RULES) in files or (path.is_dir() and rules_in(path))):
            self.files = {name: with_origin(name, held) for name, held in self.files.items()}
        self.lumps = [] if self.is_pk3 else _read_lumps(path, data)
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

    @cached_property
    def namespaces(self) -> dict[str, Lumps]:
        """Its lumps that hold something, apart from those of maps. Those outside any marker or folder are under ""."""
        found: dict[str, Lumps] = defaultdict(list)
        for path, data in self.files.items():
            found[folder_of(path)].append((lump_for(path), data))
        space, start, in_map = "", 0, False
        for name, data in self.lumps:
            in_map = name == "TEXTMAP" or (in_map and name != "ENDMAP")
            if not (marker := _MARKER.fullmatch(name)):
                if data and not (in_map or _MAP_LUMPS.fullmatch(name)):
                    found[space].append((name, data))
            elif marker[2] == "START" and _MARKED[marker[1]] != space:
                space = _MARKED[marker[1]]
                start = len(found[space])
            elif marker[2] == "END":
                if name == "F_END" and not found["flats"]:  # old tools wrote no F_START
                    found["flats"] = [lump for lump in found[""] if len(lump[1]) == _FLAT_BYTES]
                space = ""
        if space:  # a marker that is never closed hides nothing
            found[""] += found[space][start:]
        return found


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
        # What is looked up by its name alone. A flat or a sprite of the same name is another thing.
        self.lumps = {
            name: data for each in self.wads for space in _FOUND_BY_NAME for name, data in each.namespaces[space]
        }
        if missing := [
            name for name in ("PLAYPAL", "PNAMES", "TEXTURE1") if name not in dict(self.iwad.namespaces[""])
        ]:
            raise UserError(f"{self.iwad.path}: is not an IWAD: it has no {missing[0]}. Give it as the WAD instead.")

    @property
    def besides_maps(self) -> list[object]:
        """All that art can come from, for comparing two stacks."""
        return [{space: lumps for space, lumps in wad.namespaces.items() if lumps} for wad in self.wads]

    def named(self, name: str) -> list[tuple[Wad, bytes]]:
        """Every lump of a kind that adds to those before it, such as MAPINFO."""
        return [(wad, data) for wad in self.wads for lump, data in wad.namespaces[""] if lump == name]

    def file(self, typed: str) -> bytes | None:
        """What a text lump refers to, by its path in a PK3 or by its name as a lump."""
        path = inner_path(typed)
        found = (wad.files[path] for wad in reversed(self.wads) if path in wad.files)
        return next(found, self.lumps.get(typed_name(typed)))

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


def _find_iwad(iwad: str | Path | None) -> Path:
    """The bare names of the two bundled IWADs work from any folder."""
    if iwad is None:
        return bundled_file("freedoom2.wad")
    path = Path(iwad).expanduser()
    if not path.exists() and str(iwad).lower() in ("freedoom1.wad", "freedoom2.wad"):
        return bundled_file(str(iwad).lower())
    return path
