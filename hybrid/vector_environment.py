"""Several `HybridDoom-v0` games that share one model, and are drawn in one batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from hybrid.environment import DoomEnv, Info
from hybrid.game import Game
from logic.world.action import Action
from logic.world.errors import UserError
from logic.world.limits import whole_number

_MOST_GAMES = 1024
_OWN_SETTINGS = ("tics_per_step", "max_tics", "rewards", "render_mode", "generate")


class DoomVectorEnv(VectorEnv):
    metadata = DoomEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, **settings: Any) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, _MOST_GAMES)
        first, own = DoomEnv(**settings), {name: settings[name] for name in _OWN_SETTINGS if name in settings}
        self.envs = [first, *(DoomEnv(**own, game=first.game.fork()) for _ in range(num_envs - 1))]
        self.render_mode, self._seed = first.render_mode, settings.get("seed")
        self.single_observation_space, self.single_action_space = first.observation_space, first.action_space
        self.observation_space = batch_space(first.observation_space, num_envs)
        self.action_space = batch_space(first.action_space, num_envs)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[NDArray[np.uint8], Info]:
        """A list of seeds, or one that the games count up from."""
        seed, self._seed = self._seed if seed is None else seed, None
        seeds = (
            seed if isinstance(seed, Sequence) else [None if seed is None else seed + n for n in range(self.num_envs)]
        )
        for env, own in zip(self.envs, seeds, strict=True):
            env.begin(own, options)
        return self._draw([Action()] * self.num_envs), self._infos()

    def step(self, actions: Any) -> tuple[NDArray[np.uint8], NDArray, NDArray, NDArray, Info]:
        if not self.action_space.contains(moves := np.asarray(actions)):
            raise UserError(f"step takes a move for each of {self.num_envs} games, not {actions!r:.60}.")
        last, rewards = [Action()] * self.num_envs, np.zeros(self.num_envs)
        for number, env in enumerate(self.envs):
            if any(env.ending()):
                env.begin(None, None)
            else:
                last[number], rewards[number] = env.play(moves[number])
        terminated, truncated = np.array([env.ending() for env in self.envs]).T
        return self._draw(last), rewards, terminated, truncated, self._infos()

    def render(self) -> Any:
        return tuple(env.render() for env in self.envs) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        for env in self.envs:
            env.close()

    def _draw(self, actions: list[Action]) -> NDArray[np.uint8]:
        return np.stack(Game.draw_together([env.game for env in self.envs], actions))

    def _infos(self) -> Info:
        """Each game's stays whole, because games differ in their actors."""
        infos = [env.info() for env in self.envs]
        found = {key: np.array([info[key] for info in infos], object) for key in infos[0]}
        return found | {f"_{key}": np.ones(self.num_envs, bool) for key in found}
