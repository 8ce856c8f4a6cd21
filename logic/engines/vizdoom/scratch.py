"""The folder that one ViZDoom process runs in, and the removal of what a killed game leaves behind.

ViZDoom waits for ever for a game that has died. So a watchdog process cleans up when ours ends, and in case the
watchdog was killed too, so does the next game that starts. A game holds a lock in each of its folders, which the
system releases when the game dies. Only a folder of this user's whose lock is free is ever touched.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import IO

import psutil

_PREFIX = "hybrid-doom-vizdoom-"
_LOCK, _INSTANCE = "lock", "instance"
_INSTANCE_ID = re.compile(r"[A-Za-z0-9]{10}")
_SHARED_FILES = ("ViZDoomSM", "ViZDoomMQCtr", "ViZDoomMQDoom")  # each is followed by the instance's id
_EXIT_SECONDS = 5  # allowed for a process to finish dying
# It forks so as not to be our child, and imports nothing large until its input closes, which is when we end.
_WATCHDOG = """
import os, sys
if hasattr(os, "fork") and os.fork():
    os._exit(0)
sys.stdin.read()
import runpy
runpy.run_path(sys.argv[1])["_remove_after_exit"](*sys.argv[2:])
"""

_in_use: set[str] = set()  # a POSIX lock does not stop the process that holds it, so that keeps a list
_watchdog_pipes: list[int] = []


class Scratch:
    """A locked temporary folder for one ViZDoom process."""

    def __init__(self) -> None:
        _guard_process(os.getpid(), tempfile.gettempdir())
        self.path = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-"))
        self.settings_name = _settings_name(self.path)
        _in_use.add(self.path.name)
        self._lock = (self.path / _LOCK).open("wb")
        _take_lock(self._lock)
        (self.path / _INSTANCE).touch()  # marks the folder as locked, for those who look for leftovers

    def note_instance(self, instance_id: str) -> None:
        """Writes down which shared memory is this folder's."""
        (self.path / _INSTANCE).write_text(instance_id)

    def kill_vizdoom(self) -> None:
        for process in _running_in(self.path):
            with suppress(psutil.Error):
                process.kill()

    def remove(self) -> None:
        """Call it once ViZDoom has ended. One that failed to start leaves its shared memory."""
        with suppress(OSError):
            _remove_shared_files((self.path / _INSTANCE).read_text())
        self._lock.close()
        shutil.rmtree(self.path, ignore_errors=True)
        _in_use.discard(self.path.name)


def remove_leftovers(root: str | None = None) -> None:
    """Removes the ViZDoom processes, shared memory and folders of games that have died."""
    for folder in Path(root or tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        if folder.name not in _in_use:
            _remove_if_abandoned(folder)


def shared_memory_folders() -> list[Path]:
    """Outside Linux, Boost keeps ViZDoom's shared memory in ordinary files, in a folder for each boot."""
    boost = Path(os.environ.get("PROGRAMDATA", "/tmp")) / "boost_interprocess"
    return [Path("/dev/shm"), boost, *boost.glob("*/")]


def _remove_after_exit(root: str, pid: str) -> None:
    """The watchdog's work. A dying process may close its pipes a moment before its locks."""
    for folder in Path(root).glob(f"{_PREFIX}{pid}-*"):
        deadline = time.monotonic() + _EXIT_SECONDS
        while folder.exists() and not _remove_if_abandoned(folder) and time.monotonic() < deadline:
            time.sleep(0.05)


def _remove_if_abandoned(folder: Path) -> bool:
    try:
        # Windows gives each user a temporary folder of their own.
        if folder.is_symlink() or (sys.platform != "win32" and folder.stat().st_uid != os.getuid()):
            return False
        instance_id = (folder / _INSTANCE).read_text("latin-1")
        with (folder / _LOCK).open("r+b") as lock:
            _take_lock(lock)
            for process in _running_in(folder):
                with suppress(psutil.Error):
                    instance_id = dict(pairwise(process.cmdline())).get("+viz_instance_id", instance_id)
                    process.kill()
            _remove_shared_files(instance_id)
    except OSError:
        return False
    shutil.rmtree(folder, ignore_errors=True)
    return not folder.exists()


def _settings_name(folder: Path) -> str:
    """It is unique and stands on ViZDoom's command line, so it tells that process from all others."""
    return f"{folder.name}.ini"


def _running_in(folder: Path) -> list[psutil.Process]:
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if {_settings_name(folder), "+viz_instance_id"} <= set(process.cmdline()):
                found.append(process)
    return found


def _remove_shared_files(instance_id: str) -> None:
    if not _INSTANCE_ID.fullmatch(instance_id):
        return
    for folder in shared_memory_folders():
        for name in _SHARED_FILES:
            with suppress(OSError):
                (folder / f"{name}{instance_id}").unlink()


def _take_lock(file: IO[bytes]) -> None:
    """Raises OSError if another process holds it. A forked process does not inherit this kind of lock."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@cache
def _guard_process(pid: int, root: str) -> None:
    """Runs once in each process, before its first ViZDoom starts."""
    remove_leftovers(root)
    reading, writing = os.pipe()
    _watchdog_pipes.append(writing)
    command = [sys.executable, "-P", "-c", _WATCHDOG, __file__, root, str(pid)]
    silent = subprocess.DEVNULL
    # It leaves our terminal and process group, or it would die of the same signal as we do.
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        subprocess.Popen(command, stdin=reading, stdout=silent, stderr=silent, cwd=root, creationflags=flags)
    else:
        subprocess.run(command, stdin=reading, stdout=silent, stderr=silent, cwd=root, start_new_session=True)
    os.close(reading)


def _close_watchdog_pipes() -> None:
    """A forked process must not keep its parent's watchdog waiting."""
    while _watchdog_pipes:
        os.close(_watchdog_pipes.pop())


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_close_watchdog_pipes)
