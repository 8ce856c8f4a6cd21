from pathlib import Path

import numpy as np
import psutil
import pytest

from hybrid import Action, Game, UserError
from tests.rooms import IMP, room_text, write_rooms
from training.evaluation.metrics import psnr

STORED = Path(__file__).parents[2] / "stored"
FIGHT = [Action(forward=0.5, turn=4, attack=True)] * 20


@pytest.fixture
def room(tmp_path):
    return write_rooms(tmp_path / "room.wad", room_text([(IMP, -200, 90)]))


def engine_processes():
    return {child for child in psutil.Process().children() if "vizdoom" in child.name()}


def test_both_engines_give_the_same_picture_and_only_one_a_process():
    others = engine_processes()  # of games that other tests share
    with Game(engine="native") as ours:
        assert not engine_processes() - others
        with Game() as theirs:
            assert len(engine_processes() - others) == 1
            frames = [[game.step(Action(forward=1, turn=1)) for _ in range(12)][-1] for game in (ours, theirs)]
    assert psnr(*frames) > 30


@pytest.mark.parametrize(
    "edit",
    [
        {"set": "player.health", "to": 42},
        {"set": "sectors.0.light", "to": 90},
        {"set": "Sectors.0.Floor_Flat", "to": "nukage1"},
        {"set": "sides.2.middle", "to": "FIREBLU1"},
        {"spawn": "cacodemon", "x": 128, "y": 0},
    ],
)
def test_an_edit_shows_in_the_next_frame(room, edit):
    with Game(wad=room, engine="native") as game:
        saved = game.snapshot()
        plain = game.step(Action())
        game.restore(saved)
        game.edit(edit)
        assert (abs(game.step(Action()).astype(int) - plain).max(2) > 30).sum() > 150


def test_edits_are_made_all_or_none(room):
    with Game(wad=room, engine="native") as game:
        before = game.state.to_json()
        with pytest.raises(UserError, match="outside MAP01"):
            game.edit({"set": "player.health", "to": 42}, {"spawn": "demon", "x": 9000, "y": 0})
        assert game.state.to_json() == before


def test_what_an_engine_cannot_do_names_the_other(room):
    with Game(wad=room) as game, pytest.raises(UserError, match='"native"'):
        game.edit({"set": "player.health", "to": 42})
    with Game(wad=room, engine="native") as game, pytest.raises(UserError, match='"vizdoom"'):
        game.reference_frame()


def test_a_save_is_exact_and_outlives_its_rules_file(room, tmp_path):
    (rules := tmp_path / "mine.toml").write_text('[actors.brute]\nlike = "doomimp"\nscale = 1.5')
    with Game(wad=room, rules=rules, seed=3) as game:
        game.edit({"spawn": "brute", "x": 150, "y": 0})
        for action in FIGHT:
            game.step(action)
        game.save(tmp_path / "slot.save")
        original = [(game.step(action), game.state.to_json()) for action in FIGHT]
    rules.unlink()
    with Game.load(tmp_path / "slot.save") as game:
        for action, (frame, state) in zip(FIGHT, original, strict=True):
            assert np.array_equal(game.step(action), frame) and game.state.to_json() == state


@pytest.mark.filterwarnings("ignore:This was saved with other weights")
def test_a_save_of_format_2_opens_whole():
    with Game.load(STORED / "format-2.save") as game:
        state = game.state
        assert (state.map, state.tic, state.player.armor, state.variables["trophies"]) == ("MAP01", 20, 42, 0)
        (brute,) = [actor for actor in state.actors if actor.kind == "brute"]
        game.edit({"set": f"actors.{brute.id}.health", "to": 0})
        game.step(Action())
        assert game.state.variables["trophies"] == 1
