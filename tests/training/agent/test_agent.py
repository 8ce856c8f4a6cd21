from contextlib import closing

import pytest
import torch

from logic.io.errors import UserError
from tests.rooms import DEADLY_FLOOR, IMP, room_text, write_rooms
from training.agent import pixel_ppo, ppo
from training.agent.environment import TrainingEnv
from training.agent.pixel_policy import PixelPolicy
from training.agent.policy import Policy
from training.evaluation.runner import evaluate
from training.evaluation.settings import DEFAULT, EvalConfig
from training.evaluation.suites import scenarios
from training.evaluation.suites.agent import ON_REAL, RANDOM
from training.record.episode import open_episodes
from training.record.folder import AGENT_FILE
from training.record.recorder import EpisodeSpec, record, record_episode


def test_a_recording_of_a_training_episode_is_that_episode(wads, tmp_path):
    with closing(TrainingEnv(wads, ["MAP01"])) as env:
        env.reset(seed=0)
        for move in [0] * 25 + [9, 1, 10, 2, 11] * 6:
            env.step(move)
    end, episode = env.keeper.standing, env.episode
    record_episode(
        EpisodeSpec(tmp_path / "a.h5", None, wads.iwad.path, "MAP01", "ppo", episode.seed, actions=episode.actions)
    )
    player = open_episodes(tmp_path)[0].players()[-1]
    assert (player.x, player.y, player.health, player.ammo["bullets"]) == (end.x, end.y, end.health, end.ammo[0])


def test_an_agent_is_recorded_as_it_trains_and_can_then_play(tmp_path, monkeypatch):
    monkeypatch.setattr(ppo, "PARALLEL_GAMES", 2)
    wad, out = write_rooms(tmp_path / "room.wad", room_text([(IMP, 200, 0)], special=DEADLY_FLOOR)), tmp_path / "out"
    record(out, wad, episodes=2, tics=20, gallery=False, policy="ppo", train_steps=256)
    early, late = (int(each.path.name.split("-")[2]) for each in open_episodes(out))
    assert early < 128 <= late and Policy.load(out / AGENT_FILE).choice.bias.abs().sum() > 0
    for policy, agent in (("PPO", out / AGENT_FILE), ("random", None), ("explorer", None)):
        assert record(tmp_path / "play", wad, episodes=1, tics=20, gallery=False, policy=policy, agent=agent) == 20
    assert sorted(each.policy for each in open_episodes(tmp_path / "play")) == ["explorer", "ppo", "random"]


def test_the_suite_passes_the_shipped_agent_and_fails_one_that_only_spins(tmp_path):
    spinner = Policy().requires_grad_(False)
    spinner.choice.bias[3] = torch.inf
    spinner.save(tmp_path / AGENT_FILE, 0)
    for agent, is_right in ((None, True), (tmp_path / AGENT_FILE, False)):
        report, _ = evaluate(EvalConfig(share=0.01, agent=agent), ["agent"], ["MAP02"], workers=1)
        ppo_ground, random_ground = (report["tables"]["agent"][row]["ground"]["mean"] for row in (ON_REAL, RANDOM))
        assert (ppo_ground >= 2 * random_ground) == is_right


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"policy": "best"}, "Choose from: explorer, tourist, ppo"),
        ({"train_steps": 5}, "--policy ppo takes"),
        ({"policy": "human"}, "no display"),
        ({"policy": "ppo", "agent": __file__}, "not an agent"),
    ],
)
def test_a_wrong_policy_is_named(tmp_path, options, cause):
    with pytest.raises(UserError, match=cause):
        record(tmp_path, gallery=False, **options)


def test_the_pixels_only_agent_needs_its_frames_and_plays_by_ours():
    table = evaluate(EvalConfig(settings=(DEFAULT,), share=0.15), ["scenarios"], workers=1)[0]["tables"]["scenarios"]
    real, ours, black = (table[row] for row in (scenarios.REAL, DEFAULT.name, scenarios.BLACK))
    for measure in real:
        assert (
            ours[measure]["mean"] >= 0.9 * real[measure]["mean"] > 0
            and black[measure]["mean"] < real[measure]["mean"] / 3
        )


def test_the_pixels_only_agent_trains_and_is_saved(tmp_path):
    pixel_ppo.train("basic", tmp_path / "basic.safetensors", steps=1)
    assert PixelPolicy.load(tmp_path / "basic.safetensors").choice.bias.abs().sum() > 0
