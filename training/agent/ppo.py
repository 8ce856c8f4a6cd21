"""Trains the agent with stable-baselines3's PPO."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecNormalize
from tqdm import tqdm

from logic.io.outputs import check_output_file
from logic.wad.stack import WadStack
from training.agent.environment import EpisodeLog, TrainingEnv
from training.agent.policy import FeatureExtractor, Policy

PARALLEL_GAMES, _ROLLOUT = 8, 128
_RATE, _DISCOUNT = 1e-3, 0.95


def train_agent(
    path: Path,
    wads: WadStack,
    maps: Sequence[str],
    steps: int,
    seed: int,
    skill: int,
    finished: Callable[[EpisodeLog, int], None],
    overwrite: bool = False,
) -> None:
    """Writes `path` after every update. `finished` is called with each episode and the steps trained so far."""
    check_output_file(path, overwrite, wads.files)

    def on_episode(episode: EpisodeLog) -> None:
        finished(episode, ppo.num_timesteps)

    games = VecMonitor(DummyVecEnv([partial(TrainingEnv, wads, maps, skill, finished=on_episode)] * PARALLEL_GAMES))
    with closing(games), tqdm(desc="training the agent", total=steps, unit="step") as progress:
        ppo = PPO(
            "MultiInputPolicy",
            VecNormalize(games, norm_obs=False, gamma=_DISCOUNT),
            n_steps=_ROLLOUT,
            batch_size=256,
            n_epochs=3,
            gamma=_DISCOUNT,
            gae_lambda=0.9,
            ent_coef=0.01,
            policy_kwargs={"features_extractor_class": FeatureExtractor, "net_arch": []},
            seed=seed,
            device="cpu",  # the games take most of the time
        )
        while ppo.num_timesteps < steps:
            ppo.lr_schedule = lambda _: _RATE * max(1 - ppo.num_timesteps / steps, 0.05)
            ppo.learn(PARALLEL_GAMES * _ROLLOUT, reset_num_timesteps=not ppo.num_timesteps)
            Policy(ppo.policy.features_extractor, ppo.policy.action_net).save(path, ppo.num_timesteps)
            scores = [episode["r"] for episode in ppo.ep_info_buffer or ()][-30:]
            progress.set_postfix(score=f"{sum(scores) / max(len(scores), 1):.1f}", refresh=False)
            progress.update(min(ppo.num_timesteps, steps) - progress.n)
