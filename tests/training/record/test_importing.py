import json
import re
import shutil
from pathlib import Path

import h5py
import imageio_ffmpeg
import numpy as np
import psutil
import pygame
import pytest
import vizdoom
from PIL import Image
from torch.utils.data import DataLoader
from typer.testing import CliRunner

from hybrid.cli import app
from logic.io.errors import UserError
from logic.wad.stack import WadStack
from logic.world.action import Action
from tests.rooms import room_text, write_rooms
from training.record import playback
from training.record.action_table import read_action_table
from training.record.dataset import Clips
from training.record.episode import Episode, open_episodes
from training.record.importing import import_demo, import_frames

INSTANT_DEATH = 115  # a sector special


def run(*arguments):
    return CliRunner().invoke(app, ["recordings", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture
def frames(tmp_path):
    """Eleven grey pictures, 0.png to 10.png, each ten levels brighter than the last."""
    (tmp_path / "frames").mkdir()
    for number in range(11):
        Image.new("L", (640, 480), 10 * number).save(tmp_path / f"frames/{number}.png")
    return tmp_path / "frames"


def test_the_manuals_example_reads_a_recording_with_h5py_alone(room, monkeypatch, capsys):
    manual = (Path(__file__).parents[3] / "docs/formats.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    monkeypatch.chdir(room)
    exec(example, {})
    lines = capsys.readouterr().out.splitlines()
    assert len(example.splitlines()) <= 10 and len(lines) == 40
    assert lines[2].startswith("(240, 320, 3) 3.0 ")


def test_clips_run_through_each_episode_and_keep_few_files_open(room, tmp_path):
    (episode,) = open_episodes(room / "recordings")
    for number in range(60):
        (tmp_path / f"{number}.h5").write_bytes(episode.path.read_bytes())
    before, clips = len(psutil.Process().open_files()), Clips(tmp_path, length=3)
    assert len(clips) == 60 * 38
    batch = next(iter(DataLoader(clips, batch_size=60, sampler=range(37, len(clips), 38))))
    assert len(psutil.Process().open_files()) - before < 20
    assert batch["actions"][:, :, 2].tolist() == [[2, 3, 4]] * 60
    assert np.array_equal(batch["frames"][59, 2], episode.frame(39))
    assert clips[38]["player"][:, 3].round().tolist() == [1, 3, 6]


def test_the_summary_counts_and_draws_where_the_player_has_been(room, tmp_path):
    (row,) = json.loads(run("summary", room / "recordings", "--json", "--coverage", tmp_path / "map.png"))
    assert row.items() >= {"map": "MAP01", "episodes": 1, "tics": 40, "cells": 1, "moving": 0, "turning": 1}.items()
    picture = np.array(Image.open(tmp_path / "map.png").convert("RGB"), int)
    rows, columns = np.nonzero(np.ptp(picture[:, :420], axis=2) > 100)
    assert 0.15 < np.ptp(rows) / len(picture) < 0.25 and rows.max() < 0.55 * len(picture)  # of four, above the middle


def test_playback_shows_every_frame_in_a_video_and_seeks_in_a_window(room, tmp_path, monkeypatch):
    (episode,) = open_episodes(room / "recordings")
    run("play", episode.path, "--video", tmp_path / "film.mp4")
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "film.mp4")[0] == 40
    keys = iter([pygame.K_SPACE, pygame.K_RIGHT, pygame.K_COMMA, pygame.K_ESCAPE])
    monkeypatch.setattr(pygame.event, "get", lambda: [pygame.event.Event(pygame.KEYDOWN, key=next(keys))])
    playback.show(episode)
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown[1::3, 1::3], episode.frame(34))


def test_a_vizdoom_demo_gives_the_actions_and_places_of_whoever_played_it(room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game, places = vizdoom.DoomGame(), []
    game.set_window_visible(False)
    game.set_doom_scenario_path(str(room / "room.wad"))
    game.set_available_buttons(
        [
            getattr(vizdoom.Button, name)
            for name in ("MOVE_FORWARD", "TURN_LEFT_RIGHT_DELTA", "ATTACK", "SELECT_WEAPON1")
        ]
    )
    game.init()
    game.new_episode("mine.lmp")
    for tic in range(70):
        game.make_action([tic == 17, 45 * (tic == 19), tic == 20, tic == 24])
        places.append(game.get_game_variable(vizdoom.GameVariable.POSITION_X))
    game.close()
    episode = Episode(import_demo(tmp_path / "mine.lmp", tmp_path / "out", WadStack(room / "room.wad"))[0])
    played = {2: Action(forward=1), 4: Action(turn=-45), 5: Action(attack=True), 9: Action(weapon=1)}
    assert [episode.action(index) for index in range(15)] == [played.get(index, Action()) for index in range(15)]
    assert [player.x for player in episode.players()[:15]] == places[15:30] and places[-1] > 3
    deadly = write_rooms(tmp_path / "deadly.wad", room_text(special=INSTANT_DEATH))
    Path("other.wad").write_bytes(deadly.read_bytes().replace(b"MAP01", b"MAP05"))
    for flags, cause in (
        ((), "does not say which WADs"),
        (("--wad", "other.wad"), "MAP01, which other.wad does not have"),
        (("--wad", deadly), "the game ends after"),
    ):
        with pytest.raises(UserError, match=cause):
            run("import", "mine.lmp", "refused", *flags)
    for data, cause in ((Path("mine.lmp").read_bytes()[:-9], "cut off"), (b"\x6d\x02\x01", "not a ViZDoom demo")):
        Path("bad.lmp").write_bytes(data)
        with pytest.raises(UserError, match=cause):
            run("import", "bad.lmp", "out", "--iwad", "freedoom2.wad")


def test_frames_are_imported_in_the_order_of_their_numbers(frames, tmp_path):
    (tmp_path / "actions.jsonl").write_text("".join(f'{{"turn": {number}}}\n' for number in range(11)))
    run("import", frames, tmp_path / "out", "--actions", tmp_path / "actions.jsonl")
    clip = Clips(tmp_path / "out", length=11)[0]
    assert clip["frames"][:, 239, 319, 0].tolist() == (10 * clip["actions"][:, 2]).tolist() == [*range(0, 110, 10)]
    assert clip["player"].isnan().all()


def test_a_second_import_replaces_the_first_only_by_force_and_takes_cuts(frames, tmp_path):
    (tmp_path / "a.csv").write_text("turn\n" + "1\n" * 11)
    run(*(line := ("import", frames, tmp_path / "out", "--actions", tmp_path / "a.csv")))
    for flags, cause in ((("--cut", 4), "--force"), (("--cut", 11, "--force"), "from 0 to 10")):
        with pytest.raises(UserError, match=cause):
            run(*line, *flags)
    run(*line, "--cut", 4, "--force")
    assert [each.shots for each in open_episodes(tmp_path / "out")] == [[range(4), range(4, 11)]]


def test_frames_without_an_action_each_are_refused_and_leave_nothing(frames, tmp_path):
    with pytest.raises(UserError, match="Give --actions"):
        import_frames(frames, None, tmp_path / "out")
    for count in (10, 12):
        (tmp_path / "actions.csv").write_text("turn\n" + "1\n" * count)
        with pytest.raises(UserError, match=f"has 11 frames, and .* has {count} actions"):
            import_frames(frames, tmp_path / "actions.csv", tmp_path / "out")
    with pytest.raises(UserError, match="is not a video"):
        import_frames(tmp_path / "actions.csv", tmp_path / "actions.csv", tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


def test_a_recording_whose_frames_and_actions_differ_in_number_is_refused(room, tmp_path):
    path = shutil.copy(*room.glob("recordings/*.h5"), tmp_path / "short.h5")
    with h5py.File(path, "a") as file:
        file["frames"].resize(39, axis=0)
    with pytest.raises(UserError, match=r"short.h5: its frames are \(39,"):
        Episode(path)


@pytest.mark.parametrize(
    "text",
    [
        "turn,attack\n-2.5,1\n0,0\n",
        "\ufeffMy run\r\n\r\nFrame; Turn; ATTACK\r\n1;-2,5;TRUE\r\n2;;false\r\n;;\r\n",
        ",turn,attack\n0,-2.5,1.0\n1,0.0,0.0\n",
    ],
)
def test_a_table_of_actions_reads_as_spreadsheets_and_pandas_write_it(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert read_action_table(tmp_path / "a.csv") == [Action(turn=-2.5, attack=True), Action()]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,turn\n1,0\n3,0", "line 3: frame does not count up"),
        ("turn,atack\n1,0", "line 1: .atack. is not part of an action. Did you mean attack"),
        ("turn\n2,5", "line 2: has 2 values"),
        ("1,0\n", "under a header"),
        pytest.param("turn" + ",x" * 100_000, "the limit is 1,000", id="wide"),
        pytest.param("turn\n" + "1\n" * 2_000_000, "the limit is 2,000,000", id="long"),
    ],
)
def test_a_mistake_in_a_table_of_actions_is_named(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_action_table(tmp_path / "a.csv")


def test_a_column_of_ones_own_is_left_out_with_a_warning(tmp_path):
    (tmp_path / "log.csv").write_text("Time,Turn,Remarks\n0.03,2.5,door\n")
    with pytest.warns(UserWarning, match="left out: time, remarks"):
        assert read_action_table(tmp_path / "log.csv") == [Action(turn=2.5)]
