"""A snapshot of a game, and the file that keeps one. docs/formats.md has the layout."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import IO, Any

import numpy as np

from logic.world.errors import UserError
from logic.world.files import ARRAY_FAULTS, WRONG_VALUES, ZIP_FAULTS, check_version, replacing
from logic.world.limits import MOST_BYTES, check_size

FORMAT_VERSION = 2


@dataclass(frozen=True, repr=False, eq=False)
class Snapshot:
    """Each part maps names to arrays, or to values that JSON can hold."""

    settings: dict[str, Any]
    world: dict[str, Any]
    picture: dict[str, Any]


def write_save(path: Path, snapshot: Snapshot) -> None:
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
        values = getattr(snapshot, part)
        header[part] = {name: value for name, value in values.items() if not isinstance(value, np.ndarray)}
        arrays |= {f"{part}/{name}": value for name, value in values.items() if name not in header[part]}
    np.savez_compressed(file, **arrays)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("save.json", json.dumps(header))


def unpack_save(file: IO[bytes], name: Path) -> Snapshot:
    with reading_archive(name, "a save"), np.lib.npyio.NpzFile(file) as archive:
        check_unpacked_size(name, archive.zip)
        header = json.loads(bytes(archive["save.json"]))
        check_version(name, header["format_version"], FORMAT_VERSION)
        for key in set(archive.files) - {"save.json"}:
            part, own = key.split("/", 1)
            header[part][own] = archive[key]
        return Snapshot(*(dict(header[field.name]) for field in fields(Snapshot)))


def check_unpacked_size(name: Path, archive: zipfile.ZipFile | None) -> None:
    check_size(
        name, "bytes once unpacked", sum(each.file_size for each in archive.infolist()) if archive else 0, MOST_BYTES
    )


@contextmanager
def reading_archive(name: Path, what: str) -> Iterator[None]:
    try:
        yield
    except (*ZIP_FAULTS, *ARRAY_FAULTS, *WRONG_VALUES) as error:
        raise UserError(f"{name}: is not {what}, or is damaged or cut off ({error!s:.100}).") from error


@contextmanager
def blaming(name: str | Path) -> Iterator[None]:
    """Around the use of what a file held."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{name}: {error}") from error
    except WRONG_VALUES as error:
        raise UserError(f"{name}: is damaged ({error!r:.100}).") from error
