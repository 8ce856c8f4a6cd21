"""Notices that a game's WADs or rules have been saved by another program, and takes them into the running game."""

import time
from pathlib import Path

from hybrid.game.game import Game
from logic.io.errors import UserError

_SETTLE_SECONDS = 0.15  # an editor may write in several steps, or delete the file and then put it back

Stamps = dict[Path, tuple[int, ...] | None]


class Reloader:
    """Polls a game's files for changes."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self.also: list[Path] = []  # other files to watch, from the next `accept`
        self.accept()

    def accept(self) -> None:
        """Takes the files as they now are, without reloading them."""
        rules = self._game.rules
        self._paths = [*self._game.wads.files, *self.also, *([rules.path] if rules and rules.path else [])]
        self._accepted = self._seen = self._stamps()
        self._seen_at = time.monotonic()

    def changed(self) -> bool:
        """Whether a file differs from when it was accepted, and has been left alone for a moment."""
        now = self._stamps()
        if now != self._seen:
            self._seen, self._seen_at = now, time.monotonic()
        return self._seen != self._accepted and time.monotonic() - self._seen_at >= _SETTLE_SECONDS

    def poll(self) -> str | None:
        """Reloads if there is cause to, and returns what to tell the user."""
        if not self.changed():
            return None
        names = ", ".join(path.name for path, stamp in self._seen.items() if stamp != self._accepted.get(path))
        self._accepted = self._seen
        try:
            self._game.reload()
        except UserError as error:
            return f"{error} The last good version is still running."
        return f"Reloaded {names}"

    def _stamps(self) -> Stamps:
        return {path: _stamp(path) for path in self._paths}


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
