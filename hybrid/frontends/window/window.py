"""The window that a game is played in."""

import gc
import math
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import pygame
from pygame._sdl2 import controller

from hybrid.frontends.warm_up import warm_up
from hybrid.frontends.window.captures import Captures
from hybrid.frontends.window.console import Console
from hybrid.frontends.window.controls import Controls, help_text
from hybrid.frontends.window.menu import ACCEPT
from hybrid.frontends.window.menus import MenuActions, Menus
from hybrid.frontends.window.panels import stages_of, surface_of
from hybrid.frontends.window.screen import CHOSEN, DIM, Screen, font
from hybrid.frontends.window.settings import Settings, change_settings, read_settings
from hybrid.frontends.window.sound import Sound
from hybrid.game.game import Game
from hybrid.prompts.answers import describe
from hybrid.session import screens
from hybrid.session.commands import COMMANDS
from hybrid.session.errands import Errands
from hybrid.session.explanations import EXPLANATIONS
from hybrid.session.jobs import Job
from hybrid.session.reloading import Reloader
from hybrid.session.session import Session
from hybrid.session.slots import QUICK
from logic.io.errors import UserError
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from logic.world.decor import FIRST_PERSON
from renderer.conditions.history import Frame

_NOTICE_SECONDS, _SECONDS_PER_CHARACTER, _OUTCOME_SECONDS, _MAX_NOTICES = 2.5, 0.02, 1.0, 4
_MAX_SKIPPED = 5  # tics in a row that are not drawn


