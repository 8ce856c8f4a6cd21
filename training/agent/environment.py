"""ViZDoom as the agent trains in it. For speed nothing is tracked, and one tic in four is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import gymnasium
from gymnasium import spaces

from logic.bots.moves import HELD_TICS, held
from logic.bots.rewards import Scorekeeper
from logic.engines.vizdoom.engine import WARM_UP_TICS
from logic.engines.vizdoom.process import Process
from logic.io.limits import MAX_SEED
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from logic.world.action import TICS_PER_SECOND, Action
from training.agent.observations import OBSERVATION_SPACE, Observation, build_observation
from training.agent.policy import ACTION_COUNT

EPISODE_TICS = 60 * TICS_PER_SECOND
_level = cache(read_level)


@dataclass
class EpisodeLog:
    """The map, seed and actions of an episode, which are enough to replay it."""

    map: str
    seed: int
    actions: list[Action] = field(default_factory=list)


class TrainingEnv(gymnasium.Env):
    """The Gymnasium environment for PPO. `finished` is called with each episode as it ends."""

    observation_space, action_space = OBSERVATION_SPACE, spaces.Discrete(ACTION_COUNT)

    def __init__(
        self,
        wads: WadStack,
        maps: Sequence[str],
        skill: int = 3,
        tics: int = EPISODE_TICS,
        finished: Callable[[EpisodeLog], None] = lambda _: None,
    ) -> None:
        self._wads, self._maps, self._skill, self._tics, self._finished = wads, maps, skill, tics, finished
        self._process: Process | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict]:
        super().reset(seed=seed)
        self.close()
        self.episode = EpisodeLog(str(self.np_random.choice(self._maps)), int(self.np_random.integers(MAX_SEED)))
        self._level = _level(self._wads, self.episode.map)
        # A fresh process, as a recording has, so that the same actions lead to the same play there.
        self._process = Process(
            self._wads, self._level.name, self._skill, self.episode.seed, start=self._level.borrowed_start
        )
        self._advance([Action()] * WARM_UP_TICS)
        self.keeper = Scorekeeper(self._process.standing())
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict]:
        assert self._process
        self.episode.actions += held(int(action))
        self._advance(self.episode.actions[-HELD_TICS:])
        reward = self.keeper.reward(self._process.standing())
        is_over, is_late = bool(self.keeper.standing.outcome), len(self.episode.actions) >= self._tics
        if is_over or is_late:
            self._finished(self.episode)
        return self._observation if is_over else self._observe(), reward, is_over, is_late, {}

    def close(self) -> None:
        if self._process:
            self._process.close()

    def _advance(self, actions: list[Action]) -> None:
        assert self._process
        for tic, action in enumerate(actions, 1):
            if not self._process.outcome():
                self._process.advance(action, draw=tic == len(actions))

    def _observe(self) -> Observation:
        assert self._process
        seen = self._process.observe()
        self._observation: Observation = build_observation(seen.screen, self._level, seen.heights, self.keeper)
        return self._observation
