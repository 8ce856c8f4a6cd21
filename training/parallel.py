"""Spreads independent jobs over the machine's cores."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import TypeVar

import psutil
from tqdm import tqdm

from logic.io.errors import UserError

Job = TypeVar("Job")
Result = TypeVar("Result")
_MAX_DESCRIPTORS = 1024


def run_all(work: Callable[[Job], Result], jobs: Sequence[Job], title: str, workers: int | None = None) -> list[Result]:
    """Results come back in the order of the jobs. `work` must be importable."""
    workers = min(workers or os.cpu_count() or 1, len(jobs))
    if workers <= 1:
        return [work(job) for job in tqdm(jobs, title)]
    earlier = set(psutil.Process().children())
    # Forking a process that has used torch's threads can hang.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        futures = [pool.submit(work, job) for job in jobs]
        for future in tqdm(as_completed(futures), title, total=len(jobs)):
            future.result()
        return [future.result() for future in futures]
    except BrokenProcessPool as error:
        _kill_workers(set(psutil.Process().children()) - earlier)
        cause = f"A process was killed while {title}, perhaps for lack of memory."
        raise UserError(f"{cause} What was finished is kept.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _kill_workers(children: set[psutil.Process]) -> None:
    """A worker that is waiting for ViZDoom does not hear the pool's polite signal. Its watchdog then stops ViZDoom."""
    for child in children:
        with suppress(psutil.Error):
            if "--multiprocessing-fork" in child.cmdline():
                child.kill()


def _start_worker() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    # The pool learns of a worker's death when its pipes close, so its ViZDoom must not hold them open.
    for descriptor in range(3, _MAX_DESCRIPTORS):
        with suppress(OSError):
            os.set_inheritable(descriptor, False)
