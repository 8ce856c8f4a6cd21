from dataclasses import replace

import pytest

from hybrid import Action, Game, UserError
from hybrid.worlds import generate
from logic.engines.native.doors import find_doors
from training.evaluation.suites.instructions import Task, carry_out


def obey(game, text):
    for action in game.instruct(text):
        assert isinstance(action, Action)
        game.skip(action)


@pytest.mark.parametrize(("text", "degrees"), [("turn around", 180), ("Please turn 30 degrees to the right.", 330)])
def test_a_turn_is_exact(game, text, degrees):
    before = game.state.player.angle
    obey(game, text)
    assert (game.state.player.angle - before) % 360 == pytest.approx(degrees, abs=0.1)


def test_a_locked_door_is_opened_by_way_of_its_key(game):
    obey(game, "open the blue door")
    assert any(key.startswith("blue") for key in game.state.player.keys)
    assert any(door.is_open for door in find_doors(game.engine.editable_world(), "blue"))


def test_steps_are_taken_in_order_under_vizdoom(tmp_path):
    with Game(wad=generate(tmp_path / "level.wad", "a tiny empty base with one key")) as game:
        obey(game, "pick up the shotgun, then find the exit")
        assert game.state.outcome == "exited" and "shotgun" in game.state.player.weapons


def test_what_is_not_understood_is_refused_before_any_step(game):
    with pytest.raises(UserError, match="dance"):
        game.instruct("turn left and dance")
    with pytest.raises(UserError, match="cannot kill the cyberdemon: there is none"):
        obey(game, "kill the cyberdemon")


def test_the_suite_judges_by_the_state(game):
    angle = game.state.player.angle
    task = Task("turn", "turn left", (lambda state: round(state.player.angle - angle) % 360 == 90,))
    assert carry_out(task, game.engine, game.stream.art)
    assert not carry_out(replace(task, text="turn around"), game.engine, game.stream.art)


def test_it_outlives_an_ambush_and_takes_the_gun_that_is_dropped(game):
    player = game.state.player
    foes = {"shotgunguy": (250, 0), "doomimp": (0, 300), "demon": (-300, 0), "explosivebarrel": (0, -250)}
    game.edit(*({"spawn": kind, "x": player.x + x, "y": player.y + y} for kind, (x, y) in foes.items()))
    game.edit({"remove": "shotgun"})
    obey(game, "kill the demon, then go to the barrel")
    assert game.state.kills == 3 and game.state.player.health > 50 and "shotgun" in game.state.player.weapons
