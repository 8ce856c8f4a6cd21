import base64
import io
import json
from pathlib import Path

import numpy as np
import pyarrow
import pytest
from PIL import Image
from pyarrow import parquet
from torch.utils.data import DataLoader

from hybrid import Action, Game, UserError
from logic.wad.stack import WadStack
from training.record.action_columns import read_mapping
from training.record.action_table import read_action_table
from training.record.dataset import Clips
from training.record.episode import Episode, open_episodes
from training.record.parquet_export import export_dataset
from training.record.parquet_import import ParquetOptions, import_parquet
from training.train.experiment import Experiment
from training.train.trainer import train

STORED = Path(__file__).parents[2] / "stored"
SLOW_TURN = 1.7578125


def png(grey):
    Image.new("RGB", (160, 120), (grey,) * 3).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def write(path, **columns):
    path.parent.mkdir(exist_ok=True)
    parquet.write_table(pyarrow.table(columns), path)
    return path


def contents(episode):
    states = [episode.state(tic).to_json() for tic in range(len(episode) * episode.has_some_state)]
    return episode.read("frames").tobytes(), episode.read("actions").tolist(), states, episode.shots, episode.policy


def test_export_load_dataset_and_import_give_the_same_frames_actions_and_states(room, tmp_path, command):
    import datasets

    episodes = [*open_episodes(room / "recordings"), *(Episode(STORED / f"format-{n}.h5") for n in (1, 2, 3))]
    assert export_dataset(episodes, tmp_path / "set") == (4, 40 + 1 + 3 + 2)
    rows = datasets.load_dataset(str(tmp_path / "set"), split="train", cache_dir=str(tmp_path / "cache"))
    assert np.array_equal(rows[5]["frame"], episodes[0].frame(5)) and rows[5]["turn"] == 6
    assert rows[5]["angle"] == episodes[0].state(5).player.angle and rows[41]["health"] is None
    assert str(room) not in json.dumps(rows["recording"][0]) + (tmp_path / "set/README.md").read_text()
    rows.to_parquet(tmp_path / "all.parquet")
    with pytest.raises(UserError, match="needs room.wad"):
        import_parquet(tmp_path / "all.parquet", tmp_path / "back", ParquetOptions())
    (tmp_path / "room.wad").write_bytes((room / "room.wad").read_bytes())
    assert command("recordings", "import", tmp_path / "all.parquet", tmp_path / "back").returncode == 0
    assert [*map(contents, open_episodes(tmp_path / "back"))] == [*map(contents, episodes)]
    with pytest.raises(UserError, match="--force"):
        export_dataset(episodes, tmp_path / "set")


def test_a_recording_of_format_3_opens_with_what_it_lacks():
    episode = Episode(STORED / "format-3.h5")
    assert episode.has_some_state and not episode.has_states and not episode.map
    assert {"map", "actors", "armor"} <= episode.state(1).hidden and episode.action(1) == Action(forward=1)
    assert (episode.state(1).player.health, episode.state(1).player.x, episode.frame(1).max()) == (90, 8, 20)


@pytest.mark.parametrize("layout", ["rows", "shards", "lists", "files"])
def test_each_layout_gives_the_same_episodes(layout, tmp_path):
    own = {"MOVE_FORWARD": [1, 0, 0], " Turn_Left": [False, True, False], "health": [100.0, 90.0, 80.0]}
    frames, source = [png(grey) for grey in (10, 20, 30)], tmp_path / "set"
    twice = {name: cells * 2 for name, cells in own.items()} | {
        "episode_id": [4] * 3 + [7] * 3,
        "step_id": [0, 1, 2] * 2,
    }
    if layout == "rows":
        write(source / "all.parquet", image=[{"bytes": each, "path": None} for each in frames * 2], **twice)
    elif layout == "shards":
        for name, part in (("9.parquet", slice(4)), ("10.PARQUET", slice(4, None))):
            write(source / name, **{name: cells[part] for name, cells in (twice | {"frame": frames * 2}).items()})
    elif layout == "lists":
        texts = [base64.b64encode(each).decode() for each in frames]
        write(source / "all.parquet", frames=[texts] * 2, **{name: [cells] * 2 for name, cells in own.items()})
    else:
        for name in ("a.parquet", "b.parquet"):
            write(source / name, frame=frames, episode_id=[0] * 3, **own)
    assert import_parquet(source, tmp_path / "out", ParquetOptions()) == (2, 6)
    for episode in open_episodes(tmp_path / "out"):
        assert [episode.action(tic) for tic in range(3)] == [Action(), Action(forward=1), Action(turn=SLOW_TURN)]
        assert [(episode.frame(tic)[9, 9, 0], episode.state(tic).player.health) for tic in (0, 2)] == [
            (10, 100),
            (30, 80),
        ]
        assert episode.shots == [range(3)] and "pose" in episode.hidden and "health" not in episode.hidden


