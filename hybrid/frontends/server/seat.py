"""`Seat`: the process that runs one tab's game, so that nothing which it does can stall another's."""

import asyncio
import multiprocessing
import signal
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import Any

from hybrid.session.jobs import making_lasting_objects
from logic.io.errors import UserError

_CLOSING_SECONDS = 10  # after which the process is killed
_ANSWER, _ERROR, _REPORT = range(3)  # what a message from the process is

Report = Callable[[dict[str, Any]], object]  # takes what the page is to be told while a call goes on


class Seat:
    """Calls the methods of a `Client` in the process, one at a time. `start` makes the game, and must pickle."""

    def __init__(self, start: Callable[[], Any]) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would hold the other tabs' sockets open
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_host, args=(theirs, start))
        with theirs:
            self._process.start()
        self._thread, self._has_failed = ThreadPoolExecutor(1, "seat"), False

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive() and not self._has_failed

    async def call(self, method: str, *arguments: Any, report: Report | None = None) -> Any:
        """The first call waits for the game to start, and raises what that raised."""
        loop = asyncio.get_running_loop()

        def exchange() -> Any:
            try:
                with suppress(OSError):  # a game that could not start has said why, and gone
                    self._pipe.send((method, arguments))
                while True:
                    kind, content, warned = self._pipe.recv()
                    for text in warned:
                        warnings.warn(text, stacklevel=1)
                    if kind == _ANSWER:
                        return content
                    if kind == _ERROR:
                        raise UserError(content)
                    if report:
                        loop.call_soon_threadsafe(report, content)
            except (EOFError, OSError) as error:
                raise UserError("The process that ran this game has ended.") from error

        try:
            return await loop.run_in_executor(self._thread, exchange)
        except UserError:
            self._has_failed = True
            raise

    async def close(self) -> None:
        self._process.terminate()  # which it takes as an interrupt, and unwinds
        await asyncio.to_thread(self._process.join, _CLOSING_SECONDS)
        self._process.kill()
        await asyncio.to_thread(self._thread.shutdown)
        self._pipe.close()


def _host(pipe: Connection, start: Callable[[], Any]) -> None:
    """It also ends when the server dies, since that closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server gets the same Ctrl-C, and closes each seat in turn
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, EOFError, ConnectionError), warnings.catch_warnings(record=True) as warned:

        def send(kind: int, content: Any) -> None:
            pipe.send((kind, content, [str(warned.pop(0).message) for _ in range(len(warned))]))

        with making_lasting_objects():  # the server itself never needs torch
            from hybrid.frontends.server.client import Client

        try:
            with start() as game, closing(Client(game, lambda report: send(_REPORT, report))) as client:
                while True:
                    method, arguments = pipe.recv()
                    send(_ANSWER, getattr(client, method)(*arguments))
        except UserError as error:
            send(_ERROR, str(error))
