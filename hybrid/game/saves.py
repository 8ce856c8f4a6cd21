"""A snapshot of a game, and the file that keeps one. docs/formats.md has the layout."""

import json
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from logic.io.errors import UserError
from logic.io.files import ARRAY_FAULTS, WRONG_VALUES, ZIP_FAULTS, Unsaved, check_version, replacing
from logic.io.limits import MAX_BYTES, check_size
from logic.io.outputs import Paths, check_output_file
from logic.rules.loader import RulesFile
from logic.wad.stack import WadStack

FORMAT_VERSION = 2


@dataclass(frozen=True)
class GameFiles:
    """The WADs and the rules file that identify a game."""

    wads: tuple[str, ...]  # the IWAD, and then the add-ons
    rules: str = ""  # empty for the default rules

    def __str__(self) -> str:
        return " + ".join(Path(name).name for name in (*(self.wads[1:] or self.wads), self.rules) if name)


@dataclass(frozen=True, repr=False, eq=False)
class Snapshot:
    """A whole game in memory. Each part maps names to arrays, or to values that JSON can hold."""

    settings: dict[str, Any]
    world: dict[str, Any]
    picture: dict[str, Any]

    @property
    def game(self) -> GameFiles:
        add_ons, rules = self.settings["wad"] or [], self.world.get("rules", {})
        wads = (self.settings["iwad"], *([add_ons] if isinstance(add_ons, str) else add_ons))
        return GameFiles(tuple(map(str, wads)), str(rules["name"]) if rules.get("text") else "")

    @property
    def lasting_decor(self) -> dict[str, str]:
        """By edit path, the decor that is kept from level to level."""
        return dict(self.settings.get("wishes", ()))

    @property
    def is_dead(self) -> bool:
        return self.world.get("world", self.world)["outcome"] == "died"

    def open_wads(self) -> WadStack:
        self.check_wads(wads := WadStack(self.settings["wad"], self.settings["iwad"]))
        return wads

    def check_wads(self, wads: WadStack) -> None:
        saved = self.settings["sha256"]
        if len(saved) != len(wads.files):
            raise UserError(f"This was saved with other WADs: {', '.join(self.game.wads)}.")
        for path, found, wanted in zip(wads.files, wads.checksums, saved, strict=True):
            if found != wanted:
                raise UserError(f"{path} has changed since this was saved, or is another WAD.")


@dataclass(frozen=True)
class SaveSummary:
    """What a menu shows of a save."""

    path: Path
    game: GameFiles
    map: str
    time: float  # when it was written, in seconds since the epoch
    is_dead: bool

    def __str__(self) -> str:
        return f"{self.game}, {self.map}, {time.strftime('%d %b %H:%M', time.localtime(self.time))}"


def summarise_save(path: Path) -> SaveSummary:
    try:
        status = path.stat()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    return _summarise(path, status.st_mtime_ns, status.st_ino)


@lru_cache(256)  # a menu asks at every frame
def _summarise(path: Path, modified: int, inode: int) -> SaveSummary:
    with reading_archive(path, "a save"), zipfile.ZipFile(path) as archive:
        saved = _read_header(archive, path)
        return SaveSummary(path, saved.game, str(saved.world["map"]), modified / 1e9, saved.is_dead)


def write_save(path: Path, snapshot: Snapshot, overwrite: bool = False, inputs: Paths = ()) -> None:
    """A save may replace a save, unless that would put a dead player in a living one's place."""
    if not overwrite:
        try:
            old = summarise_save(path)
        except UserError:
            old = None
        if old and snapshot.is_dead and not old.is_dead:
            raise UserError(f"The player is dead, and {path.name} holds a living one. Save somewhere else.")
        overwrite = old is not None
    check_output_file(path, overwrite, inputs)
    with replacing(path) as temporary, temporary.open("w+b") as file:
        pack_save(file, snapshot)


def read_save(path: Path) -> Snapshot:
    try:
        with path.open("rb") as file:
            return unpack_save(file, path)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}.") from error


def pack_save(file: IO[bytes], snapshot: Snapshot) -> None:
    header: dict[str, Any] = {"format_version": FORMAT_VERSION}
    arrays: dict[str, Any] = {}
    for part in (field.name for field in fields(Snapshot)):
        values = {name: value for name, value in getattr(snapshot, part).items() if not isinstance(value, Unsaved)}
        header[part] = {name: value for name, value in values.items() if not isinstance(value, np.ndarray)}
        arrays |= {f"{part}/{name}": value for name, value in values.items() if name not in header[part]}
    np.savez_compressed(file, **arrays)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("save.json", json.dumps(header))


def unpack_save(file: IO[bytes], name: Path) -> Snapshot:
    with reading_archive(name, "a save"), np.lib.npyio.NpzFile(file) as archive:
        assert archive.zip
        saved = _read_header(archive.zip, name)
        for key in set(archive.files) - {"save.json"}:
            part, own = key.split("/", 1)
            vars(saved)[part][own] = archive[key]
        return saved


def _read_header(archive: zipfile.ZipFile, name: Path) -> Snapshot:
    """Reads all of a save but its arrays."""
    check_unpacked_size(name, archive.infolist())
    header = json.loads(archive.read("save.json"))
    check_version(name, header["format_version"], FORMAT_VERSION)
    saved = Snapshot(*(dict(header[field.name]) for field in fields(Snapshot)))
    # Version 0.1 had one frame model, whose noise needed no seed but its generator's state.
    saved.picture.setdefault("frame_model", "denoiser")
    saved.picture.setdefault("seed", 0)
    if (rules := saved.world.get("rules")) and rules["text"] and not Path(rules["name"]).is_absolute():
        # Version 0.1 kept the name as it was typed. A file of that name is the same one only if it says the same.
        for folder in (Path(), name.parent):
            with suppress(UserError):
                if (found := RulesFile.read(folder / rules["name"])).text == rules["text"]:
                    rules["name"] = found.name
    return saved


def check_unpacked_size(name: Path, members: Iterable[zipfile.ZipInfo]) -> None:
    check_size(name, "bytes once unpacked", sum(member.file_size for member in members), MAX_BYTES)


@contextmanager
def reading_archive(name: Path, what: str) -> Iterator[None]:
    try:
        yield
    except (*ZIP_FAULTS, *ARRAY_FAULTS, *WRONG_VALUES) as error:
        raise UserError(f"{name}: is not {what}, or is damaged or cut off ({error!s:.100}).") from error


@contextmanager
def blaming(name: str | Path) -> Iterator[None]:
    """Puts a file's name before any error that using its contents raises."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{name}: {error}") from error
    except WRONG_VALUES as error:
        raise UserError(f"{name}: is damaged ({error!r:.100}).") from error
