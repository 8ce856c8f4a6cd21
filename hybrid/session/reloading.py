"""Notices that a game's WADs or rules have been saved by another program, and takes them into the running game."""

import time
from pathlib import Path

from hybrid.game.game import Game
from logic.io.errors import UserError
from logic.wad.game_folder import files_in

_SETTLE_SECONDS = 0.15  # an editor may write in several steps, or delete the file and then put it back
_LOOK_EVERY = 0.2  # seconds, since a folder may hold many files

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
        self._seen_at = self._looked_at = time.monotonic()

    def changed(self) -> bool:
        """Whether a file differs from when it was accepted, and has been left alone for a moment."""
        if time.monotonic() < self._looked_at + _LOOK_EVERY * any(path.is_dir() for path in self._paths):
            return False
        now, self._looked_at = self._stamps(), time.monotonic()
        if now != self._seen:
            self._seen, self._seen_at = now, time.monotonic()
        return self._seen != self._accepted and time.monotonic() - self._seen_at >= _SETTLE_SECONDS

    def poll(self) -> str | None:
        """Reloads if there is cause to, and returns what to tell the user."""
        return self.reload() if self.changed() else None

    def reload(self) -> str:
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
        statuses = [each.stat() for each in (files_in(path) if path.is_dir() else [path])]
    except (OSError, UserError):
        return None
    return tuple(figure for each in statuses for figure in (each.st_mtime_ns, each.st_size, each.st_ino))
