"""Runs time backwards. Past states are only drawn; the engine is put back once, when the key is let go."""

from collections import deque
from dataclasses import dataclass, replace
from typing import Any

from hybrid.game.game import Game
from logic.engines.native.engine import NativeEngine
from logic.engines.vizdoom.replay import export_log, export_tracker
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.state import WorldState
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.stream import Stream

SECONDS, _KEPT_EVERY, _PACE = 20, 70, 2  # that can be gone back; tics between the engine's exports; tics a frame


@dataclass(frozen=True)
class _Moment:
    state: WorldState
    world: dict[str, Any]  # the latest export before it, without ViZDoom's log
    world_tic: int
    actions: tuple[Action, ...]  # from there to it


class Rewinder:
    def __init__(self, game: Game) -> None:
        self._game, self._engine = game, game.engine
        self._moments: deque[_Moment] = deque(maxlen=SECONDS * TICS_PER_SECOND)
        self._stream: Stream | None = None

    @property
    def state(self) -> WorldState:
        """The one that is shown."""
        return self._moments[-1].state if self._stream else self._game.state

    def before_tic(self) -> None:
        engine = self._game.engine
        if engine is not self._engine:
            self._engine = engine
            self._moments.clear()
        latest = self._moments[-1] if self._moments else None
        if not latest or latest.state is not engine.state or len(latest.actions) >= _KEPT_EVERY:
            world = engine.export() if isinstance(engine, NativeEngine) else export_tracker(engine)
            self._moments.append(_Moment(engine.state, world, engine.state.tic, ()))

    def after_tic(self, action: Action) -> None:
        latest = self._moments[-1]
        self._moments.append(replace(latest, state=self._game.state, actions=(*latest.actions, action)))

    def step_back(self) -> Frame:
        game = self._game
        if not self._stream:
            self.before_tic()
            self._stream = game.pipeline.open_stream(Grounding.MATERIALS, memory=False)
            self._stream.appearance = game.appearance
        for _ in range(min(_PACE, len(self._moments) - 1)):
            self._moments.pop()
        return game.pipeline.draw([self._stream], [self.state], [Action()])[0].frame

    def let_go(self) -> None:
        game, stream, self._stream = self._game, self._stream, None
        if not stream or self._moments[-1].state is game.state:
            return
        moment, engine = self._moments[-1], game.engine
        log = {} if isinstance(engine, NativeEngine) else export_log(engine.log[: moment.world_tic])
        game.restore(replace(game.snapshot(), world=moment.world | log))
        for action in moment.actions:
            game.skip(action)
        self._engine, self._moments[-1] = game.engine, replace(moment, state=game.state)
        game.redraw()
