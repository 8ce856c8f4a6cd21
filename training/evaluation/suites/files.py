"""`files`: each kind of file that we parse is damaged 200 ways. Each must load or be refused, in time and memory."""

import itertools
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from training.evaluation.fuzzing import damage
from training.evaluation.fuzzing.specimens import SPECIMENS
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

FILES, FAULTS = "damaged files", "% that crash, hang or overflow"
KINDS = tuple(SPECIMENS)
_CASES, _MAX_SECONDS, _SET_UP_SECONDS, _MAX_BYTES = 200, 20, 600, 3 << 30
_STOPPED = "stopped"


def run(config: EvalConfig, kind: str) -> Scores:
    scores, verdicts, count = Scores(kind), list[str](), config.scaled(_CASES)
    while len(verdicts) < count:
        verdicts += _verdicts(kind, len(verdicts), count)
    for verdict in verdicts:
        scores.add(FILES, kind, "% that load", 100 * (verdict == damage.LOADS))
        scores.add(FILES, kind, "% refused with an error", 100 * (verdict == damage.REFUSED))
        scores.add(FILES, kind, FAULTS, 100 * (verdict not in (damage.LOADS, damage.REFUSED)))
    return scores


def _verdicts(kind: str, first: int, count: int) -> Iterator[str]:
    """Yields each case's verdict, and stops after the first case that kills the process."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", damage.__name__, kind, folder, str(first), str(count)]
        process, lines = psutil.Popen(command, stdout=subprocess.PIPE, text=True), queue.SimpleQueue[str]()
        told = (line.split()[1] for line in process.stdout if line.startswith("verdict: "))
        threading.Thread(target=list, args=[map(lines.put, itertools.chain(told, [_STOPPED]))], daemon=True).start()
        try:
            if _next(process, lines, _SET_UP_SECONDS) == _STOPPED:
                raise RuntimeError(f"The whole {kind} does not load, so its damage would show nothing.")
            for seed in range(first, count):
                yield (verdict := _next(process, lines, _MAX_SECONDS))
                if verdict == _STOPPED:
                    print(f"{kind}, seed {seed}: it crashed, hung or ran out of memory.", file=sys.stderr)
                    return
        finally:
            with suppress(psutil.Error):
                for each in (*process.children(recursive=True), process):
                    each.kill()
            process.wait()


def _next(process: psutil.Popen, lines: queue.SimpleQueue[str], seconds: float) -> str:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(queue.Empty):
            return lines.get(timeout=0.05)
        with suppress(psutil.Error):
            if process.memory_info().rss > _MAX_BYTES:
                break
    return _STOPPED
