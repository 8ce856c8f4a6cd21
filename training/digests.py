"""Short names for the contents of files, by which a checkpoint or a score knows what it was made from."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from logic.io.errors import UserError


def digest_of(value: Any) -> str:
    """A digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def digest_files(paths: Iterable[Path]) -> str:
    """A digest of the files' contents, in order. Their names do not count, so a folder may be moved or copied."""
    try:
        states = [(path.absolute(), path.stat()) for path in paths]
        return digest_of(
            [_digest_file(path, state.st_size, state.st_ctime_ns, state.st_mtime_ns) for path, state in states]
        )
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}.") from error


@cache
def _digest_file(path: Path, *version: int) -> str:
    """Recordings run to gigabytes, so a process reads a file again only when its `version` has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
