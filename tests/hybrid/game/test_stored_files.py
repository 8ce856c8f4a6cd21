"""Files as releases wrote them. They are never rewritten. Saves and the recording are tested with their kind."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hybrid import Action, Game
from hybrid.frontends.window.settings import read_settings
from hybrid.session.demos import read_demo, replay
from renderer.models.belief.tracker import Belief
from tests.rooms import write_rooms
from tests.worlds import of_kind, run
from training.evaluation.metrics import psnr

STORED = Path(__file__).parents[2] / "stored"
pytestmark = pytest.mark.filterwarnings("ignore:This was saved with other weights")


@pytest.mark.filterwarnings("ignore:.*learn")
def test_a_model_of_format_1_draws_the_walls_that_it_knows(tmp_path):
    with Game(wad=write_rooms(tmp_path / "room.wad"), model=STORED / "format-1.model") as game:
        assert list(game.pipeline.model.denoiser.config.widths) == [8, 8]
        assert psnr(game.step(Action())[:140], game.reference_frame()[:140]) > 28


@pytest.mark.filterwarnings("ignore:.*learn")
def test_a_model_of_format_3_paints_and_dreams_as_it_did(tmp_path):
    model, room = STORED / "format-3.model", write_rooms(tmp_path / "room.wad")
    with Game(wad=room, engine="native", model=model, grounding="geometry", dream=1) as dreamed:
        frames = [dreamed.step(Action())]
        dreamed.dream = None
        frames.append(dreamed.step(Action()))
        assert "Painter" in dreamed.drawing.path
    assert abs(np.array(frames, int)[:, 20:140:4, ::8] - np.load(model / "drawn.npy")).mean() < 0.5


@pytest.mark.filterwarnings("ignore:.*learn")
def test_a_latent_world_model_of_format_3_draws_its_home_as_it_did(tmp_path):
    model, room = STORED / "format-3-latent.model", write_rooms(tmp_path / "room.wad")
    with Game(wad=room, engine="native", model=model, grounding="state") as game:
        frames = [game.step(Action(turn=5)) for _ in range(2)]
    assert abs(np.array(frames, int)[:, 20:140:4, ::8] - np.load(model / "drawn.npy")).mean() < 0.5


@pytest.mark.filterwarnings("ignore:.*learn")
def test_a_belief_of_format_3_is_unpacked_and_sketches_and_moves_as_it_did(tmp_path):
    model, room = STORED / "format-3-belief.model", write_rooms(tmp_path / "room.wad")
    with Game(wad=room, engine="native", model=model, grounding="history") as game:
        game.step(Action()), game.step(Action())
        tracker, table = game.stream.model.tracker, game.stream.model.network.table
    belief = tracker.advance(Belief(np.array([60.0, 70, 50, 1])), np.array([1, 0, 0, 0, 0, 1, 0], np.float32), 0.1)
    found = [*belief.pose, *belief.offset, *table[:4].flatten(), *tracker.sketch(belief.pose)[::8, ::8, :3].ravel()]
    assert np.allclose(found, np.load(model / "drawn.npy"), atol=0.02)


def test_rules_of_format_1_play_as_they_did(native):
    engine = native("MAP01", (STORED / "format-1.rules.toml").read_text(encoding="utf-8"))
    run(engine, Action(), 3)
    state = engine.state
    assert (state.player.health, state.variables["alarms"], state.scales["brute"]) == (50, 1, 1.5)
    assert len(of_kind(engine, "brute")) == 1


def test_settings_of_format_1_open_whole():
    settings = read_settings(STORED / "format-1.settings.toml")
    assert (settings.fullscreen, settings.mouse_sensitivity, settings.stick_sensitivity) == (True, 1.5, 0.5)
    assert (settings.sound_volume, settings.music_volume, settings.sound_font) == (0.8, 0, "mine.sf2")
    assert settings.keys["fire"] == ["f", "pad righttrigger"]


def test_a_demo_of_format_1_replays_with_its_decor_and_its_new_kind():
    runs = read_demo(path := STORED / "format-1.demo")
    with Game.from_snapshot(runs[0].start) as game:
        for action in replay(game, runs, path):
            game.skip(action)
        state, decor = game.state, game.state.decor
        assert (state.tic, round(state.player.angle), state.tints["ogre"]) == (10, 20, "green")
        assert (decor.look, decor.camera, decor.materials) == ("night, fog 0.5", "third", (("walls", "red brick"),))
        assert [(light.colour, light.radius) for light in decor.lights] == [("orange", 300)]


def test_a_demo_of_format_2_replays_both_versions_of_a_wad_that_no_file_holds():
    runs = read_demo(path := STORED / "format-2.demo")
    with Game.from_snapshot(runs[0].start) as game:
        kinds = [game.skip(action) or game.state.actors[0].kind for action in replay(game, runs, path)]
        assert kinds == ["shotgun"] * 3 + ["doomimp"] * 4 and round(game.state.player.angle) == 20


_KILLED_WHILE_SAVING = """
import os, signal, sys, zipfile
from pathlib import Path
from hybrid.game.saves import read_save, write_save
zipfile.ZipFile.writestr = lambda *_: os.kill(os.getpid(), signal.SIGKILL)  # the arrays are written, and the rest not
write_save(Path(sys.argv[1]), read_save(Path(sys.argv[2])))
"""


def test_a_kill_during_a_save_leaves_the_old_one_whole(tmp_path):
    (slot := tmp_path / "slot.save").write_bytes(old := (STORED / "format-2.save").read_bytes())
    done = subprocess.run([sys.executable, "-c", _KILLED_WHILE_SAVING, slot, STORED / "format-1.save"])
    assert done.returncode == -signal.SIGKILL and slot.read_bytes() == old
    assert next(tmp_path.glob(".slot.*")).stat().st_size > 0
