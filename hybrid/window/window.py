"""The window that a game is played in."""

import math
import secrets
import sys
import time
from collections.abc import Iterable

import pygame

from hybrid.game import Game
from hybrid.home import in_data_folder
from hybrid.reloading import Reloader
from hybrid.saves import read_save
from hybrid.window.controls import Controls
from hybrid.window.panels import INK, PAPER, font, side_by_side, surface_of
from hybrid.window.speaker import Speaker
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.camera import HEIGHT, WIDTH
from logic.world.errors import UserError
from logic.world.state import WorldState
from renderer.conditions.grounding import Grounding

_HELP = (
    "WASD and mouse: move    click or Ctrl: fire    E or Space: use    Shift: run    1-7: weapon\n"
    "G: grounding    Tab: side by side    N: new dream    B: back to the learned art\n"
    "F5: save    F9: load    P: pause and free the mouse    H: this help    Esc: quit"
)
_NOTICE_SECONDS, _HELP_SECONDS, _OUTCOME_SECONDS = 2.5, 6.0, 1.0
_MESSAGE_SECONDS, _MOST_LINES = 4.0, 4
_MOST_SKIPPED = 5  # tics in a row that are not drawn
_QUICK_SAVE = "quick.save"
_DREAM_SEEDS = 100_000  # short enough to pass on to a friend


def has_display() -> bool:
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in ("dummy", "offscreen")


def _messages(state: WorldState) -> list[str]:
    forms = {
        "say": "{}",
        "locked": "Locked. The key that it needs: {}",
        "stopped": "Stopped {}, which sets itself off for ever",
    }
    texts = (forms[event.type].format(event.text) for event in state.events if event.type in forms)
    return [text.replace("\0", "") for text in texts]  # a font cannot draw a null


