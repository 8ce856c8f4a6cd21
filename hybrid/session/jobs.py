"""`Job`: slow work on a thread of its own, so that the loop which shows frames can go on."""

import gc
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Generic, TypeVar

from logic.world.action import TICS_PER_SECOND

Result = TypeVar("Result")
Piece = TypeVar("Piece")
_QUIET_SECONDS = 0.15
_own = threading.local()


class Job(Generic[Result]):
    """It starts at once. The work says how far it has come through `report` and `track`."""

    def __init__(self, title: str, work: Callable[[], Result]) -> None:
        self.title, self._began = title, time.monotonic()
        self.share: float | None = None  # of the work that is done, if that is known
        self.is_cancelled = False  # once it is set, the work ends at its next `report`

        def run() -> Result:
            _own.job = self
            return work()

        thread = ThreadPoolExecutor(1, title)
        self._future = thread.submit(run)
        thread.shutdown(wait=False)

    @property
    def is_slow(self) -> bool:
        """Whether its progress is worth showing. A bar that only flashes cannot be read."""
        return time.monotonic() > self._began + _QUIET_SECONDS

    def is_done(self, within: float = 0) -> bool:
        return bool(wait([self._future], within).done)

    def result(self) -> Result:
        """Waits for the work, and raises what it raised."""
        return self._future.result()


def wait_for(title: str, work: Callable[[], Result], meanwhile: Callable[[Job], object]) -> Result:
    """Does the work as a job, and calls `meanwhile` every tic until it is done. Within a job, it is just done."""
    if hasattr(_own, "job"):
        return work()
    job = Job(title, work)
    try:
        while not job.is_done(1 / TICS_PER_SECOND):
            meanwhile(job)
    except BaseException:
        job.is_cancelled = True
        while not job.is_done(1):  # the caller is about to close what the work uses
            pass
        raise
    return job.result()


def report(title: str, share: float | None = None) -> None:
    """Tells this thread's job, if it has one, what is being done."""
    if job := getattr(_own, "job", None):
        if job.is_cancelled:
            raise CancelledError
        job.title, job.share = title, share


def track(title: str, pieces: Sequence[Piece]) -> Iterator[Piece]:
    for done, piece in enumerate(pieces):
        report(title, done / len(pieces))
        yield piece


@contextmanager
def making_lasting_objects() -> Iterator[None]:
    """For importing a large library. Collecting garbage meanwhile would slow that, and stop every other thread."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
