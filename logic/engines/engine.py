"""What the rest of the program may ask of the engine that runs a level."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from logic.engines.native.world import World
from logic.engines.scores import Standing, Tally
from logic.io.errors import UserError
from logic.rules.loader import RulesFile
from logic.rules.schema import Rules
from logic.wad.art import Art
from logic.wad.level import Level
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.decor import Decor
from logic.world.edits import Edit
from logic.world.state import WorldState

NATIVE, VIZDOOM = "native", "vizdoom"

Progress = Callable[[range], Iterable[int]]  # wraps the tics of a replay, as `tqdm` does


class NotEditable(UserError):
    """The engine cannot change its world from outside."""


class Engine(Protocol):
    """Plays one level: one `Action` in, one `WorldState` out. `registry.py` starts and restores engines."""

    name: str
    state: WorldState
    level: Level
    skill: int
    seed: int

    @property
    def rules_file(self) -> RulesFile | None:
        """The file that the rules came from, or None if they are compiled in."""

    @property
    def rules(self) -> Rules:
        """The rules in force. The default rules describe ViZDoom's."""

    @property
    def ignored(self) -> Sequence[str]:
        """Names all in the level and its mods that is not played, or not drawn, under this engine."""

    @property
    def inherited(self) -> Mapping[str, float]:
        """The variables that the level before handed on, as they were then."""

    def chosen_map(self) -> str:
        """The map that the rules say comes next, `THE_END`, or nothing."""

    def written(self, text: str) -> str:
        """One of the rules' texts, with the values that it shows."""

    def step(self, action: Action) -> WorldState:
        """Plays one tic. Once there is an outcome, the world stands still."""

    def edit(self, edits: Sequence[Edit]) -> None:
        """Makes all of the edits or none. Decor is always accepted; other edits may raise `NotEditable`."""

    def editable_world(self) -> World:
        """The live world, for a tool that reads or writes it directly. It may raise `NotEditable`."""

    def redecorate(self, decor: Decor) -> None:
        """Replaces the state's decor, which changes only the picture."""

    def reference_frame(self) -> NDArray[np.uint8]:
        """The engine's own picture of this tic, (H, W, 3). It raises `UserError` if the engine draws none."""

    def export(self) -> dict[str, Any]:
        """All that `restore_engine` needs, as arrays and JSON values. It is quick, and later tics leave it alone."""

    def restarted(self, wads: WadStack, art: Art, level: Level, rules_file: RulesFile | None) -> "Engine":
        """A new engine at the start of a changed level, with this one's player in the same place and condition."""

    def took_secret_exit(self) -> bool: ...

    def tally(self) -> Tally: ...

    def standing(self) -> Standing: ...

    def keep_alive(self) -> None:
        """A cheat for benchmarks: the player survives the next tic."""

    def stage_fight(self, monsters: Sequence[str]) -> None:
        """A cheat for benchmarks: arms and protects the player, and puts monsters of these kinds around them."""

    def close(self) -> None: ...


@contextmanager
def closed_on_error(engine: Engine) -> Iterator[Engine]:
    try:
        yield engine
    except BaseException:
        engine.close()
        raise
