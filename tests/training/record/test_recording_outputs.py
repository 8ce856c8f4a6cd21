"""`record`, `recordings` and `export` lose nothing, write only where they were told to, and drop no flag."""

import shutil

import pytest
from typer.testing import CliRunner

from hybrid import home
from hybrid.cli import app
from logic.io.errors import UserError
from logic.wad.stack import bundled_file, pack_wad
from logic.world.action import Action
from tests.rooms import room_text, write_rooms
from training.record import playback
from training.record.episode import Episode, open_episodes
from training.record.folder import file_stem
from training.record.recorder import record


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).stdout


def brief(out, wad, **options):
    return record(out, wad, episodes=1, gallery=False, actions=[Action()], **options)


@pytest.fixture
def recording(room):
    return next(room.glob("recordings/*.h5"))


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("record out --levels 10", "--levels"),
        ("record out --generate maze --wad a.wad", "--wad"),
        ("record out --actions a.jsonl --tics 840", "--tics"),
        ("record out --policy Human --episodes 2", "--episodes"),
        ("record out --policy ppo --train-steps 9 --no-gallery --workers 2", "--workers"),
        ("recordings summary EPISODE --force", "--force"),
        ("recordings play EPISODE --force", "--force"),
        ("recordings import a.mp4 out --actions a.csv --wad a.wad", "--wad"),
        ("recordings import a.lmp out --wad a.wad --cut 3", "--cut"),
        ("export EPISODE out --steps 20", "--steps"),
        ("export EPISODE out --repaint any --width 100", "--width"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(line, flag, recording, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=f"^{flag} "):
        run(*(recording if word == "EPISODE" else word for word in line.split()))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "held"),
    [
        ("record out --generate maze", "out/notes.txt"),
        ("record out --policy ppo --train-steps 9", "out/agent.safetensors"),
        ("recordings summary EPISODE --coverage out/a.png", "out/a.png"),
        ("recordings play EPISODE --video out/a.mp4", "out/a.mp4"),
        ("export EPISODE out", "out/notes.txt"),
    ],
)
def test_what_is_there_is_refused_before_any_work(line, held, recording, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out").mkdir()
    (tmp_path / held).write_text("mine")
    with pytest.raises(UserError, match="--force"):
        run(*(recording if word == "EPISODE" else word for word in line.split()))
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine"]


def test_a_forced_export_leaves_nothing_of_the_one_before(recording, tmp_path):
    run("export", recording, tmp_path, "--tics", 2, "--maps", "edge")
    (tmp_path / "notes.txt").touch()
    run("export", recording, tmp_path, "--tics", 1, "--maps", "depth", "--force")
    found = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    assert found == {"notes.txt", "shots.json", "depth/000000.png", "recorded/000000.png"}
    with pytest.raises(UserError, match="inputs"):
        run("export", shutil.copy(recording, tmp_path / "depth"), tmp_path, "--force")


def test_a_video_without_a_name_never_replaces_another(recording, tmp_path, monkeypatch):
    monkeypatch.setattr(home, "data_folder", lambda: tmp_path)
    monkeypatch.setattr(playback, "write_video", lambda episode, path, force: path.touch())
    assert run("recordings", "play", recording) != run("recordings", "play", recording)
    assert len(list(tmp_path.glob("*.mp4"))) == 2


def test_other_wads_give_other_episodes_and_a_stranger_under_an_episodes_name_is_refused(tmp_path, recording):
    wad, out = write_rooms(tmp_path / "room.wad"), tmp_path / "out"
    assert [brief(out, wad), brief(out, wad)] == [1, 0]
    (first,) = out.iterdir()
    assert brief(out, wad, iwad=bundled_file("freedoom1.wad")) == 1
    shutil.copy(recording, first)
    with pytest.raises(UserError, match="--force"):
        brief(out, wad)
    assert brief(out, wad, overwrite=True) == 1 and Episode(first).state(0).player.angle == 0
    assert brief(out, write_rooms(wad, room_text(size=64))) == 1
    assert len({each.wad_checksums for each in open_episodes(out)}) == 3


def test_a_wad_of_the_same_name_beside_a_recording_does_not_hide_the_right_one(room, recording, tmp_path):
    write_rooms(tmp_path / "room.wad", room_text(size=64))
    assert Episode(tmp_path / shutil.copy(recording, tmp_path)).wads.files[-1] == room / "room.wad"


def test_any_map_name_is_recorded_inside_the_folder_under_a_name_of_its_own(tmp_path):
    names = ["../X", ".X", "-X", "%2EX", "A/B", "A\\B", "A_B", "É", "E"]
    assert len({*map(file_stem, names)}) == len(names) and file_stem("MAP01") == "map01"
    lumps = [("../X", b""), ("TEXTMAP", room_text().encode()), ("ENDMAP", b"")]
    (tmp_path / "odd.wad").write_bytes(pack_wad(lumps))
    brief(tmp_path / "out", tmp_path / "odd.wad")
    assert [each.map for each in open_episodes(tmp_path / "out")] == ["../X"] and len(list(tmp_path.iterdir())) == 2
