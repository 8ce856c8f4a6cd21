"""`HybridDoom-v0` for a forked worker, which cannot draw (see `renderer.forks`): the game is in a fresh process."""

import os
import subprocess
import sys
from functools import partial
from multiprocessing.connection import Pipe
from typing import Any

import gymnasium

from hybrid.game.game import Game
from logic.io.errors import UserError
from renderer.conditions.history import Frame

_HOST_PROGRAM = "from hybrid.env.remote_host import serve; serve()"


class RemoteEnv(gymnasium.Env):
    """Has the interface of `DoomEnv`, and forwards each call to the process that runs the game."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        if settings.get("game"):
            raise UserError("A game cannot go on in a forked process. Give its settings instead of game.")
        self._connection, theirs = Pipe()
        # There is a process for each game, and their threads would only fight over the cores.
        variables = {"OMP_NUM_THREADS": "1", **os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        with theirs:  # not through multiprocessing, which lets no daemon worker have children
            command = [sys.executable, "-P", "-c", _HOST_PROGRAM, str(theirs.fileno())]
            self._process = subprocess.Popen(command, env=variables, pass_fds=[theirs.fileno()])
        try:
            vars(self).update(self.ask("open", *arguments, **settings))
        except BaseException:
            self.close()
            raise
        super().reset(seed=settings.get("seed"))
        self.game = RemoteGame(self)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frame, dict[str, Any]]:
        super().reset(seed=seed)
        return self.ask("reset", seed=seed, options=options)

    def step(self, action: Any) -> tuple[Frame, float, bool, bool, dict[str, Any]]:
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
