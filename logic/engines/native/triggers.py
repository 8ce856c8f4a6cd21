"""The designer's triggers. What one does can set off others in the same tic."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from logic.engines.native.editing import Editor
from logic.engines.native.paths import pick_sectors
from logic.engines.native.world import World
from logic.io.errors import UserError, suggest
from logic.rules.schema import Trigger
from logic.world.state import Event

_MAX_ROUNDS, _MAX_REFIRES = 100, 1000  # in one tic: of triggers setting off triggers, and of firings in those rounds


@dataclass
class TriggerState:
    """What is remembered of one trigger during a level."""

    was_true: bool = False
    is_off: bool = False
    has_failed: bool = False


class Triggers:
    """Runs a level's triggers at the end of each tic."""

    def __init__(self, world: World, editor: Editor, file: str) -> None:
        self._world, self._editor, self._file = world, editor, file
        level = world.level.name.lower()
        self._triggers = {n: each for n, each in enumerate(world.rules.triggers, 1) if each.map in ("", level)}
        self.watches = {number: TriggerState() for number in self._triggers}
        for number, trigger in self._triggers.items():
            world.event = None if trigger.on in (None, "timer") else Event(str(trigger.on))
            self._check(f"triggers[{number}]", trigger)
        world.event = None

    def run(self) -> None:
        if self._triggers:
            self._editor.is_in_play = self._world.tic > 0
            self._run_rounds()
            self._world.event, self._editor.is_in_play = None, False

    def _run_rounds(self) -> None:
        world, seen = self._world, 0
        refires = dict.fromkeys(self._triggers, 0)
        for round_number in range(_MAX_ROUNDS + len(self._triggers) + 1):
            events, seen, fired = world.events[seen:], len(world.events), []
            for number, trigger in self._triggers.items():
                for world.event in self._causes(trigger, events, is_first=not round_number):
                    if self._try(number, trigger):
                        fired.append(number)
                        refires[number] += round_number > 0
                        if refires[number] > _MAX_REFIRES:
                            self._stop([number])
            if not fired:
                return
        self._stop(fired)

    def _causes(self, trigger: Trigger, events: list[Event], is_first: bool) -> Sequence[Event | None]:
        """This round's events that match the trigger. A timer has none, and a bare condition is checked each round."""
        if trigger.on is None:
            return [None]
        if trigger.on != "timer":
            return [event for event in events if event.type == trigger.on and self._matches(trigger, event)]
        since = self._world.tic - (trigger.after or trigger.every or 0)
        return [None] * (is_first and (since == 0 or bool(since > 0 and trigger.every and since % trigger.every == 0)))

    def _matches(self, trigger: Trigger, event: Event) -> bool:
        if any(getattr(trigger, key) not in (None, getattr(event, key)) for key in ("kind", "sector", "line")):
            return False
        terrain = self._world.terrain
        is_in_tagged = trigger.tag is None or event.sector in self._world.level.tags[trigger.tag]
        return is_in_tagged or (event.line is not None and terrain.lines[event.line].tag == trigger.tag)

    def _try(self, number: int, trigger: Trigger) -> bool:
        watch = self.watches[number]
        if watch.is_off:
            return False
        is_true = False
        with self._skipping_failures(number):
            is_true = trigger.when is None or bool(self._editor.evaluate(trigger.when))
        was_true, watch.was_true = watch.was_true, is_true
        if not is_true or (was_true and trigger.on is None):
            return False
        watch.is_off = trigger.once
        self._world.emit("trigger", text=trigger.name or f"triggers[{number}]")
        for edit in trigger.do:
            with self._skipping_failures(number):
                self._editor.make(edit)
        return True

    @contextmanager
    def _skipping_failures(self, number: int) -> Iterator[None]:
        """Skips an edit that fails in play, and warns of it once."""
        try:
            yield
        except UserError as error:
            if not self.watches[number].has_failed:
                self.watches[number].has_failed = True
                warnings.warn(f"{self._file}: {self._name(number)}: {error} That was skipped.", stacklevel=1)

    def _stop(self, numbers: list[int]) -> None:
        for number in dict.fromkeys(numbers):
            self.watches[number].is_off = True
            self._world.emit("stopped", text=self._name(number))
            warnings.warn(
                f"{self._file}: {self._name(number)} sets itself off for ever, so it was stopped.", stacklevel=1
            )

    def _name(self, number: int) -> str:
        name = self._triggers[number].name
        return f"triggers[{number}]" + (f" ({name!r})" if name else "")

    def _check(self, where: str, trigger: Trigger) -> None:
        world, key = self._world, ""
        defined = [edit.define for each in world.rules.triggers for edit in each.do if edit.define]
        kinds = [*world.rules.weapons] if trigger.on == "fire" else [*world.rules.actors, *defined]
        try:
            if (key := "kind") and trigger.kind is not None and trigger.kind not in kinds:
                raise UserError(f"there is no {trigger.kind!r}.{suggest(trigger.kind, kinds)}")
            if (key := "sector") and trigger.sector is not None:
                pick_sectors(world, trigger.sector)
            if (key := "tag") and trigger.tag is not None and trigger.tag not in world.level.lines["tag"]:
                pick_sectors(world, tag=trigger.tag)
            if (key := "line") and not 0 <= (trigger.line or 0) < len(world.terrain.lines):
                raise UserError(f"{world.level.name} has no line {trigger.line}.")
            if (key := "when") and trigger.when is not None:
                self._editor.check_expression(trigger.when)
            for number, edit in enumerate(trigger.do, 1):
                key = f"do[{number}]"
                self._editor.check(edit)
        except UserError as error:
            raise UserError(f"{self._file}: {where}.{key}: {error}") from None
