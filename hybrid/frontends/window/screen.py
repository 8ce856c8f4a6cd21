"""The display: the frame, scaled to fit, and lettering over it."""

import time
from functools import cache

import pygame

from logic.world.camera import HEIGHT, WIDTH

INK, PAPER, CHOSEN, DIM = (235, 230, 220), (18, 18, 22), (255, 200, 60), (160, 160, 165)
_LONGEST = 600  # characters of one text


def has_display() -> bool:
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in ("dummy", "offscreen")


@cache
def font(size: int) -> pygame.Font:
    pygame.font.init()
    return pygame.Font(None, size)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


class Screen:
    """The window's surface, with helpers that place the frame and text on it at any size."""

    def __init__(self) -> None:
        pygame.display.init()
        self._is_full, self._window_size = False, (3 * WIDTH, 3 * HEIGHT)
        self.surface = pygame.display.get_surface() or pygame.display.set_mode(self._window_size, pygame.RESIZABLE)

    def set_fullscreen(self, is_full: bool) -> None:
        if is_full != self._is_full:
            self._window_size = self.surface.size if is_full else self._window_size
            size, flags = ((0, 0), pygame.FULLSCREEN) if is_full else (self._window_size, pygame.RESIZABLE)
            self.surface, self._is_full = pygame.display.set_mode(size, flags), is_full

    def paint(self, picture: pygame.Surface, smooth: bool = False) -> None:
        screen = self.surface
        place = picture.get_rect().fit(screen.get_rect())
        if place != screen.get_rect():
            screen.fill("black")
        if place.width and place.height:
            scale = pygame.transform.smoothscale if smooth else pygame.transform.scale
            scale(picture.convert(screen), place.size, screen.subsurface(place))

    def shade(self, area: pygame.Rect | None = None) -> None:
        self.surface.fill((70, 70, 80), area, pygame.BLEND_RGB_MULT)

    def render_text(self, text: str, size: float = 1, colour: tuple[int, ...] = INK) -> pygame.Surface:
        """`size` is in lines, of which the screen is 28 high. It wraps at the screen's edge."""
        width = max(self.surface.width - 32, 64)
        return self._font(size).render(_printable(text[:_LONGEST]) or " ", True, colour, None, width)

    def write(self, text: str, down: float, size: float = 1, colour: tuple[int, ...] = INK) -> pygame.Rect:
        """One centred line, with its top at this share of the screen's height."""
        letters = self._line(text, size, colour, 32)
        return self.surface.blit(
            letters, letters.get_rect(midtop=(self.surface.width // 2, down * self.surface.height))
        )

    def write_paragraph(self, text: str, down: float, size: float) -> None:
        """Centred, and wrapped to four fifths of the screen's width."""
        own = self._font(size)
        own.align = pygame.FONT_CENTER
        letters = own.render(_printable(text[:_LONGEST]) or " ", True, INK, None, max(self.surface.width * 4 // 5, 64))
        own.align = pygame.FONT_LEFT
        self.surface.blit(letters, letters.get_rect(midtop=(self.surface.width // 2, down * self.surface.height)))

    def write_row(
        self, name: str, value: str, down: float, size: float, colour: tuple[int, ...] = INK, divider: float = 0.5
    ) -> pygame.Rect:
        """The name ends, and the value begins, at `divider`: a share of the screen's width."""
        middle, top = int(self.surface.width * divider), down * self.surface.height
        left, right = self.render_text(name, size, colour), self._line(value, size, colour, middle + 24)
        place = self.surface.blit(left, left.get_rect(topright=(middle - 12, top)))
        return place.union(self.surface.blit(right, (middle + 12, top)))

    def _line(self, text: str, size: float, colour: tuple[int, ...], margin: int) -> pygame.Surface:
        """One line that fits beside the margin. A long text loses its start, since a save's map and time come last."""
        shown, own = text[-_LONGEST:], self._font(size)
        while shown and own.size(_printable(shown))[0] > self.surface.width - margin:
            shown = shown[1:]
        return self.render_text(text if shown == text else f"...{shown[3:]}", size, colour)

    def _font(self, size: float) -> pygame.Font:
        return font(max(round(size * self.surface.height / 28), 12))

    def note(self, text: str) -> None:
        letters = self.render_text(text)
        self.shade(letters.get_rect(topleft=(12, 8)).inflate(16, 10))
        self.surface.blit(letters, (12, 8))

    def progress(self, title: str, share: float | None) -> None:
        """A strip just below the crosshair. Without a `share`, its bar goes to and fro."""
        width, height = self.surface.size
        bar = pygame.Rect(0.3 * width, 0.64 * height, 0.4 * width, max(height // 70, 4))
        self.shade(pygame.Rect(0, 0.56 * height, width, 0.115 * height))
        self.write(title, 0.585, 1.3)
        pygame.draw.rect(self.surface, INK, bar, 1)
        start, length = (0.8 * abs(time.monotonic() % 2 - 1), 0.2) if share is None else (0, share)
        self.surface.fill(CHOSEN, (bar.left + start * bar.width, bar.top, length * bar.width, bar.height))

    def write_under(self, half: int, heading: str, text: str) -> None:
        """Under the left or the right half of a picture that is two frames wide."""
        area = pygame.Rect(0, 0, 2 * WIDTH, HEIGHT).fit(self.surface.get_rect())
        width, top = area.width // 2, min(area.bottom + 8, 0.8 * self.surface.height)
        for words, size, colour in ((heading, 1.2, CHOSEN), (text, 0.9, INK)):
            letters = self._font(size).render(words, True, colour, PAPER, max(width - 24, 32))
            top = self.surface.blit(letters, (area.left + half * width + 12, top)).bottom + 4
