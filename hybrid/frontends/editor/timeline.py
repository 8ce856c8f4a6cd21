"""`Timeline`: what has been played, as a world every second and the actions between. The engine replays the rest."""

from dataclasses import dataclass, field, replace
from typing import Any

from hybrid.frontends.editor.draft import Draft
from hybrid.frontends.editor.mirror import engine_of
from hybrid.game.game import Game
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.state import Event

KEPT_SECONDS = 180
_MAX_STRETCHES = 400  # dragging a thing during play begins one every tic


@dataclass(frozen=True)
class Stretch:
    """A world, and the tics that followed it with no edit between them."""

    tic: int
    world: dict[str, Any]
    draft: Draft  # that the world had
    actions: tuple[Action, ...] = ()
    events: tuple[tuple[int, Event], ...] = ()  # each with its tic


@dataclass
class Timeline:
    stretches: list[Stretch] = field(default_factory=list)

    @property
    def first(self) -> int:
        return self.stretches[0].tic

    @property
    def last(self) -> int:
        return self.stretches[-1].tic + len(self.stretches[-1].actions)

    def copy(self) -> "Timeline":
        return Timeline(list(self.stretches))

    def events(self, until: int, most: int) -> list[tuple[int, Event]]:
        """The latest, oldest first."""
        found: list[tuple[int, Event]] = []
        for stretch in reversed(self.stretches):
            found[:0] = [(tic, event) for tic, event in stretch.events if tic <= until]
            if len(found) >= most:
                break
        return found[-most:]

    def mark(self, game: Game, draft: Draft) -> None:
        """Makes the world as it stands the end of the timeline."""
        tic = game.state.tic
        self._cut(tic)
        # Edits within one tic share a stretch. The first stretch holds the events of the start.
        is_shared = bool(self.stretches) and self.stretches[-1].tic == tic
        events = self.stretches.pop().events if is_shared else () if self.stretches else _events(game)
        self.stretches.append(Stretch(tic, engine_of(game).export(), draft, events=events))
        while tic - self.first > KEPT_SECONDS * TICS_PER_SECOND or len(self.stretches) > _MAX_STRETCHES:
            del self.stretches[0]

    def play(self, game: Game, draft: Draft, action: Action) -> None:
        """One tic. Whatever had been played after this moment is dropped."""
        self._cut(game.state.tic)
        if self.stretches[-1].draft is not draft or len(self.stretches[-1].actions) >= TICS_PER_SECOND:
            self.mark(game, draft)
        game.step(action)
        last = self.stretches[-1]
        self.stretches[-1] = replace(last, actions=(*last.actions, action), events=last.events + _events(game))

    def seek(self, game: Game, tic: int) -> Draft:
        """Puts the world as it was at `tic`, and returns the draft that it had then. Nothing is drawn."""
        stretch = next(each for each in reversed(self.stretches) if each.tic <= tic)
        game.restore(replace(game.snapshot(), world=stretch.world))
        for action in stretch.actions[: tic - stretch.tic]:
            game.engine.step(action)
        return stretch.draft

    def _cut(self, tic: int) -> None:
        if self.stretches and self.last > tic:
            *earlier, last = (each for each in self.stretches if each.tic <= tic)
            events = tuple(each for each in last.events if each[0] <= tic)
            self.stretches = [*earlier, replace(last, actions=last.actions[: tic - last.tic], events=events)]


def _events(game: Game) -> tuple[tuple[int, Event], ...]:
    return tuple((game.state.tic, event) for event in game.state.events)
