"""The one rule for what a command or a function may write over. Each asks here before it starts any work.

Nothing that a user has is replaced, and no folder that holds something else is filled, without `--force`
(`overwrite=True`). Even then, a run never replaces one of its own inputs, or a file that is read-only.
"""

import shutil
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path

from logic.io.errors import UserError
from logic.io.files import check_writable

Paths = Iterable[str | Path | None]  # files or folders; None stands for one that was not given
_FORCE = "--force (overwrite=True in Python)"


def check_output_file(path: str | Path, overwrite: bool = False, inputs: Paths = ()) -> Path:
    """Returns the path if it may be written. An empty file, such as `mktemp` leaves, holds nothing to lose."""
    path = Path(path).expanduser()
    try:
        exists = check_writable(path).exists()
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror}.") from error
    if exists:
        _check_replaceable(path, _existing(inputs))
        if path.stat().st_size and not overwrite:
            raise UserError(f"{path}: already exists. Choose another name, or replace it with {_FORCE}.")
    return path


def check_output_files(paths: Paths, overwrite: bool = False, inputs: Paths = ()) -> None:
    """Checks each of a run's outputs, and that no two of them are one file."""
    sources, seen = _existing(inputs), set()
    for path in filter(None, paths):
        # Letter case does not tell two files apart on macOS or Windows.
        name = str(check_output_file(path, overwrite, sources).resolve()).casefold()
        if name in seen:
            raise UserError(f"{path}: is given for two outputs. Choose another name for one of them.")
        seen.add(name)


def check_output_folder(
    folder: str | Path,
    overwrite: bool = False,
    inputs: Paths = (),
    replaces: Sequence[str] = (),
    keeps: Sequence[str] = (),
) -> list[Path]:
    """Checks that a run may write into a folder, and returns what it would replace there. It changes nothing.

    `replaces` and `keeps` are glob patterns for the folder's entries. The first names what the run writes. The second
    names what it goes on from or adds to, which is therefore not in its way. Hidden files are in no one's way.
    """
    folder = Path(folder).expanduser()
    if not folder.exists():
        return []
    if not folder.is_dir():
        raise UserError(f"{folder}: is a file, not a folder.")
    held = [entry for entry in sorted(folder.glob("[!.]*")) if not any(map(entry.match, keeps))]
    replaced, sources = [entry for entry in held if any(map(entry.match, replaces))], _existing(inputs)
    for entry in replaced:
        for path in (entry, *entry.rglob("*")):
            _check_replaceable(path, sources, folder)
    if held and not overwrite:
        name = (replaced or held)[0].name
        raise UserError(f"{folder}: already holds {name}. Choose another folder, or write into it with {_FORCE}.")
    return replaced


def remove_outputs(paths: Iterable[Path]) -> None:
    """Deletes what `check_output_folder` returned, so that no part of an earlier run is left among the new files."""
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _existing(paths: Paths) -> list[Path]:
    return [path for path in (Path(each).expanduser() for each in filter(None, paths)) if path.exists()]


def _check_replaceable(path: Path, inputs: Sequence[Path], folder: Path | None = None) -> None:
    if not path.exists():  # a broken link
        return
    places = (path, *path.resolve().parents) if folder is None else (path, folder)
    if source := next((source for source in inputs for place in places if source.samefile(place)), None):
        relation = "is" if source.samefile(path) else f"is part of {source},"
        raise UserError(f"{path}: {relation} one of this run's inputs, so it cannot be replaced. Choose another name.")
    if not path.stat().st_mode & stat.S_IWUSR:
        raise UserError(f"{path}: is read-only. Choose another name, or make it writable.")
