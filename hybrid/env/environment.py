"""`HybridDoom-v0`: a `Game` as a Gymnasium environment. docs/reference/agents.md describes it."""

import copy
import json
import warnings
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

import gymnasium
import numpy as np
from gymnasium import spaces

from hybrid.env.frames import check_render_mode, frame_space, wants_real_frames
from hybrid.env.scenario_environment import ScenarioEnv
from hybrid.game.game import Game
from hybrid.worlds import generated_file
from logic.bots.moves import HELD_TICS, MOVES, held
from logic.bots.rewards import Scorekeeper, check_weights
from logic.engines.vizdoom.scenario import scenario_of
from logic.io.errors import UserError, suggest
from logic.io.limits import MAX_SEED, whole_number
from logic.world.action import TICS_PER_SECOND, Action
from renderer.conditions.history import Frame
from renderer.forks import has_lost_threads

Info = dict[str, Any]
_DEFAULT_LEVELS = 100
_SCOREKEEPERS: WeakKeyDictionary[Game, Scorekeeper] = WeakKeyDictionary()  # of the episode that each game is playing


class DoomEnv(gymnasium.Env):
    """`settings` are arguments of `Game`. With `game`, it plays that one instead.

    With `generate`, a sentence, each episode is on one of so many `levels` that are made from it. With `scenario`,
    a `ScenarioEnv` is made instead.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": TICS_PER_SECOND / HELD_TICS}

    def __new__(cls, *arguments: Any, **settings: Any) -> Any:
        if cls is DoomEnv and has_lost_threads():
            from hybrid.env.remote_environment import RemoteEnv

            return RemoteEnv(*arguments, **settings)
        if cls is DoomEnv and settings.get("scenario") is not None:
            return ScenarioEnv(*arguments, **settings)
        return super().__new__(cls)

    def __init__(
        self,
        tics_per_step: int = HELD_TICS,
        max_tics: int = 120 * TICS_PER_SECOND,
        rewards: Mapping[str, float] | None = None,
        render_mode: str | None = None,
        game: Game | None = None,
        generate: str | None = None,
        levels: int | None = None,
        frames: str = "neural",
        scenario: None = None,
        **settings: Any,
    ) -> None:
        self._tics_per_step = whole_number("tics_per_step", tics_per_step, 1, TICS_PER_SECOND)
        self._max_tics, self._weights = whole_number("max_tics", max_tics, 1, MAX_SEED), check_weights(rewards)
        self.metadata = self.metadata | {"render_fps": TICS_PER_SECOND / tics_per_step}
        self.render_mode, self.is_real = check_render_mode(render_mode), wants_real_frames(frames)
        self.observation_space = frame_space()
        self.action_space = spaces.Discrete(len(MOVES))
        if game and (unused := [name for name in settings if name != "seed"] + ["generate"] * (generate is not None)):
            raise UserError(f"game is already set up, so it cannot go with {', '.join(unused)}.")
        if generate is None and levels is not None:
            raise UserError("levels is how many levels to generate, so it needs generate.")
        if generate is not None:
            if settings.get("wad"):
                raise UserError("generate makes the WAD, so it cannot go with wad.")
            count = _DEFAULT_LEVELS if levels is None else levels
            settings["wad"] = generated_file(generate, settings.get("seed", 0), count)
        self.game = game or Game(**settings)
        if self.is_real and self.game.rules:
            raise UserError('frames="real" are ViZDoom\'s, so they cannot go with the engine "native".')
        if name := next(filter(None, map(scenario_of, self.game.wads.files[1:])), None):
            hint = f"For its own, give scenario={name!r} in place of wad."
            warnings.warn(f"This WAD is a scenario's, and is played with our moves and rewards. {hint}", stacklevel=2)
        self._maps = [] if generate is None or settings.get("map") else list(self.game.wads.wads[-1].maps)
        if "seed" in settings:
            super().reset(seed=settings["seed"])
        self._start_scoring()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Frame, Info]:
        self.begin(seed, options)
        return self.game.reference_frame() if self.is_real else self.game.redraw(), self.info()

    def step(self, action: Any) -> tuple[Frame, float, bool, bool, Info]:
        last, reward = self.play(action)
        frame = self.game.reference_frame() if self.is_real else Game.draw_together([self.game], [last])[0]
        return frame, reward, *self.ending(), self.info()

    def render(self) -> Any:
        return self.last_frame() if self.render_mode else None

    def last_frame(self) -> Frame | None:
        if self.is_real:
            return self.game.reference_frame()
        return self.game.drawing.frame.copy() if self.game.drawing else None

    def close(self) -> None:
        self.game.close()

    def fork(self) -> "DoomEnv":
        """Returns another environment with the same settings, on a fork of the game."""
        other = copy.copy(self)
        other.game, other.np_random = self.game.fork(), np.random.default_rng()
        other._start_scoring()
        return other

    def begin(self, seed: int | None, options: Info | None) -> None:
        """Does what `reset` does, but draws nothing."""
        for name in options or ():
            if name != "map":
                raise UserError(f"reset has no option {name!r}.{suggest(str(name), ['map'])}")
        super().reset(seed=seed)
        drawn = str(self.np_random.choice(self._maps)) if self._maps else None
        self.game.restart((options or {}).get("map", drawn), int(self.np_random.integers(MAX_SEED)))
        self._start_scoring()

    def play(self, move: Any) -> tuple[Action, float]:
        """Does what `step` does, but leaves the last tic undrawn. Returns that tic's action, and the reward."""
        if not self.action_space.contains(move):
            raise UserError(f"An action is a whole number from 0 to {len(MOVES) - 1}, not {move!r}.")
        game, keeper, reward = self.game, self._keeper, 0.0
        if _SCOREKEEPERS.get(game, keeper) is not keeper:
            raise UserError("Another environment has since taken this game. Give each its own, such as game.fork().")
        for tic, action in enumerate(held(int(move), self._tics_per_step), 1):
            if not game.state.outcome:
                game.skip(action)
                reward += keeper.reward(game.engine.standing())
            if game.state.outcome:
                break
            # The lower levels draw from the frame before, so they need every one.
            if tic < self._tics_per_step and game.grounding != "materials" and not self.is_real:
                Game.draw_together([game], [action])
        return action, reward

    def ending(self) -> tuple[bool, bool]:
        """Returns Gymnasium's `terminated` and `truncated`."""
        state = self.game.state
        return bool(state.outcome), not state.outcome and state.tic >= self._max_tics

    def info(self) -> Info:
        """Holds only plain values, since trainers copy, compare and pickle it."""
        return {"state": json.loads(self.game.state.to_json()), "totals": dict(self._keeper.totals)}

    def _start_scoring(self) -> None:
        self._keeper = _SCOREKEEPERS[self.game] = Scorekeeper(self.game.engine.standing(), self._weights)
