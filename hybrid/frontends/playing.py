"""`play`: steps a game with actions from a player, a file, an agent or the explorer, and shows or writes the result."""

import itertools
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import Event
from typing import Any

from tqdm import tqdm

from hybrid.frontends.signals import deferred_signals
from hybrid.frontends.window.window import Window, has_display
from hybrid.game.game import Game
from hybrid.home import new_in_data_folder
from hybrid.session.demos import DemoRecorder
from hybrid.session.recorders import trace_file, video_file
from hybrid.session.session import Session
from logic.bots.explorer import Explorer
from logic.engines.vizdoom.scratch import remove_leftovers
from logic.io.errors import UserError
from logic.world.action import TICS_PER_SECOND, Action

_UNATTENDED_TICS = 30 * TICS_PER_SECOND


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
            try:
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
    while True:
        window.wait_at_ending()
        if not window.closed:
            window.session.go_on()
        if (action := window.next_action()) is None:
            return
        yield action


def _exploring(session: Session, seed: int) -> Iterator[Action]:
    explorer = Explorer(seed)
    for tic in itertools.count():
        if session.game.state.outcome:
            session.go_on()
            explorer = Explorer(seed + tic)
        yield explorer.act(session.game.state)
