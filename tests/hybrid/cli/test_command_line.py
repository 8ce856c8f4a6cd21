import json
import signal
import subprocess
import sys
import time
from functools import partial

import imageio_ffmpeg
import psutil
import pytest

from hybrid import Game
from hybrid.session.demos import read_demo
from tests.rooms import DEADLY_FLOOR, room_text, write_rooms


def test_with_no_display_the_explorer_plays_and_nothing_is_left_behind(command, home):
    done = command("play", "--tics", 20)
    (video,) = home.glob("data/hybrid-doom/play-*.mp4")
    assert "no display" in done.stderr and str(video) in done.stdout
    assert imageio_ffmpeg.count_frames_and_secs(video)[0] == 20
    assert not list(command.folder.iterdir())


def test_an_action_file_gives_a_state_and_a_frame_a_line(command):
    (command.folder / "a.jsonl").write_text('{}\n{"turn": 90}\n{}\n')
    assert command("play", "--actions", "a.jsonl", "--trace", "t.jsonl", "--video", "V.GIF").returncode == 0
    states = [json.loads(line) for line in (command.folder / "t.jsonl").read_text().splitlines()]
    assert [(state["tic"], round(state["player"]["angle"])) for state in states] == [(1, 0), (2, 90), (3, 90)]
    assert imageio_ffmpeg.count_frames_and_secs(command.folder / "V.GIF")[0] == 3


def test_death_restarts_the_map(command, tmp_path):
    wad = write_rooms(tmp_path / "room.wad", room_text(special=DEADLY_FLOOR).replace("playeruse = true;", ""))
    command("play", "--wad", wad, "--tics", 200, "--trace", "t.jsonl")
    states = [json.loads(line) for line in (command.folder / "t.jsonl").read_text().splitlines()]
    after = states[[state["outcome"] for state in states].index("died") + 1]
    assert (after["tic"], after["player"]["health"]) == (1, states[0]["player"]["health"]) and after["player"][
        "health"
    ] > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["play", "--map", "MAP99"], "The maps are: MAP01"),
        (["play", "--actions", "gone.jsonl"], "gone.jsonl: No such file"),
        (["play", "--video", "film.txt"], "must end in one of .mp4"),
        (["play", "--trace", "x.mp4", "--video", "x.mp4"], "is given for two outputs"),
        (["play", "--load", "a.save", "--rules", "new.toml"], "--rules cannot be changed in a.save"),
        (["play", "--demo", "a.demo", "--skill", "3"], "--skill cannot be changed in a.demo"),
        (["play", "--load", "a.save", "--no-repair"], "--no-repair cannot be changed"),
        (["-warp", "1", "-nomonsters"], "-nomonsters is not supported"),
        (["record", "out", "--map", "map02"], "MAP02 is held out"),
        (["train", "nothing", "out"], "holds no recordings"),
        (["eval", "beauty"], "Choose from: quality, counters"),
    ],
)
def test_a_mistake_is_one_error_line(command, arguments, cause):
    done = command(*arguments)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and line.startswith("error: ") and cause in line
    assert not list(command.folder.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_the_trace_and_leaves_no_vizdoom(tmp_path, stop):
    line = [sys.executable, "-m", "hybrid", "play", "--tics", "100000", "--trace", "t.jsonl"]
    # A shell's background job ignores interrupts, and so would its children.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as player:
        while sum(path.stat().st_size for path in tmp_path.iterdir()) < 200_000:
            assert player.poll() is None
            time.sleep(0.1)
        engines = psutil.Process(player.pid).children(recursive=True)
        player.send_signal(stop)
        assert "Traceback" not in player.communicate(timeout=60)[1]
    assert engines and not psutil.wait_procs(engines, 10)[1]
    assert [path.name for path in tmp_path.iterdir()] == ["t.jsonl"]
    assert json.loads((tmp_path / "t.jsonl").read_text().splitlines()[-1])["tic"] > 1


@pytest.mark.parametrize(
    "arguments",
    [
        ["play", "--trace"],
        ["play", "--record-demo"],
        ["play", "--video"],
        ["check", "freedoom2.wad", "--map", "MAP01", "--picture"],
    ],
)
def test_an_output_that_exists_is_refused_before_any_work(command, arguments):
    (kept := command.folder / ("kept.png" if arguments[0] == "check" else "kept.mp4")).write_text("mine")
    done = command(*arguments, kept.name)
    assert done.returncode == 2 and "--force" in done.stderr and not done.stdout and kept.read_text() == "mine"


def test_a_save_obeys_the_pictures_flags_and_its_wad_is_never_an_output(command, game):
    game.save(command.folder / "a.save")
    wad, data = game.wads.files[-1], game.wads.wads[-1].data
    assert "one of this run's inputs" in command("play", "--load", "a.save", "--trace", wad, "--force").stderr
    assert wad.read_bytes() == data
    (command.folder / "a.demo").write_text("old")
    command("play", "--load", "a.save", "--grounding", "state", "--tics", 1, "--record-demo", "a.demo", "--force")
    with Game.from_snapshot(read_demo(command.folder / "a.demo")[0].start) as loaded:
        assert (loaded.grounding, loaded.state.tic) == ("state", game.state.tic)


def test_bench_accounts_for_a_frame_by_stage(command):
    report = json.loads(command("bench", "--map", "map01", "--tics", 10, "--json", "--quick").stdout)
    fight = report["maps"]["MAP01"]
    assert list(fight["stage_ms"]) == ["engine", "G-buffer", "conditions", "model", "repair and memory"]
    assert sum(fight["stage_ms"].values()) <= 1000 / fight["frames_per_second"]
    assert 0.1 < report["model_gmac"] < 1


def test_help_has_examples_and_loads_nothing_slow():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "hybrid", "--help"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "hybrid-doom play --dream 7" in done.stdout
    assert "typer" in loaded and loaded.isdisjoint(["torch", "numba", "pygame", "vizdoom"])


def test_a_generated_level_is_played_by_the_agent_and_its_demo_is_the_same_run(command):
    assert command("generate", "a.wad", "a tiny empty base").returncode == 0
    assert "--force" in command("generate", "a.wad").stderr
    command("play", "--wad", "a.wad", "--instruct", "turn left", "--record-demo", "a.demo", "--trace", "first.jsonl")
    command("play", "--demo", "a.demo", "--trace", "again.jsonl")
    first, again = ((command.folder / name).read_text() for name in ("first.jsonl", "again.jsonl"))
    assert first == again and first.count("\n") == 10


def test_record_plays_generated_levels(command):
    command("record", "out", "--generate", "tiny", "--levels", 2, "--episodes", 1, "--tics", 3, "--no-gallery")
    assert sorted(path.suffix for path in (command.folder / "out").iterdir()) == [".h5", ".h5", ".wad"]
