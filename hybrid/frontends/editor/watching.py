"""Takes in what other programs save, without losing what has been changed here."""

from pathlib import Path

from hybrid.frontends.editor.saving import Saver
from hybrid.frontends.editor.workspace import Workspace
from hybrid.session.reloading import Reloader
from logic.io.errors import UserError
from logic.wad.stack import WadStack


class Watcher:
    """Notices when another program saves the WADs or the rules, and reloads them into the workspace."""

    def __init__(self, workspace: Workspace, saver: Saver) -> None:
        self._workspace, self._saver, self._reloader = workspace, saver, Reloader(workspace.game)

    def accept(self) -> None:
        """Call it after saving, so that the editor's own save does not count as a change."""
        target = self._saver.target
        self._reloader.also = [target] if target and self._saver.last_written(target) else []
        self._reloader.accept()

    def has_changes(self) -> bool:
        if is_changed := self._reloader.changed():
            self._reloader.accept()
        return is_changed

    def changed_wads(self) -> list[Path]:
        """The WADs that hold something other than what was loaded from them, or was saved to them here."""
        loaded = {wad.path: wad.data for wad in self._workspace.game.wads.wads if not wad.is_packed}
        paths = dict.fromkeys([*loaded, *filter(Path.exists, self._reloader.also)])
        return [path for path in paths if _differs(path, self._saver.last_written(path) or loaded[path])]

    def reload_rules(self) -> None:
        """The draft still fits the map, so it stays, and so does undo."""
        self._workspace.game.reload(self._workspace.game.wads)
        self._workspace.reapply_draft()

    def reopen(self, changed: list[Path]) -> None:
        """Goes on from what was last saved here, unless it is the map's original file that has changed."""
        saver, source = self._saver, self._workspace.draft.document.wad.path
        iwad, *files = self._workspace.game.wads.files
        follows = any(map(Path.exists, self._reloader.also)) and not any(
            source.is_relative_to(path) for path in changed
        )
        if follows:
            files = [path for path in files if path not in (source, *self._reloader.also)] + self._reloader.also
        self._workspace.reopen(WadStack(files, iwad))
        saver.start_over()
        if self._reloader.also and not follows:
            saver.target = None  # it holds work that this workspace no longer has
        self.accept()


def _differs(path: Path, known: bytes) -> bool:
    try:
        return path.stat().st_size != len(known) or path.read_bytes() != known
    except OSError as error:
        raise UserError(f"{path}: cannot read this WAD: {error.strerror}.") from error
