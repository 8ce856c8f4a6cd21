from pathlib import Path

import h5py
import numpy as np
import pytest

from logic.io.errors import UserError
from logic.world.action import Action
from training.evaluation.metrics import psnr
from training.held_out import HELD_OUT_MAPS, trainable_maps
from training.record.episode import Episode, open_episodes
from training.record.recorder import record


def frames_in(folder):
    return [np.stack([each.frame(index) for index in range(len(each))]).tobytes() for each in open_episodes(folder)]


def test_three_episodes_of_one_seed_differ_and_repeat(tmp_path):
    for name, workers in (("first", 1), ("again", 2)):
        record(tmp_path / name, maps=["MAP01"], episodes=3, tics=60, seed=7, gallery=False, workers=workers)
    first = frames_in(tmp_path / "first")
    assert len(set(first)) == 3 and first == frames_in(tmp_path / "again")
    assert record(tmp_path / "first", maps=["MAP01"], episodes=3, tics=60, seed=7, gallery=False) == 0


def test_a_turn_at_step_10_shows_in_the_frame_and_state_of_step_10(tmp_path):
    actions = [Action(turn=40 * (step == 10)) for step in range(12)]
    record(tmp_path, maps=["MAP01"], episodes=1, gallery=False, actions=actions)
    (episode,) = open_episodes(tmp_path)
    assert [step for step in range(1, 12) if psnr(episode.frame(step), episode.frame(step - 1)) < 25] == [10]
    assert [round(episode.state(step).player.angle) for step in (9, 10)] == [0, 40]
    assert episode.action(10) == Action(turn=40)
    with h5py.File(episode.path) as file:
        assert file.attrs["format_version"] == 3


def test_held_out_maps_are_never_recorded(tmp_path, wads):
    assert set(wads.iwad.maps) - set(trainable_maps(wads.iwad)) == set(HELD_OUT_MAPS)
    with pytest.raises(UserError, match="held out"):
        record(tmp_path, iwad=Path("freedoom1.wad"), maps=["E1M1"])
    with pytest.raises(UserError, match="held out"):
        record(tmp_path, iwad=Path("freedoom1.wad"))


def test_a_damaged_or_later_recording_is_named(tmp_path):
    (tmp_path / "cut.h5").write_bytes(b"\x89HDF")
    with pytest.raises(UserError, match="cut.h5: is not a whole recording"):
        open_episodes(tmp_path)
    with h5py.File(tmp_path / "cut.h5", "w") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(UserError, match="format version 99"):
        open_episodes(tmp_path)


def test_a_recording_of_format_1_opens_whole(start):
    episode = Episode(Path(__file__).parents[2] / "stored" / "format-1.h5")
    engine = start()
    state = engine.step(Action(turn=40))
    assert (len(episode), episode.action(0)) == (1, Action(turn=40))
    assert episode.state(0).player == state.player and len(episode.state(0).actors) == len(state.actors)
    assert psnr(episode.frame(0), engine.reference_frame()) > 35
