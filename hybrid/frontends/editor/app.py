"""`Editor`: the window's loop, its toolbar and its keys."""

import gc
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import pygame
from pygame import Rect
from pygame_gui.elements import UIButton

from hybrid.frontends.editor import choices
from hybrid.frontends.editor.dialogs import Picker
from hybrid.frontends.editor.draft import namespace_of
from hybrid.frontends.editor.event_log import draw_event_log, draw_scrubber, just_fired
from hybrid.frontends.editor.fields import Field, fields_of
from hybrid.frontends.editor.file_actions import FileActions
from hybrid.frontends.editor.inspector import Inspector
from hybrid.frontends.editor.plan import Plan
from hybrid.frontends.editor.pointer import Pointer
from hybrid.frontends.editor.selection import THE_PLAYER, delete, nudge, remaining, type_names
from hybrid.frontends.editor.theme import GAP, PAPER, ROW, button, forget_fonts, render_text
from hybrid.frontends.editor.ui import EditorUi
from hybrid.frontends.editor.view import draw_view
from hybrid.frontends.editor.workspace import Workspace
from hybrid.frontends.warm_up import warm_up
from hybrid.frontends.window.controls import Controls
from hybrid.game.game import Game
from logic.io.errors import UserError
from logic.world.action import TICS_PER_SECOND

_PAUSED_HINT = (
    "Click: select    Shift and click or drag: select more    drag: move, pan or turn    wheel: zoom or raise    "
    "right click: stand there    T: place    P: play"
)
_PLAYING_HINT = "WASD and arrows: move    drag in the view: turn    Ctrl: fire    E: use    1-7: weapon    P: pause"
_INSPECT_EVERY = 7  # tics of play: setting a widget's text is slow
_MOUSE = (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEWHEEL)


