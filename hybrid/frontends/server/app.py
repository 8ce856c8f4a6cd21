"""The routes, and who is let in."""

import asyncio
import io
import secrets
import wave
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiohttp import WSCloseCode, web

from hybrid.frontends.server.client import Client
from hybrid.frontends.server.connection import Connection
from hybrid.frontends.server.protocol import MAX_MESSAGE_BYTES
from hybrid.frontends.warm_up import warm_up
from hybrid.game.game import Game
from logic.audio.sounds import is_sound, read_samples
from logic.io.errors import UserError

_PAGE = Path(__file__).with_name("page")
_FILES = dict.fromkeys(("page.js", "sound.js", "touch.js"), "text/javascript") | {"page.css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_RELOAD_SECONDS = 10.0  # for which a game waits for its tab to come back
_HEARTBEAT = 20.0  # seconds; a tab that stops answering loses its seat


class Server:
    """Each player gets a fork of the game that `start` makes. All games are run by one thread, which shares a model."""

    def __init__(self, start: Callable[[], Game], players: int = 4, origins: tuple[str, ...] = ()) -> None:
        self.token, self._max_players, self._origins = (
            secrets.token_urlsafe(24),
            players,
            {each.lower().rstrip("/") for each in origins},
        )
        self._thread, self._start = ThreadPoolExecutor(1, "games"), start
        self.sockets: set[web.WebSocketResponse] = set()
        self._left: dict[str, tuple[Client, asyncio.TimerHandle]] = {}  # by tab: the games whose pages have just gone

    async def serve(self, host: str, port: int, announce: Callable[[str], object], stop: asyncio.Event) -> None:
        app = web.Application(client_max_size=MAX_MESSAGE_BYTES)
        routes = {"/": self._page, "/play": self._play, "/sounds/{lump}": self._sound, "/{file}": self._file}
        app.add_routes([web.get(path, handler) for path, handler in routes.items()])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
        self._game = await self._work(self._start)
        try:
            await self._work(self._game.redraw)  # the first frame compiles
            await self._work(warm_up, self._game.state)
            await runner.setup()
            try:
                await web.TCPSite(runner, host, port).start()
            except (OSError, UnicodeError) as error:
                raise UserError(f"Cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}.") from error
            announce(f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}/?token={self.token}")
            await stop.wait()
        finally:
            await asyncio.gather(*(socket.close(code=WSCloseCode.GOING_AWAY) for socket in list(self.sockets)))
            await runner.cleanup()
            for tab in list(self._left):
                self._free(tab)
            await self._work(self._game.close)
            self._thread.shutdown()

    async def _work(self, call: Callable[..., Any], *arguments: Any) -> Any:
        return await asyncio.get_running_loop().run_in_executor(self._thread, call, *arguments)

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
        lump = self._game.wads.lumps.get(name)
        if not (lump and (name.startswith("DS") or is_sound(lump))):
            raise web.HTTPNotFound
        return web.Response(body=_as_sound_file(lump), headers=_HEADERS)

    async def _play(self, request: web.Request) -> web.WebSocketResponse:
        self._admit(request)
        socket = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, heartbeat=_HEARTBEAT, compress=False, timeout=2)
        await socket.prepare(request)
        if len(self.sockets) >= self._max_players:
            await socket.close(code=WSCloseCode.TRY_AGAIN_LATER, message=b"Every seat is taken.")
            return socket
        self.sockets.add(socket)
        try:
            tab = request.query.get("tab", "")
            client = self._take_back(tab) if tab in self._left else await self._new_client()
            try:
                with suppress(ConnectionError):
                    await Connection(socket, client, self._work).run()
            finally:
                if tab and tab not in self._left:  # a duplicated tab has the same name
                    self._left[tab] = client, asyncio.get_running_loop().call_later(_RELOAD_SECONDS, self._free, tab)
                else:
                    self.sockets.discard(socket)  # a newcomer's game waits its turn behind this, and is not refused
                    await self._work(client.close)
        finally:
            self.sockets.discard(socket)
        return socket

    def _take_back(self, tab: str) -> Client:
        client, timer = self._left.pop(tab)
        timer.cancel()
        return client

    def _free(self, tab: str) -> None:
        self._thread.submit(self._take_back(tab).close)

    async def _new_client(self) -> Client:
        while self._left and len(self._left) + len(self.sockets) > self._max_players:
            self._free(next(iter(self._left)))
        return await self._work(lambda: Client(self._game.fork()))


def serve(server: Server, host: str, port: int, announce: Callable[[str], object]) -> None:
    """Runs the server until Ctrl-C."""
    with suppress(KeyboardInterrupt):
        asyncio.run(server.serve(host, port, announce, asyncio.Event()))


def _as_sound_file(lump: bytes) -> bytes:
    """Doom's own format becomes WAV. A port's WAV or Ogg stays as it is."""
    if not (sound := read_samples(lump)):
        return lump
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 1, sound[0], 0, "NONE", ""))
        writer.writeframes(sound[1])
    return file.getvalue()
