"""Several `HybridDoom-v0` games that share one model, and are drawn in one batch."""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from hybrid.env.environment import DoomEnv, Info
from hybrid.game.game import Game
from logic.io.errors import UserError
from logic.io.limits import whole_number
from logic.world.action import Action
from renderer.forks import check_can_draw

Mask = NDArray[np.bool_]  # one for each game
_MAX_GAMES = 1024


class DoomVectorEnv(VectorEnv):
    """Takes the arguments of `DoomEnv`. Its games are forks of one game. A scenario's are stepped in turn."""

    metadata = DoomEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __new__(cls, num_envs: int = 1, **settings: Any) -> Any:
        if settings.get("scenario") is None:
            return super().__new__(cls)
        return SyncVectorEnv([partial(DoomEnv, **settings)] * whole_number("num_envs", num_envs, 1, _MAX_GAMES))

    def __init__(self, num_envs: int = 1, **settings: Any) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, _MAX_GAMES)
        check_can_draw()
        first, self._all = DoomEnv(**settings), np.ones(self.num_envs, bool)
        self.envs = [first, *(first.fork() for _ in range(num_envs - 1))]
        self.metadata = self.metadata | first.metadata
        self.render_mode, self._seed = first.render_mode, settings.get("seed")
        self.single_observation_space, self.single_action_space = first.observation_space, first.action_space
        self.observation_space = batch_space(first.observation_space, num_envs)
        self.action_space = batch_space(first.action_space, num_envs)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[NDArray[np.uint8], Info]:
        """A list of seeds, or one that the games count up from. `options["reset_mask"]` says which games."""
        options = dict(options or {})
        mask = self._checked_mask(options.pop("reset_mask")) if "reset_mask" in options else self._all
        seed = self._seed if seed is None else seed
        if not isinstance(seed, Sequence | np.ndarray):
            seed = [None if seed is None else seed + number for number in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise UserError(f"reset takes a seed for each of {self.num_envs} games, not {len(seed)} seeds.")
        for env, own in compress(zip(self.envs, seed, strict=True), mask):
            env.begin(own.item() if isinstance(own, np.integer) else own, options)
        self._seed = None
        return self._draw([Action()] * self.num_envs, mask), self._infos(mask)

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
        return self._draw(last, self._all), rewards, terminated, truncated, self._infos(self._all)

    def render(self) -> Any:
        return tuple(env.render() for env in self.envs) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        for env in self.envs:
            env.close()

    def _checked_mask(self, mask: Any) -> Mask:
        if not (isinstance(mask, np.ndarray) and mask.dtype == bool and mask.shape == (self.num_envs,) and mask.any()):
            raise UserError(
                f"reset_mask is a numpy array of {self.num_envs} booleans, at least one of them True, not {mask!r:.60}."
            )
        if not all(env.last_frame() is not None for env in compress(self.envs, ~mask)):
            raise UserError("reset_mask leaves out a game that has not started. Reset them all first.")
        return mask

    def _draw(self, actions: list[Action], mask: Mask) -> NDArray[np.uint8]:
        """The games that are masked out keep their last frames."""
        if not self.envs[0].is_real:
            Game.draw_together([env.game for env in compress(self.envs, mask)], list(compress(actions, mask)))
        return np.stack([frame for env in self.envs if (frame := env.last_frame()) is not None])

    def _infos(self, mask: Mask) -> Info:
        """Each game's info stays whole, because games differ in their actors. Masked games have None."""
        infos = [env.info() if is_chosen else {} for env, is_chosen in zip(self.envs, mask, strict=True)]
        found: Info = {key: np.array([info.get(key) for info in infos], np.object_) for key in infos[mask.argmax()]}
        return found | {f"_{key}": mask.copy() for key in found}
