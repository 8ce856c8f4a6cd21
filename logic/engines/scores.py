"""How well the player is doing, in the same terms under every engine."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logic.rules.kinds import Kind
from logic.wad.level import Level
from logic.world.state import Outcome

_SECRET_SPECIAL, _SECRET_FLAG = 9, 4


@dataclass(frozen=True)
class Standing:
    """The figures of one tic that rewards are computed from. The last three are totals since the start."""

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


class Count(NamedTuple):
    found: int
    total: int


class Tally(NamedTuple):
    """The figures of the screen at the end of a level."""

    kills: Count
    items: Count
    secrets: Count


def tally_level(level: Level, skill: int, kinds: Iterable[Kind], found: Iterable[int]) -> Tally:
    """`found` is the kills, items and secrets. Spawned monsters raise the total once kills exceed the map's own."""
    by_number = {kind.number: kind for kind in kinds}
    numbers = level.things["type"][level.things["skills"] >> skill & 1 > 0]
    placed = [by_number[number] for number in numbers if number in by_number]
    totals = (
        sum(kind.monster for kind in placed),
        sum(bool(kind.gives and kind.gives.counted) for kind in placed),
        int(np.sum((level.sector_specials == _SECRET_SPECIAL) | (level.sector_flags & _SECRET_FLAG > 0))),
    )
    return Tally(*(Count(count, max(count, total)) for count, total in zip(found, totals, strict=True)))