class Editor:
    """The editor's window: it routes events to the map, the view and the inspector, and draws them."""

    def __init__(self, game: Game, target: Path | None = None) -> None:
        """`game` has the native engine. Saves go to `target`, or to a name that is asked for."""
        self.workspace, self.ui = Workspace(game), EditorUi()
        self.files = FileActions(self.workspace, self.ui, target)
        self.plan = Plan(self.workspace, self.ui.layout.plan)
        self.pointer = Pointer(self.workspace, self.plan, self.ui.layout, self._pause, self._turn)
        self.is_playing = self.is_closed = self._is_key_for_dialog = False
        self._controls, self._level = Controls(), self.workspace.draft.level
        self._turning = 0.0  # degrees that the mouse adds to the next tic
        self._warned: set[str] = set()
        game.stream.dream_progress = self._show_dreaming
        self._make_widgets()
        warm_up(game.state)

    def run(self) -> None:
        """Runs until the window is closed. If anything else ends it, unsaved changes go to a file of their own."""
        clock = pygame.Clock()
        try:
            while not self.is_closed:
                self.frame()
                clock.tick(TICS_PER_SECOND)
        except BaseException:
            if not self.files.saver.is_saved:
                print(f"The unsaved changes are in {self.files.saver.rescue()}", file=sys.stderr)
            raise

    def frame(self) -> None:
        self.update()
        self.present()
        # After the picture is out, so that making a page of widgets does not hold it up.
        if not self.is_playing or self.workspace.game.state.tic % _INSPECT_EVERY == 0:
            self._inspect()

    def update(self) -> None:
        """Answers the user, and plays a tic if the game is running."""
        for event in pygame.event.get():
            with self._reporting():
                self._handle_event(event)
        with self._reporting():
            self.pointer.follow()
        if not self.ui.dialog:
            with self._reporting():
                self.files.watch()
        self._check_selection()
        action = self._controls.action()
        action, self._turning = replace(action, turn=(action.turn + self._turning + 180) % 360 - 180), 0.0
        if self.is_playing and not self.ui.dialog:
            with self._reporting():
                self.is_playing = False  # unless the step works
                self.workspace.step(action)
                self.is_playing = True
        self._check_selection()

    def present(self) -> None:
        workspace, ui, selection = self.workspace, self.ui, self.pointer.selection
        with self._reporting():
            workspace.draw()
        screen, layout, document = ui.screen, ui.layout, workspace.draft.document
        screen.fill(PAPER)
        self.plan.draw(screen, selection, just_fired(workspace), self.pointer.box)
        draw_view(screen, layout.view, workspace, selection)
        draw_scrubber(screen, layout.scrubber, workspace)
        draw_event_log(screen, layout.event_log, workspace)
        self.buttons["Play"].set_text("Pause" if self.is_playing else "Play")
        ui.manager.update(1 / TICS_PER_SECOND)
        ui.manager.draw_ui(screen)
        ui.draw_status(self._hint())
        name, mark = (
            (self.files.saver.target or self.files.saver.source).name,
            "" if self.files.saver.is_saved else " *",
        )
        title = f"Hybrid Doom editor: {document.name} of {name}{mark}".encode(errors="replace").decode()
        if title != pygame.display.get_caption()[0]:
            pygame.display.set_caption(title)
        pygame.display.flip()

    def close(self) -> None:
        gc.unfreeze()
        forget_fonts()
        pygame.quit()

    def _make_widgets(self) -> None:
        workspace, files, ui = self.workspace, self.files, self.ui
        groups: list[dict[str, Callable[[], object]]] = [
            {"Save": files.save, "Save as": files.save_as, "Export dreams": files.export},
            {"Undo": workspace.undo, "Redo": workspace.redo},
            {"Place a thing": self._choose_thing, "Delete": self._delete, "Player": self._deselect},
            {"Whole map": self.plan.show_all, "Tags": self._toggle_tags},
            {"Play": self._toggle_play, "Back": self._back, "Step": self._step, "Restart": workspace.restart},
        ]
        self.buttons: dict[str, UIButton] = {}
        x, y = ui.layout.toolbar.topleft
        for group in groups:
            for text, action in group.items():
                rect = Rect(x, y, max(render_text(text).width + 2 * GAP, 54), ROW)
                self.buttons[text], x = button(rect, text, ui.manager, None, action), rect.right + 2
            x += 2 * GAP
        self.inspector = Inspector(ui.manager, ui.layout.inspector, workspace, self._choose)
        self._inspect()

    def _inspect(self) -> None:
        self._check_selection()
        self.inspector.show(fields_of(self.workspace, self.pointer.selection))

    def _check_selection(self) -> None:
        """What was selected may have been killed, undone, or left behind with a map that was reloaded."""
        level = self.workspace.draft.level
        left = remaining(self.workspace, self.pointer.selection) if level is self._level else THE_PLAYER
        if level is not self._level or left != self.pointer.selection:
            self._level, self.pointer.selection = level, left
            self.inspector.stop_typing(keep=False)

    def _handle_event(self, event: pygame.Event) -> None:
        ui, dialog = self.ui, self.ui.dialog
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            # The keyboard's own state may be ahead of a click that is still in the queue.
            self.pointer.is_shifted = bool(event.mod & pygame.KMOD_SHIFT)
        if event.type == pygame.KEYDOWN:
            self._is_key_for_dialog = bool(dialog)
        elif event.type == pygame.TEXTINPUT and dialog and not self._is_key_for_dialog:
            return  # the letter of the key that opened it
        if event.type == pygame.QUIT:
            self._quit()
        elif event.type == pygame.VIDEORESIZE:
            ui.fit()
            self.plan.rect, self.pointer.layout = ui.layout.plan, ui.layout
            self._make_widgets()
        elif event.type == pygame.KEYUP:
            self._controls.feed(event)
        elif event.type == pygame.MOUSEBUTTONDOWN and not dialog:
            self.inspector.before_click(event.pos)
            if ui.layout.inspector.collidepoint(event.pos):
                self._inspect()  # its fields may be a few tics old
        ui.manager.process_events(event)
        if dialog:
            self.pointer.end_drag()
            if dialog.is_open:
                dialog.feed(event)
            return
        self.inspector.feed(event)
        if event.type in _MOUSE:
            self.pointer.feed(event)
        elif event.type == pygame.KEYDOWN and not self.inspector.is_typing:
            self._handle_key(event)
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE:
            self.inspector.stop_typing(keep=False)
        self._check_selection()

    def _handle_key(self, event: pygame.Event) -> None:
        workspace, files, is_shifted = self.workspace, self.files, event.mod & pygame.KMOD_SHIFT
        keys: dict[int, Callable[[], object]] = {
            pygame.K_p: self._toggle_play,
            pygame.K_PERIOD: self._step,
            pygame.K_COMMA: self._back,
            pygame.K_HOME: workspace.restart,
            pygame.K_DELETE: self._delete,
            pygame.K_BACKSPACE: self._delete,
            pygame.K_PAGEUP: partial(nudge, workspace, self.pointer.selection, 1),
            pygame.K_PAGEDOWN: partial(nudge, workspace, self.pointer.selection, -1),
            pygame.K_ESCAPE: self._deselect,
            pygame.K_t: self._choose_thing,
            pygame.K_f: self.plan.show_all,
        }
        # In play Ctrl fires, and S backs away.
        if event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI) and not self.is_playing:
            keys = {
                pygame.K_s: files.save_as if is_shifted else files.save,
                pygame.K_z: workspace.redo if is_shifted else workspace.undo,
                pygame.K_y: workspace.redo,
                pygame.K_q: self._quit,
            } | {key: keys[key] for key in (pygame.K_PERIOD, pygame.K_p)}
        if event.key in keys:
            keys[event.key]()
        else:
            self._controls.feed(event)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """A mistake or a warning goes to the status line, and the editor carries on."""
        with warnings.catch_warnings(record=True) as caught:
            try:
                yield
            except UserError as error:
                self.ui.say(str(error), is_error=True)
        # A restart repeats those about the map.
        if unseen := [text for each in caught if (text := str(each.message)) not in self._warned]:
            self._warned.update(unseen)
            self.ui.say(" ".join(unseen), is_error=True)

    def _hint(self) -> str:
        if (placing := self.pointer.placing) is not None:
            return f"Click on the map to place a {type_names(self.workspace).get(placing, placing)}. Esc stops."
        if outcome := self.workspace.game.state.outcome:
            return f"The player has {outcome}, so the world stands still. Scrub back, or restart with Home."
        return _PLAYING_HINT if self.is_playing else _PAUSED_HINT

    def _choose(self, field: Field) -> None:
        assert field.change
        if field.address:
            title, offered = "Materials", choices.materials(self.workspace, namespace_of(field.address), field.change)
        elif field.options:
            title, offered = field.label.capitalize(), choices.described(field.options(), field.change)
        else:
            title, offered = "Things", choices.thing_types(self.workspace, field.change)
        self.ui.open(Picker, title, offered)

    def _choose_thing(self) -> None:
        self.ui.open(Picker, "Things", choices.thing_types(self.workspace, partial(setattr, self.pointer, "placing")))

    def _delete(self) -> None:
        delete(self.workspace, self.pointer.selection)

    def _deselect(self) -> None:
        self.pointer.selection, self.pointer.placing = THE_PLAYER, None

    def _toggle_tags(self) -> None:
        self.plan.shows_tags = not self.plan.shows_tags

    def _toggle_play(self) -> None:
        self.is_playing = not self.is_playing

    def _pause(self) -> None:
        self.is_playing = False

    def _turn(self, degrees: float) -> None:
        if self.is_playing:
            self._turning += degrees
        else:
            self.workspace.look_from(angle=self.workspace.game.state.player.angle + degrees)

    def _step(self) -> None:
        """Replays the next tic if there is one. Otherwise it plays a new one, with the keys that are held."""
        self._pause()
        if (tic := self.workspace.game.state.tic) < self.workspace.timeline.last:
            self.workspace.seek(tic + 1)
        else:
            self.workspace.step(self._controls.action())

    def _back(self) -> None:
        self._pause()
        self.workspace.seek(self.workspace.game.state.tic - 1)

    def _quit(self) -> None:
        self.files.confirm_discard("", partial(setattr, self, "is_closed", True))

    def _show_dreaming(self, materials: list[int]) -> Iterable[int]:
        for done, material in enumerate(materials):
            self.ui.say(f"Dreaming: {done} of {len(materials)} tiles")
            self.ui.draw_status("")
            pygame.event.pump()
            pygame.display.flip()
            yield material
        self.ui.say("")
