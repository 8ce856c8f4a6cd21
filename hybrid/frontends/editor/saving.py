"""Where the workspace is saved, and what must be asked first."""

import itertools
import os
from pathlib import Path

from hybrid.frontends.editor.dreaming import pinned_textures
from hybrid.frontends.editor.workspace import Workspace
from hybrid.home import in_data_folder
from logic.io.errors import UserError
from logic.io.files import replacing
from logic.io.outputs import check_output_file
from logic.wad.stack import bundled_file


def check_wad_name(path: Path) -> None:
    if "\0" in str(path) or path.suffix.lower() != ".wad":
        raise UserError(f"{path.name!r} is not a WAD's name: it should end in .wad.")


def _is_writable(path: Path) -> bool:
    """The superuser may write anywhere, and still means it by marking something read-only."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


class Saver:
    """Writes the draft to WADs, and knows whether it has been saved."""

    def __init__(self, workspace: Workspace, target: Path | None = None) -> None:
        self._workspace, self.target = workspace, target
        self.start_over()

    @property
    def is_saved(self) -> bool:
        is_gone = self.target and self.last_written(self.target) and not self.target.exists()
        return self._workspace.draft == self._saved and not is_gone

    def start_over(self) -> None:
        """Call it when the workspace has opened a map, so that no file counts as holding its work."""
        self._saved = self._workspace.draft
        self._written: dict[Path, bytes] = {}

    def suggest(self, ending: str) -> Path:
        """A name that no file has, beside the WAD if that folder is the user's to write in."""
        document = self._workspace.draft.document
        source = document.wad.path.absolute()
        stem = document.name.lower() if document.is_of_iwad else source.stem.removesuffix(f"-{ending}")
        is_ours = (
            not document.wad.is_packed
            and _is_writable(source.parent)
            and not source.is_relative_to(bundled_file("vizdoom.pk3").parent)
        )
        first = source.with_name(stem) if is_ours else in_data_folder(stem)
        names = (first.with_name(f"{stem}-{ending}{f'-{n}' * (n > 1)}.wad") for n in itertools.count(1))
        return next(name for name in names if not name.exists())

    def would_replace(self, path: Path) -> bool:
        """Whether that file holds anything but what was last saved there."""
        try:
            path = self._checked(path)
            return path.exists() and path.read_bytes() != self._written.get(path)
        except OSError as error:
            raise UserError(f"{path}: cannot be written: {error.strerror}.") from error

    def last_written(self, path: Path) -> bytes | None:
        return self._written.get(path.resolve())

    def save(self, path: Path) -> str:
        """Returns what to tell the user."""
        draft = self._workspace.draft
        changes, textures = pinned_textures(self._workspace.game, draft)
        self._write(path, draft.document.saved(changes, textures))
        self.target, self._saved = path, draft
        loose = "Dreams that are not pinned were not saved. " * bool(draft.seeds.keys() - draft.pinned)
        return f"{loose}Saved {path}"

    def export(self, path: Path) -> str:
        draft = self._workspace.draft
        if not (textures := pinned_textures(self._workspace.game, draft)[1]):
            raise UserError("No dream is pinned. Select a surface that has no texture, and pin it.")
        if path.resolve() in (each.resolve() for each in (draft.document.wad.path, self.target) if each):
            raise UserError(f"{path}: holds the map. Export under another name.")
        self._write(path, draft.document.only_textures(textures))
        return f"Exported {', '.join(texture.name for texture in textures)} to {path}"

    def rescue(self) -> Path:
        """Saves under a new name, when the editor is stopped with no chance to ask."""
        self.save(path := self.suggest("rescued"))
        return path

    def _checked(self, path: Path) -> Path:
        check_wad_name(path)
        wads, own = self._workspace.game.wads, self._workspace.draft.document.wad.path
        # Saving the map over its own file is what an editor is for, and the user is asked first.
        inputs = [file for file in wads.files if file == wads.iwad.path or file != own]
        return check_output_file(path, overwrite=True, inputs=inputs).resolve()

    def _write(self, path: Path, data: bytes) -> None:
        try:
            with replacing(path := self._checked(path)) as temporary:
                temporary.write_bytes(data)
        except OSError as error:
            raise UserError(f"{path}: cannot be written: {error.strerror}.") from error
        self._written[path] = data
