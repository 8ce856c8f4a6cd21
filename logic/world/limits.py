"""The ranges of the numbers that start a game."""

from numbers import Integral

from logic.world.errors import UserError

LARGEST_SEED = 2**32 - 1  # ViZDoom's


def check_seed(seed: object, name: str = "seed") -> int:
    return _whole_number(name, seed, 0, LARGEST_SEED)


def check_skill(skill: object) -> int:
    return _whole_number("skill", skill, 1, 5)


def _whole_number(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise UserError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    return int(value)
