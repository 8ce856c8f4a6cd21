"""A list to choose from with keys, the mouse or a gamepad."""

from collections.abc import Callable
from dataclasses import dataclass

import pygame

from hybrid.frontends.window.screen import CHOSEN, DIM, INK, Screen

BACK = ("escape", "pad b", "pad start", "mouse right")
ACCEPT = ("return", "kp_enter", "space", "pad a", "mouse left")
_MOVES = {"up": -1, "w": -1, "pad dpad_up": -1, "wheel up": -1, "down": 1, "s": 1, "pad dpad_down": 1, "wheel down": 1}
_TURNS = {"left": -1, "a": -1, "pad dpad_left": -1, "right": 1, "d": 1, "pad dpad_right": 1}
_MAX_SHOWN = 11  # items


@dataclass(frozen=True)
class Item:
    """One line of a menu, which can be chosen or can have its value turned."""

    name: str
    choose: Callable[[], object] | None = None
    value: str = ""
    turn: Callable[[int], object] | None = None  # to the value before or after


class Menu:
    """A list of items, of which one is selected."""

    def __init__(self, title: str, items: Callable[[], list[Item]], footnote: str = "", divider: float = 0.5) -> None:
        """`items` is asked each time, since their values change. Values begin at `divider`, a share of the width."""
        self.title, self.items, self._footnote, self.place = title, items, footnote, 0
        self._divider = divider
        self._shown: dict[int, pygame.Rect] = {}
        self._pointer: tuple[int, int] | None = None

    def point(self, position: tuple[int, int], is_click: bool) -> None:
        """Selects the item under the mouse. Freeing the mouse reports a false move, so the first needs a click."""
        if is_click or self._pointer not in (None, position):
            self.place = next((place for place, rect in self._shown.items() if rect.collidepoint(position)), self.place)
        self._pointer = position

    def press(self, name: str) -> None:
        items = self.items()
        self.place = (self.place + _MOVES.get(name, 0)) % len(items)
        if (item := items[self.place]).turn and name in (*_TURNS, *ACCEPT):
            item.turn(_TURNS.get(name, 1))
        elif item.choose and name in ACCEPT:
            item.choose()

    def draw(self, screen: Screen) -> None:
        items = self.items()
        first = max(min(min(self._shown, default=0), self.place), self.place - _MAX_SHOWN + 1)
        screen.shade()
        screen.write(self.title, 0.07, 3.2, CHOSEN)
        self._shown = {}
        for place, item in list(enumerate(items))[first : first + _MAX_SHOWN]:
            down, colour = 0.23 + 0.06 * (place - first), CHOSEN if place == self.place else INK
            value = f"<  {item.value}  >" if item.turn else item.value
            rect = (
                screen.write_row(item.name, value, down, 1.4, colour, self._divider)
                if value
                else screen.write(item.name, down, 1.4, colour)
            )
            self._shown[place] = rect.inflate(200, 8)
        screen.write(self._footnote, 0.93, 0.9, DIM)
