"""A game's folder, which is read as the PK3 that `pack` would make of it."""

import io
import os
import struct
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from logic.io.errors import UserError
from logic.io.limits import MAX_BYTES, MAX_LUMPS, check_size

RULES = "rules.toml"
# Earlier packs, and what play and other programs leave behind.
_LEFT_OUT = (".pk3", ".zip", ".save", ".demo", ".learned", ".bak", ".backup1", ".dbs", ".mp4", ".gif", ".h5", "~")
_PNG, _HEADER_END = b"\x89PNG", 33
_HAND = 160, 168  # where the middle of a weapon's lower edge belongs, in the coordinates of its sprite's origin


def files_in(folder: Path) -> list[Path]:
    """Those that belong to the game. A link to anything outside is refused, so no game reads another file."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        own = [name for name in names if not (name.startswith(".") or name.lower().endswith(_LEFT_OUT))]
        for path in (Path(parent, name) for name in (*folders, *own)):
            if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(folder.resolve())):
                raise UserError(f"{path}: is a link, and not to a file of this game. Put a copy in its place.")
            found += [path] * path.is_file()
        check_size(folder, "files", len(found), MAX_LUMPS)
    return sorted(found)


def rules_in(folder: Path) -> Path | None:
    return next((path for path in files_in(folder) if path.parent == folder and path.name.lower() == RULES), None)


def zipped(folder: Path, files: Iterable[Path], compression: int = zipfile.ZIP_STORED) -> bytes:
    """The same files give the same bytes, whenever they were written."""
    files, packed = list(files), io.BytesIO()
    try:
        check_size(folder, "bytes", sum(path.stat().st_size for path in files), MAX_BYTES)
        with zipfile.ZipFile(packed, "w") as archive:
            for path in files:
                entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
                entry.create_system = 0
                archive.writestr(entry, path.read_bytes(), compression)
    except OSError as error:
        raise UserError(f"{error.filename}: cannot be read: {error.strerror}.") from error
    return packed.getvalue()


def read_folder(folder: Path) -> bytes:
    """Without its rules, which a save holds itself, so that changing them spoils no save."""
    if not any(each.name.lower() in (RULES, "maps") or each.suffix.lower() == ".wad" for each in folder.iterdir()):
        raise UserError(f"{folder}: is a folder, and not a game's: it has no {RULES}, maps or WAD.")
    rules = rules_in(folder)
    return zipped(folder, (path for path in files_in(folder) if path != rules))


def with_origin(name: PurePosixPath, data: bytes) -> bytes:
    """A paint program writes no origin, and ZDoom then hangs the sprite below the floor. In a game, it stands on it."""
    if (
        name.parts[0] != "sprites"
        or not data.startswith(_PNG)
        or len(data) < _HEADER_END
        or b"grAb" in data.split(b"IDAT")[0]
    ):
        return data
    width, height = (min(each, 1 << 15) for each in struct.unpack_from(">2I", data, 16))
    across, down = _HAND if "weapons" in name.parts else (0, 0)
    chunk = b"grAb" + struct.pack(">2i", width // 2 - across, height - down)
    return data[:_HEADER_END] + struct.pack(">I", 8) + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[_HEADER_END:]