class Window:
    def __init__(self, game: Game, is_steered: bool = True) -> None:
        """A window that no one steers leaves the mouse alone, and plays on in the background."""
        self._game, self._controls, self._is_steered = game, Controls(), is_steered
        self._screen = pygame.display.set_mode((3 * WIDTH, 3 * HEIGHT), pygame.RESIZABLE)
        self._picture = pygame.Surface((WIDTH, HEIGHT))
        self._side_by_side = self._paused = self.closed = False
        self._due, self._skipped = time.monotonic(), 0
        self._say(_HELP, _HELP_SECONDS)
        self._pause(False)
        self._reloader = Reloader(game)
        game.progress = self._show_dreaming
        try:
            self._speaker: Speaker | None = Speaker(game.wads)
        except pygame.error as error:
            self._speaker = None
            print(f"Playing without sound: {error}", file=sys.stderr)

    def next_action(self) -> Action | None:
        """Waits for the next tic, and through any pause. None once the window has been closed."""
        while True:
            # Only a few tics are made up for, so that a stall is not followed by a sprint.
            self._due = max(self._due + 1 / TICS_PER_SECOND, time.monotonic() - _MOST_SKIPPED / TICS_PER_SECOND)
            time.sleep(max(self._due - time.monotonic(), 0))
            for event in pygame.event.get():
                self._answer(event)
            self._reload()
            action = self._controls.action()
            if self.closed:
                return None
            if not self._paused:
                return action
            self._present()

    def play(self, action: Action) -> bool:
        """Plays a tic, and shows it unless the next is already due. Returns whether it was shown."""
        game, is_late = self._game, time.monotonic() > self._due + 1 / TICS_PER_SECOND
        game.skip(action)
        if is_late and self._skipped < _MOST_SKIPPED and not game.state.outcome:
            self._skipped += 1
            self._announce()
            return False
        self._skipped = 0
        Game.draw_together([game], [action])
        self.show()
        return True

    def show(self) -> None:
        """The game's latest frame, and its sounds."""
        game = self._game
        assert game.drawing
        self._picture = side_by_side(game) if self._side_by_side else surface_of(game.drawing.frame)
        self._announce()
        self._present()
        if game.state.outcome:
            time.sleep(_OUTCOME_SECONDS)

    def close(self) -> None:
        font.cache_clear()
        pygame.quit()

    def _announce(self) -> None:
        state = self._game.state
        if self._speaker:
            self._speaker.play(state)
        lines = _messages(state)
        if state.outcome:
            lines.append("You died" if state.outcome == "died" else f"{state.map} finished")
        if lines:
            self._say("\n".join(lines[-_MOST_LINES:]), _MESSAGE_SECONDS)

    def _reload(self) -> None:
        """The window is paused while its user works in another program, so it is drawn again here."""
        game, engine = self._game, self._game.engine
        if not (self._is_steered and (notice := self._reloader.poll())):
            return
        print(notice, file=sys.stderr)
        if game.engine is engine:
            self._say(notice, math.inf)  # the error stays until the file is mended
            return
        self._say(notice)
        if self._speaker:
            self._speaker = Speaker(game.wads)
        game.redraw()
        self.show()

    def _answer(self, event: pygame.Event) -> None:
        if event.type == pygame.QUIT:
            self.closed = True
        elif event.type == pygame.WINDOWFOCUSLOST and self._is_steered:
            self._pause(True)
        elif event.type == pygame.MOUSEBUTTONDOWN and self._paused:
            self._pause(False)
            return
        elif event.type == pygame.KEYDOWN:
            try:
                self._obey(event.key)
            except UserError as error:
                self._say(str(error), _HELP_SECONDS)
        self._controls.feed(event)

    def _obey(self, key: int) -> None:
        game = self._game
        match key:
            case pygame.K_ESCAPE:
                self.closed = True
            case pygame.K_p:
                self._pause(not self._paused)
            case pygame.K_h:
                self._say(_HELP, _HELP_SECONDS)
            case pygame.K_TAB:
                self._side_by_side = not self._side_by_side
            case pygame.K_g:
                game.grounding = Grounding((Grounding.named(game.grounding) - 1) % len(Grounding)).label
                self._say(f"Grounding: {game.grounding}")
            case pygame.K_n:
                game.dream = secrets.randbelow(_DREAM_SEEDS)
                self._say(f"Dream {game.dream}")
            case pygame.K_b:
                game.dream = None
                self._say("The learned art")
            case pygame.K_F5:
                game.save(slot := in_data_folder(_QUICK_SAVE))
                self._say(f"Saved to {slot}")
            case pygame.K_F9:
                saved = read_save(slot := in_data_folder(_QUICK_SAVE))
                try:
                    game.restore(saved)
                except UserError as error:
                    raise UserError(f"{slot}: {error}") from error
                self._reloader.accept()
                self._say("Loaded")

    def _pause(self, paused: bool) -> None:
        self._paused = paused
        pygame.mouse.set_relative_mode(self._is_steered and not paused)

    def _say(self, notice: str, seconds: float = _NOTICE_SECONDS) -> None:
        self._notice, self._notice_until = notice, time.monotonic() + seconds

    def _show_dreaming(self, materials: list[int]) -> Iterable[int]:
        for done, material in enumerate(materials):
            self._say(f"Dreaming: {done} of {len(materials)} tiles")
            pygame.event.pump()
            self._present()
            yield material
        self._say("")

    def _present(self) -> None:
        game, screen = self._game, self._screen
        title = f"Hybrid Doom: {game.state.map} at {game.grounding}"
        title += "" if game.dream is None else f", dream {game.dream}"
        if title != pygame.display.get_caption()[0]:
            pygame.display.set_caption(title)
        place = self._picture.get_rect().fit(screen.get_rect())
        if place != screen.get_rect():
            screen.fill("black")
        if place.width and place.height:
            scale = pygame.transform.smoothscale if self._side_by_side else pygame.transform.scale
            scale(self._picture.convert(screen), place.size, screen.subsurface(place))
        notice = self._notice if time.monotonic() < self._notice_until else ""
        if notice := notice or ("Paused: click or press P\n" + _HELP if self._paused else ""):
            screen.blit(font(24).render(notice, True, INK, PAPER, max(screen.width - 16, 1)), (8, 8))
        pygame.display.flip()
