"""What all files that users keep have in common: a format version, and a write that cannot be torn."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from logic.world.errors import UserError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary name to write to, which becomes `path` only if the block finishes."""
    if path.is_dir():
        raise UserError(f"{path}: is a folder, not a file.")
    # The suffix stays last because video and image writers choose their format by it.
    temporary = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        temporary.touch()
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror}.") from error
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def read_lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from error


def make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"{folder}: cannot be made a folder: {error.strerror}.") from error
    return folder


def check_version(path: Path, found: int, known: int) -> None:
    if found > known:
        raise UserError(
            f"{path}: has format version {found}, and this release reads up to {known}. Upgrade to open it."
        )
