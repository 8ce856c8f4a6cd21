"""One game, drawn under several settings at once."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from logic.engines.vizdoom.engine import VizdoomEngine
from logic.io.errors import UserError
from logic.wad.level import read_level
from logic.world.action import Action, read_actions
from logic.world.state import WorldState
from renderer.conditions.history import Frame, Tic
from renderer.conditions.pixel_fields import appearance_image
from renderer.models.world_model import as_frame_model, find_class
from renderer.stream import Drawing, Stream
from training.evaluation.baselines import (
    APPEARANCE,
    COPY_LAST,
    FROZEN,
    GREY,
    GREY_FRAME,
    MOSAIC,
    WAD_TEXTURES,
    WadTexturer,
    mosaic,
)
from training.evaluation.places import Pose
from training.evaluation.settings import DEFAULT, EvalConfig, Setting
from training.record.console_events import keep_alive_commands

Drawings = dict[str, Drawing]  # by the name of their setting
_ACTIONS = Path(__file__).with_name("actions")
_TICS_TO_STOP, _TICS_TO_STAND = 70, 12  # for a run's momentum to die; for the eye to rise and a pickup's flash to fade
_read_level, _read_actions = lru_cache(1)(read_level), lru_cache(1)(read_actions)  # suites open a map many times


class Rollout:
    """Plays one ViZDoom game, and draws each tic under every setting, beside ViZDoom's own frame."""

    def __init__(
        self,
        config: EvalConfig,
        map_name: str,
        settings: Sequence[Setting] = (),
        setup: Sequence[str] = (),
        actions: Path | None = None,
    ) -> None:
        self._actions = actions
        (self.wads, self.pipeline), self._sampling, self._hide = config.open(), config.sampling, config.hide
        self.engine = VizdoomEngine(self.wads, self.pipeline.art, _read_level(self.wads, map_name), setup=setup)
        self.streams = {setting.name: self.open_stream(setting) for setting in settings or config.settings}
        self.last_truth, self.last_state = self.truth, self.state
        self.constants = {GREY: GREY_FRAME, FROZEN: self.truth}  # what a model has to beat, in every table

    @property
    def state(self) -> WorldState:
        return self.engine.state

    @property
    def truth(self) -> Frame:
        return self.engine.reference_frame()

    def open_stream(self, setting: Setting) -> Stream:
        own = as_frame_model(find_class(setting.external)) if setting.external else None
        level = own.spec.level if own else setting.grounding
        hide = *self._hide, *setting.hidden
        stream = self.pipeline.open_stream(level, 0, setting.repair, setting.memory, self._sampling, own, hide)
        stream.appearance = self.pipeline.dreams.cover(self.state.level, setting.dream)
        return stream

    def skip(self, action: Action, commands: Sequence[str] = ()) -> None:
        """Plays a tic that no stream draws or sees."""
        self.last_truth, self.last_state = self.truth, self.state
        if outcome := self.engine.step(action, commands).outcome:
            raise UserError(f"The player {outcome} at tic {self.state.tic} of {self.state.map}, which ends the test.")

    def step(self, action: Action, commands: Sequence[str] = ()) -> Drawings:
        self.skip(action, commands)
        return self._draw(action)

    def step_until_outcome(self, action: Action, commands: Sequence[str] = ()) -> Drawings | None:
        self.last_truth, self.last_state = self.truth, self.state
        return None if self.engine.step(action, commands).outcome else self._draw(action)

    def _draw(self, action: Action) -> Drawings:
        streams = list(self.streams.values())
        for stream in streams:
            if stream.model.needs_first_frame and not stream.history.past:
                gbuffer = self.pipeline.rasterizer.draw(self.last_state)
                stream.show(self.last_truth, Tic(self.last_state, Action(), gbuffer))
        drawings = self.pipeline.draw(streams, [self.state] * len(streams), [action] * len(streams))
        return dict(zip(self.streams, drawings, strict=True))

    def show(self, action: Action, commands: Sequence[str] = ()) -> None:
        """Plays a tic, and gives every stream ViZDoom's frame as history."""
        self.skip(action, commands)
        gbuffer = self.pipeline.rasterizer.draw(self.state)
        for stream in self.streams.values():
            stream.show(self.truth, Tic(self.state, action, gbuffer))

    def script(self, tics: int) -> Iterator[tuple[Action, list[str]]]:
        """The map's committed actions, with the commands that keep the player alive and armed."""
        for action in _read_actions(self._actions or _ACTIONS / f"{self.state.map}.jsonl")[:tics]:
            yield action, keep_alive_commands(self.state)

    def jump(self, pose: Pose) -> None:
        """Puts the player at rest in `pose`. To the streams it is a teleport."""
        warp = [f"warp {pose.x:.0f} {pose.y:.0f}"]
        for _ in range(_TICS_TO_STOP):
            self.skip(Action(), warp)
            if not self.engine.process.number("VELOCITY_X") and not self.engine.process.number("VELOCITY_Y"):
                break
        self.skip(Action(turn=(pose.angle - self.state.player.angle + 180) % 360 - 180), warp)
        for _ in range(_TICS_TO_STAND):
            self.skip(Action())

    def remove_monsters(self) -> None:
        self.skip(Action(), sorted({f"remove {actor.kind}" for actor in self.state.actors if actor.monster}))

    def baselines(self, drawings: Drawings) -> dict[str, Frame]:
        gbuffer = self.pipeline.rasterizer.draw(self.state)  # not a drawing's: a faulty renderer must not lower the bar
        pictures = {COPY_LAST: self.last_truth, MOSAIC: mosaic(self.truth), WAD_TEXTURES: self._texturer.paint(gbuffer)}
        if DEFAULT.name in drawings:
            pictures[APPEARANCE] = appearance_image(drawings[DEFAULT.name].conditions)
        return self.constants | pictures

    def snapshot(self) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        return self.engine.export(), {name: stream.export() for name, stream in self.streams.items()}

    def restore(self, world: dict[str, Any], pictures: dict[str, dict[str, Any]]) -> None:
        self.engine.close()
        self.engine = VizdoomEngine.restored(self.wads, self.pipeline.art, self.engine.level, world)
        gbuffer = self.pipeline.rasterizer.draw(self.state)
        for name, stream in self.streams.items():
            stream.restore(pictures[name], self.state, gbuffer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.engine.close()

    @cached_property
    def _texturer(self) -> WadTexturer:
        return WadTexturer(self.wads, self.pipeline.art)


def frames_of(drawings: Drawings) -> dict[str, Frame]:
    return {name: drawing.frame for name, drawing in drawings.items()}
