"""Spreads independent jobs over the machine's cores."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from tqdm import tqdm

Job = TypeVar("Job")
Result = TypeVar("Result")


def run_all(work: Callable[[Job], Result], jobs: Sequence[Job], title: str, workers: int | None = None) -> list[Result]:
    """Results come back in the order of the jobs. `work` must be importable."""
    workers = min(workers or os.cpu_count() or 1, len(jobs))
    if workers <= 1:
        return [work(job) for job in tqdm(jobs, title)]
    # Forking a process that has used torch's threads can hang.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _use_one_thread)
    try:
        return list(tqdm(pool.map(work, jobs), title, len(jobs)))
    finally:
        pool.shutdown(cancel_futures=True)


def _use_one_thread() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
