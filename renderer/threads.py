"""Keeps numba's parallel kernels to the threads that torch was given, so that one setting limits both."""

from collections.abc import Callable
from typing import cast

import numba
import torch

single = cast(Callable[[float], float], numba.float32)  # a plain constant would make numba compute in double precision


def follow_torch() -> None:
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    # Starting numba's threads resets OpenMP's count, which is also torch's.
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)


@numba.njit(cache=True, inline="always")
def signed(index: int) -> int:
    """`prange` counts in unsigned numbers, whose sums with signed ones are floats."""
    return numba.intp(index)  # type: ignore[return-value]
