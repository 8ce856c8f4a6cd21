"""A snapshot of a game, and the file that keeps one. docs/formats.md has the layout."""

import json
import zipfile
import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from logic.world.errors import UserError
from logic.world.files import check_version, replacing

FORMAT_VERSION = 2


@dataclass(frozen=True, repr=False, eq=False)
class Snapshot:
    """Each part maps names to arrays, or to values that JSON can hold."""

    settings: dict[str, Any]
    world: dict[str, Any]
    picture: dict[str, Any]


def write_save(path: Path, snapshot: Snapshot) -> None:
    header: dict[str, Any] = {"format_version": FORMAT_VERSION}
    arrays: dict[str, Any] = {}
    for part in (field.name for field in fields(Snapshot)):
        values = getattr(snapshot, part)
        header[part] = {name: value for name, value in values.items() if not isinstance(value, np.ndarray)}
        arrays |= {f"{part}/{name}": value for name, value in values.items() if name not in header[part]}
    with replacing(path) as temporary:
        with temporary.open("wb") as file:
            np.savez_compressed(file, **arrays)
        with zipfile.ZipFile(temporary, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("save.json", json.dumps(header))


def read_save(path: Path) -> Snapshot:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            header = json.loads(bytes(archive["save.json"]))
            check_version(path, header["format_version"], FORMAT_VERSION)
            for key in set(archive.files) - {"save.json"}:
                part, name = key.split("/", 1)
                header[part][name] = archive[key]
        return Snapshot(*(header[field.name] for field in fields(Snapshot)))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError) as error:
        raise UserError(f"{path}: is not a save, or is damaged ({error}).") from error
