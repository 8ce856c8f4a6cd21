"""`agent`: the agent that records play, against random play. It sees the map by rays, and hardly needs frames."""

import itertools
from contextlib import closing
from functools import partial

import numpy as np

from logic.engines.vizdoom.engine import VizdoomEngine
from logic.wad.level import read_level
from training.agent.environment import EPISODE_TICS
from training.agent.playing import Agent
from training.agent.policy import Policy
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

AGENT, RANDOM, ON_REAL, ON_BLACK = "agent", "random play", "PPO on ViZDoom's frames", "PPO on black frames"
_SEEDS = 4


def run(config: EvalConfig, map_name: str) -> Scores:
    (wads, pipeline), scores, policy = config.open(), Scores(map_name), Policy.load(config.agent)
    level = read_level(wads, map_name)
    for seed, row in itertools.product(range(config.scaled(_SEEDS)), (RANDOM, ON_REAL, ON_BLACK)):
        with closing(VizdoomEngine(wads, pipeline.art, level, seed=seed)) as engine:
            agent = Agent(engine, None if row == RANDOM else policy, seed)
            see = partial(np.zeros_like, engine.reference_frame()) if row == ON_BLACK else engine.reference_frame
            for action in itertools.islice(agent.actions(see), config.scaled(EPISODE_TICS, least=350)):
                engine.step(action)
            scores.add(AGENT, row, "score", agent.keeper.score)
            for name in ("ground", "kills", "died"):
                scores.add(AGENT, row, name, agent.keeper.totals[name])
    return scores
