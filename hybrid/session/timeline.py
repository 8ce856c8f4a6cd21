"""`Timeline`: what has been played, as checkpoints and the actions between them. The engine replays the rest."""

from dataclasses import dataclass, replace
from typing import Any

from hybrid.game.game import Game
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.state import Event

MAX_SEGMENTS = 400  # dragging a thing in the editor during play begins one every tic


@dataclass(frozen=True)
class Segment:
    """A checkpoint of the world, and the tics that followed it with no edit between them."""

    tic: int
    world: dict[str, Any]  # as `Engine.export` gave it
    label: Any
    actions: tuple[Action, ...] = ()
    events: tuple[tuple[int, Event], ...] = ()  # each with its tic


class Timeline:
    """Holding the rewind key, the editor's scrubber and the editor's undo all go back through `seek`."""

    def __init__(self, game: Game, seconds: int, checkpoint_tics: int) -> None:
        """It keeps the last `seconds` of play. Closer checkpoints make seeking quicker and playing slower."""
        self._game, self.seconds, self._checkpoint_tics = game, seconds, checkpoint_tics
        self.segments: tuple[Segment, ...] = ()
        self.label: Any = None  # is stored with each checkpoint and put back by `seek`; the editor keeps its draft here
        self._engine, self._state = game.engine, game.state  # as the timeline last saw them

    @property
    def first(self) -> int:
        return self.segments[0].tic

    @property
    def last(self) -> int:
        return self.segments[-1].tic + len(self.segments[-1].actions)

    def events(self, until: int, limit: int) -> list[tuple[int, Event]]:
        """The latest events up to a tic, oldest first."""
        found: list[tuple[int, Event]] = []
        for segment in reversed(self.segments):
            found[:0] = [(tic, event) for tic, event in segment.events if tic <= until]
            if len(found) >= limit:
                break
        return found[-limit:]

    def sync(self) -> None:
        """Makes the present the end of the timeline. An edit gets a checkpoint; a restart or a load begins anew."""
        game = self._game
        if game.engine is not self._engine:
            self._engine, self.segments = game.engine, ()
        self._truncate(game.state.tic)
        if not self.segments or game.state is not self._state:
            self._add_checkpoint()

    def play(self, action: Action) -> None:
        """Plays one tic without drawing it. Whatever had been played after this moment is dropped."""
        self.sync()
        if len(self.segments[-1].actions) >= self._checkpoint_tics:
            self._add_checkpoint()
        self._game.skip(action)
        *earlier, last = self.segments
        last = replace(last, actions=(*last.actions, action), events=last.events + self._new_events())
        self.segments, self._state = (*earlier, last), self._game.state

    def seek(self, tic: int) -> None:
        """Puts the world as it was at the nearest tic that is kept. The picture's settings stay; nothing is drawn."""
        game, tic = self._game, min(max(tic, self.first), self.last)
        segment = next(each for each in reversed(self.segments) if each.tic <= tic)
        game.restore(replace(game.snapshot(), world=segment.world))
        for action in segment.actions[: tic - segment.tic]:
            game.skip(action)
        self._engine, self._state, self.label = game.engine, game.state, segment.label

    def _add_checkpoint(self) -> None:
        segments, self._state = list(self.segments), self._game.state
        tic = self._state.tic
        # Edits within one tic share a segment. The first segment holds the events of the start.
        is_shared = bool(segments) and segments[-1].tic == tic
        events = segments.pop().events if is_shared else () if segments else self._new_events()
        segments.append(Segment(tic, self._engine.export(), self.label, events=events))
        oldest = tic - self.seconds * TICS_PER_SECOND
        self.segments = tuple(each for each in segments[-MAX_SEGMENTS:] if each.tic + len(each.actions) >= oldest)

    def _truncate(self, tic: int) -> None:
        if self.segments and self.last > tic:
            *earlier, last = (each for each in self.segments if each.tic <= tic)
            events = tuple(each for each in last.events if each[0] <= tic)
            self.segments = (*earlier, replace(last, actions=last.actions[: tic - last.tic], events=events))

    def _new_events(self) -> tuple[tuple[int, Event], ...]:
        state = self._game.state
        return tuple((state.tic, event) for event in state.events)
