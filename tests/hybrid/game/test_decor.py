"""Looks, materials, lights and cameras, as frames show them."""

import numpy as np
import pytest
import torch

from hybrid import Action, Game, UserError
from logic.rules.loader import RulesFile
from logic.world.looks import LOOKS
from logic.world.view import BODY_ID, View, with_body
from renderer.gbuffer.pixels import PixelClass
from renderer.looks.branch import LookBranch
from renderer.looks.hints import build_hints
from tests.rooms import room_text, write_rooms


def view_after(game, *edits):
    game.edit(*edits)
    return game.redraw()[:208].astype(float)


def look(name):
    return {"set": "look", "to": name}


def test_with_no_look_the_frames_are_the_denoisers_own(game):
    with game.fork() as plain:
        game.edit(look("fog"))
        foggy, clear = game.step(Action(1)), plain.step(Action(1))
        game.edit(look(""))
        assert (foggy[208:] == clear[208:]).all() and (foggy != clear).any()
        assert (game.step(Action(1)) == plain.step(Action(1))).all()


def test_each_look_changes_the_picture_its_own_way(game):
    plain = view_after(game).mean((0, 1))
    fog, night, fire, water = (
        view_after(game, look(name)).mean((0, 1)) for name in ("fog", "night", "fire glow", "underwater")
    )
    assert fog.min() > plain.max() and night.mean() < 0.7 * plain.mean()
    assert fire[0] > 2 * fire[2] and water[2] > 2 * water[0]


def test_a_caption_is_drawn_as_the_look_that_it_means(game):
    assert np.abs(view_after(game, look("a thick mist")) - view_after(game, look("fog"))).mean() < 4


def test_snow_settles_only_under_open_sky(tmp_path):
    rooms, floors = (room_text(), room_text().replace("CEIL3_5", "F_SKY1")), []
    with Game(wad=write_rooms(tmp_path / "rooms.wad", *rooms), engine="native") as game:
        for name in ("MAP01", "MAP02"):
            game.restart(name)
            floors.append(view_after(game, look("snow"))[150:, :100].mean())
    assert floors[0] < 90 < 150 < floors[1]


def test_a_trigger_sets_the_look_and_a_save_keeps_it(tmp_path):
    rules = RulesFile("dusk.toml", '[[triggers]]\nwhen = "seconds > 0.1"\ndo = [{ set = "look", to = "night" }]')
    with Game(wad=write_rooms(tmp_path / "room.wad"), rules=rules) as game:
        assert not game.state.look
        for _ in range(6):
            game.step(Action())
        game.save(tmp_path / "slot.save")
        with Game.load(tmp_path / "slot.save") as loaded:
            assert loaded.state.look == "night" and (loaded.step(Action(1)) == game.step(Action(1))).all()


def test_the_kernel_draws_what_torch_does(game, monkeypatch):
    frame, branch = game.redraw(), LookBranch.of_model(None, torch.device("cpu"))
    hints = build_hints(frame, game.drawing.gbuffer, game.state, View.of(game.state), game.stream.appearance)
    given = torch.from_numpy(hints), torch.linspace(0, 1, len(LOOKS))
    fused = branch.draw(*given).int()
    monkeypatch.setattr("renderer.looks.branch.LANES", 1000)
    assert (branch.draw(*given) - fused).abs().max() <= 1
    assert (LookBranch().draw(*given).numpy() == frame[:208]).all()  # untrained, it changes nothing


def test_a_material_covers_the_surfaces_that_it_names(game):
    plain, kinds = view_after(game), game.drawing.gbuffer.pixels["kind"][:208]
    green = view_after(game, {"set": "materials.walls", "to": "Green marble"})
    red, own, blue = green[kinds == PixelClass.WALL].mean(0)
    assert own > 1.3 * max(red, blue) and np.abs(green - plain)[kinds == PixelClass.FLOOR].mean() < 1
    assert np.abs(view_after(game, {"set": "materials.walls", "to": "none"}) - plain).mean() < 1


def test_a_light_shines_near_itself_in_its_own_colour(game):
    player, plain = game.state.player, view_after(game)
    lit = view_after(game, {"light": "mine", "x": player.x, "y": player.y, "z": 40, "colour": "red", "radius": 200})
    near = (lit - plain)[190:, :100].mean((0, 1))
    assert near[0] > 10 > near[1] and np.abs(lit - plain)[100:108].mean() < 1


@pytest.mark.parametrize("camera", ["third", "Isometric"])
def test_the_body_is_drawn_though_a_wall_is_behind_it(tmp_path, camera):
    with Game(wad=write_rooms(tmp_path / "room.wad", room_text(size=40)), engine="native") as game:
        game.camera = camera
        game.step(Action())
        pixels = game.drawing.gbuffer.pixels
        seen = with_body(game.state).actors.columns["id"][pixels["surface"][pixels["kind"] == PixelClass.ACTOR]]
        assert (seen == BODY_ID).sum() > 300 and not (pixels["kind"] == PixelClass.WEAPON).any()
        assert not len(game.state.actors)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (look("tax return"), "like none of the looks"),
        ({"set": "camera", "to": "fourth"}, "Choose from: first"),
        ({"set": "materials.wals", "to": "wood"}, "Did you mean walls"),
        ({"set": "materials.sides.99999", "to": "wood"}, "there is no side"),
        ({"set": "materials.walls", "to": "marbel"}, "Did you mean marble"),
        ({"light": "mine", "x": 0, "y": 0, "z": 0, "colour": "gren"}, "Did you mean green"),
    ],
)
def test_a_mistake_leaves_the_decor_as_it_was(game, edit, cause):
    before = game.state.decor
    with pytest.raises(UserError, match=cause):
        game.edit(look("fog"), edit)
    assert game.state.decor == before
