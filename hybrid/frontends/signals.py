"""Ctrl-C, `kill` and a closed terminal all end a command in good order."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event
from types import FrameType

_ENDINGS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
Handler = Callable[[int, FrameType | None], None]


def interrupt_on_signals() -> None:
    """Makes each raise `KeyboardInterrupt`. Unwinding, unlike dying on the spot, finishes files and stops ViZDoom."""

    def interrupt(number: int, _: FrameType | None) -> None:
        if number != signal.SIGINT:
            # A terminal that closes sends its signal twice, and the second must not cut the unwinding short.
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    _install(interrupt)


@contextmanager
def deferred_signals() -> Iterator[Event]:
    """Inside, a signal only sets the event, so that a tic is never left half played and then saved.

    `KeyboardInterrupt` is raised on the way out, or at once at a second Ctrl-C.
    """
    stop = Event()

    def defer(number: int, _: FrameType | None) -> None:
        if stop.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        stop.set()

    previous = _install(defer)
    try:
        yield stop
    except Exception:
        # A signal to the whole terminal also stops ViZDoom, whose failure is then no news.
        if not stop.is_set():
            raise
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if stop.is_set():
        raise KeyboardInterrupt


def _install(handler: Handler) -> dict[int, Handler | int | None]:
    """A signal that is being ignored, as under `nohup`, stays ignored."""
    heeded = [number for number in _ENDINGS if signal.getsignal(number) != signal.SIG_IGN]
    return {number: signal.signal(number, handler) for number in heeded}
