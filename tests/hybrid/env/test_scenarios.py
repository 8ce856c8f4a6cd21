import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import vizdoom
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from vizdoom.gymnasium_wrapper.base_gymnasium_env import VizdoomEnv

from hybrid import UserError
from logic.world.buttons import Buttons
from training.evaluation.metrics import psnr

SCENARIOS = Path(vizdoom.scenarios_path)


def play(env, steps):
    """Random play, and each step's reward and ending."""
    with env:
        env.reset(seed=3), env.action_space.seed(1)
        for _ in range(steps):
            yield (result := env.step(env.action_space.sample())[1:4])
            if any(result[1:]):
                env.reset()


@pytest.mark.parametrize(
    ("name", "pressed", "frames", "steps"),
    [
        ("basic", 1, "real", 400),
        ("basic", 2, "neural", 90),
        ("health_gathering", 1, "real", 400),
        ("deadly_corridor", 0, "real", 200),
        ("deathmatch", 0, "real", 600),
    ],
)
def test_rewards_and_endings_are_those_of_vizdooms_own_environment(name, pressed, frames, steps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # ViZDoom's own litters
    theirs = VizdoomEnv(str(SCENARIOS / f"{name}.cfg"), frame_skip=4, max_buttons_pressed=pressed)
    ours = gymnasium.make("HybridDoom-v0", scenario=name, frames=frames, tics_per_step=4, max_buttons_pressed=pressed)
    assert ours.action_space == theirs.action_space
    expected = list(play(theirs, steps))
    assert list(play(ours, steps)) == expected and any(is_over for _, is_over, _ in expected)


def test_neural_frames_are_ours_and_show_the_same_play():
    real, neural = (gymnasium.make("HybridDoom-v0", scenario="Basic", frames=each) for each in ("real", "neural"))
    with real, neural:
        check_env(neural.unwrapped, skip_render_check=True, skip_close_check=True)
        neural.close(), real.reset(seed=1), neural.reset(seed=1)
        (truth, *_, seen), (frame, *_, info) = [(real.step(2), neural.step(2)) for _ in range(12)][-1]
    assert 28 < psnr(frame, truth) < 50 and seen["variables"] == info["variables"] == {"AMMO2": 50}
    assert info["state"]["tic"] == 12 and [each["kind"] for each in info["state"]["actors"]] == ["cacodemon"]


def test_a_cfg_of_ones_own_is_obeyed_as_windows_saves_it(tmp_path):
    (folder := tmp_path / "my scenario").mkdir()
    shutil.copy(SCENARIOS / "basic.wad", folder / "mine.wad")
    lines = ["doom_scenario_path = mine.wad", "", "Living_Reward = 2", "episode_timeout = 5", "window_visible = true"]
    text = "\r\n".join([*lines, "available_buttons = { USE }", "mode = SPECTATOR"])
    (folder / "mine.CFG").write_bytes(text.encode("utf-8-sig"))
    env = gymnasium.make("HybridDoom-v0", scenario=folder / "mine.CFG", frames="real")
    assert env.action_space.n == 2 and list(play(env, 5)) == [(2, False, False)] * 4 + [(2, True, True)]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"scenario": "basik"}, "Did you mean basic"),
        ({"scenario": "basic", "rewards": {"kills": 1}}, "takes no rewards"),
        ({"scenario": "basic", "frames": "real", "grounding": "state"}, "grounding is for our picture"),
        ({"frames": "true"}, '"real" or "neural"'),
        ({"frames": "real", "engine": "native"}, "cannot go with the engine"),
    ],
)
def test_what_cannot_be_obeyed_is_refused(settings, cause):
    with pytest.raises(UserError, match=cause):
        gymnasium.make("HybridDoom-v0", **settings)


def test_a_scenarios_wad_says_that_it_gets_our_rewards_and_may_have_real_frames():
    with pytest.warns(UserWarning, match="scenario='basic'"):
        games = gymnasium.make_vec("HybridDoom-v0", 2, wad=SCENARIOS / "basic.wad", frames="real")
    games.reset(seed=0)
    assert np.array_equal(games.step([0, 1])[0][1], games.envs[1].game.reference_frame())
    games.close()


def test_both_kinds_of_vector_environment_play_a_scenario():
    settings = {"scenario": "basic", "frames": "real"}
    games = gymnasium.make_vec("HybridDoom-v0", 2, **settings), make_vec_env("HybridDoom-v0", 2, env_kwargs=settings)
    for each in games:
        each.reset()
        assert each.step(np.array([0, 2]))[1].tolist() == [-1, -1]
        each.close()


@pytest.mark.parametrize("held", [["TURN_LEFT"], ["TURN_RIGHT", "SPEED"], ["TURN180"], ["TURN_LEFT", "STRAFE"]])
def test_buttons_turn_as_far_as_they_do_in_vizdoom(held, tmp_path):
    (path := tmp_path / "turn.cfg").write_text(f"episode_start_time = 20\navailable_buttons = {{ {' '.join(held)} }}")
    path.write_text(path.read_text() + "\navailable_game_variables = { ANGLE }\n")
    with gymnasium.make("HybridDoom-v0", scenario=path, frames="real", max_buttons_pressed=0) as env:
        angle, buttons = env.reset(seed=0)[1]["variables"]["ANGLE"], Buttons()
        for _ in range(12):
            angle += buttons.action(dict.fromkeys(held, 1)).turn
            assert env.step([1] * len(held))[4]["variables"]["ANGLE"] == pytest.approx(angle % 360, abs=0.01)
