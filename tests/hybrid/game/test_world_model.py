"""A researcher's `observe`/`predict` class, played live."""

from pathlib import Path

import numpy as np
import pytest

from hybrid import Action, Game, UserError
from hybrid.session.demos import read_demo
from training.evaluation.bar_reader import BarReader

LAST_FRAME = f"{Path(__file__).parents[3] / 'examples/last_frame.py'}:LastFrame"


class Counting:
    """It draws a flat grey that says how many frames it has been shown."""

    def __init__(self):
        self.seen = []

    def observe(self, frame, action, state):
        self.seen.append(frame)

    def predict(self, action, state):
        return np.full((240, 320, 3), len(self.seen), np.uint8)


def greys(game, tics):
    return [int(game.step(Action(attack=True))[100, 100, 0]) for _ in range(tics)]


def test_it_draws_from_one_frame_of_ours_under_counter_repair_and_forks_and_saves(wads, tmp_path):
    with Game(engine="native", model=(mine := Counting())) as game:
        first = game.step(Action())
        assert first.std() > 10 and np.array_equal(mine.seen, [first])
        assert greys(game, 3) == [1, 2, 3]
        assert BarReader(wads).read(mine.seen[-1])["health"] == "100" and game.repairs
        game.save(tmp_path / "a.save")
        with game.fork() as other:
            assert greys(other, 2) == [4, 5] and greys(game, 1) == [4]
        game.restart()
        assert greys(game, 3)[1:] == [1, 2]
    with Game.load(tmp_path / "a.save", model=Counting) as game:
        assert greys(game, 1) == [1]  # a file holds the last frame alone


def test_a_class_that_lacks_a_method_is_refused():
    with pytest.raises(UserError, match="object has no method observe"):
        Game(engine="native", model=object())


def test_play_takes_it_by_name(command):
    command("play", "--engine", "native", "--world-model", LAST_FRAME, "--tics", 2, "--record-demo", "a.demo")
    assert read_demo(command.folder / "a.demo")[0].start.picture["frame_model"] == "LastFrame"
    assert "Give one of them" in command("serve", "--world-model", LAST_FRAME, "--model", "mine").stderr
