"""What an agent is rewarded for."""

from collections import Counter
from collections.abc import Mapping
from types import MappingProxyType

from logic.engines.scores import Standing
from logic.io.errors import UserError, suggest

CELL = 64  # the side of a square of ground
WEIGHTS = MappingProxyType(
    {"hits": 0.5, "kills": 2, "pickups": 0.2, "secrets": 2, "ground": 0.1, "damage": -0.01, "died": -1, "exited": 10}
)


def cell_of(x: float, y: float) -> tuple[int, int]:
    return int(x // CELL), int(y // CELL)


def check_weights(given: Mapping[str, float] | None) -> dict[str, float]:
    """Returns the default weights with `given` applied, after checking its names and values."""
    for name, weight in (given or {}).items():
        if name not in WEIGHTS:
            raise UserError(f"There is no reward {name!r}.{suggest(str(name), WEIGHTS)}")
        if not isinstance(weight, int | float):
            raise UserError(f"The reward for {name} must be a number, not {weight!r}.")
    return {**WEIGHTS, **(given or {})}


class Scorekeeper:
    """Turns the change in each tic's `Standing` into a reward, and keeps one episode's totals."""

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
