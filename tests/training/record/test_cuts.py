import json
import shutil
from itertools import islice
from pathlib import Path

import h5py
import imageio_ffmpeg
import numpy as np
import pytest

from hybrid.prompts import footage
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.io.errors import UserError
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from logic.world.action import Action
from renderer.conditions.grounding import Grounding
from renderer.models.blend.conditions import blend_spec
from renderer.models.folder import Model
from renderer.models.frame_model import FrameModel
from tests.rooms import room_text, write_rooms
from training.export.exporter import export
from training.record import console_events
from training.record.dataset import Clips
from training.record.episode import Episode, art_of, open_episodes, write_episode
from training.record.recorder import record
from training.train.dataset import RecordingDataset
from training.train.examples import ExampleMaker
from training.train.experiment import Experiment

TELEPORTER = """
vertex { x = 100.0; y = 200.0; } vertex { x = 100.0; y = -200.0; }
sidedef { sector = 0; } sidedef { sector = 0; }
linedef { v1 = 4; v2 = 5; sidefront = 4; sideback = 5; twosided = true; special = 70; arg0 = 1; playercross = true; }
thing { x = -200.0; y = 100.0; type = 14; id = 1; single = true; skill3 = true; }
"""
SHOTS = [range(12), range(12, 13), range(13, 26)]


@pytest.fixture(scope="module")
def warped(room, tmp_path_factory):
    """26 tics, each of which turns by its own number. In tic 12 the console moves the player by only 8 units."""
    wads, path = WadStack(room / "room.wad"), tmp_path_factory.mktemp("warped") / "warped.h5"
    engine = VizdoomEngine(wads, art_of(wads), read_level(wads, None))
    moves = [(Action(turn=tic, forward=0.1), ["warp 8 8"] * (tic == 12)) for tic in range(26)]
    tics = ((move[0], engine.step(*move), engine.reference_frame()) for move in moves)
    write_episode(path, wads, {"policy": "script"}, tics)
    engine.close()
    return Episode(path)


def test_a_short_move_by_console_is_marked_and_is_derived_for_a_file_without_marks(warped, tmp_path):
    with h5py.File(shutil.copy(warped.path, tmp_path), "r+") as file:
        assert np.flatnonzero(file["cuts"]).tolist() == [12, 13]
        del file["cuts"]
    assert Episode(tmp_path / "warped.h5").shots == warped.shots == SHOTS


def test_a_teleport_is_a_cut_and_running_into_a_wall_is_not(tmp_path):
    wad = write_rooms(tmp_path / "room.wad", room_text() + TELEPORTER)
    actions = [Action(forward=1, run=True)] * 30 + [Action(strafe=1, run=True, turn=30 * (t > 35)) for t in range(45)]
    record(tmp_path, wad, episodes=1, gallery=False, actions=actions)
    (episode,) = open_episodes(tmp_path)
    arrival = [player.x for player in episode.players()].index(-200)
    assert np.flatnonzero(episode.cuts).tolist() == [arrival] and min(each.y for each in episode.players()) < -230


def test_the_scripted_explorer_is_moved_and_the_plain_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(console_events, "SCENE_TICS", 8)
    for plain in (False, True):
        assert record(tmp_path, maps=["MAP01"], episodes=1, tics=36, gallery=False, plain=plain) == 36
    plain, staged = sorted(open_episodes(tmp_path), key=lambda each: each.cuts.sum())
    assert plain.shots == [range(36)] and len(plain.players()[-1].weapons) == 2
    steps = np.hypot(*np.diff([(player.x, player.y) for player in staged.players()], axis=0).T)
    assert (steps > 40).any() and staged.cuts[1:][steps > 40].all()


def test_no_clip_spans_a_cut(warped):
    assert [clip["actions"][0, 2] for clip in Clips(warped.path.parent, 11)] == [0, 1, 13, 14, 15]
    with pytest.raises(UserError, match="from 1 to 13"):
        Clips(warped.path.parent, 14)


def test_no_training_history_spans_a_cut(warped, monkeypatch):
    class Still(FrameModel):
        spec = blend_spec(16)

        def predict(self, requests, conditions):
            return [warped.frame(0)]

    dataset, random = RecordingDataset([warped], Model.load().embedding), np.random.default_rng(0)
    assert {dataset.pick(random, each % 2)[1] for each in range(200)} == {*range(8, 12), *range(21, 26)}
    dataset.lead_up(stream := dataset.stream(warped, Still(), Grounding.HISTORY, None), warped, 18)
    assert [action.turn - 1 for _, action in stream.history.past.earlier] == [15, 14, 13]

    steps, example = [], ExampleMaker._example

    def spy(self, stream, episode, index, **options):
        steps.append((stream.history.past.action.turn, index))
        return example(self, stream, episode, index, **options)

    monkeypatch.setattr(ExampleMaker, "_example", spy)
    experiment = Experiment().changed(history_dropout=0.0, material_dropout=0.0)
    list(islice(ExampleMaker(dataset, Still(), random, experiment), 20))
    assert len(steps) >= 20 and all(before + 1 == now and now not in (12, 13) for before, now in steps)


def test_play_starts_from_the_last_shot_of_a_recording(warped):
    assert [action.turn for _, action in footage.last_frames(warped.path, 20)] == [*SHOTS[-1]]


def test_play_starts_from_the_end_of_a_clip_that_is_longer_than_the_limit(tmp_path, monkeypatch):
    film = imageio_ffmpeg.write_frames(str(tmp_path / "long.mp4"), (16, 16), fps=2)
    for frame in (None, *(bytes([20 * number]) * 768 for number in range(11))):
        film.send(frame)
    film.close()
    for seconds in (2, 120):
        monkeypatch.setattr(footage, "MAX_SECONDS", seconds)
        ending = [frame.mean() for frame, _ in footage.last_frames(tmp_path / "long.mp4", 2)]
        assert ending == pytest.approx([180, 200], abs=4)


def test_an_export_lists_its_shots(warped, tmp_path):
    export(warped.path, tmp_path, ["depth"], every=5)
    assert json.loads((tmp_path / "shots.json").read_text()) == [{"first": 0, "last": 10}, {"first": 15, "last": 25}]


def test_a_released_recording_of_frames_opens_whole_as_one_shot():
    episode = Episode(Path(__file__).parents[2] / "stored/format-2.h5")
    assert not episode.has_states and episode.shots == [range(3)]
    assert [episode.action(index) for index in range(3)] == [Action(attack=True), Action(turn=1), Action(turn=2)]
    assert [episode.frame(index)[239, 319, 0] for index in range(3)] == [255, 255, 0]
