import json
import zipfile
from pathlib import Path

import pytest

from hybrid import Action, Game, UserError
from tests.rooms import DEADLY_FLOOR, IMP, room_text, write_rooms

STORED = Path(__file__).parents[2] / "stored"
FIGHT = [Action(forward=0.5, turn=4, attack=True)] * 30


def play(game):
    return [(game.step(action).tobytes(), game.state.to_json(), game.repairs, game.restarts) for action in FIGHT]


@pytest.mark.parametrize("settings", [{"grounding": "geometry", "steps": 2}, {"dream": 9, "repair": False}])
def test_restore_and_load_are_exact_for_state_and_pictures(tmp_path, settings):
    with Game(wad=write_rooms(tmp_path / "room.wad", room_text([(IMP, 200, 90)])), seed=3, **settings) as game:
        play(game)
        saved = game.snapshot()
        game.save(tmp_path / "slot.save")
        original = play(game)
        game.grounding, game.dream = "history", None
        for _ in range(2):
            game.restore(saved)
            assert play(game) == original
    with Game.load(tmp_path / "slot.save") as loaded:
        assert play(loaded) == original


def test_a_game_that_has_ended_can_be_saved(tmp_path):
    with Game(wad=write_rooms(tmp_path / "room.wad", room_text(special=DEADLY_FLOOR))) as game:
        while not game.state.outcome:
            game.step(Action())
        before = game.state.to_json()
        game.restore(game.snapshot())
        game.step(Action(forward=1))
        assert game.state.to_json() == before


def test_a_save_follows_a_moved_wad_and_refuses_a_changed_one(tmp_path):
    with Game(wad=write_rooms(tmp_path / "room.wad")) as game:
        game.save(tmp_path / "slot.save")
    moved = (tmp_path / "room.wad").rename(tmp_path / "moved.wad")
    with Game.load(tmp_path / "slot.save", wad=moved) as game:
        assert game.state.tic == 0
    write_rooms(tmp_path / "room.wad", room_text(size=300))
    with pytest.raises(UserError, match="slot.save: .*room.wad has changed"):
        Game.load(tmp_path / "slot.save")


@pytest.mark.parametrize("kept", [0, 100, -30])
def test_a_cut_off_save_says_so(tmp_path, kept):
    (tmp_path / "slot.save").write_bytes((STORED / "format-1.save").read_bytes()[:kept])
    with pytest.raises(UserError, match="slot.save: is not a save, or is damaged"):
        Game.load(tmp_path / "slot.save")


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "slot.save", "w") as archive:
        archive.writestr("save.json", json.dumps({"format_version": 99}))
    with pytest.raises(UserError, match="format version 99"):
        Game.load(tmp_path / "slot.save")


@pytest.mark.filterwarnings("ignore:This was saved with other weights")
def test_a_save_of_format_1_opens_whole():
    with Game.load(STORED / "format-1.save") as game:
        assert (game.state.map, game.state.tic, game.grounding) == ("MAP01", 3, "geometry")
        for action in FIGHT:
            game.step(action)
        ours = game.state.to_json()
    with Game(seed=3) as game:
        for action in FIGHT[:3] + FIGHT:
            game.step(action)
        assert ours == game.state.to_json()
