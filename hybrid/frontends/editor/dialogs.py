"""Windows that take the whole editor's attention: a question, and a picker with previews."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import pygame
from pygame import Rect
from pygame_gui import UI_TEXT_ENTRY_CHANGED, UI_TEXT_ENTRY_FINISHED, UIManager
from pygame_gui.elements import UIButton, UIImage, UITextEntryLine, UIWindow

from hybrid.frontends.editor.theme import DIM, GAP, INK, PANEL, PAPER, ROW, button, render_text

_MARGIN, _FRAME = 2 * GAP, (4, 32)  # the frame is what a window's border and title take of its size
_QUESTION_WIDTH, _BUTTON_WIDTH = 680, 130
_COLUMNS, _ROWS, _CELL, _PICTURE = 8, 4, (112, 104), 80


class Dialog:
    """A modal window. While one is open, it takes all input."""

    def __init__(self, manager: UIManager, title: str, size: tuple[int, int], answers: Mapping[str, Callable]) -> None:
        """Each answer is a button, which closes the dialog and then acts. Cancel, or Escape, only closes it."""
        rect = Rect(0, 0, size[0] + 2 * _MARGIN + _FRAME[0], size[1] + ROW + 3 * _MARGIN + _FRAME[1])
        rect.center = Rect((0, 0), manager.window_resolution).center
        self._manager, self._title, self._window = manager, title, UIWindow(rect, manager, title)
        self._window.set_blocking(True)
        self.buttons: dict[str, UIButton] = {}
        for place, (text, action) in enumerate(reversed({**answers, "Cancel": lambda: None}.items()), 1):
            where = Rect(size[0] + 2 * _MARGIN - place * (_BUTTON_WIDTH + _MARGIN), size[1] + 2 * _MARGIN, 0, 0)
            where.size = _BUTTON_WIDTH, ROW
            self.buttons[text] = button(where, text, manager, self._window, partial(self._finish, action))

    @property
    def is_open(self) -> bool:
        return self._window.alive()

    def feed(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE:
            self.close()

    def close(self) -> None:
        self._manager.set_focus_set(None)
        self._window.kill()

    def _finish(self, action: Callable[[], object]) -> None:
        self.close()
        action()

    def _entry(self, y: int, width: int, text: str) -> UITextEntryLine:
        entry = UITextEntryLine(Rect(_MARGIN, y, width, ROW), self._manager, self._window, initial_text=text)
        self._manager.set_focus_set(entry)
        entry.edit_position, entry.select_range = len(text), [0, len(text)]
        return entry

    def _image(self, y: int, picture: pygame.Surface) -> UIImage:
        return UIImage(picture.get_rect(x=_MARGIN, y=y), picture, self._manager, container=self._window)


class Question(Dialog):
    """A dialog with a text and a button for each answer."""

    def __init__(self, manager: UIManager, title: str, text: str, answers: Mapping[str, Callable[[], object]]) -> None:
        words = render_text(text, INK, 15, _QUESTION_WIDTH)
        super().__init__(manager, title, (_QUESTION_WIDTH, words.height), answers)
        self._image(_MARGIN, words)


class NameQuestion(Dialog):
    """A dialog that asks for a file name."""

    def __init__(self, manager: UIManager, title: str, name: str, answer: Callable[[str], object]) -> None:
        self._accept = lambda: answer(self._name.get_text())
        super().__init__(manager, title, (_QUESTION_WIDTH, ROW), {"OK": self._accept})
        self._name: UITextEntryLine = self._entry(_MARGIN, _QUESTION_WIDTH, name)

    def feed(self, event: pygame.Event) -> None:
        super().feed(event)
        if event.type == UI_TEXT_ENTRY_FINISHED and event.ui_element is self._name:
            self._finish(self._accept)


class Choice(NamedTuple):
    """One entry of a `Picker`."""

    label: str
    picture: Callable[[int], pygame.Surface | None] | None  # given its side in pixels; made only when it is shown
    take: Callable[[], object]
    otherwise: str = "not learned"  # stands in for the picture

    def matches(self, wanted: str) -> bool:
        """One that never has a picture is also found by the words that stand in for it."""
        text = f"{self.label} {'' if self.picture else self.otherwise}".lower()
        return all(word in text for word in wanted.split())

    def face(self) -> pygame.Surface:
        if not self.picture:
            return render_text(self.otherwise, INK, 12, _CELL[0] - 2 * GAP)
        return self.picture(_PICTURE) or render_text(self.otherwise, DIM, 12)


class Picker(Dialog):
    """Typing narrows the choices, the wheel turns the page, and Enter takes the first."""

    def __init__(self, manager: UIManager, title: str, choices: Sequence[Choice]) -> None:
        size = _COLUMNS * _CELL[0], _ROWS * _CELL[1]
        super().__init__(manager, title, (size[0], size[1] + ROW + GAP), {})
        self._choices = self._matches = choices
        self._search, self._page = self._entry(_MARGIN, size[0], ""), 0
        self._sheet = self._image(_MARGIN + ROW + GAP, pygame.Surface(size))
        bottom = size[1] + ROW + GAP + 2 * _MARGIN
        for place, (text, pages) in enumerate((("Previous", -1), ("Next", 1))):
            where = Rect(_MARGIN + place * (_BUTTON_WIDTH + GAP), bottom, _BUTTON_WIDTH, ROW)
            self.buttons[text] = button(where, text, manager, self._window, partial(self._turn, pages))
        self._turn(0)

    def feed(self, event: pygame.Event) -> None:
        super().feed(event)
        if event.type == UI_TEXT_ENTRY_CHANGED:
            wanted = self._search.get_text().strip().lower()
            matches = [choice for choice in self._choices if choice.matches(wanted)]
            self._matches, self._page = sorted(matches, key=lambda choice: choice.label.lower() != wanted), 0
            self._turn(0)
        elif event.type == UI_TEXT_ENTRY_FINISHED and self._matches:
            self._finish(self._shown[0].take)
        elif event.type == pygame.MOUSEWHEEL:
            self._turn(-event.y)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            for place, choice in enumerate(self._shown):
                if _cell(place).move(self._sheet.rect.topleft).collidepoint(event.pos):
                    self._finish(choice.take)

    def _turn(self, pages: int) -> None:
        each = _COLUMNS * _ROWS
        last = max(len(self._matches) - 1, 0) // each
        self._page = min(max(self._page + pages, 0), last)
        self._shown = self._matches[self._page * each :][:each]
        sheet = pygame.Surface(self._sheet.rect.size)
        sheet.fill(PANEL)
        for place, choice in enumerate(self._shown):
            sheet.set_clip(cell := _cell(place).inflate(-4, -4))
            sheet.fill(PAPER)
            picture = choice.face()
            sheet.blit(picture, picture.get_rect(center=(cell.centerx, cell.y + 2 + _PICTURE // 2)))
            label = render_text(choice.label, INK, 12)
            sheet.blit(label, label.get_rect(midbottom=cell.midbottom))
        sheet.set_clip(None)
        if not self._shown:
            sheet.blit(render_text("Nothing has that in its name.", DIM))
        self._sheet.set_image(sheet)
        self._window.set_display_title(f"{self._title}: type to search. Page {self._page + 1} of {last + 1}")
        if not self._search.is_focused:
            self._manager.set_focus_set(self._search)
            self._search.edit_position = len(self._search.get_text())


def _cell(place: int) -> Rect:
    return Rect((place % _COLUMNS * _CELL[0], place // _COLUMNS * _CELL[1]), _CELL)
