"""HDF5 can crash the process when a write fails, so write errors are hidden from it and raised afterwards."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

from logic.io.errors import UserError
from logic.io.files import replacing


class DeferredErrorFile(io.FileIO):
    """Keeps the first error, such as a full disk's, until `check` is called."""

    _error: OSError | None = None

    def write(self, data: Any) -> int:
        left = whole = memoryview(data).cast("B")
        with self._noting_errors():
            while left and not self._error:
                left = left[super().write(left) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        with self._noting_errors():
            super().truncate(size)
        return size or 0

    def check(self, path: Path) -> None:
        if self._error:
            raise UserError(f"{path}: cannot be written: {self._error.strerror}. Run it again.") from self._error

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._error = self._error or error


@contextmanager
def new_hdf5(path: Path) -> Iterator[tuple[h5py.File, DeferredErrorFile]]:
    with replacing(path) as temporary, DeferredErrorFile(temporary, "w+") as disk:
        try:
            with h5py.File(disk, "w") as file:
                yield file, disk
        finally:
            disk.check(path)
