"""The trained agent, or one that moves at random, in a tracked game."""

from collections.abc import Callable, Iterator

import numpy as np

from logic.bots.moves import held
from logic.bots.rewards import Scorekeeper, Standing
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.world.action import Action
from renderer.conditions.history import Frame
from training.agent.brain import CHOICES, Brain
from training.agent.senses import sense


class Agent:
    """With no `brain` it picks among the same moves at random."""

    def __init__(self, engine: VizdoomEngine, brain: Brain | None, seed: int) -> None:
        self._engine, self._brain, self._random = engine, brain, np.random.default_rng(seed)
        self.keeper = Scorekeeper(Standing.in_vizdoom(engine.process))

    def actions(self, see: Callable[[], Frame]) -> Iterator[Action]:
        """The caller plays each before asking for the next. They end with the level."""
        engine = self._engine
        while not engine.state.outcome:
            if self._brain:
                senses = sense(see(), engine.level, engine.seen.heights, self.keeper)
                yield from held(self._brain.choose(senses, self._random))
            else:
                yield from held(int(self._random.integers(CHOICES)))
            self.keeper.reward(Standing.in_vizdoom(engine.process))
