"""However a game ends, its ViZDoom, shared memory and folder go, and those of other games stay."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from logic.engines.vizdoom import observation, scratch
from logic.engines.vizdoom import process as process_module
from logic.engines.vizdoom.process import Process
from logic.engines.vizdoom.scratch import remove_leftovers
from logic.io.errors import UserError
from logic.wad.stack import WadStack
from logic.world.action import Action
from tests.rooms import room_text, write_rooms

# It starts ViZDoom from a thread that then ends, as the server does, and plays a tic for each line of its input.
GAME = """
import signal, sys
from concurrent.futures import ThreadPoolExecutor
from logic.engines.vizdoom.process import Process
from logic.world.action import Action
from logic.wad.stack import WadStack
for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(each, lambda number, _: print(number, flush=True))
with ThreadPoolExecutor() as pool:
    process = pool.submit(Process, WadStack(), "MAP01", 3, 0).result()
print(process.game.get_instance_id(), flush=True)
for line in sys.stdin:
    process.advance(Action())
    print("played", flush=True)
"""


@contextmanager
def game_in(folder):
    """Yields the game's process, and a function that lists what its ViZDoom still has."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen([sys.executable, "-c", GAME], env=environment, start_new_session=True, **pipes) as game:
        instance_id = game.stdout.readline().strip()
        (vizdoom,) = psutil.Process(game.pid).children()

        def remains():
            found = [*folder.glob(f"*-{game.pid}-*"), *Path("/dev/shm").glob(f"ViZDoom*{instance_id}")]
            with suppress(psutil.NoSuchProcess):
                found += [vizdoom] * (vizdoom.is_running() and vizdoom.status() != psutil.STATUS_ZOMBIE)
            return found

        assert len(remains()) >= 2
        yield game, remains


def plays(game):
    game.stdin.write("\n")
    return game.stdout.readline() == "played\n"


def wait_until_empty(remains):
    deadline = time.monotonic() + 20
    while remains() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not remains()


def test_a_signal_to_the_whole_group_reaches_our_handler_and_spares_vizdoom(tmp_path):
    with game_in(tmp_path) as (game, remains):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            os.killpg(game.pid, number)
            assert game.stdout.readline() == f"{number}\n" and plays(game)
    assert game.returncode == 0 and not remains()


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_nothing_outlives_a_killed_game(tmp_path, kill):
    with game_in(tmp_path) as (game, remains):
        kill(game.pid, signal.SIGKILL)
    wait_until_empty(remains)


def test_the_next_launch_cleans_up_if_the_watchdog_died_too_and_spares_what_is_not_abandoned(tmp_path):
    (foreign := tmp_path / "hybrid-doom-vizdoom-notes").mkdir()
    with game_in(tmp_path) as (dead, left_by_dead):
        own = [str(tmp_path), str(dead.pid)]
        (watchdog,) = [each for each in psutil.process_iter(["cmdline"]) if (each.info["cmdline"] or [])[-2:] == own]
        watchdog.kill()
        dead.kill()
    assert len(left_by_dead()) >= 2
    with game_in(tmp_path) as (living, held_by_living):
        wait_until_empty(left_by_dead)
        held = held_by_living()
        remove_leftovers(str(tmp_path))
        assert held_by_living() == held and plays(living) and foreign.exists()


def test_a_vizdoom_that_cannot_start_leaves_nothing(tmp_path, monkeypatch):
    noted, note = [], process_module.Scratch.note_instance
    monkeypatch.setattr(process_module.Scratch, "note_instance", lambda *both: (note(*both), noted.append(both)))
    with pytest.raises(UserError, match="ViZDoom cannot start MAP01"):
        Process(WadStack(write_rooms(tmp_path / "a.wad", room_text(start=False))), "MAP01", 3, 0)
    ((scratch, instance_id),) = noted
    assert not scratch.path.exists() and not list(Path("/dev/shm").glob(f"*{instance_id}"))


def test_a_vizdoom_that_hangs_is_stopped(wads, monkeypatch):
    monkeypatch.setattr(process_module, "MAX_TIC_SECONDS", 0)
    with closing(Process(wads, "MAP01", 3, 0)) as process:
        children = psutil.Process().children()
        (vizdoom,) = [child for child in children if process.scratch.settings_name in child.cmdline()]
        vizdoom.suspend()
        with pytest.raises(UserError, match="no longer answers"):
            process.advance(Action())


@pytest.mark.parametrize("is_sound", [True, False])
def test_boosts_file_is_read_where_there_is_no_dev_shm_unless_it_says_something_else(
    start, tmp_path, monkeypatch, is_sound
):
    game = start().process.game
    data = Path("/dev/shm", name := f"ViZDoomSM{game.get_instance_id()}").read_bytes()
    (boot := tmp_path / "boost_interprocess" / "20260101").mkdir(parents=True)
    (boot / name).write_bytes(data if is_sound else data[8:] + data[:8])
    monkeypatch.setenv("PROGRAMDATA", str(tmp_path))
    monkeypatch.setattr(observation, "shared_memory_folders", lambda: scratch.shared_memory_folders()[1:])
    assert bool(observation.SharedMemory.of(game)) == is_sound
