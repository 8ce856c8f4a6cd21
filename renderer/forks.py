"""Notices when this process is a fork of one that had already drawn.

A fork inherits the records of its parent's threads, but not the threads. torch's OpenMP pool and Mesa then wait for
them for ever, numba ends the process, and CUDA refuses to start again.
"""

import os
from contextlib import suppress

import numba

from logic.io.errors import UserError

_has_lost_threads = False


def has_lost_threads() -> bool:
    return _has_lost_threads


def check_can_draw() -> None:
    if _has_lost_threads:
        raise UserError(
            "This process was forked from one that had opened a game, and a fork lacks the threads that drawing "
            'needs. Start it with multiprocessing.get_context("spawn").'
        )


def _note_fork() -> None:
    global _has_lost_threads
    with suppress(ValueError):  # raised until numba's threads have started, which opening any pipeline does
        _has_lost_threads = bool(numba.threading_layer())


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=_note_fork)
