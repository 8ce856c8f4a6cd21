"""`Workspace`: the map as it is being edited, and the undo stack, on top of a `Session`. It has no window."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from hybrid.frontends.editor.draft import Draft
from hybrid.frontends.editor.mirror import mirror
from hybrid.frontends.editor.wiring import Levels, name_level, rewire
from hybrid.game.game import Game
from hybrid.session.commands import run_command
from hybrid.session.session import Session
from hybrid.session.timeline import Segment, Timeline
from logic.engines.native.world import World
from logic.engines.registry import rules_of
from logic.io.errors import UserError
from logic.wad.art import Art
from logic.wad.mapfile.changes import Changes
from logic.wad.mapfile.document import Document
from logic.wad.stack import WadStack
from logic.world.action import TICS_PER_SECOND, Action

TIMELINE_SECONDS = 180


@dataclass(frozen=True)
class Moment:
    """A change to the running game, such as a kill, may have no opposite. It is undone by going back to before it."""

    segments: tuple[Segment, ...]
    tic: int


class Workspace:
    """Keeps the running world in step with the draft. The timeline's label is the draft that the world has."""

    def __init__(self, game: Game) -> None:
        self.game, self.timeline = game, Timeline(game, TIMELINE_SECONDS, TICS_PER_SECOND)
        self._session = Session(game, timeline=self.timeline)
        self._open()

    def reopen(self, wads: WadStack) -> None:
        """Drops the draft, and begins on the map as these files have it. If they are broken, nothing changes."""
        played, rules = self.game.state.level, self.game.rules
        is_packed = rules and not rules.path and rules == rules_of(self.game.wads)  # the PK3 may now be a copy of it
        name_level(self.game, self._opened.level)  # the game keeps its level if the files turn out to be the same
        try:
            self.game.reload(wads, rules_of(wads) if is_packed else None)
        except UserError:
            name_level(self.game, played)
            raise
        self._open()

    def reload_rules(self) -> None:
        """The draft stays, and so does undo. The rules may name tags and ids that only the draft has."""
        game, wads, draft = self.game, self.game.wads, self.draft
        game.reload(draft.document.wads_with(Changes(draft.changes.things, draft.wiring)))
        game.wads = wads
        self._reapply_draft()

    def _open(self) -> None:
        """Begins on the map that the game has now, with nothing to undo."""
        self.draft = self._opened = Draft(Document(self.game.wads, self.game.state.map), self.game.state.level)
        self._levels = Levels(self._opened)
        self._redo_stack: list[Draft | Moment] = []
        self._undo_stack: list[Draft | Moment] = []
        self._reapply_draft()

    def _reapply_draft(self) -> None:
        """The game has started the map afresh from its file. The draft is carried into it, and time begins again."""
        self.timeline.label = self._opened
        self._gesture: Hashable = None
        self._undo_stack = [step for step in self._undo_stack if isinstance(step, Draft)]
        self._redo_stack = [step for step in self._redo_stack if isinstance(step, Draft)]
        self._apply_draft()
        self.timeline.sync()

    @property
    def world(self) -> World:
        return self.game.engine.editable_world()

    @property
    def art(self) -> Art:
        return self.game.stream.art

    def change(self, draft: Draft, gesture: Hashable = None) -> None:
        """Changes the map. Those in a row with the same `gesture`, such as one drag, are undone together."""
        if draft != self.draft:
            self._rewire(draft)  # first, since the rules may refuse it
            self._push_undo(self.draft, gesture)
            self.draft = draft
            self._apply_draft()

    def edit(self, *edits: Mapping[str, Any], gesture: Hashable = None) -> None:
        """Changes the running game alone, as `Game.edit` does."""
        before = self._now()
        self._edit(*edits)
        self._push_undo(before, gesture)

    def look_from(self, **pose: Any) -> None:
        """Sets the player's `position` or `angle`. Like walking, it is not a thing to undo."""
        self._edit(*({"set": f"player.{name}", "to": value} for name, value in pose.items()))

    def undo(self) -> None:
        self._pop(self._undo_stack, self._redo_stack, "undo")

    def redo(self) -> None:
        self._pop(self._redo_stack, self._undo_stack, "redo")

    def step(self, action: Action) -> None:
        self._check_running()
        self._session.play(action)
        self._session.draw(action)
        self._is_drawn = True

    def seek(self, tic: int) -> None:
        """Goes to another tic of what was played. The map stays as it is now."""
        timeline = self.timeline
        played = next((each for each in reversed(timeline.segments) if each.tic <= tic), timeline.segments[0])
        name_level(self.game, self._levels.of(played.label))  # the replay needs the specials that were there then
        timeline.seek(tic)
        self._apply_draft()

    def restart(self) -> None:
        run_command(self._session, "restart")
        self._reapply_draft()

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
        self.timeline.sync()
        self._is_drawn = False

    def _now(self) -> Moment:
        return Moment(self.timeline.segments, self.game.state.tic)

    def _push_undo(self, before: Draft | Moment, gesture: Hashable) -> None:
        if gesture is None or gesture != self._gesture:
            self._undo_stack.append(before)
        self._gesture, self._redo_stack = gesture, []

    def _pop(self, source: list[Draft | Moment], other: list[Draft | Moment], verb: str) -> None:
        if not source:
            raise UserError(f"There is nothing to {verb}.")
        if isinstance(source[-1], Draft):
            self._rewire(source[-1])
        step, self._gesture = source.pop(), None
        if isinstance(step, Draft):
            other.append(self.draft)
            self.draft = step
            self._apply_draft()
        else:
            other.append(self._now())
            self.timeline.segments = step.segments
            self.seek(step.tic)

    def _rewire(self, draft: Draft) -> None:
        engine, segments = self.game.engine, self.timeline.segments
        rewire(self.game, self._levels.of(draft))
        if self.game.engine is not engine:
            self.timeline.sync()  # which takes a new engine for a new run, although this is the same one
            self.timeline.segments = segments

    def _apply_draft(self) -> None:
        self._rewire(self.draft)
        game, ids = self.game, self.art.ids
        # After a death or an exit the world stands still. It gets the changes once it is scrubbed back or restarted.
        if not game.state.outcome:
            if self.timeline.label.changes != self.draft.changes:
                mirror(game, self.timeline.label, self.draft)
            self.timeline.label = self.draft
        if (rerolls := {ids[name]: seed for name, seed in self.draft.seeds.items() if name in ids}) != game.rerolls:
            game.rerolls = rerolls
        self._is_drawn = False
