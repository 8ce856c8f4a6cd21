"""Random amounts in dice notation: 10, "2d6+1" or "5*1d3"."""

import re
from dataclasses import dataclass
from random import Random
from typing import Annotated, Any

from pydantic import PlainValidator

_NOTATION = re.compile(r"(?:(\d{1,7})\*)?(\d{0,7})d(\d{1,7})(?:\*(\d{1,7}))?([+-]\d{1,7})?|(\d{1,7})", re.ASCII)
_MAX_DICE, _MAX_ROLL = 100, 1_000_000


@dataclass(frozen=True, slots=True)
class Dice:
    """`factor` times the sum of `count` rolls from 1 to `sides`, plus `bonus`."""

    bonus: int
    count: int = 0
    sides: int = 1
    factor: int = 1

    def roll(self, random: Random) -> int:
        # Only random() is promised to give the same numbers in every version of Python.
        total = self.count
        for _ in range(self.count):
            total += int(random.random() * self.sides)
        return max(self.factor * total + self.bonus, 0)

    @staticmethod
    def read(given: Any) -> "Dice":
        match = _NOTATION.fullmatch("".join(str(given).lower().split())) if type(given) in (int, str) else None
        if not match:
            raise ValueError(f'is {given!r:.60}, but it should be a whole number from 0, or dice such as "5*1d3".')
        before, count, sides, after, bonus, plain = match.groups()
        factor = int(before or 1) * int(after or 1)
        dice = Dice(int(plain)) if plain else Dice(int(bonus or 0), int(count or 1), int(sides), factor)
        if dice.count > _MAX_DICE or not dice.sides or dice.factor * dice.count * dice.sides + dice.bonus > _MAX_ROLL:
            raise ValueError(f"is {given!r}, but it may roll at most {_MAX_DICE} dice, for at most {_MAX_ROLL:,}.")
        return dice


def mean_roll(dice: Dice | None) -> float:
    return max(dice.factor * dice.count * (dice.sides + 1) / 2 + dice.bonus, 0) if dice else 0.0


Roll = Annotated[Dice, PlainValidator(Dice.read)]
