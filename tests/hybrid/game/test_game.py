import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from hybrid import Action, Game, UserError
from logic.engines.vizdoom.process import Process
from tests.rooms import BLUE_CARD, DEADLY_FLOOR, SHOTGUN, room_text, write_rooms
from training.evaluation.metrics import psnr

FIGHT = [Action(forward=1, turn=2, attack=True)] * 40


def frames_of(actions, **settings):
    with Game(**settings) as game:
        return np.stack([game.step(action) for action in actions])


def test_the_frames_are_the_same_when_vizdooms_screen_is_blanked(monkeypatch):
    plain, observe = frames_of(FIGHT), Process.observe
    monkeypatch.setattr(Process, "observe", lambda self: replace(observe(self), screen=np.zeros_like(plain[0])))
    with Game() as game:
        assert (np.stack([game.step(action) for action in FIGHT]) == plain).all()
        assert not game.reference_frame().any()
    assert (plain.dtype, plain.shape[1:]) == (np.uint8, (240, 320, 3))


def test_a_turn_at_step_10_shows_in_the_frame_of_step_10():
    with Game() as game:
        steps = [(game.step(Action(turn=40 * (step == 10))), game.reference_frame()) for step in range(12)]
        assert game.state.tic == 12
    assert [step for step in range(1, 12) if psnr(steps[step][0], steps[step - 1][0]) < 25] == [10]
    assert psnr(*steps[10]) > 28


def test_a_seed_fixes_a_run():
    first, again, other = (frames_of(FIGHT, seed=seed, steps=2) for seed in (4, 4, 5))
    assert (first == again).all() and (first != other).any()


def test_changing_a_returned_frame_changes_no_later_one():
    with Game(grounding="history") as game:
        game.step(Action())[:] = 0
        assert psnr(game.step(Action()), game.reference_frame()) > 25


def test_counters_are_fresh_after_a_restart(tmp_path):
    with Game(wad=write_rooms(tmp_path / "room.wad", room_text([(SHOTGUN, 60, 0)], special=DEADLY_FLOOR))) as game:
        fresh = game.step(Action()), game.state.to_json()
        while not game.state.outcome:
            game.step(Action(forward=1, attack=True))
        game.restart()
        assert (game.step(Action()) == fresh[0]).all() and game.state.to_json() == fresh[1]
        assert (game.state.player.ammo["bullets"], game.state.player.weapons) == (50, ("fist", "pistol"))


def test_an_exit_leads_to_the_next_map_with_all_but_the_keys(tmp_path):
    rooms = room_text([(SHOTGUN, 60, 0), (BLUE_CARD, 90, 0)]), room_text()
    with Game(wad=write_rooms(tmp_path / "rooms.wad", *rooms)) as game:
        for tic in range(90):
            game.step(Action(forward=1, use=tic % 2))
        assert (game.state.outcome, game.state.map, game.state.player.keys) == ("exited", "MAP01", ("bluecard",))
        game.next_map()
        player = game.state.player
        assert (game.state.map, game.state.outcome, player.keys, player.ammo["shells"]) == ("MAP02", None, (), 8)
        assert "shotgun" in player.weapons


def test_a_missing_texture_is_named_and_the_map_plays(tmp_path):
    with pytest.warns(UserWarning, match="MAP01 uses textures that no WAD has: NOSUCH"):
        frames = frames_of([Action()], wad=write_rooms(tmp_path / "room.wad", room_text(east="NOSUCH")))
    assert frames[0, 60:130, 120:200].std() > 2


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"skill": 6}, "skill must be a whole number from 1 to 5"),
        ({"seed": -1}, "seed must be"),
        ({"dream": 2**32}, "dream must be"),
        ({"steps": 0}, "steps must be"),
        ({"grounding": "pixels"}, "history, state, geometry, materials"),
        ({"engine": "quake"}, "vizdoom"),
        ({"device": "abacus"}, "no device 'abacus'"),
        ({"model": "nowhere"}, "nowhere: is not a whole model"),
    ],
)
def test_a_bad_argument_is_named(settings, cause):
    with pytest.raises(UserError, match=cause):
        Game(**settings)


def test_a_closed_game_says_so():
    with Game() as game:
        pass
    with pytest.raises(UserError, match="closed"):
        game.step(Action())


def test_importing_the_package_and_the_command_line_leaves_torch_alone():
    code = "import sys, hybrid, hybrid.cli; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
