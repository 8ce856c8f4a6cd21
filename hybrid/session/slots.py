"""The save slots in the data folder. Each game, which is a list of WADs and a rules file, has a folder of them."""

import hashlib
import itertools
import json
import os
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hybrid.game.saves import GameFiles, SaveSummary, summarise_save
from hybrid.home import data_folder
from logic.io.errors import UserError
from logic.io.files import make_folder

QUICK = "quick"
AUTOSAVES = ("auto", "auto-2", "auto-3")  # the latest run's first
NUMBERED = tuple(f"slot-{number}" for number in range(1, 7))
BROWSER = "browser"
_SLOT_NAME = re.compile(r"[a-z0-9-]{1,40}")


class Slots:
    """The save slots of one game."""

    def __init__(self, game: GameFiles) -> None:
        _adopt_unsorted_saves()
        self.folder = _folder_of(game)

    def path(self, slot: str) -> Path:
        if not _SLOT_NAME.fullmatch(slot):
            raise UserError(f"There is no save slot called {slot!r:.60}.")
        return self.folder / f"{slot}.save"

    def summary(self, slot: str) -> SaveSummary | None:
        """None if the slot is empty or unreadable."""
        return next(iter(_summaries([self.path(slot)])), None)

    def browser_saves(self) -> list[SaveSummary]:
        return _summaries(self.folder.glob(f"{BROWSER}*.save"))

    def add_autosave(self, new: Path) -> None:
        """Makes a run's first autosave the latest. Earlier runs' move down, so that a quick test erases none."""
        paths = [new, *map(self.path, AUTOSAVES)]
        occupied = list(itertools.takewhile(Path.exists, paths[:-1]))
        for source, target in reversed(list(zip(occupied, paths[1:], strict=False))):
            source.replace(target)


def new_browser_slot() -> str:
    return f"{BROWSER}-{secrets.token_hex(6)}"


def all_saves(slot: str = "*") -> list[SaveSummary]:
    """The saves of every game, newest first."""
    _adopt_unsorted_saves()
    return _summaries((data_folder() / "saves").glob(f"*/{slot}.save"))


def _summaries(paths: Iterable[Path]) -> list[SaveSummary]:
    found = []
    for path in paths:
        with suppress(UserError):
            found.append(summarise_save(path))
    return sorted(found, key=lambda summary: summary.time, reverse=True)


def _folder_of(game: GameFiles) -> Path:
    """A game is known by where its files are, so it keeps its slots while a designer edits them."""
    places = [os.path.realpath(path) if Path(path).is_absolute() else path for path in (*game.wads, game.rules)]
    digest = hashlib.sha256(json.dumps(places).encode()).hexdigest()[:10]
    name = re.sub(r"[^a-z0-9]+", "-", Path(places[-1] or places[-2]).stem.lower())[:40]
    return data_folder() / "saves" / f"{name}-{digest}"


def _adopt_unsorted_saves() -> None:
    """Version 0.1 kept one set of slots for all games. Each of those saves moves to the game that it names."""
    for slot in (AUTOSAVES[0], QUICK, BROWSER, *NUMBERED):
        with suppress(UserError, OSError):
            old = data_folder() / f"{slot}.save"
            if old.exists() and not (new := make_folder(_folder_of(summarise_save(old).game)) / old.name).exists():
                old.replace(new)
