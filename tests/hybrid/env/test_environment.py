import multiprocessing
import signal
import sys

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import A2C

from hybrid import Action, Game, UserError
from hybrid.env.environment import DoomEnv
from logic.bots.moves import MOVES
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


def test_a_map_beside_generate_is_the_one_played_and_the_vector_form_keeps_to_levels():
    settings = {"generate": "a tiny maze", "levels": 2, "engine": "native"}
    with gymnasium.make("HybridDoom-v0", map="MAP02", **settings) as env:
        assert {env.reset(seed=seed)[1]["state"]["map"] for seed in range(6)} == {"MAP02"}
    games = gymnasium.make_vec("HybridDoom-v0", 2, **settings)
    assert {games.reset(seed=seed)[1]["state"][1]["map"] for seed in range(6)} == {"MAP01", "MAP02"}
    games.close()


def test_reset_mask_starts_again_only_the_games_that_it_names(game):
    games = gymnasium.make_vec("HybridDoom-v0", 2, game=game, max_tics=8, tics_per_step=5)
    assert games.metadata["render_fps"] == 7
    mask, turn = np.array([False, True]), [MOVE["turn left"]] * 2
    first, _ = games.reset(seed=0)
    before = games.step(turn)[0]
    frames, infos = games.reset(seed=0, options={"reset_mask": mask})
    assert np.array_equal(frames, [before[0], first[1]]) and not np.array_equal(before[1], first[1])
    assert infos["_state"].tolist() == [False, True] and infos["state"][0] is None
    for wrong in ([False, True], mask[:1], mask.astype(int), mask & False):
        with pytest.raises(UserError, match="reset_mask is a numpy array of 2 booleans"):
            games.reset(options={"reset_mask": wrong})
    with pytest.raises(UserError, match="not 3 seeds"):
        games.reset(seed=[1, 2, 3])
    *_, truncated, infos = games.step(turn)
    assert [state["tic"] for state in infos["state"]] == [10, 5] and truncated.tolist() == [True, False]
    games.close()


def test_what_would_be_ignored_is_refused(game):
    for settings, message in [
        ({"game": game, "skill": 1, "generate": "a maze"}, "cannot go with skill, generate"),
        ({"levels": 3}, "needs generate"),
        ({"render_mode": "human"}, "not 'human'"),
    ]:
        with pytest.raises(UserError, match=message):
            gymnasium.make_vec("HybridDoom-v0", 2, **settings)
    env = DoomEnv(game=game)
    with pytest.raises(UserError, match="no option 'maps'. Did you mean map"):
        env.reset(options={"maps": "MAP02"})
    DoomEnv(game=game).reset()
    with pytest.raises(UserError, match="Another environment has since taken this game"):
        env.step(0)


class UsesTheGame(gymnasium.Wrapper):
    def use_game(self):
        game = self.unwrapped.game
        game.grounding = "geometry"
        game.skip(Action())
        return game.state.tic, game.grounding


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks by default.")
def test_forked_workers_play_as_their_parent_has_and_leave_no_process(room):
    wad, move, engines = room((ZOMBIE, 200, 0)), MOVE["fire forward"], ["vizdoom", "native"]
    makers = [
        lambda engine=engine: UsesTheGame(
            gymnasium.make("HybridDoom-v0", wad=wad, engine=engine, rasterizer="moderngl")
        )
        for engine in engines
    ]
    expected = []
    for seed, make in enumerate(makers):
        with make() as env:
            env.reset(seed=seed)
            expected.append(env.step(move))
    games = gymnasium.vector.AsyncVectorEnv(makers, context="fork")
    try:
        games.reset_async(seed=0)
        games.reset_wait(60)
        frames, rewards, _, _, infos = games.step([move] * 2)
        assert games.call("use_game") == ((5, "geometry"),) * 2
        started = [each for worker in games.processes for each in psutil.Process(worker.pid).children(recursive=True)]
    except BaseException:
        games.close(terminate=True)
        raise
    games.close()
    for number, (frame, reward, _, _, info) in enumerate(expected):
        assert np.array_equal(frames[number], frame) and rewards[number] == reward
        assert infos["state"]["player"]["x"][number] == info["state"]["player"]["x"]
    assert len(started) >= 3  # the two games, and ViZDoom
    assert not [each for each in started if each.is_running()]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks by default.")
def test_a_game_in_a_fork_that_cannot_draw_is_refused_instead_of_hanging(game):
    # A pool ends its workers with SIGTERM, and a fork inherits the handler that a native library has set for it.
    pool = multiprocessing.get_context("fork").Pool(1, signal.signal, (signal.SIGTERM, signal.SIG_DFL))
    with pool, pytest.raises(UserError, match="spawn"):
        pool.apply_async(Game).get(30)
