"""Where the workspace is saved, and what must be asked first."""

import itertools
import os
from pathlib import Path

from hybrid.frontends.editor.dreaming import pinned_textures
from hybrid.frontends.editor.games import file_in_folder, game_of, repacked
from hybrid.frontends.editor.workspace import Workspace
from hybrid.home import in_data_folder
from logic.io.errors import UserError
from logic.io.files import make_folder, replacing
from logic.io.outputs import check_output_file
from logic.wad.stack import bundled_file


def check_name(path: Path, may_be_pk3: bool) -> None:
    if "\0" in str(path) or not (path.suffix.lower() == ".wad" or (may_be_pk3 and is_pk3_name(path))):
        endings = ".wad, or in .pk3 for a copy of a PK3" if may_be_pk3 else ".wad"
        raise UserError(f"{path.name!r} is not a WAD's name: it should end in {endings}.")


def is_pk3_name(path: Path) -> bool:
    return path.suffix.lower() == ".pk3"


def _is_writable(path: Path) -> bool:
    """The superuser may write anywhere, and still means it by marking something read-only."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


class Saver:
    """Writes the draft to a WAD, a game's folder or a copy of a PK3, and knows whether it has been saved."""

    def __init__(self, workspace: Workspace, target: Path | None = None) -> None:
        self._workspace, self.target = workspace, target
        self.start_over()
        if target:
            check_name(target, may_be_pk3=bool(self.pk3))

    @property
    def is_saved(self) -> bool:
        is_gone = self.target and self.last_written(self.target) and not self.target.exists()
        return self._workspace.draft == self._saved and not is_gone

    def start_over(self) -> None:
        """Call it when the workspace has opened a map, so that no file counts as holding its work."""
        self._saved = self._workspace.draft
        self.written: dict[Path, bytes] = {}  # by resolved path
        document = self._saved.document
        self._game = game = game_of(self._workspace.game.wads, document)
        self.folder = game if game and game.path.is_dir() else None
        self.pk3 = None if self.folder else game
        # The file that the map is read from, or in a game's folder, would be.
        self.source = file_in_folder(self.folder, document) if self.folder else (self.pk3 or document.wad).path
        self.target = self.target or (self.source if self.folder else None)

    def suggest(self, ending: str, is_whole: bool = True) -> Path:
        """A name that no file has, beside the WAD or the game if that folder is the user's to write in.

        It is never inside a game's folder, where it would become part of the game. `is_whole` is False for art alone.
        """
        document = self._workspace.draft.document
        source = self.folder.path.resolve() if self.folder else self.source.absolute()
        if self.folder:
            stem = f"{source.name}-{document.name.lower()}"
        else:
            stem = (
                source.stem.removesuffix(f"-{ending}") if self.pk3 or not document.is_of_iwad else document.name.lower()
            )
        is_ours = _is_writable(source.parent) and not source.is_relative_to(bundled_file("vizdoom.pk3").parent)
        first, suffix = (
            source.parent / stem if is_ours else in_data_folder(stem),
            "pk3" if self.pk3 and is_whole else "wad",
        )
        names = (first.with_name(f"{stem}-{ending}{f'-{n}' * (n > 1)}.{suffix}") for n in itertools.count(1))
        return next(name for name in names if not name.exists())

    def would_replace(self, path: Path) -> bool:
        """Whether that file holds anything but what was last saved there."""
        try:
            if self.is_in_folder(path) and not path.exists():
                return False  # and the folder `maps` may not exist either
            path = self._checked(path)
            return path.exists() and path.read_bytes() != self.written.get(path)
        except OSError as error:
            raise UserError(f"{path}: cannot be written: {error.strerror}.") from error

    def last_written(self, path: Path) -> bytes | None:
        return self.written.get(path.resolve())

    def is_in_folder(self, path: Path) -> bool:
        """True for the map's own file in a game's folder."""
        return bool(self.folder) and "\0" not in str(path) and path.resolve() == self.source.resolve()

    def save(self, path: Path) -> str:
        """Returns what to tell the user."""
        draft = self._workspace.draft
        changes, textures = pinned_textures(self._workspace.game, draft)
        data, pk3 = draft.document.saved(changes, textures), self.pk3 if is_pk3_name(path) else None
        if self.is_in_folder(path):
            make_folder(path.parent)
        self._write(path, repacked(pk3, draft.document, data) if pk3 else data)
        self.target, self._saved = path, draft
        loose = "Dreams that are not pinned were not saved. " * bool(draft.seeds.keys() - draft.pinned)
        if self._game and not (pk3 or self.is_in_folder(path)):
            return f"{loose}Saved {path}, which is the map alone. Its rules and art are still in {self._game.path}"
        return f"{loose}Saved {path}"

    def export(self, path: Path) -> str:
        draft = self._workspace.draft
        if not (textures := pinned_textures(self._workspace.game, draft)[1]):
            raise UserError("No dream is pinned. Select a surface that has no texture, and pin it.")
        check_name(path, may_be_pk3=False)
        if path.resolve() in (each.resolve() for each in (self.source, self.target) if each):
            raise UserError(f"{path}: holds the map. Export under another name.")
        self._write(path, draft.document.only_textures(textures))
        return f"Exported {', '.join(texture.name for texture in textures)} to {path}"

    def rescue(self) -> Path:
        """Saves under a new name, when the editor is stopped with no chance to ask."""
        self.save(path := self.suggest("rescued"))
        return path

    def _checked(self, path: Path) -> Path:
        check_name(path, may_be_pk3=bool(self.pk3))
        wads, own = self._workspace.game.wads, self._workspace.draft.document.wad.path
        if self.folder and (self.is_in_folder(path) or self.last_written(path)):
            own = self.folder.path
        # Saving the map over its own file is what an editor is for, and the user is asked first.
        inputs = [file for file in wads.files if file == wads.iwad.path or file != own]
        return check_output_file(path, overwrite=True, inputs=inputs).resolve()

    def _write(self, path: Path, data: bytes) -> None:
        try:
            with replacing(path := self._checked(path)) as temporary:
                temporary.write_bytes(data)
        except OSError as error:
            raise UserError(f"{path}: cannot be written: {error.strerror}.") from error
        self.written[path] = data