class Window:
    """Shows a session, and turns keys into its actions and commands."""

    def __init__(
        self,
        game: Game,
        is_steered: bool = True,
        has_title: bool = False,
        overrides: Mapping[str, Any] | None = None,
        stop: Event | None = None,
    ) -> None:
        """A window that no one steers leaves the mouse and the autosave alone, and plays on in the background.

        `overrides` are settings for this launch alone. Setting `stop` closes the window.
        """
        self._controls, self._screen = Controls(read_settings().changing(**overrides or {})), Screen()
        self._stop = stop or Event()
        self.session, self.console, self.captures = Session(game, is_steered), Console(), Captures()
        actions = MenuActions(self.resume, self.quit, self.save, self.load, self.change_settings, self.ask)
        self._menus = Menus(self.session, self._controls, actions)
        if has_title:
            self._menus.open(is_title=True)
        self.shows_stages = self.closed = False
        self._game, self._is_steered, self._is_title = game, is_steered, has_title
        self._reloader, self._sound = Reloader(game), Sound(game.wads, self.settings)
        self._notices: deque[tuple[str, float]] = deque(maxlen=_MAX_NOTICES)  # each with when it goes
        self._pads: dict[int, controller.Controller] = {}
        self._skipped, self._is_rewinding, self._may_go_on = 0, False, False
        self._picture = pygame.Surface((4, 3))
        self._captions: list[tuple[str, str]] = []  # of the two halves of `_picture`, if it has those
        controller.init()
        self._screen.set_fullscreen(self.settings.fullscreen and is_steered)
        warm_up(game.state)
        self.console.show(False)
        self.errands, self._has_loaded = Errands(self.session), False
        self.session.show_jobs(self._show_held)
        self._due = time.monotonic()
        if not (has_title or self.session.is_waiting):
            self._say(help_text(self.settings))

    @property
    def settings(self) -> Settings:
        return self._controls.settings

    def next_action(self) -> Action | None:
        """Waits for the next tic, and through any menu or rewinding. None once the window has been closed."""
        while self._wait():
            action = self._controls.action(self._game.state.player)
            if not self._show_if_paused():
                return self.session.steer(action)
        return None

    def play(self, action: Action, may_skip: bool = True) -> bool:
        """Plays a tic, and shows it unless the next is already due. Returns whether it was shown."""
        may_skip = may_skip and self.session.may_skip_frames
        game, is_late = self._game, may_skip and time.monotonic() > self._due + 1 / TICS_PER_SECOND
        self.session.play(action)
        if is_late and self._skipped < _MAX_SKIPPED and not game.state.outcome:
            self._skipped += 1
            self._announce()
            return False
        self.session.draw(action)
        self.show()
        return True

    def show(self) -> None:
        """Shows the game's latest frame, and plays its sounds."""
        frame = self.session.frame()
        self.captures.frames.extend([frame] * (self._skipped + 1))
        self._picture, self._skipped = stages_of(self._game) if self.shows_stages else self._view(frame), 0
        self._announce()
        self._present()
        if self._game.state.outcome and not self._is_steered:
            time.sleep(_OUTCOME_SECONDS)

    def wait_at_screen(self) -> None:
        """At a title, a text, a death or an exit, waits until the player goes on, rewinds or loads."""
        since, self._picture = time.monotonic(), self._surface(self.session.frame())
        while self._is_steered and self.session.is_waiting and self._wait():
            if not self._show_if_paused():
                if self._may_go_on and time.monotonic() > since + _OUTCOME_SECONDS / 2:  # not by a last shot
                    break
                self._present()
            self._may_go_on = False
        self._controls.release()

    def open_menu(self) -> None:
        self._menus.open(is_title=False)
        self._notices = deque((each for each in self._notices if each[1] == math.inf), _MAX_NOTICES)

    def resume(self) -> None:
        if self._is_title:
            self._say(help_text(self.settings))
        self._menus.close()
        self._is_title = False
        self._controls.release()

    def quit(self) -> None:
        self.closed = True

    def ask(self, command: str, text: str = "") -> None:
        self._answer(self.errands.ask(command, text))

    def save(self, slot: str) -> None:
        self._say(f"Saved to {self.session.save(slot)}")
        self.resume()

    def load(self, path: Path) -> None:
        self.session.load(path)
        self._reloader.accept()
        self.resume()
        self._say("Loaded")

    def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        """The change holds for this launch even if the file cannot take it."""
        self._controls.settings = change(self.settings)
        self._screen.set_fullscreen(self.settings.fullscreen)
        change_settings(change)

    def close(self) -> None:
        self.errands.close()
        if self._game.state.tic and (failure := self.session.autosave()):  # a look at the title saves nothing
            print(failure, file=sys.stderr)
        self.captures.finish()
        gc.unfreeze()
        font.cache_clear()
        pygame.quit()

    def _view(self, frame: Frame) -> pygame.Surface:
        """The frame, with the other level's beside it if two are compared."""
        if not self.session.side_by_side:
            return self._surface(frame)
        panes, both = self.session.side_by_side.panes(), pygame.Surface((2 * WIDTH, HEIGHT))
        both.blits([(self._surface(frame), (0, 0)), (self._surface(panes[1][0]), (WIDTH, 0))])
        self._captions = [(f"{level}: {figures}", f"Here {EXPLANATIONS[level]}.") for _, level, figures in panes]
        return both

    def _surface(self, frame: Frame) -> pygame.Surface:
        """Brightness and the crosshair are for the player's eyes, so no screenshot, video or model gets them."""
        if (brightness := self.settings.brightness) != 1:
            frame = (255 * (np.arange(256) / 255) ** (1 / brightness) + 0.5).astype(np.uint8).take(frame)
        surface = surface_of(frame)
        if self.settings.crosshair and self._game.camera == FIRST_PERSON and not self.session.shows_map:
            surface = surface.copy()
            for arm in ((-2, 0, 5, 1), (0, -2, 1, 5)):
                surface.fill(CHOSEN, pygame.Rect(arm).move(WIDTH // 2, VIEW_HEIGHT // 2))
        return surface

    def _wait(self) -> bool:
        """Waits for the next tic, and handles all events. Returns whether the window is still open."""
        # Only a few tics are made up for, so that a stall is not followed by a sprint.
        self._due = max(self._due + 1 / TICS_PER_SECOND, time.monotonic() - _MAX_SKIPPED / TICS_PER_SECOND)
        time.sleep(max(self._due - time.monotonic(), 0))
        self._has_loaded = False
        while event := pygame.event.poll():
            with self._reporting_errors():
                self._handle_event(event)
        with self._reporting_errors():
            self._answer(self.errands.poll())
        self._reload()
        self.closed |= self._stop.is_set()
        if (
            grabs := self._is_steered and not (self._menus.is_open or self.console.is_open)
        ) != pygame.mouse.get_relative_mode():
            pygame.mouse.set_relative_mode(grabs)
        return not self.closed

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            self._answer([str(error)])

    def _show_if_paused(self) -> bool:
        """If a menu, the console or rewinding has stopped play, shows that and returns True."""
        was_rewinding, is_paused = self._is_rewinding, (self._menus.is_open or self.console.is_open)
        self._is_rewinding = self._is_steered and not is_paused and self._controls.holds("rewind")
        if self._is_rewinding:
            self._picture = self._surface(self.session.step_back())
        elif was_rewinding or is_paused:
            self.session.end_rewind()
            self._picture = self._view(self.session.frame())
        else:
            return False
        self._announce()
        self._present()
        return True

    def _handle_event(self, event: pygame.Event) -> None:
        name = self._controls.feed(event)
        if event.type == pygame.QUIT:
            self.closed = True
        elif event.type == pygame.CONTROLLERDEVICEADDED:
            self._pads[event.device_index] = controller.Controller(event.device_index)  # it is heard while it is open
        elif event.type == pygame.DROPFILE and not self._is_rewinding:
            edits = self.session.hold("Looking at it", partial(self._game.prompt, self.console.line, event.file))
            self._say("\n".join(describe(edits)))
            self.console.line = ""
            self._game.redraw()
        elif self.console.is_open:
            self._type(event)
        elif self._menus.is_open:
            self._menus.feed(event, name)
        elif name in ("escape", "pad start"):
            self.open_menu()
        elif event.type == pygame.WINDOWFOCUSLOST:
            if self._is_steered and not pygame.key.get_focused():  # going fullscreen loses it only for a moment
                self.open_menu()
        elif not self._is_rewinding:
            controls = self._controls.controls_bound_to(name)
            self._may_go_on |= name in ACCEPT or "use" in controls
            for control in controls:
                self._run(control)

    def _type(self, event: pygame.Event) -> None:
        if line := self.console.feed(event):
            self.ask("prompt", line)
        self._controls.release()

    def _run(self, control: str) -> None:
        """Runs the session's command of that name, or does what only a window can. Movement is not handled here."""
        match control:
            case _ if control in COMMANDS:
                self.ask(control)
            case "help":
                self._say(help_text(self.settings))
            case "pause":
                self.open_menu()
            case "console":
                self.console.show(True)
            case "side_by_side":
                self.shows_stages = not self.shows_stages
            case "fullscreen":
                self._menus.toggle_fullscreen()
            case "quick_save":
                self.save(QUICK)
            case "quick_load" if not self._has_loaded:  # presses that piled up meanwhile ask for nothing more
                self._has_loaded = True
                self.load(self.session.slots.path(QUICK))
            case "screenshot":
                self._say(f"Wrote {self.captures.screenshot(self.session.frame())}")
            case "clip":
                self.captures.clip()

    def _announce(self) -> None:
        self._sound.play(self._game.wads, self._game.state, self._game.engine.rules, self.settings, self._is_title)
        for line in self.session.take_notices():
            self._say(line)
        while self.captures.notices:
            self._say(self.captures.notices.popleft())

    def _reload(self) -> None:
        """The window is paused while its user works in another program, so it is drawn again here."""
        game, engine = self._game, self._game.engine
        if self._is_rewinding or not (self._is_steered and self._reloader.changed()):
            return
        print(notice := self.session.hold("Reloading", self._reloader.reload), file=sys.stderr)
        self._notices.clear()
        self._say(notice, math.inf if game.engine is engine else 0)  # an error stays until the file is mended

    def _say(self, notice: str, seconds: float = 0) -> None:
        self._notices.append(
            (notice, time.monotonic() + (seconds or _NOTICE_SECONDS + _SECONDS_PER_CHARACTER * len(notice)))
        )

    def _answer(self, lines: list[str]) -> None:
        if self.console.is_open:
            self.console.answers += lines
        else:
            for line in lines:
                self._say(line)

    def _show_held(self, job: Job) -> None:
        """The job has the game to itself, so nothing of that is read here. Events wait their turn."""
        pygame.event.pump()
        if job.is_slow:
            self._screen.paint(self._picture, self.shows_stages)
            self._screen.progress(job.title, job.share)
        pygame.display.flip()

    def _present(self) -> None:
        game, screen, now = self._game, self._screen, time.monotonic()
        title = f"{game.engine.rules.game.title or 'Hybrid Doom'}: {screens.level_title(game)} at {game.grounding}"
        away = game.stream.home_notice(game.state.level)
        title += f" ({away})" * bool(away)
        title += "" if game.dream is None else f", dream {game.dream}"
        if (title := "".join(filter(str.isprintable, title))) != pygame.display.get_caption()[0]:
            pygame.display.set_caption(title)
        screen.paint(self._picture, self.shows_stages)
        if self.session.side_by_side and self._picture.size == (2 * WIDTH, HEIGHT):
            for half, caption in enumerate(self._captions):
                screen.write_under(half, *caption)
            screen.write(self.session.side_by_side.footnote, 0.95, 0.9, DIM)
        if self._menus.is_open:
            self._menus.draw(screen)
        elif self._is_rewinding:
            screen.write(
                f"<<  {(game.state.tic - self.session.shown_state.tic) / TICS_PER_SECOND:.1f} s", 0.1, 2, CHOSEN
            )
        elif self.console.is_open:
            self.console.draw(screen)
        elif shown := self.session.screen():
            self._draw_screen(shown)
        notices = [f"{game.grounding}: {away}"] * bool(away) + [text for text, until in self._notices if now < until]
        if notices and not self.console.is_open:
            screen.note("\n".join(notices))
        if (job := self.errands.job) and job.is_slow and not self._menus.is_open:
            screen.progress(job.title, job.share)
        pygame.display.flip()

    def _draw_screen(self, shown: screens.Screen) -> None:
        screen, keys = self._screen, self.settings.keys
        screen.shade()
        screen.write(shown.heading, 0.12 if shown.rows else 0.22, 2.6, CHOSEN)
        for row, (name, value) in enumerate(shown.rows.items()):
            screen.write_row(name, value, 0.26 + 0.065 * row, 1.6)
        screen.write_paragraph(shown.text, 0.56 if shown.rows else 0.38, 1.1 if shown.rows else 1.4)
        if self._is_steered:
            rewind = f"      hold {(keys['rewind'] or ['-'])[0].upper()}: rewind" * bool(self._game.state.outcome)
            screen.write(f"ENTER: go on{rewind}", 0.81, 1.1, DIM)
