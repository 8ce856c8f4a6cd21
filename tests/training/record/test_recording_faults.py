import resource
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from training.record.episode import open_episodes
from training.record.recorder import record

EPISODES, TICS = 5, 60


def recording(out, tics=TICS, **options):
    flags = ["--map", "MAP01", "--episodes", EPISODES, "--tics", tics, "--no-gallery", "--workers", 2]
    line = [sys.executable, "-m", "hybrid", "record", out, *map(str, flags)]
    return subprocess.Popen(line, stderr=subprocess.PIPE, text=True, **options)


def hold_a_worker(out):
    """Suspends one that is early in its episode, so that the kill cannot come too late."""
    for path in out.glob(".*.partial.h5"):
        (worker := psutil.Process(int(path.name.split(".")[-3]))).suspend()
        with suppress(FileNotFoundError):
            if path.stat().st_size < 2 << 20:
                return worker
        worker.resume()
    return None


@pytest.mark.parametrize(("victim", "cause"), [("worker", "A process was killed"), ("engine", "ViZDoom")])
def test_a_killed_process_is_reported_and_a_rerun_fills_the_gap(tmp_path, victim, cause):
    with recording(tmp_path) as recorder:
        while not (list(tmp_path.glob("map*.h5")) and (worker := hold_a_worker(tmp_path))):
            assert recorder.poll() is None
            time.sleep(0.01)
        engines = worker.children()
        (worker if victim == "worker" else engines[0]).kill()
        if victim == "engine":
            worker.resume()
        said = recorder.communicate(timeout=120)[1]
    (error,) = (line for line in said.splitlines() if line.startswith("error: "))  # an orphaned ViZDoom may speak too
    assert recorder.returncode == 2 and cause in error and "Traceback" not in said
    assert not [each for each in psutil.wait_procs(engines, 10)[1] if each.status() != psutil.STATUS_ZOMBIE]
    kept = [each.frame(TICS - 1) for each in open_episodes(tmp_path)]
    again = record(tmp_path, maps=["MAP01"], episodes=EPISODES, tics=TICS, gallery=False, workers=1)
    assert 0 < again == (EPISODES - len(kept)) * TICS and len(list(tmp_path.iterdir())) == EPISODES


def test_a_disk_that_takes_no_more_is_reported_and_leaves_no_torn_file(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12 << 20, 12 << 20))  # ViZDoom's shared memory just fits

    with recording(tmp_path, 300, preexec_fn=limit) as recorder:
        said = recorder.communicate(timeout=120)[1]
    assert recorder.returncode == 2 and "cannot be written: File too large" in said and "Traceback" not in said
    assert not list(tmp_path.iterdir())
