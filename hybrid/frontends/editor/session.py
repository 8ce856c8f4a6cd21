"""`Session`: a draft, the game that shows it, and the way back through edits and through time. It has no window."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from hybrid.frontends.editor.draft import Draft
from hybrid.frontends.editor.mirror import engine_of, mirror
from hybrid.frontends.editor.timeline import Timeline
from hybrid.game.game import Game
from logic.engines.native.world import World
from logic.io.errors import UserError
from logic.wad.mapfile.document import Document
from logic.world.action import Action


@dataclass(frozen=True)
class Moment:
    """A change to the running game, such as a kill, may have no opposite. It is undone by going back to before it."""

    timeline: Timeline
    tic: int


class Session:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.open()

    def open(self) -> None:
        """Begins on the map that the game has now, with nothing to undo."""
        self.draft = self._opened = Draft(Document(self.game.wads, self.game.state.map), self.game.state.level)
        self._undone: list[Draft | Moment] = []
        self._done: list[Draft | Moment] = []
        self.adopt_world()

    def adopt_world(self) -> None:
        """The game has started the map afresh from its file. The draft is carried into it, and time begins again."""
        self._mirrored, self.timeline = self._opened, Timeline()
        self._gesture: Hashable = None
        self._done = [step for step in self._done if isinstance(step, Draft)]
        self._undone = [step for step in self._undone if isinstance(step, Draft)]
        self._catch_up()
        self.timeline.mark(self.game, self._mirrored)

    @property
    def world(self) -> World:
        return engine_of(self.game).world

    def change(self, draft: Draft, gesture: Hashable = None) -> None:
        """Changes the map. Those in a row with the same `gesture`, such as one drag, are undone together."""
        if draft != self.draft:
            self._note(self.draft, gesture)
            self.draft = draft
            self._catch_up()

    def edit(self, *edits: Mapping[str, Any], gesture: Hashable = None) -> None:
        """Changes the running game alone, as `Game.edit` does."""
        before = self._now()
        self._edit(*edits)
        self._note(before, gesture)

    def look_from(self, **pose: Any) -> None:
        """Sets the player's `position` or `angle`. Like walking, it is not a thing to undo."""
        self._edit(*({"set": f"player.{name}", "to": value} for name, value in pose.items()))

    def undo(self) -> None:
        self._take(self._done, self._undone, "undo")

    def redo(self) -> None:
        self._take(self._undone, self._done, "redo")

    def step(self, action: Action) -> None:
        self._check_running()
        self.timeline.play(self.game, self.draft, action)
        self._is_drawn = True

    def seek(self, tic: int) -> None:
        """Goes to another tic of what was played. The map stays as it is now."""
        self._mirrored = self.timeline.seek(self.game, min(max(tic, self.timeline.first), self.timeline.last))
        self._catch_up()

    def restart(self) -> None:
        self.game.restart()
        self.adopt_world()

    def draw(self) -> None:
        """Has the model draw the world, unless its latest frame shows that already."""
        if not self._is_drawn:
            self.game.redraw()
            self._is_drawn = True

    def _check_running(self) -> None:
        if outcome := self.game.state.outcome:
            raise UserError(f"The player has {outcome}. Scrub back, or restart with Home.")

    def _edit(self, *edits: Mapping[str, Any]) -> None:
        self._check_running()
        self.game.edit(*edits)
        self.timeline.mark(self.game, self.draft)
        self._is_drawn = False

    def _now(self) -> Moment:
        return Moment(self.timeline.copy(), self.game.state.tic)

    def _note(self, before: Draft | Moment, gesture: Hashable) -> None:
        if gesture is None or gesture != self._gesture:
            self._done.append(before)
        self._gesture, self._undone = gesture, []

    def _take(self, source: list[Draft | Moment], other: list[Draft | Moment], verb: str) -> None:
        if not source:
            raise UserError(f"There is nothing to {verb}.")
        step, self._gesture = source.pop(), None
        if isinstance(step, Draft):
            other.append(self.draft)
            self.draft = step
            self._catch_up()
        else:
            other.append(self._now())
            self.timeline = step.timeline
            self.seek(step.tic)

    def _catch_up(self) -> None:
        game, ids = self.game, self.game.pipeline.art.ids
        # After a death or an exit the world stands still. It gets the changes once it is scrubbed back or restarted.
        if not game.state.outcome:
            if self._mirrored.changes != self.draft.changes:
                mirror(game, self._mirrored, self.draft)
            self._mirrored = self.draft
        if (rerolls := {ids[name]: seed for name, seed in self.draft.seeds.items() if name in ids}) != game.rerolls:
            game.rerolls = rerolls
        self._is_drawn = False
