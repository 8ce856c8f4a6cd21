"""Spreads independent jobs over the machine's cores."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import TypeVar

import psutil
from tqdm import tqdm

from logic.world.errors import UserError

Job = TypeVar("Job")
Result = TypeVar("Result")


def run_all(work: Callable[[Job], Result], jobs: Sequence[Job], title: str, workers: int | None = None) -> list[Result]:
    """Results come back in the order of the jobs. `work` must be importable."""
    workers = min(workers or os.cpu_count() or 1, len(jobs))
    if workers <= 1:
        return [work(job) for job in tqdm(jobs, title)]
    earlier, started = set(psutil.Process().children(recursive=True)), set[psutil.Process]()
    # Forking a process that has used torch's threads can hang.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _use_one_thread)
    try:
        futures = [pool.submit(work, job) for job in jobs]
        waiting = set(futures)
        with tqdm(desc=title, total=len(jobs)) as progress:
            while waiting:
                started |= set(psutil.Process().children(recursive=True)) - earlier
                done, waiting = wait(waiting, 0.5, FIRST_COMPLETED)
                progress.update(len([future.result() for future in done]))
        return [future.result() for future in futures]
    except BrokenProcessPool as error:
        _kill_workers_and_engines(started | set(psutil.Process().children(recursive=True)) - earlier)
        cause = f"A process was killed while {title}, perhaps for lack of memory."
        raise UserError(f"{cause} What was finished is kept.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _kill_workers_and_engines(processes: set[psutil.Process]) -> None:
    """ViZDoom keeps a worker from hearing the pool's polite signal, and waits for ever for one that has died."""
    for process in processes:
        with suppress(psutil.Error):
            if "resource_tracker" not in " ".join(process.cmdline()):  # which tidies up after the others
                process.kill()


def _use_one_thread() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
