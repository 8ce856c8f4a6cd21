"""A PK3: a zip that holds WADs, and loose files that stand for lumps."""

import io
import zipfile
from pathlib import Path, PurePosixPath

from logic.io.errors import UserError
from logic.io.files import ZIP_FAULTS
from logic.io.limits import MAX_BYTES, MAX_LUMPS, check_size

Files = dict[PurePosixPath, bytes]


def read_pk3(path: Path, data: bytes) -> Files:
    """Its files, under their paths in lower case."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = sorted((each for each in archive.infolist() if not each.is_dir()), key=_path_of)
            check_size(path, "files", len(entries), MAX_LUMPS)
            check_size(path, "bytes when unpacked", sum(each.file_size for each in entries), MAX_BYTES)
            files = {_path_of(each): archive.read(each) for each in entries}
    except ZIP_FAULTS as error:
        raise UserError(f"{path}: this PK3 cannot be unpacked: {error}.") from error
    # macOS adds a hidden twin of each file that it zips.
    return {name: held for name, held in files.items() if name.name and not name.name.startswith(".")}


def inner_path(typed: str) -> PurePosixPath:
    return PurePosixPath(typed.replace("\\", "/").lower())


def folder_of(name: PurePosixPath) -> str:
    """The folder at the top of the PK3, which is the file's namespace."""
    return name.parts[0] if len(name.parts) > 1 else ""


def lump_for(name: PurePosixPath) -> str:
    """A file's name cannot hold a backslash, which a sprite's can, so a caret stands for it there."""
    lump = name.stem.encode("ascii", "replace").decode()[:8].upper()
    return lump.replace("^", "\\") if folder_of(name) == "sprites" else lump


def _path_of(entry: zipfile.ZipInfo) -> PurePosixPath:
    return inner_path(entry.filename)
