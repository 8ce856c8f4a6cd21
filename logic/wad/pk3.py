"""A PK3: a zip that holds WADs, and loose files that stand for lumps."""

import io
import zipfile
from pathlib import Path, PurePosixPath

from logic.io.errors import UserError
from logic.io.files import ZIP_FAULTS
from logic.io.limits import MAX_BYTES, MAX_LUMPS, check_size

_MARKERS = {"flats": "F", "sprites": "S", "textures": "TX"}
_FOLDERS = ("", "graphics", "music", "patches", "sounds", *_MARKERS)

Lumps = list[tuple[str, bytes]]


def read_pk3(path: Path, data: bytes) -> tuple[Lumps, dict[PurePosixPath, bytes]]:
    """Its loose files, between the markers that a WAD would have them in, and its WADs by name."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = sorted((each for each in archive.infolist() if not each.is_dir()), key=_lowered)
            check_size(path, "files", len(entries), MAX_LUMPS)
            check_size(path, "bytes when unpacked", sum(each.file_size for each in entries), MAX_BYTES)
            files = {PurePosixPath(_lowered(each)): archive.read(each) for each in entries}
    except ZIP_FAULTS as error:
        raise UserError(f"{path}: this PK3 cannot be unpacked: {error}.") from error
    # macOS adds a hidden twin of each file that it zips.
    files = {name: held for name, held in files.items() if not name.name.startswith(".")}
    wads = {name: held for name, held in files.items() if name.suffix == ".wad"}
    lumps: Lumps = []
    for folder in _FOLDERS:
        inside = (name for name in files if name not in wads and (name.parts[:-1] or ("",))[0] == folder)
        found = [(lump_for(name), files[name]) for name in inside]
        marker = _MARKERS.get(folder)
        lumps += [(f"{marker}_START", b""), *found, (f"{marker}_END", b"")] if marker else found
    return lumps, wads


def lump_for(name: PurePosixPath) -> str:
    return name.stem.encode("ascii", "replace").decode()[:8].upper()


def _lowered(entry: zipfile.ZipInfo) -> str:
    return entry.filename.replace("\\", "/").lower()
