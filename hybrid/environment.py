"""`HybridDoom-v0`: a `Game` as a Gymnasium environment. docs/reference/agents.md describes it."""

import json
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from hybrid.game import Game
from hybrid.worlds import generated_file
from logic.native.engine import NativeEngine
from logic.play.moves import HELD_TICS, MOVES, held
from logic.play.rewards import Scorekeeper, Standing, check_weights
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.camera import HEIGHT, WIDTH
from logic.world.errors import UserError
from logic.world.limits import LARGEST_SEED, whole_number
from renderer.conditions.history import Frame

Info = dict[str, Any]


class DoomEnv(gymnasium.Env):
    """`settings` are arguments of `Game`. With `game`, it plays that one instead.

    With `generate`, a sentence, each episode is on one of so many `levels` that are made from it.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": TICS_PER_SECOND / HELD_TICS}

    def __init__(
        self,
        tics_per_step: int = HELD_TICS,
        max_tics: int = 120 * TICS_PER_SECOND,
        rewards: Mapping[str, float] | None = None,
        render_mode: str | None = None,
        game: Game | None = None,
        generate: str | None = None,
        levels: int = 100,
        **settings: Any,
    ) -> None:
        self._tics_per_step = whole_number("tics_per_step", tics_per_step, 1, TICS_PER_SECOND)
        self._max_tics, self._weights = whole_number("max_tics", max_tics, 1, LARGEST_SEED), check_weights(rewards)
        self.metadata = self.metadata | {"render_fps": TICS_PER_SECOND / tics_per_step}
        self.render_mode = render_mode
        self.observation_space = spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8)
        self.action_space = spaces.Discrete(len(MOVES))
        if generate is not None and not game:
            if settings.get("wad"):
                raise UserError("generate makes the WAD, so it cannot go with wad.")
            settings["wad"] = generated_file(generate, settings.get("seed", 0), levels)
        self.game = game or Game(**settings)
        self._maps = [] if generate is None else list(self.game.wads.wads[-1].maps)
        if "seed" in settings:
            super().reset(seed=settings["seed"])
        self._keeper = Scorekeeper(self._standing(0), self._weights)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Frame, Info]:
        self.begin(seed, options)
        return self.game.redraw(), self.info()

    def step(self, action: Any) -> tuple[Frame, float, bool, bool, Info]:
        last, reward = self.play(action)
        return Game.draw_together([self.game], [last])[0], reward, *self.ending(), self.info()

    def render(self) -> Any:
        return self.game.drawing.frame.copy() if self.render_mode and self.game.drawing else None

    def close(self) -> None:
        self.game.close()

    def begin(self, seed: int | None, options: Info | None) -> None:
        """`reset`, but for the drawing."""
        super().reset(seed=seed)
        drawn = str(self.np_random.choice(self._maps)) if self._maps else None
        self.game.restart((options or {}).get("map", drawn), int(self.np_random.integers(LARGEST_SEED)))
        self._keeper = Scorekeeper(self._standing(0), self._weights)

    def play(self, move: Any) -> tuple[Action, float]:
        """`step`, but for drawing its last tic. Returns that tic's action, and the reward."""
        if not self.action_space.contains(move):
            raise UserError(f"An action is a whole number from 0 to {len(MOVES) - 1}, not {move!r}.")
        game, keeper, reward = self.game, self._keeper, 0.0
        for tic, action in enumerate(held(int(move), self._tics_per_step), 1):
            if not game.state.outcome:
                game.engine.step(action)
                reward += keeper.reward(self._standing(keeper.standing.hits))
            if game.state.outcome:
                break
            # The lower levels draw from the frame before, so they need every one.
            if tic < self._tics_per_step and game.grounding != "materials":
                Game.draw_together([game], [action])
        return action, reward

    def ending(self) -> tuple[bool, bool]:
        """Terminated, and truncated."""
        state = self.game.state
        return bool(state.outcome), not state.outcome and state.tic >= self._max_tics

    def info(self) -> Info:
        """Plain values, since trainers copy, compare and pickle it."""
        return {"state": json.loads(self.game.state.to_json()), "totals": dict(self._keeper.totals)}

    def _standing(self, hits: int) -> Standing:
        engine = self.game.engine
        is_native = isinstance(engine, NativeEngine)
        return Standing.in_state(engine.state, hits) if is_native else Standing.in_vizdoom(engine.process)  # type: ignore[union-attr]
