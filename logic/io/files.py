"""What all files that users keep have in common: a format version, and a write that cannot be torn."""

import lzma
import os
import shutil
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from logic.io.errors import UserError
from logic.io.limits import MAX_TABLE_BYTES, MAX_TABLE_LINES, MAX_TEXT_BYTES, check_size

# What comes of unpacking a damaged zip, and of using values that a damaged file held.
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, RuntimeError, MemoryError)
ARRAY_FAULTS = (tokenize.TokenError, SyntaxError)  # numpy parses an array's header as Python
WRONG_VALUES = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, struct.error)


class Unsaved(tuple):
    """Values that a snapshot keeps in memory, and that a file leaves out."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary name to write to, which becomes `path` only if the block finishes.

    A symbolic link stays a link to the new file, and a file that is replaced hands on its permissions.
    """
    temporary = _touch_beside(path)
    try:
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(os.path.realpath(path))
    finally:
        temporary.unlink(missing_ok=True)


def read_lines(path: Path) -> list[str]:
    """For a long file, such as one with a line a tic."""
    text = read_text(path, MAX_TABLE_BYTES).removesuffix("\n")
    check_size(path, "lines", text.count("\n") + 1, MAX_TABLE_LINES)
    return text.split("\n")


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Reads UTF-8 with any line ends."""
    try:
        check_size(path, "bytes", path.stat().st_size, max_bytes)
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_bytes + 1)  # a pipe or a device has no size
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from error
    if len(text) > max_bytes:
        raise UserError(f"{path}: is longer than the limit of {max_bytes:,} bytes.")
    return text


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


def check_writable(path: Path) -> Path:
    """For a file that is written only at the end of a long task."""
    _touch_beside(path).unlink()
    return path


def _touch_beside(path: Path) -> Path:
    if path.exists() and not path.is_file():
        raise UserError(f"{path}: is {'a folder' if path.is_dir() else 'a device or a pipe'}, not a file.")
    # The suffix stays last because video and image writers choose their format by it.
    temporary = Path(os.path.realpath(path)).with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        temporary.touch()
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror}.") from error
    return temporary
