"""`HybridDoom-v0` for a forked worker, which cannot draw (see `renderer.forks`): the game is in a fresh process.

Run as a program, this is that process. It ends when the worker closes its end of their socket, or dies.
"""

import copyreg
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from types import MappingProxyType
from typing import Any

import gymnasium

from hybrid.env.environment import DoomEnv, Info
from hybrid.game.game import Game
from logic.io.errors import UserError
from renderer.conditions.history import Frame

_LIVE_PARTS = ("engine", "stream", "pipeline")  # changes to a copy of one of these would be lost
_WAY_OUT = 'To have the game in the worker itself, give make_vec vector_kwargs={"context": "spawn"}.'


class RemoteEnv(gymnasium.Env):
    def __init__(self, *arguments: Any, **settings: Any) -> None:
        if settings.get("game"):
            raise UserError("A game cannot go on in a forked process. Give its settings instead of game.")
        self._connection, theirs = Pipe()
        # There is a process for each game, and their threads would only fight over the cores.
        variables = {"OMP_NUM_THREADS": "1", **os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        with theirs:  # not through multiprocessing, which lets no daemon worker have children
            command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
            self._process = subprocess.Popen(command, env=variables, pass_fds=[theirs.fileno()])
        try:
            vars(self).update(self.ask("open", *arguments, **settings))
        except BaseException:
            self.close()
            raise
        super().reset(seed=settings.get("seed"))
        self.game = RemoteGame(self)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Frame, Info]:
        super().reset(seed=seed)
        return self.ask("reset", seed=seed, options=options)

    def step(self, action: Any) -> tuple[Frame, float, bool, bool, Info]:
        return self.ask("step", action)

    def render(self) -> Any:
        return self.ask("render")

    def close(self) -> None:
        self._connection.close()
        self._process.wait()

    def ask(self, request: str, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            self._connection.send((request, arguments, keywords))
            answer = self._connection.recv()
        except (EOFError, OSError) as error:
            raise UserError("The process that ran this game has ended.") from error
        if isinstance(answer, Exception):
            raise answer
        return answer


class RemoteGame:
    """Gives a worker's wrappers the `Game`'s properties and methods. What they return is a copy."""

    def __init__(self, env: RemoteEnv) -> None:
        vars(self)["_env"] = env

    def __getattr__(self, name: str) -> Any:
        if callable(getattr(Game, name, None)):
            return partial(self._env.ask, "call", name)
        return self._env.ask("get", name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._env.ask("set", name, value)

    def __reduce__(self) -> Any:
        raise UserError("A game cannot be sent to another process.")


class _Host:
    """Its methods are the requests that `RemoteEnv` makes."""

    env: DoomEnv | None = None

    def open(self, *arguments: Any, **settings: Any) -> dict[str, Any]:
        self.env = env = DoomEnv(*arguments, **settings)
        self.reset, self.step, self.render = env.reset, env.step, env.render
        self._game, self.set = env.game, partial(setattr, env.game)
        return {name: getattr(env, name) for name in ("metadata", "render_mode", "observation_space", "action_space")}

    def get(self, name: str) -> Any:
        if name in _LIVE_PARTS:
            raise UserError(f"The game's {name} cannot leave the game's own process. {_WAY_OUT}")
        return getattr(self._game, name)

    def call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        return self.get(name)(*arguments, **keywords)


def _pickled(answer: Any) -> bytes:
    if not isinstance(answer, Game):  # changes to a copy would be lost
        with suppress(TypeError, AttributeError, pickle.PicklingError):
            return pickle.dumps(answer)
    return pickle.dumps(UserError(f"A {type(answer).__name__} cannot leave the game's own process. {_WAY_OUT}"))


def _read_only(values: dict[Any, Any]) -> MappingProxyType[Any, Any]:
    return MappingProxyType(values)


def serve(connection: Connection) -> None:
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


if __name__ == "__main__":
    from hybrid.env import remote_environment  # under its own name, which is what the worker's unpickling looks up

    remote_environment.serve(Connection(int(sys.argv[1])))
