"""`FileActions`: the questions that go with saving, exporting, reloading and leaving."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from hybrid.frontends.editor.dialogs import NameQuestion, Question
from hybrid.frontends.editor.saving import Saver
from hybrid.frontends.editor.ui import EditorUi
from hybrid.frontends.editor.watching import Watcher
from hybrid.frontends.editor.workspace import Workspace
from logic.io.errors import UserError

Callback = Callable[[], object]
_MAX_NAMED = 4  # of the files that have changed


def _nothing() -> None:
    """The callback of a save that nothing follows."""


class FileActions:
    """Saves, exports and reloads, and asks first whenever work or a file could be lost."""

    def __init__(self, workspace: Workspace, ui: EditorUi, target: Path | None) -> None:
        self._workspace, self._ui = workspace, ui
        self.saver = Saver(workspace, target)
        self._watcher = Watcher(workspace, self.saver)

    def save(self, then: Callback = _nothing) -> None:
        if self.saver.target:
            self._write(self.saver.target, partial(self._save_to, then))
        else:
            self.save_as(then)

    def save_as(self, then: Callback = _nothing) -> None:
        saver = self.saver
        is_games_own = saver.folder and saver.target == saver.source  # a new name beside it would be a new map
        offered = saver.target if saver.target and not is_games_own else saver.suggest("edited")
        self._ask_name("Save as", offered, partial(self._save_to, then))

    def export(self) -> None:
        if not self._workspace.draft.pinned:
            raise UserError("No dream is pinned. Select a surface that has no texture, and pin it.")
        self._ask_name("Export the pinned dreams as", self.saver.suggest("dreams", is_whole=False), self._export_to)

    def confirm_discard(self, why: str, then: Callback) -> None:
        """Calls `then`, after asking what to do with any unsaved changes."""
        if self.saver.is_saved:
            then()
            return
        text = f"{why}{self._workspace.draft.document.name} has changes that are not saved."
        answers = {"Save": partial(self.save, then), "Lose them": then}
        self._ui.open(Question, "Unsaved changes", text, answers)

    def watch(self) -> None:
        if not self._watcher.has_changes():
            return
        if changed := self._watcher.changed_wads():
            names = ", ".join(path.name for path in changed[:_MAX_NAMED]) + " and more" * (len(changed) > _MAX_NAMED)
            why = f"Another program has saved {names}. It can be reloaded, but "
            self.confirm_discard(why, partial(self._reload, partial(self._watcher.reopen, changed), names))
        elif rules := self._watcher.rules_path():
            self._reload(self._workspace.reload_rules, rules.name)

    def _reload(self, reload: Callback, names: str) -> None:
        try:
            reload()
        except UserError as error:
            raise UserError(f"{error} The last good version is still running.") from error
        self._ui.say(f"Reloaded {names}")

    def _ask_name(self, title: str, suggested: Path, write: Callable[[Path], None]) -> None:
        def answer(name: str) -> None:
            # A bare name goes in the folder that was shown.
            self._write(suggested.parent / _expanded(name.strip()), write)

        self._ui.open(NameQuestion, title, str(suggested.absolute()), answer)

    def _write(self, path: Path, write: Callable[[Path], None]) -> None:
        if self.saver.would_replace(path):
            text = f"{path} exists, and holds something that was not saved here."
            if self.saver.is_in_folder(path):
                text = f"{path} is the game's own map. To keep that version as well, cancel and use Save as."
            self._ui.open(Question, "Replace it?", text, {"Replace": partial(write, path)})
        else:
            write(path)

    def _save_to(self, then: Callback, path: Path) -> None:
        self._ui.say(self.saver.save(path))
        self._watcher.accept()
        then()

    def _export_to(self, path: Path) -> None:
        self._ui.say(self.saver.export(path))


def _expanded(name: str) -> Path:
    try:
        return Path(name).expanduser()
    except RuntimeError:  # a name that begins with ~ and is nobody's home
        return Path(name)
