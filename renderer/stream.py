"""One sequence of frames: its settings, history, surface memory and repair."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from logic.world.action import Action
from logic.world.camera import HEIGHT, WIDTH
from logic.world.decor import ISOMETRIC
from logic.world.state import WorldState
from renderer.appearance.look_up import Appearance
from renderer.appearance.memory import SurfaceMemory
from renderer.conditions.builder import Conditions, build_conditions
from renderer.conditions.channels import CHANNELS
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import CONTEXT, Frame, History
from renderer.conditions.vector import is_plain
from renderer.gbuffer.pixels import GBuffer
from renderer.repair import recovery
from renderer.repair.counters import CounterRepair


@dataclass
class Tally:
    repairs: int = 0  # counters redrawn
    restarts: int = 0  # times that history started again from the state
    strikes: int = 0  # checks in a row that the picture has failed


@dataclass
class Stream:
    appearance: Appearance
    grounding: Grounding
    random: np.random.Generator
    memory: SurfaceMemory | None = None
    counters: CounterRepair | None = None
    recovers: bool = False
    history: History | None = None
    tally: Tally = field(default_factory=Tally)
    context: int = CONTEXT

    def prepare(self, state: WorldState, action: Action, gbuffer: GBuffer) -> Conditions:
        level = self.begin(state)
        return build_conditions(level, state, action, gbuffer, self.history, self.appearance, self.memory, self.context)

    def begin(self, state: WorldState) -> Grounding:
        """Drops a history that does not lead to `state`, and returns the level that its frame is drawn at."""
        if self.history and self.history.state.level is not state.level:
            self.forget()
        camera = state.decor.camera
        # History is carried forward in perspective, which an isometric view has not.
        if self.history and (camera == ISOMETRIC or self.history.state.decor.camera != camera):
            self.history = None
        lost = self.history and (
            self.tally.strikes >= recovery.STRIKES or recovery.has_jumped(self.history.state, state)
        )
        if self.recovers and lost:
            self.history, self.tally.strikes = None, 0
            self.tally.restarts += 1
        # The lower levels cannot draw from nothing, so a first frame is drawn from all that the state gives.
        return self.grounding if self.history else Grounding.MATERIALS

    def finish(self, frame: Frame, state: WorldState, action: Action, gbuffer: GBuffer, conditions: Conditions) -> None:
        """Repairs a sampled frame in place, and makes it the latest in history."""
        if self.counters:
            self.tally.repairs += self.counters.repair(frame, state)
        if self.is_checked(state):
            self.judge(recovery.disagrees(frame, self._expected(gbuffer, conditions)))
        self._keep(frame, state, action, gbuffer, conditions, real=False)

    def show(self, frame: Frame, state: WorldState, action: Action, gbuffer: GBuffer) -> None:
        """Takes a recorded frame in place of a sampled one. Training and evaluation do; play never does."""
        self._keep(frame, state, action, gbuffer, None, real=True)

    def is_checked(self, state: WorldState) -> bool:
        return self.recovers and state.tic % recovery.CHECK_EVERY == 0 and recovery.can_be_checked(state)

    def judge(self, failed: bool) -> None:
        self.tally.strikes = self.tally.strikes + 1 if failed else 0

    def remembers(self, state: WorldState) -> bool:
        # A flash would be remembered as paint.
        return self.memory is not None and self.grounding >= Grounding.GEOMETRY and is_plain(state.player)

    @property
    def trusts_conditions(self) -> bool:
        """Whether they hold an appearance to check a frame against."""
        return self.grounding == Grounding.MATERIALS or (self.grounding == Grounding.GEOMETRY and bool(self.memory))

    def push(self, frame: Frame, state: WorldState, action: Action, gbuffer: GBuffer, real: bool = False) -> None:
        past = self.history
        earlier = ((past.before_last, past.action), *past.earlier)[: max(self.context - CONTEXT, 0)] if past else ()
        self.history = History(frame, past.last if past else frame, state, action, gbuffer, real, earlier=earlier)

    def forget(self) -> None:
        self.history, self.tally.strikes = None, 0
        if self.memory:
            self.memory.clear()

    def export(self) -> dict[str, Any]:
        """All that the next frames depend on but the state and the appearance: arrays, and values for JSON."""
        saved = {
            "grounding": self.grounding.label,
            "repair": self.recovers,
            "memory": self.memory is not None,
            "random": self.random.bit_generator.state,
            "tally": asdict(self.tally),
        }
        if past := self.history:
            frames = np.stack([past.last, past.before_last, *(frame for frame, _ in past.earlier)])
            saved |= {"frames": frames, "action": asdict(past.action)}
            if past.earlier:
                saved["earlier_actions"] = [asdict(action) for _, action in past.earlier]
        if self.memory:
            saved |= {f"memory/{name}": array for name, array in self.memory.export().items()}
        return saved

    def restore(self, saved: dict[str, Any], state: WorldState, gbuffer: GBuffer) -> None:
        self.random.bit_generator.state, self.tally, self.history = saved["random"], Tally(**saved["tally"]), None
        if "frames" in saved:
            last, before_last, *frames = saved["frames"].reshape(-1, HEIGHT, WIDTH, 3).astype(np.uint8)
            earlier = tuple(zip(frames, (Action(**each) for each in saved.get("earlier_actions", ())), strict=True))
            self.history = History(last, before_last, state, Action(**saved["action"]), gbuffer, earlier=earlier)
        if self.memory:
            self.memory.restore({name[len("memory/") :]: saved[name] for name in saved if name.startswith("memory/")})

    def _expected(self, gbuffer: GBuffer, conditions: Conditions) -> np.ndarray:
        if self.trusts_conditions:
            return conditions.pixels
        learned = np.zeros((HEIGHT, WIDTH, CHANNELS), np.uint8)
        self.appearance.look_up(gbuffer, learned)
        return learned

    def _keep(
        self,
        frame: Frame,
        state: WorldState,
        action: Action,
        gbuffer: GBuffer,
        conditions: Conditions | None,
        real: bool,
    ) -> None:
        if self.memory and self.remembers(state):
            is_first = self.grounding == Grounding.GEOMETRY and not self.history  # and so was drawn at `materials`
            if is_first or conditions is None:
                self.memory.remember(frame, gbuffer)
            elif conditions.has_unknown_surfaces:
                self.memory.remember(frame, gbuffer, conditions.pixels)
        self.push(frame, state, action, gbuffer, real)
