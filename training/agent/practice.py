"""ViZDoom as the agent trains in it. For speed nothing is tracked, and one tic in four is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import gymnasium
from gymnasium import spaces

from logic.bots.moves import HELD_TICS, held
from logic.bots.rewards import Scorekeeper, Standing
from logic.engines.vizdoom.engine import WARM_UP_TICS
from logic.engines.vizdoom.process import Process
from logic.io.limits import LARGEST_SEED
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from logic.world.action import TICS_PER_SECOND, Action
from training.agent.brain import CHOICES
from training.agent.senses import SPACE, Senses, sense

EPISODE_TICS = 60 * TICS_PER_SECOND
_level = cache(read_level)


@dataclass
class Outing:
    """An episode, as all that is needed to play it again."""

    map: str
    seed: int
    actions: list[Action] = field(default_factory=list)


class Practice(gymnasium.Env):
    observation_space, action_space = SPACE, spaces.Discrete(CHOICES)

    def __init__(
        self,
        wads: WadStack,
        maps: Sequence[str],
        skill: int = 3,
        tics: int = EPISODE_TICS,
        finished: Callable[[Outing], None] = lambda _: None,
    ) -> None:
        self._wads, self._maps, self._skill, self._tics, self._finished = wads, maps, skill, tics, finished
        self._process: Process | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Senses, dict]:
        super().reset(seed=seed)
        self.close()
        self.outing = Outing(str(self.np_random.choice(self._maps)), int(self.np_random.integers(LARGEST_SEED)))
        self._level = _level(self._wads, self.outing.map)
        # A fresh process, as a recording has, so that the same actions lead to the same play there.
        self._process = Process(
            self._wads, self._level.name, self._skill, self.outing.seed, start=self._level.borrowed_start
        )
        self._advance([Action()] * WARM_UP_TICS)
        self.keeper = Scorekeeper(Standing.in_vizdoom(self._process))
        return self._sense(), {}

    def step(self, action: Any) -> tuple[Senses, float, bool, bool, dict]:
        assert self._process
        self.outing.actions += held(int(action))
        self._advance(self.outing.actions[-HELD_TICS:])
        reward = self.keeper.reward(Standing.in_vizdoom(self._process))
        is_over, is_late = bool(self.keeper.standing.outcome), len(self.outing.actions) >= self._tics
        if is_over or is_late:
            self._finished(self.outing)
        return self._senses if is_over else self._sense(), reward, is_over, is_late, {}

    def close(self) -> None:
        if self._process:
            self._process.close()

    def _advance(self, actions: list[Action]) -> None:
        assert self._process
        for tic, action in enumerate(actions, 1):
            if not self._process.outcome():
                self._process.advance(action, draw=tic == len(actions))

    def _sense(self) -> Senses:
        assert self._process
        seen = self._process.observe()
        self._senses: Senses = sense(seen.screen, self._level, seen.heights, self.keeper)
        return self._senses
