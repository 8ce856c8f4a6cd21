"""The process that runs the game of a `RemoteEnv`. It ends when the worker closes its socket, or dies."""

import copyreg
import pickle
import sys
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from types import MappingProxyType
from typing import Any

from hybrid.env.environment import DoomEnv
from hybrid.game.game import Game
from logic.io.errors import UserError

_LIVE_PARTS = ("engine", "stream", "pipeline")  # changes to a copy of one of these would be lost
_HINT = 'To have the game in the worker itself, give make_vec vector_kwargs={"context": "spawn"}.'


class _Host:
    """Its methods are the requests that `RemoteEnv` makes."""

    env: DoomEnv | None = None

    def open(self, *arguments: Any, **settings: Any) -> dict[str, Any]:
        self.env = env = DoomEnv(*arguments, **settings)
        self.reset, self.step, self.render = env.reset, env.step, env.render
        self._game = getattr(env, "game", env)  # a scenario has none
        self.set = partial(setattr, self._game)
        return {name: getattr(env, name) for name in ("metadata", "render_mode", "observation_space", "action_space")}

    def get(self, name: str) -> Any:
        if name in _LIVE_PARTS:
            raise UserError(f"The game's {name} cannot leave the game's own process. {_HINT}")
        return getattr(self._game, name)

    def call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        return self.get(name)(*arguments, **keywords)


def _pickled(answer: Any) -> bytes:
    if not isinstance(answer, Game):  # changes to a copy would be lost
        with suppress(TypeError, AttributeError, pickle.PicklingError):
            return pickle.dumps(answer)
    return pickle.dumps(UserError(f"A {type(answer).__name__} cannot leave the game's own process. {_HINT}"))


def _read_only(values: dict[Any, Any]) -> MappingProxyType[Any, Any]:
    return MappingProxyType(values)


def serve() -> None:
    """Answers requests on the socket whose descriptor is the first argument, until the other end is closed."""
    connection = Connection(int(sys.argv[1]))
    copyreg.pickle(MappingProxyType, lambda mapping: (_read_only, (dict(mapping),)))  # a state holds these
    host = _Host()
    try:
        with suppress(EOFError, ConnectionError, KeyboardInterrupt):
            while True:
                request, arguments, keywords = connection.recv()
                try:
                    answer = getattr(host, request)(*arguments, **keywords)
                except Exception as error:  # it is raised in the worker
                    answer = error
                connection.send_bytes(_pickled(answer))
    finally:
        if host.env:
            host.env.close()
