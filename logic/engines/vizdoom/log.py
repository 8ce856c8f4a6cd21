"""The inputs of a ViZDoom game. With the seed, they are the whole game."""

import re
from collections.abc import Iterable
from dataclasses import fields
from typing import Any, Self

import numpy as np

from logic.io.errors import UserError
from logic.world.action import Action

# Saves are passed around, and ViZDoom's console has commands that write files.
_HARMLESS = re.compile(r"(printinv|give|take|use|warp|summon|remove|kill|god|buddha|notarget)( [\w.-]+)*")

Inputs = tuple[Action, tuple[str, ...]]  # one tic's action and console commands


class InputLog(list[Inputs]):
    """One entry a tic. Tics that have been exported must not be changed, since exports share them."""

    def __init__(self, inputs: Iterable[Inputs] = ()) -> None:
        super().__init__(inputs)
        self._actions = np.empty((0, len(fields(Action))))
        self._commands: list[list[Any]] = []
        self._packed_tics = 0

    def export(self) -> dict[str, Any]:
        """Packs only the tics since the last export, so that it stays quick in a long game."""
        if len(self) > len(self._actions):
            self._actions = np.resize(self._actions, (2 * len(self), self._actions.shape[1]))
        for tic, (action, commands) in enumerate(self[self._packed_tics :], self._packed_tics):
            self._actions[tic] = tuple(vars(action).values())
            if commands:
                self._commands.append([tic, list(commands)])
            self._packed_tics = tic + 1
        actions = self._actions[: len(self)]
        actions.flags.writeable = False
        return {"actions": actions, "commands": list(self._commands)}

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        commands = dict(saved["commands"])
        refuse_harmful(command for each in commands.values() for command in each)
        return cls((Action(*row), tuple(commands.get(tic, ()))) for tic, row in enumerate(saved["actions"].tolist()))


def refuse_harmful(commands: Iterable[str]) -> None:
    for command in commands:
        if not _HARMLESS.fullmatch(command):
            raise UserError(f"This save holds the console command {command!r}, which Hybrid Doom never sends.")
