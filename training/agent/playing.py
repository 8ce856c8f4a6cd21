"""The trained agent, or one that moves at random, in a tracked game."""

from collections.abc import Callable, Iterator

import numpy as np

from logic.bots.moves import held
from logic.bots.rewards import Scorekeeper
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.world.action import Action
from renderer.conditions.history import Frame
from training.agent.observations import build_observation
from training.agent.policy import ACTION_COUNT, Policy


class Agent:
    """Chooses moves with `policy`, or at random if that is None."""

    def __init__(self, engine: VizdoomEngine, policy: Policy | None, seed: int) -> None:
        self._engine, self._policy, self._random = engine, policy, np.random.default_rng(seed)
        self.keeper = Scorekeeper(engine.standing())

    def actions(self, see: Callable[[], Frame]) -> Iterator[Action]:
        """Yields actions until the level ends. The caller must play each before asking for the next."""
        engine = self._engine
        while not engine.state.outcome:
            if self._policy:
                observation = build_observation(see(), engine.level, engine.seen.heights, self.keeper)
                yield from held(self._policy.choose(observation, self._random))
            else:
                yield from held(int(self._random.integers(ACTION_COUNT)))
            self.keeper.reward(engine.standing())
