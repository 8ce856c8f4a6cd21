"""The editor's colours, lettering and layout. Text that may be the user's is drawn here, never parsed as HTML."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Self

import pygame
from pygame import Rect
from pygame_gui import UIManager
from pygame_gui.elements import UIButton

from logic.world.camera import HEIGHT, WIDTH

INK, DIM, PAPER, PANEL = "#e6e2d8", "#8d9099", "#121216", "#20232a"
CHOSEN, TAG, FIRED, ERROR = "#ffd84a", "#59c8ff", "#ff7af0", "#ff8070"
ROW, GAP = 26, 6
FIRST_SIZE, MIN_SIZE = (1280, 800), (1000, 600)
_FLAT = {"shadow_width": "0", "border_width": "1"}
THEME = {
    "defaults": {"colours": {"normal_bg": "#363b45", "dark_bg": PANEL, "normal_text": INK, "selected_text": INK}},
    "button": {"misc": _FLAT | {"text_horiz_alignment_padding": "0", "text_vert_alignment_padding": "0"}},
    "text_entry_line": {"colours": {"dark_bg": PAPER}, "misc": _FLAT | {"padding": "4,0"}},
    "window": {"misc": {"enable_close_button": "0"}},
}
_MAX_TEXT_LENGTH = 400
_UNDER_THE_VIEW, _EVENT_LOG = 250, 130  # pixels


@dataclass(frozen=True)
class Layout:
    """Where each part of the editor lies in the window."""

    toolbar: Rect
    plan: Rect
    event_log: Rect
    view: Rect
    scrubber: Rect
    inspector: Rect
    status: Rect

    @classmethod
    def of(cls, size: tuple[int, int]) -> Self:
        width, height = max(size[0], MIN_SIZE[0]), max(size[1], MIN_SIZE[1])
        top, bottom, middle = ROW + 2 * GAP, height - ROW, width // 2
        view = Rect(0, 0, WIDTH, HEIGHT).fit(Rect(middle, top, width - middle, bottom - top - _UNDER_THE_VIEW))
        view.top = top
        scrubber = Rect(middle, view.bottom, width - middle, ROW)
        return cls(
            toolbar=Rect(GAP, GAP, width, ROW),
            plan=Rect(0, top, middle - GAP, bottom - top - _EVENT_LOG),
            event_log=Rect(0, bottom - _EVENT_LOG, middle - GAP, _EVENT_LOG),
            view=view,
            scrubber=scrubber,
            inspector=Rect(middle, scrubber.bottom, width - middle, bottom - scrubber.bottom),
            status=Rect(0, bottom, width, ROW),
        )


def button(rect: Rect, text: str, manager: UIManager, container: Any, action: Callable[[], object]) -> UIButton:
    # The library would hand its event to any action that has a parameter left, even an optional one.
    return UIButton(rect, text, manager, container, command=lambda: action())


@cache
def _font(size: int) -> pygame.Font:
    return pygame.Font(str(files("pygame_gui.data") / "NotoSans-Regular.ttf"), size)


@lru_cache(1024)
def render_text(text: str, colour: str = INK, size: int = 14, width: int = 0) -> pygame.Surface:
    """Renders text, wrapped at `width` if that is given."""
    printable = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text[:_MAX_TEXT_LENGTH])
    return _font(size).render(printable, True, colour, None, width)


def forget_fonts() -> None:
    """Clears the font cache, since fonts do not outlive `pygame.quit`."""
    _font.cache_clear()
