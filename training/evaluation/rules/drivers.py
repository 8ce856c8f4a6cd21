"""Each engine behind the few calls that a script needs. ViZDoom is read directly, not through our tracker."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from logic.engines.native.engine import NativeEngine
from logic.engines.vizdoom.process import Process
from logic.rules.loader import RulesFile
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.state import AMMO
from training.evaluation.rules.arenas import Arena, map_name, pack_arenas

Reading = dict[str, float]
SKILL = 3
_WARM_UP_TICS = 15
_VARIABLES = {
    **{axis: f"POSITION_{axis.upper()}" for axis in "xyz"},
    **{"angle": "ANGLE", "health": "HEALTH", "armor": "ARMOR", "weapon": "SELECTED_WEAPON"},
    **dict(zip(AMMO, ("AMMO2", "AMMO3", "AMMO5", "AMMO6"), strict=True)),
}


@dataclass(frozen=True)
class Start:
    """How a script's player differs from a pistol start. Anything else is picked up from the arena's floor."""

    health: int = 100
    invulnerable: bool = False


class NativeDriver:
    """Plays scripts in the native engine."""

    def __init__(self, wads: WadStack, rules: RulesFile | None) -> None:
        self._wads, self._rules = wads, rules
        self._level = cache(lambda arena: read_level(wads, map_name(arena)))

    def begin(self, arena: int, seed: int, start: Start) -> None:
        self._engine = NativeEngine(_art(), self._level(arena), SKILL, seed, self._rules)
        self._engine.world.player.health = start.health
        if start.invulnerable:
            self._engine.world.status.powers["invulnerability"] = 1_000_000

    def play(self, action: Action, tics: int = 1) -> None:
        for _ in range(tics):
            self._engine.step(action)

    def read(self) -> Reading:
        state = self._engine.state
        if state.outcome:
            return {state.outcome: 1}
        own = {name: getattr(state.player, name) for name in _VARIABLES if name not in AMMO}
        return own | dict(state.player.ammo) | _heights(state.sectors.columns[["floor", "ceiling"]].tolist())

    def is_alive(self, kind: str) -> bool:
        return any(actor.alive and actor.kind == kind for actor in self._engine.state.actors)


class VizdoomDriver:
    """Plays scripts in ViZDoom."""

    def __init__(self, process: Process) -> None:
        self._process = process

    def begin(self, arena: int, seed: int, start: Start) -> None:
        game = self._process.game
        game.set_seed(seed)
        if game.get_doom_map().upper() != map_name(arena):
            game.set_doom_map(map_name(arena))
        game.new_episode()
        self._process.advance(Action(), draw=False)
        self.play(Action(), _WARM_UP_TICS - 2)
        change = start.health - int(self._process.number("HEALTH"))
        commands = [f"{'give' if change > 0 else 'take'} health {abs(change)}"] * bool(change)
        self._process.advance(Action(), commands + ["god"] * start.invulnerable)

    def play(self, action: Action, tics: int = 1) -> None:
        for tic in range(1, tics + 1):
            if not self._process.outcome():
                self._process.advance(action, draw=tic == tics)

    def read(self) -> Reading:
        if outcome := self._process.outcome():
            return {outcome: 1}
        own = {name: self._process.number(variable) for name, variable in _VARIABLES.items()}
        return own | _heights(self._process.observe().heights[["floor", "ceiling"]].tolist())

    def is_alive(self, kind: str) -> bool:
        return kind.encode() in (name.lower() for name in self._process.observe().objects["name"].tolist())


EngineDriver = NativeDriver | VizdoomDriver


@contextmanager
def open_drivers(
    arenas: Sequence[Arena], rules: RulesFile | None = None
) -> Iterator[tuple[VizdoomDriver, NativeDriver]]:
    with tempfile.TemporaryDirectory(prefix="hybrid-doom-") as folder:
        (path := Path(folder) / "arenas.wad").write_bytes(pack_arenas(arenas))
        wads = WadStack(path)
        process = Process(wads, map_name(0), SKILL, 0)
        try:
            yield VizdoomDriver(process), NativeDriver(wads, rules)
        finally:
            process.close()


def _heights(sectors: list[tuple[float, float]]) -> Reading:
    return {
        f"{plane} {n}": z for n, each in enumerate(sectors) for plane, z in zip(("floor", "ceiling"), each, strict=True)
    }


@cache
def _art() -> Art:
    return Art(WadStack())
