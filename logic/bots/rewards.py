"""What an agent is rewarded for."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

from logic.engines.vizdoom.process import Process
from logic.io.errors import UserError, suggest
from logic.world.state import Outcome, WorldState

CELL = 64  # the side of a square of ground
WEIGHTS = MappingProxyType(
    {"hits": 0.5, "kills": 2, "pickups": 0.2, "secrets": 2, "ground": 0.1, "damage": -0.01, "died": -1, "exited": 10}
)
_AMMO_VARIABLES = ("AMMO2", "AMMO3", "AMMO5", "AMMO6")


@dataclass(frozen=True)
class Standing:
    """The player's figures at one tic. The last three are totals since the start."""

    x: float
    y: float
    angle: float
    outcome: Outcome | None
    health: int
    armor: int
    ammo: tuple[int, ...]
    hits: int
    kills: int
    secrets: int

    @staticmethod
    def in_vizdoom(process: Process) -> "Standing":
        x, y, angle = map(process.number, ("POSITION_X", "POSITION_Y", "ANGLE"))
        names = "HEALTH", "ARMOR", "HITCOUNT", "KILLCOUNT", "SECRETCOUNT", *_AMMO_VARIABLES
        health, armor, hits, kills, secrets, *ammo = (max(int(process.number(name)), 0) for name in names)
        return Standing(x, y, angle, process.outcome(), health, armor, tuple(ammo), hits, kills, secrets)

    @staticmethod
    def in_state(state: WorldState, earlier_hits: int = 0) -> "Standing":
        """Of the native engine, whose states tell all of it."""
        player = state.player
        hits = sum(each.type == "hurt" and each.text == "doomplayer" != each.kind for each in state.events)
        counters = player.health, player.armor, tuple(player.ammo.values())
        totals = earlier_hits + hits, state.kills or 0, state.secrets or 0
        return Standing(player.x, player.y, player.angle, state.outcome, *counters, *totals)


def cell_of(x: float, y: float) -> tuple[int, int]:
    return int(x // CELL), int(y // CELL)


def check_weights(given: Mapping[str, float] | None) -> dict[str, float]:
    """`given` over the defaults."""
    for name, weight in (given or {}).items():
        if name not in WEIGHTS:
            raise UserError(f"There is no reward {name!r}.{suggest(str(name), WEIGHTS)}")
        if not isinstance(weight, int | float):
            raise UserError(f"The reward for {name} must be a number, not {weight!r}.")
    return {**WEIGHTS, **(given or {})}


class Scorekeeper:
    """One episode's."""

    def __init__(self, start: Standing, weights: Mapping[str, float] = WEIGHTS) -> None:
        self.standing, self.visited, self._weights = start, {cell_of(start.x, start.y)}, weights
        self.totals: Counter[str] = Counter(dict.fromkeys(weights, 0))

    @property
    def score(self) -> float:
        return sum(self._weights[name] * count for name, count in self.totals.items())

    def reward(self, now: Standing) -> float:
        before, self.standing, cell, score = self.standing, now, cell_of(now.x, now.y), self.score
        held = zip((before.health, before.armor, *before.ammo), (now.health, now.armor, *now.ammo), strict=True)
        self.totals.update(
            {name: getattr(now, name) - getattr(before, name) for name in ("hits", "kills", "secrets")},
            pickups=int(any(new > old for old, new in held)),
            ground=int(cell not in self.visited),
            damage=max(before.health - now.health, 0),
        )
        self.totals.update([now.outcome] if now.outcome and not before.outcome else [])
        self.visited.add(cell)
        return self.score - score
