"""One WebSocket: inputs go to a `Client` 35 times a second, and frames go back as fast as the page shows them."""

import asyncio
import time
from collections.abc import Sized
from functools import partial
from typing import Any

from aiohttp import WSCloseCode, WSMsgType, web

from hybrid.frontends.server.protocol import Command, Input, RateLimiter, read_message
from hybrid.frontends.server.seat import Seat
from logic.io.errors import UserError
from logic.world.action import TICS_PER_SECOND

MAX_UNSHOWN = 4  # frames that the page has not yet shown. No more are drawn until it has.
_MAX_WAITING, _MAX_LATE = 16, 3  # commands; tics that are made up for
_PRESSES = ("forward", "strafe", "spin", "attack", "use", "weapon")


class Connection:
    """Merges a page's inputs into one a tic, and holds frames back when the page falls behind."""

    def __init__(self, socket: web.WebSocketResponse, seat: Seat, players: Sized) -> None:
        self._socket, self._seat, self._players = socket, seat, players
        self._slow: list[Command] = []  # those that play is waiting for
        self._reports: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._held = self._since = Input(type="input", number=0)  # the latest input; and all since the last tick
        self._commands: list[Command] = []
        self._fresh: set[str] = set()  # what has been pressed since the last tick
        self._unshown = 0

    async def run(self) -> None:
        """Until the page goes, or breaks a rule."""
        tasks = [asyncio.create_task(each) for each in (self._listen(), self._play(), self._send_reports())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        except UserError as error:
            reason = str(error).encode("ascii", "replace")[:120]
            await self._socket.close(code=WSCloseCode.POLICY_VIOLATION, message=reason)
        finally:
            for task in tasks:
                task.cancel()

    async def _listen(self) -> None:
        limiter = RateLimiter()
        async for received in self._socket:
            if received.type == WSMsgType.ERROR:
                return
            if received.type != WSMsgType.TEXT:
                raise UserError("A message must be text.")
            limiter.spend(message := read_message(received.data))
            if isinstance(message, Input):
                # A press shorter than a tic still counts.
                kept = {
                    name: getattr(message, name) or getattr(self._since, name)
                    for name in _PRESSES
                    if name in self._fresh
                }
                self._fresh |= {name for name in _PRESSES if getattr(message, name) and not getattr(self._held, name)}
                self._held, self._since = (
                    message,
                    message.model_copy(update=kept | {"turn": self._since.turn + message.turn}),
                )
            elif not isinstance(message, Command):
                self._unshown = max(self._unshown - 1, 0)
            elif len(self._commands) < _MAX_WAITING and message not in self._slow:
                self._commands.append(message)

    async def _send_reports(self) -> None:
        while True:
            await self._socket.send_json(await self._reports.get())

    def _report_progress(self, commands: list[Command], report: dict[str, Any]) -> None:
        """Asking for the same again meanwhile does not queue a second."""
        self._slow = [each for each in commands if each.type != "pause"]
        self._commands = [each for each in self._commands if each not in self._slow]
        self._reports.put_nowait(report)

    async def _play(self) -> None:
        self._reports.put_nowait(await self._seat.call("greeting"))
        due = time.monotonic()
        while True:
            due = max(due + 1 / TICS_PER_SECOND, time.monotonic() - _MAX_LATE / TICS_PER_SECOND)
            await asyncio.sleep(due - time.monotonic())
            given, commands, self._commands, self._fresh = self._since, self._commands, [], set()
            self._since = self._held.model_copy(update={"turn": 0, "weapon": 0})
            arguments = given, commands, self._unshown < MAX_UNSHOWN, len(self._players)
            picture, report = await self._seat.call("tick", *arguments, report=partial(self._report_progress, commands))
            self._slow = []
            if picture:
                self._unshown += 1
                await self._socket.send_bytes(given.number.to_bytes(4, "little") + picture)
            if report:
                self._reports.put_nowait(report)
