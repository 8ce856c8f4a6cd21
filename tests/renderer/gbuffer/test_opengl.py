import copy
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from hybrid import Action, Game, UserError
from hybrid.game import rasterizers
from logic.bots.explorer import Explorer
from logic.engines.native.engine import NativeEngine
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from logic.world.edits import Edit
from logic.world.state import Guise, Style
from logic.world.view import View
from renderer.gbuffer.gl import context, rasterizer
from renderer.gbuffer.gl.rasterizer import GlRasterizer
from renderer.gbuffer.pixels import PixelClass
from renderer.gbuffer.rasterizer import Rasterizer
from renderer.trial_scene import trial_state
from training.evaluation.mod_rooms import rooms, write_pk3


@pytest.fixture(scope="module")
def opengl(art):
    return GlRasterizer(art)


def alike(one, other, fields=("material", "u", "v", "shade", "surface", "kind", "style")):
    return np.all([one[name] == other[name] for name in fields], 0).mean()


def test_games_on_two_maps_are_drawn_in_one_call_as_numba_draws_each(opengl, art, native):
    states = []
    for name in ("MAP01", "MAP12"):
        engine, explorer = native(name), Explorer(0)
        states += [engine.step(explorer.act(engine.state)) for _ in range(200)][::50]
    for state, gbuffer in zip(states, opengl.draw_many(states), strict=True):
        expected = Rasterizer(art).draw(state).pixels
        assert alike(gbuffer.pixels, expected) > 0.99
        assert np.isclose(gbuffer.pixels["depth"], expected["depth"], 1e-3).mean() > 0.99


def test_a_moved_ceiling_and_what_is_behind_a_spectre_are_as_numba_has_them(opengl, art, native):
    engine = native("MAP01")
    before, player = opengl.draw(engine.state), engine.state.player
    lowered = Edit(set=f"sectors.{player.sector}.ceiling", to=player.z + 64)
    engine.edit([lowered, Edit(spawn="spectre", x=player.x + 90, y=player.y)])
    ours, expected = opengl.draw(engine.state), Rasterizer(art).draw(engine.state)
    fuzzy = expected.pixels["style"] == Style.FUZZY
    assert fuzzy.sum() > 1000 and alike(ours.behind[fuzzy], expected.behind[fuzzy]) > 0.99
    assert alike(ours.pixels, expected.pixels) > 0.99 > alike(ours.pixels, before.pixels)


def test_each_feature_of_a_map_or_a_mod_is_as_numba_has_it(tmp_path):
    listed = [room for room in rooms() if not room.is_alone]
    art = Art(wads := WadStack(write_pk3(tmp_path / "rooms.pk3", listed)))
    opengl, numba, unlike = GlRasterizer(art), Rasterizer(art), []
    for number, room in enumerate(listed):
        engine = NativeEngine(art, read_level(wads, f"ROOM{number}"))
        places = [(x, y) for x, y in ((40, 20), (220, 60)) if engine.world.terrain.sector_at(x, y)]
        engine.edit([Edit(spawn="doomimp", x=x, y=y) for x, y in places])
        state = [engine.step(action) for action in room.actions][-1]
        state = replace(state, scales={"doomimp": 0.5}, guises={"doomimp": Guise(1.5, ("0",))})
        ours, expected = opengl.draw(state), numba.draw(state)
        layered = expected.pixels["style"] != Style.SOLID
        behind = alike(ours.behind[layered], expected.behind[layered]) if layered.any() else 1
        unlike += [room.name] * int(min(alike(ours.pixels, expected.pixels), behind) < 0.97)
    assert unlike == []


def test_looking_straight_down_shows_the_floor_at_the_height_of_the_eye(opengl, native):
    state = native().state
    centre = opengl.draw(state, View.first_person(state, -90)).pixels[90:110, 150:170]
    assert (centre["kind"] == PixelClass.FLOOR).all()
    assert centre["depth"] == pytest.approx(state.player.eye_z - state.player.z, abs=0.01)


