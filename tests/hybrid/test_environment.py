import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import A2C

from hybrid import Action, Game, UserError
from logic.play.moves import MOVES
from tests.rooms import BLUE_ARMOR, DEADLY_FLOOR, ZOMBIE, room_text, write_rooms
from training.evaluation.metrics import psnr

MOVE = {name: number for number, name in enumerate(MOVES)}
both_engines = pytest.mark.parametrize("engine", ["native", "vizdoom"])


@pytest.fixture
def room(tmp_path):
    return lambda *things, **options: write_rooms(tmp_path / "room.wad", room_text(things, **options))


@both_engines
def test_gymnasiums_checker_passes(room, engine):
    with gymnasium.make("HybridDoom-v0", wad=room((ZOMBIE, 200, 0)), engine=engine) as env:
        check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)
        frame, _ = env.reset(seed=0)
        assert np.array_equal(frame, env.unwrapped.game.drawing.frame)


def test_stable_baselines_trains_on_it_unmodified(room):
    with gymnasium.make("HybridDoom-v0", wad=room(special=DEADLY_FLOOR), engine="native", max_tics=20) as env:
        agent = A2C(
            "CnnPolicy", env, n_steps=4, policy_kwargs={"features_extractor_kwargs": {"features_dim": 8}}, seed=0
        )
        before = agent.policy.value_net.bias.item()
        agent.learn(8)
        assert agent.policy.value_net.bias.item() != before and [each["l"] for each in agent.ep_info_buffer] == [5]


@both_engines
def test_rewards_and_the_end_come_from_the_world(room, engine):
    wad = room((ZOMBIE, 60, 0), (BLUE_ARMOR, 100, 0), size=160)
    with gymnasium.make("HybridDoom-v0", wad=wad, engine=engine, rewards={"ground": 0, "damage": 0}) as env:
        _, info = env.reset(seed=1)
        total = 0
        for name, is_done in (("fire", "kills"), ("forward", "pickups"), ("use", "exited")):
            while not info["totals"][is_done]:
                _, reward, terminated, truncated, info = env.step(MOVE[name])
                total += reward
                assert not truncated and terminated == bool(info["totals"]["exited"])
    totals = info["totals"]
    assert 2 <= totals["hits"] <= 4  # a zombie has 20 health, and a bullet takes 5 to 15
    assert total == pytest.approx(0.5 * totals["hits"] + 2 + 0.2 * totals["pickups"] + 10)
    assert info["state"]["outcome"] == "exited" and info["state"]["player"]["armor"] > 150


def test_the_vector_form_plays_as_single_games_do_and_starts_again_by_itself(room):
    settings = {"wad": room((ZOMBIE, 200, 0)), "engine": "native", "max_tics": 12}
    moves = [MOVE["turn left"], MOVE["fire forward"]]
    games = gymnasium.make_vec("HybridDoom-v0", 2, **settings)
    games.reset(seed=5)
    steps = [games.step(moves) for _ in range(4)]
    games.close()
    assert [step[3].tolist() for step in steps] == [[False] * 2] * 2 + [[True] * 2, [False] * 2]
    assert steps[3][4]["state"][0]["tic"] == 0
    with gymnasium.make("HybridDoom-v0", **settings) as env:
        env.reset(seed=6)
        for frames, rewards, _, _, infos in steps[:3]:
            frame, reward, _, _, info = env.step(moves[1])
            assert psnr(frame, frames[1]) > 45 > psnr(frame, frames[0])
            assert (reward, info["state"]) == (rewards[1], infos["state"][1])


def test_a_wrong_move_or_reward_is_named(room):
    with pytest.raises(UserError, match="Did you mean kills"):
        gymnasium.make("HybridDoom-v0", rewards={"kill": 1})
    with gymnasium.make("HybridDoom-v0", wad=room(), engine="native") as env, pytest.raises(UserError, match="not -1"):
        env.reset()
        env.step(-1)


@both_engines
def test_a_fork_has_its_own_future_and_outlives_its_parent(room, engine):
    fire, turn = [Action(attack=True)] * 6, [Action(turn=9)] * 6
    with Game(wad=room((ZOMBIE, 200, 0)), engine=engine) as game:
        game.step(Action(forward=1))
        twin, other = game.fork(), game.fork()
        with other:
            turned = [other.step(action) for action in turn][-1]
        frame, state = [game.step(action) for action in fire][-1], game.state.to_json()
    with twin:
        assert np.array_equal([twin.step(action) for action in fire][-1], frame) and twin.state.to_json() == state
    assert psnr(turned, frame) < 25


def test_each_episode_is_on_one_of_the_generated_levels():
    with gymnasium.make("HybridDoom-v0", generate="a tiny maze", levels=3, engine="native") as env:
        assert {env.reset(seed=seed)[1]["state"]["map"] for seed in range(12)} == {"MAP01", "MAP02", "MAP03"}
