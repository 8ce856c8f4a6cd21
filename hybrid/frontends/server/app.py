"""The routes, and who is let in."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from aiohttp import WSCloseCode, web

from hybrid.frontends.server.connection import Connection
from hybrid.frontends.server.music import synthesise
from hybrid.frontends.server.protocol import MAX_MESSAGE_BYTES
from hybrid.frontends.server.seat import Seat
from hybrid.session.kernels import rehearsing_the_rest
from logic.audio.music import read_tune
from logic.audio.sounds import as_wav, is_sound, read_samples
from logic.io.errors import UserError
from logic.wad.stack import WadStack

_PAGE = Path(__file__).with_name("page")
_FILES = dict.fromkeys(("page.js", "sound.js", "touch.js"), "text/javascript") | {"page.css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_RELOAD_SECONDS = 10.0  # for which a game waits for its tab to come back
_KEPT_TUNES = 4
_HEARTBEAT = 20.0  # seconds; a tab that stops answering loses its seat


class Server:
    """Each player gets a process, and in it the game that `start` makes. While no one plays, one is kept ready."""

    def __init__(self, start: Callable[[], Any], players: int = 4, origins: tuple[str, ...] = ()) -> None:
        self.token, self._max_players, self._start = secrets.token_urlsafe(24), players, start
        self._origins = {each.lower().rstrip("/") for each in origins}
        self.sockets: set[web.WebSocketResponse] = set()
        self._left: dict[str, tuple[Seat, asyncio.TimerHandle]] = {}  # by tab: the games whose pages have just gone
        self._spare: Seat | None = None
        self._closing: set[asyncio.Task] = set()
        self._is_serving = False
        self._synthesised = lru_cache(_KEPT_TUNES)(lambda tune: asyncio.create_task(synthesise(tune)))

    async def serve(self, host: str, port: int, announce: Callable[[str], object], stop: asyncio.Event) -> None:
        app = web.Application(client_max_size=MAX_MESSAGE_BYTES)
        routes = {"/": self._page, "/play": self._play, "/sounds/{lump}": self._sound, "/music/{name}": self._music}
        app.add_routes([web.get(path, handler) for path, handler in (routes | {"/{file}": self._file}).items()])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
        self._spare, self._is_serving = Seat(self._start), True
        try:
            await runner.setup()
            iwad, *add_ons = await self._spare.call("files")
            self._wads = WadStack(add_ons, iwad)
            try:
                await web.TCPSite(runner, host, port).start()
            except (OSError, UnicodeError) as error:
                raise UserError(f"Cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}.") from error
            announce(f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}/?token={self.token}")
            await stop.wait()
        finally:
            self._is_serving = False
            await asyncio.gather(*(socket.close(code=WSCloseCode.GOING_AWAY) for socket in list(self.sockets)))
            await runner.cleanup()
            for seat in filter(None, (self._spare, *map(self._take_back, list(self._left)))):
                self._free(seat)
            await asyncio.gather(*self._closing)

    def _admit(self, request: web.Request) -> None:
        """A program may leave the origin out. A browser never does, so no other site's page gets in."""
        if not secrets.compare_digest(request.query.get("token", "").encode(errors="replace"), self.token.encode()):
            raise web.HTTPForbidden(text="Open the whole link that `hybrid-doom serve` printed, with its token.")
        origin = request.headers.get("Origin", f"http://{request.host}").lower()
        if origin not in (f"http://{request.host.lower()}", f"https://{request.host.lower()}", *self._origins):
            raise web.HTTPForbidden(text="This page is of another origin. To allow it, give `serve` its --origin.")

    async def _page(self, request: web.Request) -> web.Response:
        self._admit(request)
        return web.Response(
            body=(_PAGE / "index.html").read_bytes(), content_type="text/html", charset="utf-8", headers=_HEADERS
        )

    async def _file(self, request: web.Request) -> web.Response:
        if (name := request.match_info["file"]) not in _FILES:
            raise web.HTTPNotFound
        return web.Response(
            body=(_PAGE / name).read_bytes(), content_type=_FILES[name], charset="utf-8", headers=_HEADERS
        )

    async def _sound(self, request: web.Request) -> web.Response:
        self._admit(request)
        name = request.match_info["lump"]
        lump = self._wads.lumps.get(name)
        if not (lump and (name.startswith("DS") or is_sound(lump))):
            raise web.HTTPNotFound
        sound = read_samples(lump)  # of Doom's own format; a port's WAV or Ogg stays as it is
        return web.Response(body=as_wav(sound[1], sound[0], 1) if sound else lump, headers=_HEADERS)

    async def _music(self, request: web.Request) -> web.Response:
        self._admit(request)
        tune = read_tune(self._wads, (request.match_info["name"],))
        if not (file := tune and await asyncio.shield(self._synthesised(tune))):
            raise web.HTTPNotFound
        return web.Response(body=file, content_type="audio/wav", headers=_HEADERS)

    async def _play(self, request: web.Request) -> web.WebSocketResponse:
        self._admit(request)
        socket = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, heartbeat=_HEARTBEAT, compress=False, timeout=2)
        await socket.prepare(request)
        if len(self.sockets) >= self._max_players:
            await socket.close(code=WSCloseCode.TRY_AGAIN_LATER, message=b"Every seat is taken.")
            return socket
        tab = request.query.get("tab", "")
        seat = self._take_back(tab) if tab in self._left else self._new_seat()
        self.sockets.add(socket)
        try:
            with suppress(ConnectionError):
                await Connection(socket, seat, self.sockets).run()
        finally:
            self.sockets.discard(socket)
            if tab and seat.is_alive and tab not in self._left:  # a duplicated tab has the same name
                timer = asyncio.get_running_loop().call_later(_RELOAD_SECONDS, lambda: self._free(self._take_back(tab)))
                self._left[tab] = seat, timer
            else:
                self._free(seat)
        return socket

    def _take_back(self, tab: str) -> Seat:
        seat, timer = self._left.pop(tab)
        timer.cancel()
        return seat

    def _free(self, seat: Seat) -> None:
        self._closing.add(task := asyncio.create_task(seat.close()))
        task.add_done_callback(self._closing.discard)
        if self._is_serving and not (self.sockets or self._left or self._spare):
            self._spare = Seat(self._start)

    def _new_seat(self) -> Seat:
        while self._left and len(self._left) + len(self.sockets) >= self._max_players:
            self._free(self._take_back(next(iter(self._left))))
        seat, self._spare = self._spare, None
        return seat or Seat(self._start)


def serve(server: Server, host: str, port: int, announce: Callable[[str], object]) -> None:
    """Runs the server until Ctrl-C."""
    with suppress(KeyboardInterrupt), rehearsing_the_rest():
        asyncio.run(server.serve(host, port, announce, asyncio.Event()))
