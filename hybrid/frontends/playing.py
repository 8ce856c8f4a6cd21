"""`play`: steps a game with actions from a player, a file, an agent or the explorer, and shows or writes the result."""

import itertools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from tqdm import tqdm

from hybrid.frontends.signals import deferred_signals
from hybrid.frontends.window.screen import has_display
from hybrid.frontends.window.window import Window
from hybrid.game.game import Game
from hybrid.home import new_in_data_folder
from hybrid.session.demos import DemoRecorder
from hybrid.session.recorders import trace_file, video_file
from hybrid.session.screens import Screen, after_game, after_level
from hybrid.session.session import Session
from logic.bots.explorer import Explorer
from logic.engines.vizdoom.scratch import remove_leftovers
from logic.io.errors import UserError
from logic.world.action import TICS_PER_SECOND, Action
from renderer.conditions.history import Frame

_UNATTENDED_TICS = 30 * TICS_PER_SECOND
_SCREEN_TICS = 2 * TICS_PER_SECOND  # in a video, and a tic more for each letter


def play(
    game: Game,
    script: Sequence[Action],
    tics: int | None,
    video: Path | None,
    trace: Path | None,
    seed: int = 0,
    driver: Iterator[Action] | None = None,
    demo: Path | None = None,
    has_title: bool = False,
    overrides: Mapping[str, Any] | None = None,
) -> None:
    """`driver` is an agent or a demo, which plays to its own end. A new demo is recorded to `demo`.

    A script belongs to one level, so it ends at a death or an exit. Otherwise play restarts or moves on.
    """
    remove_leftovers()  # of a killed game, even if this one needs no ViZDoom
    on_screen = has_display()
    if script:
        driver, tics = _scripted(game, script), min(tics or len(script), len(script))
    elif not (on_screen or driver):
        tics = tics or _UNATTENDED_TICS
        print(f"There is no display, so the explorer plays for {tics / TICS_PER_SECOND:.3g} seconds.", file=sys.stderr)
    if not (on_screen or video or trace or demo):
        video = new_in_data_folder("play", ".mp4")
    errors: list[BaseException] = []
    with deferred_signals() as stop:
        with ExitStack() as stack:
            write_frame = stack.enter_context(video_file(video)) if video else None
            write_state = stack.enter_context(trace_file(trace)) if trace else None
            window = None
            if on_screen:
                window = stack.enter_context(closing(Window(game, not driver, has_title, overrides, stop)))
            session, played = window.session if window else Session(game), 0
            session.demo = DemoRecorder(game, demo) if demo else None
            actions = _watched(driver, window) if driver else _steered(window) if window else _exploring(session, seed)
            if write_frame and game.engine.rules.game.title:
                session.on_screen = partial(_film_screen, session, write_frame)
            try:
                if driver:
                    _pass_screens(session)
                for action in tqdm(_until(stop, actions, tics), "playing", tics, unit="tic", disable=on_screen):
                    if window:
                        window.play(action, may_skip=not write_frame)
                    else:
                        session.play(action)
                        session.draw(action)
                    if write_state:
                        write_state(game.state)
                    if write_frame:
                        write_frame(session.frame())
                    played += 1
                if driver:
                    _pass_screens(session)
            except BaseException as error:
                if not played:
                    raise
                errors.append(error)  # the files are finished first, since they hold what was played
            written = [video, trace]
            if session.demo and played:
                try:
                    session.demo.write()
                    written.append(session.demo.path)
                except (UserError, OSError) as error:
                    errors.append(error)
        with suppress(OSError):  # the terminal may have been closed
            for path in filter(None, written):
                print(f"Wrote {path}", flush=True)
        if errors:
            raise errors[0]


def _until(stop: Event, actions: Iterator[Action], tics: int | None) -> Iterator[Action]:
    return itertools.takewhile(lambda _: not stop.is_set(), itertools.islice(actions, tics))


def _scripted(game: Game, script: Sequence[Action]) -> Iterator[Action]:
    for action in script:
        if game.state.outcome:
            print(f"The player {game.state.outcome} at tic {game.state.tic}.", file=sys.stderr)
            return
        yield action


def _watched(driver: Iterator[Action], window: Window | None) -> Iterator[Action]:
    while (not window or window.next_action() is not None) and (action := next(driver, None)) is not None:
        yield action


def _steered(window: Window) -> Iterator[Action]:
    while not window.closed:
        if window.session.is_waiting:
            window.wait_at_screen()
            if not window.closed:
                window.session.go_on()
        elif (action := window.next_action()) is not None and not window.session.is_waiting:
            yield action


def _film_screen(session: Session, write_frame: Callable[[Frame], None], screen: Screen) -> None:
    rows = "\n".join(f"{name}: {value}" for name, value in screen.rows.items())
    text = "\n\n".join(filter(None, (screen.heading, rows, screen.text)))
    frame = session.game.stream.hud.screen(session.frame(), text)
    for _ in range(_SCREEN_TICS + len(text)):
        write_frame(frame)


def _pass_screens(session: Session) -> None:
    """Those before the level or, once it is over, those after it. The next level is not begun."""
    game = session.game
    while session.is_waiting and not game.state.outcome:
        session.go_on()
    if session.on_screen and game.state.outcome:
        session.on_screen(after_level(game))
        if game.state.outcome == "exited" and game.map_ahead is None:
            session.on_screen(after_game(game))


def _exploring(session: Session, seed: int) -> Iterator[Action]:
    explorer = Explorer(seed)
    for tic in itertools.count():
        while session.is_waiting:
            session.go_on()
            explorer = Explorer(seed + tic)
        yield explorer.act(session.game.state)
