"""`scenarios`: an agent that has only pixels, and learned from ViZDoom's, plays ViZDoom's scenarios by ours."""

from contextlib import closing
from typing import Any

import numpy as np

from hybrid.env.scenario_environment import ScenarioEnv
from renderer.conditions.history import Frame
from training.agent.pixel_policy import SCENARIOS, TICS_PER_STEP, PixelPolicy, shipped_file
from training.evaluation.baselines import FROZEN, GREY, GREY_FRAME
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

TABLE, REAL, BLACK, RANDOM = "scenarios", "ViZDoom's frames", "black frames", "random play"
EPISODES = SCENARIOS
_GAMES = dict(zip(SCENARIOS, (40, 12), strict=True))
_FIRST_SEED = 1000  # training used the seeds below


def run(config: EvalConfig, scenario: str) -> Scores:
    scores, policy = Scores(scenario), PixelPolicy.load(shipped_file(scenario))
    rows: dict[str, dict[str, Any]] = {row: {"frames": "real"} for row in (REAL, BLACK, GREY, FROZEN, RANDOM)}
    rows |= {each.name: config.picture_settings(each) for each in config.settings}
    for row, settings in rows.items():
        with closing(ScenarioEnv(scenario, tics_per_step=TICS_PER_STEP, **settings)) as env:
            for seed in range(_FIRST_SEED, _FIRST_SEED + config.scaled(_GAMES[scenario], least=2)):
                scores.add(TABLE, row, f"score, {scenario}", _play(env, policy, row, seed), trial=str(seed))
    return scores


def _play(env: ScenarioEnv, policy: PixelPolicy, row: str, seed: int) -> float:
    (frame, _), random, score, is_over = env.reset(seed=seed), np.random.default_rng(seed), 0.0, False
    constants: dict[str, Frame] = {BLACK: np.zeros_like(frame), GREY: GREY_FRAME, FROZEN: frame}
    env.action_space.seed(seed)
    while not is_over:
        action = env.action_space.sample() if row == RANDOM else policy.choose(constants.get(row, frame), random)
        frame, reward, is_over, _, _ = env.step(action)
        score += reward
    return score
