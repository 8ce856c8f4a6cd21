"""Takes in what other programs save, without losing what has been changed here."""

from pathlib import Path

from hybrid.frontends.editor.games import changed_files
from hybrid.frontends.editor.saving import Saver, is_pk3_name
from hybrid.frontends.editor.workspace import Workspace
from hybrid.session.reloading import Reloader
from logic.engines.registry import rules_of
from logic.io.errors import UserError
from logic.wad.stack import WadStack


class Watcher:
    """Notices when another program saves the WADs or the rules, and reloads them into the workspace."""

    def __init__(self, workspace: Workspace, saver: Saver) -> None:
        self._workspace, self._saver, self._reloader = workspace, saver, Reloader(workspace.game)

    def accept(self) -> None:
        """Call it after saving, so that the editor's own save does not count as a change."""
        saver, target = self._saver, self._saver.target
        is_apart = target and saver.last_written(target) and not saver.is_in_folder(target)
        self._reloader.also = [target] if target and is_apart else []
        self._reloader.accept()

    def has_changes(self) -> bool:
        if is_changed := self._reloader.changed():
            self._reloader.accept()
        return is_changed

    def changed_wads(self) -> list[Path]:
        """The WADs and games' files that hold something other than what was loaded from them, or was saved here."""
        wads, written = [wad for wad in self._workspace.game.wads.wads if not wad.is_packed], self._saver.written
        loaded = {wad.path: wad.data for wad in wads if not wad.path.is_dir()}
        paths = dict.fromkeys([*loaded, *filter(Path.exists, self._reloader.also)])
        try:
            changed = [path for path in paths if _differs(path, written.get(path.resolve()) or loaded[path])]
            changed += [path for wad in wads if wad.path.is_dir() for path in changed_files(wad, written)]
        except OSError as error:
            raise UserError(f"{error.filename}: cannot be read: {error.strerror}.") from error
        return list(dict.fromkeys(changed))

    def rules_path(self) -> Path | None:
        """The rules' own file, or else one that a game's folder has been given since it was opened."""
        game = self._workspace.game
        rules = game.rules if game.rules and game.rules.path else rules_of(game.wads)
        return rules.path if rules else None

    def reopen(self, changed: list[Path]) -> None:
        """Goes on from what was last saved here, unless it is the map's original file that has changed."""
        saver, saved = self._saver, self._reloader.also
        iwad, *files = self._workspace.game.wads.files
        follows = any(map(Path.exists, saved)) and saver.source not in changed
        if follows:
            # A WAD that holds only the map goes over its PK3, which still has the rules and the art.
            stays = saver.pk3 and not is_pk3_name(saved[0])
            files = [path for path in files if path not in saved and (stays or path != saver.source)] + saved
        self._workspace.reopen(WadStack(files, iwad))
        if saved and (not follows or is_pk3_name(saved[0])):
            saver.target = None  # it holds work that this workspace no longer has, or is now the PK3 that is open
        saver.start_over()
        self.accept()


def _differs(path: Path, known: bytes) -> bool:
    return path.stat().st_size != len(known) or path.read_bytes() != known