def test_an_isometric_view_has_no_ceiling_no_weapon_and_no_perspective(opengl, native):
    engine = native()
    player = engine.state.player
    engine.edit([Edit(spawn="doomimp", x=player.x + ahead, y=player.y, angle=0) for ahead in (60, 260)])
    pixels = opengl.draw(engine.state, View.isometric(engine.state)).pixels[:208]
    assert {PixelClass.FLOOR, PixelClass.WALL, PixelClass.ACTOR} <= set(pixels["kind"].flat)
    assert not {PixelClass.CEILING, PixelClass.WEAPON} & set(pixels["kind"].flat)
    sizes = np.bincount(pixels["surface"][pixels["kind"] == PixelClass.ACTOR])[-2:]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.2)


def test_a_camera_behind_the_player_stops_at_a_wall_and_needs_opengl_to_tilt(opengl, art, native):
    state = native("MAP01").state
    view = View.third_person(state, distance=5000)
    assert 0 < state.player.x - view.camera.x < 500
    assert (opengl.draw(state, view).pixels["kind"] == PixelClass.WALL).mean() > 0.2
    with pytest.raises(UserError, match="needs .moderngl."):
        Rasterizer(art).draw(state, view)


def test_a_game_plays_on_it_from_any_thread():
    with Game(engine="native", rasterizer="ModernGL") as game, ThreadPoolExecutor(1) as thread:
        ours = thread.submit(game.step, Action()).result()
    with Game(engine="native", rasterizer="numba") as game:
        assert np.abs(game.step(Action()).astype(int) - ours).mean() < 0.1


def test_without_opengl_auto_is_numba_and_moderngl_names_what_to_install(art, monkeypatch):
    monkeypatch.setitem(sys.modules, "moderngl", None)
    monkeypatch.setattr(context, "_open_context", context._open_context.__wrapped__)
    monkeypatch.setattr(rasterizers, "_quicker", lambda: "moderngl")
    with pytest.warns(UserWarning, match="instead of .moderngl.. OpenGL 3.3 cannot be started"):
        assert rasterizers.open_rasterizer("auto", art).name == "numba"
    with pytest.raises(UserError, match="apt install libegl1"):
        rasterizers.open_rasterizer("moderngl", art)
    with pytest.raises(UserError, match="Choose from: auto, numba, moderngl"):
        rasterizers.open_rasterizer("vulkan", art)


def test_auto_keeps_to_what_was_timed(art, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    name = rasterizers.open_rasterizer("auto", art).name
    (path,) = tmp_path.glob("*/rasterizer-*")
    assert path.read_text() == name
    path.write_text("moderngl")
    assert rasterizers.open_rasterizer("auto", art).name == "moderngl"


def test_sprites_are_drawn_past_the_67_million_texels_of_mesas_largest_texture(art):
    large, filler = copy.copy(art), 4096 * 16384 + 5
    large.opaque, large.shapes = np.concatenate([np.zeros(filler, bool), art.opaque]), art.shapes.copy()
    large.shapes["start"] += filler
    state = trial_state(art)
    drawn, expected = GlRasterizer(large).draw(state).pixels, Rasterizer(art).draw(state).pixels
    sprites = expected["kind"] == PixelClass.ACTOR
    assert len(set(expected["surface"][sprites])) == len(state.actors)
    assert alike(drawn[sprites], expected[sprites]) > 0.99


def test_what_the_driver_cannot_make_is_an_error_and_not_a_wrong_picture():
    def too_long(gl):
        context.table(gl, np.zeros((context.ROW * gl.info["GL_MAX_TEXTURE_SIZE"] + 1, 1), np.uint8))

    with pytest.raises(UserError, match="the OpenGL driver allows"):
        context.with_context(too_long)
    with pytest.raises(UserError, match="GL_INVALID_VALUE"):
        context.with_context(lambda gl: gl.texture((1, gl.info["GL_MAX_TEXTURE_SIZE"] + 1), 1))


def test_auto_leaves_a_driver_that_loses_the_last_of_this_games_sprites(art, monkeypatch):
    last = art.front_view(trial_state(art).actors[-1].sprite)
    kept, packed = np.arange(len(art.opaque)) < art.shapes["start"][last], rasterizer._packed
    monkeypatch.setattr(rasterizer, "_packed", lambda flags: packed(flags & kept))
    monkeypatch.setattr(rasterizers, "_quicker", lambda: "moderngl")
    with pytest.warns(UserWarning, match="instead of .moderngl.. In part of a trial frame, only 0%"):
        assert rasterizers.open_rasterizer("auto", art).name == "numba"
