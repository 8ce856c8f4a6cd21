"""The line that prompts are typed on, and the answers above it."""

from collections import deque

import pygame

from hybrid.frontends.window.screen import CHOSEN, Screen
from hybrid.session.commands import CONSOLE_HELP
from logic.language.names import MAX_TEXT_LENGTH

_KEPT = 40  # lines


class Console:
    """Edits the prompt line, and recalls earlier ones."""

    def __init__(self) -> None:
        self.is_open, self.line = False, ""
        self.answers = deque([*CONSOLE_HELP, "Drop a picture or a clip on the window to restyle the level."], _KEPT)
        self._entered, self._recalled = deque[str](maxlen=_KEPT), 0

    def show(self, is_open: bool) -> None:
        self.is_open = is_open
        pygame.key.set_repeat(*((350, 30) if is_open else ()))
        (pygame.key.start_text_input if is_open else pygame.key.stop_text_input)()
        pygame.event.clear(pygame.TEXTINPUT)  # the letter of the key that opened it

    def feed(self, event: pygame.Event) -> str:
        """Returns the line once it is entered."""
        key = event.key if event.type == pygame.KEYDOWN else 0
        if event.type == pygame.TEXTINPUT:
            self.line = (self.line + event.text)[:MAX_TEXT_LENGTH]
        elif key == pygame.K_BACKSPACE:
            self.line = self.line[:-1]
        elif key in (pygame.K_UP, pygame.K_DOWN):
            self._recalled = min(max(self._recalled + (1 if key == pygame.K_UP else -1), 0), len(self._entered))
            self.line = self._entered[-self._recalled] if self._recalled else ""
        elif key in (pygame.K_RETURN, pygame.K_KP_ENTER) and self.line.strip():
            line, self.line, self._recalled = self.line, "", 0
            self._entered.append(line)
            self.answers.append(f"> {line}")
            return line
        elif key in (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_ESCAPE):
            self.show(False)
        return ""

    def draw(self, screen: Screen) -> None:
        surface = screen.surface
        bottom = int(0.3 * surface.height)
        screen.shade(pygame.Rect(0, 0, surface.width, bottom + 8))
        for letters in (
            screen.render_text(f"> {self.line}_", 1.1, CHOSEN),
            *map(screen.render_text, list(self.answers)[:-12:-1]),
        ):
            bottom -= letters.height + 3
            surface.blit(letters, (16, bottom))