def test_an_actions_number_needs_a_mapping_and_the_error_shows_one_that_works(tmp_path):
    source = write(tmp_path / "a.parquet", frame=[png(0)] * 3, action=[2, 1, 0], step=[0, 4, 12])
    with pytest.raises(UserError, match="--mapping") as caught:
        import_parquet(source, tmp_path / "out", ParquetOptions())
    shown = str(caught.value).split("such as ")[1].split(", each")[0].replace(", ", "\r\n\r\n").lower()
    (tmp_path / "actions.toml").write_bytes(shown.encode("utf-8-sig"))
    import_parquet(source, tmp_path / "out", ParquetOptions(read_mapping(tmp_path / "actions.toml"), True, 4))
    (episode,) = open_episodes(tmp_path / "out")
    assert [episode.action(tic) for tic in range(2)] == [Action(forward=1, attack=True), Action(turn=4 * SLOW_TURN)]
    assert episode.shots == [range(2), range(2, 3)] and not episode.has_some_state


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"frame": [png(0), png(0), b"junk"]}, "episode 1, frame 0: its frame is not a whole picture"),
        ({"episode": [0, 1, 0]}, "rows of episode 0 are not together"),
        ({"step": [1, 0, 0]}, "step 0 follows 1"),
        ({"health": [1.0, 1.0, float("nan")]}, "health is nan"),
        ({"MOVE_LEFT": ["x", "0", "0"]}, "MOVE_LEFT is 'x'"),
    ],
)
def test_a_faulty_table_is_named_and_none_of_it_is_written(columns, cause, tmp_path):
    usual = {"frame": [png(0)] * 3, "episode": [0, 0, 1], "MOVE_LEFT": [0, 0, 0]}
    with pytest.raises(UserError, match=cause):
        import_parquet(write(tmp_path / "a.parquet", **usual | columns), tmp_path / "out", ParquetOptions())
    assert not any((tmp_path / "out").iterdir())


def test_a_csv_file_may_have_buttons_too(tmp_path):
    (path := tmp_path / "actions.csv").write_text(
        "MOVE_FORWARD;SPEED;ATTACK;TURN_LEFT_RIGHT_DELTA\n1;True;0;2,5\n0;;1;\n"
    )
    assert read_action_table(path) == [Action(forward=1, run=True, turn=-2.5), Action(attack=True)]


def test_the_state_that_a_table_has_trains_history_and_state(room, tmp_path):
    (episode,) = open_episodes(room / "recordings")
    players = episode.players()
    columns = {
        name: [getattr(each, own) for each in players]
        for name, own in (("pos_x", "x"), ("pos_y", "y"), ("angle", "angle"), ("health", "health"))
    }
    source = write(tmp_path / "a.parquet", frame=[png(9)] * 40, TURN_LEFT=[1] * 40, ammo=[50] * 40, **columns)
    import_parquet(source, tmp_path / "out", ParquetOptions(wads=WadStack(room / "room.wad")))
    assert open_episodes(tmp_path / "out")[0].state(7).player.eye_z == pytest.approx(players[7].eye_z, abs=1)
    shape = {"width": 64, "layers": 1, "cell_width": 16, "table_size": 1024}
    experiment = Experiment(
        steps=2, batch=4, stages=["transformer"], init="shipped", transformer=shape, validate_every=2
    )
    model = train(tmp_path / "out", tmp_path / "model", experiment=experiment)
    assert model.hidden == {"transformer": ["actors", "armor", "effects", "keys", "weapon"]}
    with Game(wad=room / "room.wad", engine="native", model=tmp_path / "model", grounding="state") as game:
        game.step(Action())
        assert game.drawing.conditions["rays"].any() and not game.drawing.conditions["inventory"].any()
        assert not game.stream.home_notice(game.state.level)
    held_out = write(
        tmp_path / "b.parquet",
        frame=[png(9)],
        USE=[1],
        **dict(zip(("pos_x", "pos_y", "angle"), held_out_start(), strict=True)),
    )
    import_parquet(held_out, tmp_path / "out", ParquetOptions(map="map02"))
    with pytest.raises(UserError, match="held out"):
        train(tmp_path / "out", tmp_path / "other", experiment=experiment)


def held_out_start():
    with Game("MAP02", engine="native") as game:
        return [game.state.player.x], [game.state.player.y], [0]


def heading(state):
    return [state.player.angle, state.player.health]


def test_clips_give_the_whole_state_the_gbuffer_and_a_field_of_ones_own(room):
    clips = Clips(room / "recordings", 3, state=True, gbuffer=True, fields=[heading], hide="health")
    batch, truth = next(iter(DataLoader(clips, batch_size=2))), clips.episodes[0].state(3)
    assert json.loads(batch["states"][1])[2] == json.loads(truth.to_json())
    assert batch["gbuffer"]["depth"].shape == (2, 3, 240, 320) and 0 < batch["gbuffer"]["depth"][0, 0, 100, 9] < 256
    assert batch["heading"][1, 2].tolist() == pytest.approx([truth.player.angle, 100])
    assert batch["player"][..., 4].isnan().all() and not batch["player"][..., 3].isnan().any()
