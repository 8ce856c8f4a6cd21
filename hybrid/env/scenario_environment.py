"""`HybridDoom-v0` with a `scenario`: the actions, rewards and endings of ViZDoom's own environment, with our frames."""

import inspect
import itertools
import json
import warnings
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from hybrid.env.frames import check_render_mode, frame_space, wants_real_frames
from hybrid.game.render_stream import RenderStream
from logic.engines.vizdoom.process import Process
from logic.engines.vizdoom.scenario import Scenario
from logic.engines.vizdoom.tracker import Tracker
from logic.io.errors import UserError
from logic.io.limits import MAX_SEED, check_seed, whole_number
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.buttons import Buttons
from renderer.conditions.history import Frame

Info = dict[str, Any]
_PICTURE_SETTINGS = list(inspect.signature(RenderStream).parameters)[1:]
_MOST_PRESSED = 4  # every combination is an action, so there would be thousands


class ScenarioEnv(gymnasium.Env):
    """`picture` holds the arguments of `Game` that concern the picture. The scenario decides all else."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": TICS_PER_SECOND}

    def __init__(
        self,
        scenario: str | Path,
        frames: str = "neural",
        tics_per_step: int = 1,
        max_buttons_pressed: int = 1,
        render_mode: str | None = None,
        seed: int | None = None,
        iwad: str | Path | None = None,
        **picture: Any,
    ) -> None:
        self._tics_per_step = whole_number("tics_per_step", tics_per_step, 1, TICS_PER_SECOND)
        self.metadata = self.metadata | {"render_fps": TICS_PER_SECOND / tics_per_step}
        self.render_mode, is_real = check_render_mode(render_mode), wants_real_frames(frames)
        for name in picture:
            if name not in _PICTURE_SETTINGS:
                raise UserError(f"A scenario has its own map, rules, rewards and time limit, and takes no {name}.")
            if is_real:
                raise UserError(f'{name} is for our picture, so it cannot go with frames="real".')
        self.scenario = Scenario(scenario)
        self._wads = WadStack(self.scenario.wad, iwad or self.scenario.iwad)
        self._level = read_level(self._wads, self.scenario.map)
        self.observation_space = frame_space()
        self.action_space = self._lay_out_actions(
            whole_number("max_buttons_pressed", max_buttons_pressed, 0, _MOST_PRESSED)
        )
        self._stream = None if is_real else RenderStream(self._wads, **picture)
        if self._stream and any(name.startswith("LOOK_") for name in self.scenario.buttons):
            warnings.warn("This scenario can look up and down, and our picture always looks level.", stacklevel=2)
        self._process: Process | None = None
        self._frame: Frame | None = None
        super().reset(seed=None if seed is None else check_seed(seed))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Frame, Info]:
        if options:
            raise UserError(f"A scenario's reset has no option {next(iter(options))!r}.")
        super().reset(seed=seed)
        level, own_seed = self._level, int(self.np_random.integers(0, MAX_SEED + 1, dtype=np.uint32))
        if self._process:
            self._process.new_episode(own_seed)
        else:
            how: Info = {"start": level.borrowed_start, "scenario": self.scenario}
            self._process = Process(self._wads, level.name, self.scenario.skill, own_seed, **how)
        self._buttons, self._action = Buttons(), Action()
        if self._stream:
            self._tracker = Tracker(self._wads, self._stream.art, level)
            self._tracker.process = self._process
            self._tracker.begin(self._process.game.get_episode_time() + 1)
            self._stream = self._stream.started(self._tracker.state, own_seed)
        return self._look(self._process), self._info(self._process)

    def step(self, action: Any) -> tuple[Frame, float, bool, bool, Info]:
        if not (process := self._process):
            raise UserError("This environment has not been reset, or has been closed.")
        values, game, reward = self._values_of(action), process.game, 0.0
        # The tracker has to see every tic.
        for tic, tics in enumerate([1] * self._tics_per_step if self._stream else [self._tics_per_step], 1):
            if game.is_episode_finished():
                break
            process.press(values, tics, self._tracker.questions() if self._stream else ())
            reward += game.get_last_reward()
            if self._stream:
                last, self._action = (
                    self._action,
                    self._buttons.action(dict(zip(self.scenario.buttons, values, strict=True))),
                )
                self._tracker.follow(self._action, last)
                # The lower levels draw from the frame before, so they need every one.
                if tic < self._tics_per_step and self._stream.grounding != "materials":
                    self._look(process)
        ending = game.is_episode_finished(), game.is_episode_timeout_reached()
        return self._look(process), reward, *ending, self._info(process)

    def render(self) -> Any:
        return self._frame.copy() if self.render_mode and self._frame is not None else None

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process = None

    def _lay_out_actions(self, most_pressed: int) -> spaces.Space:
        """In the order of ViZDoom's own environment, so that one agent plays in both."""
        keys, deltas = len(self.scenario.keys), len(self.scenario.deltas)
        chosen = (each for count in range(most_pressed + 1) for each in itertools.combinations(range(keys), count))
        self._combinations = sorted([key in each for key in range(keys)] for each in chosen) if most_pressed else []
        binary: spaces.Space = (
            spaces.Discrete(len(self._combinations)) if most_pressed else spaces.MultiBinary(keys or 1)
        )
        largest = float(np.finfo(np.float32).max)
        continuous = spaces.Box(-largest, largest, (deltas,), np.float32)
        if keys and deltas:
            return spaces.Dict(binary=binary, continuous=continuous)
        return binary if keys else continuous

    def _values_of(self, action: Any) -> list[float]:
        """The value of each of the scenario's buttons."""
        keys, deltas = self.scenario.keys, self.scenario.deltas
        with warnings.catch_warnings(action="ignore"):  # Gymnasium remarks on being given a list
            if not self.action_space.contains(action):
                raise UserError(f"An action here is one of {self.action_space}, not {action!r:.60}.")
        binary, continuous = (action["binary"], action["continuous"]) if keys and deltas else (action, action)
        pressed = (self._combinations[int(binary)] if self._combinations else binary) if keys else ()
        return [*map(float, continuous if deltas else ()), *map(float, pressed)]

    def _look(self, process: Process) -> Frame:
        """ViZDoom has no picture of the tic that ends an episode, so the one before it stands."""
        if self._frame is None or not process.outcome():
            if self._stream:
                (self._frame,) = RenderStream.draw([self._stream], [self._tracker.state], [self._action])
            else:
                self._frame = process.observe().screen
        return self._frame.copy()

    def _info(self, process: Process) -> Info:
        info: Info = {"variables": {name: process.number(name) for name in self.scenario.variables}}
        return info | {"state": json.loads(self._tracker.state.to_json())} if self._stream else info
