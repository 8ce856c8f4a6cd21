"""Keeps a long game from growing by the holes in its heap."""

import ctypes
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's names for them
_LARGE = 4 << 20  # bytes; a frame's own arrays are smaller, or they would cost page faults each time
_SPARE = 32 << 20  # kept free at the heap's end, for the same reason: glibc stops tuning this once _LARGE is set


def release_large_blocks() -> None:
    """For the rest of the process, large blocks go back to the system when they are freed.

    Each level and each load makes new tables of up to 32 MiB. Left alone, glibc learns to put those in the heap, where
    small things split the holes that they leave.
    """
    if sys.platform == "linux":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, _LARGE)
        mallopt(_TRIM_THRESHOLD, _SPARE)
