"""`agent`: the PPO agent against random play, and on our frames against ViZDoom's, which it was trained on."""

import itertools
from collections.abc import Callable
from contextlib import closing
from functools import partial

from logic.engines.vizdoom.engine import VizdoomEngine
from logic.wad.level import read_level
from logic.world.action import Action
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.pipeline import Pipeline
from renderer.stream import Stream
from training.agent.environment import EPISODE_TICS
from training.agent.playing import Agent
from training.agent.policy import Policy
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

AGENT, RANDOM, ON_REAL, ON_NEURAL = "agent", "random play", "PPO on ViZDoom's frames", "PPO on neural frames"
_SEEDS = 4


def run(config: EvalConfig, map_name: str) -> Scores:
    (wads, pipeline), scores, policy = config.open(), Scores(map_name), Policy.load(config.agent)
    level = read_level(wads, map_name)
    for seed, row in itertools.product(range(config.scaled(_SEEDS)), (RANDOM, ON_REAL, ON_NEURAL)):
        with closing(VizdoomEngine(wads, pipeline.art, level, seed=seed)) as engine:
            agent, stream = (
                Agent(engine, None if row == RANDOM else policy, seed),
                pipeline.open_stream(Grounding.MATERIALS, sampling=config.sampling),
            )
            see: Callable[[], Frame] = (
                partial(_draw, pipeline, stream, engine) if row == ON_NEURAL else engine.reference_frame
            )
            for action in itertools.islice(agent.actions(see), config.scaled(EPISODE_TICS, least=350)):
                engine.step(action)
            scores.add(AGENT, row, "score", agent.keeper.score)
            for name in ("ground", "kills", "died"):
                scores.add(AGENT, row, name, agent.keeper.totals[name])
    return scores


def _draw(pipeline: Pipeline, stream: Stream, engine: VizdoomEngine) -> Frame:
    return pipeline.draw([stream], [engine.state], [engine.log[-1][0] if engine.log else Action()])[0].frame
