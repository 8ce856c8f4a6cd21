"""`EditorUi`: the screen, its widgets' manager, the dialog that is open, and the status line."""

import time
from collections.abc import Callable
from typing import Any

import pygame
from pygame_gui import UIManager

from hybrid.frontends.editor.dialogs import Dialog
from hybrid.frontends.editor.theme import DIM, ERROR, FIRST_SIZE, GAP, INK, MIN_SIZE, PAPER, THEME, Layout, render_text

_NOTICE_SECONDS, _ERROR_SECONDS = 5.0, 12.0


class EditorUi:
    """What all of the editor's parts draw on, open dialogs in and report to."""

    def __init__(self) -> None:
        pygame.display.init()
        pygame.font.init()
        room = pygame.display.get_desktop_sizes()[0]
        size = [max(min(wanted, most), least) for wanted, most, least in zip(FIRST_SIZE, room, MIN_SIZE, strict=True)]
        self.screen = pygame.display.set_mode(size, pygame.RESIZABLE)
        self.manager = UIManager(self.screen.size, THEME, enable_live_theme_updates=False)
        self.layout = Layout.of(self.screen.size)
        self._dialog: Dialog | None = None
        self.say("")

    @property
    def dialog(self) -> Dialog | None:
        return self._dialog if self._dialog and self._dialog.is_open else None

    def open(self, kind: Callable[..., Dialog], *arguments: Any) -> None:
        if self.dialog:
            self.dialog.close()
        self._dialog = kind(self.manager, *arguments)

    def fit(self) -> None:
        """Lays the screen out for a new window size, and removes every widget."""
        self.layout, self._dialog = Layout.of(self.screen.size), None
        self.manager.set_focus_set(None)
        self.manager.set_window_resolution(self.screen.size)
        self.manager.clear_and_reset()

    def say(self, notice: str, is_error: bool = False) -> None:
        self.notice, self._colour = notice, ERROR if is_error else INK
        self._until = time.monotonic() + (_ERROR_SECONDS if is_error else _NOTICE_SECONDS)

    def draw_status(self, hint: str) -> None:
        """A long notice grows upwards, over whatever is there."""
        rect, shows_notice = self.layout.status, bool(self.notice) and time.monotonic() < self._until
        words = (
            render_text(self.notice, self._colour, 14, rect.w - 2 * GAP) if shows_notice else render_text(hint, DIM, 13)
        )
        top = min(rect.y, rect.bottom - words.height - GAP)
        self.screen.fill(PAPER, (0, top, rect.w, rect.bottom - top))
        self.screen.blit(words, (GAP, top + 3))
