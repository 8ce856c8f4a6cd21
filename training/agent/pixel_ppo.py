"""Trains the pixels-only agent on a scenario's real frames: `python -m training.agent.pixel_ppo SCENARIO FILE`."""

from contextlib import closing
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
import typer
from gymnasium.wrappers import TransformObservation
from safetensors.torch import save_file
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from hybrid.env.scenario_environment import ScenarioEnv
from logic.io.files import replacing
from logic.io.outputs import check_output_file
from training.agent.pixel_policy import TICS_PER_STEP, VIEW_SHAPE, Eye, PixelPolicy, small_view

_GAMES, _RATE, _DISCOUNT = 8, 1e-3, 0.95
_FOR_HEALTH = 2  # reward for each point that is gained


class _RewardingHealth(gymnasium.Wrapper):
    """Living is rewarded too late to learn from in minutes. Scores are always the scenario's own."""

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        frame, info = super().reset(**arguments)
        self._health = info["variables"].get("HEALTH", 0)
        return frame, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        frame, reward, terminated, truncated, info = super().step(action)
        before, self._health = self._health, info["variables"].get("HEALTH", 0)
        return frame, float(reward) + _FOR_HEALTH * max(self._health - before, 0), terminated, truncated, info


def _for_learning(env: gymnasium.Env) -> gymnasium.Env:
    return TransformObservation(_RewardingHealth(env), small_view, gymnasium.spaces.Box(0, 255, VIEW_SHAPE, np.uint8))


def train(scenario: str, path: Path, steps: int = 200_000, seed: int = 0, force: bool = False) -> None:
    check_output_file(path, force)
    settings = {"scenario": scenario, "frames": "real", "tics_per_step": TICS_PER_STEP}
    with closing(make_vec_env(ScenarioEnv, _GAMES, seed, env_kwargs=settings, wrapper_class=_for_learning)) as games:
        ppo = PPO(
            "CnnPolicy",
            VecNormalize(games, norm_obs=False, gamma=_DISCOUNT),
            lambda left: _RATE * max(left, 0.05),
            n_steps=128,
            batch_size=128,
            n_epochs=4,
            gamma=_DISCOUNT,
            gae_lambda=0.9,
            ent_coef=0.005,
            policy_kwargs={"features_extractor_class": Eye, "net_arch": []},
            verbose=1,
            seed=seed,
            device="cpu",  # the games take most of the time
        ).learn(steps, log_interval=10)
    with replacing(path) as temporary:
        weights = PixelPolicy(ppo.policy.features_extractor, ppo.policy.action_net).state_dict()
        save_file(weights, temporary, {"steps": str(ppo.num_timesteps)})


if __name__ == "__main__":
    typer.run(train)
