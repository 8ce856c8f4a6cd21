"""Where a map belongs in a game's folder or PK3."""

import copy
import io
import zipfile
from pathlib import Path, PurePosixPath

from logic.wad.game_folder import RULES, files_in
from logic.wad.mapfile.document import Document
from logic.wad.pk3 import inner_path
from logic.wad.stack import Wad, WadStack


def game_of(wads: WadStack, document: Document) -> Wad | None:
    """The folder or PK3 that holds the map. A map of the IWAD is added to the last one that is a game."""
    for wad in reversed(wads.wads):
        is_game = wad.path.is_dir() or PurePosixPath(RULES) in wad.files
        if document.wad in wad.inner or (document.is_of_iwad and is_game):
            return wad
    return None


def file_in_folder(folder: Wad, document: Document) -> Path:
    """The map's own file, which may not exist yet. The game knows it in lower case, and the disk may not."""
    wanted, root = _place(folder, document), folder.path
    own = (path for path in files_in(root) if _name_in(root, path) == inner_path(wanted))
    return next(own, root / wanted)


def changed_files(folder: Wad, written: dict[Path, bytes]) -> list[Path]:
    """Those that are new, gone, or other than what was loaded or `written`. The rules are left out."""
    root = folder.path
    known = folder.files | {_name_in(root, wad.path): wad.data for wad in folder.inner}
    inside = root.resolve()
    known |= {_name_in(inside, path): data for path, data in written.items() if path.is_relative_to(inside)}
    now = {_name_in(root, path): path for path in files_in(root)}
    now.pop(PurePosixPath(RULES), None)
    changed = [path for name, path in now.items() if name not in known or path.read_bytes() != known[name]]
    return changed + [root / name for name in known if name not in now]


def repacked(pk3: Wad, document: Document, saved: bytes) -> bytes:
    """A copy of the PK3 in which `saved` is the map's WAD, and every other file is as it was."""
    place, packed = _place(pk3, document), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(pk3.data)) as old, zipfile.ZipFile(packed, "w") as new:
        for entry in old.infolist():
            if inner_path(entry.filename) == inner_path(place):
                place = entry.filename
            else:
                new.writestr(copy.copy(entry), old.read(entry))
        new.writestr(zipfile.ZipInfo(place), saved, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _place(game: Wad, document: Document) -> str:
    return f"maps/{document.name}.wad" if document.is_of_iwad else str(_name_in(game.path, document.wad.path))


def _name_in(root: Path, path: Path) -> PurePosixPath:
    return inner_path(path.relative_to(root).as_posix())
