"""The ranges of the numbers that start a game, and the sizes past which a file is refused."""

from numbers import Integral

from logic.io.errors import UserError

MAX_SEED = 2**32 - 1  # ViZDoom's
MAX_BYTES, MAX_LUMPS = 512 << 20, 200_000  # of a WAD or a PK3
MAX_TEXTMAP_BYTES = 32 << 20
MAX_MOD_TEXT_BYTES, MAX_INCLUDE_DEPTH = 16 << 20, 32  # of all lumps of one kind, such as DECORATE, with their includes
MAX_LINES, MAX_SECTORS, MAX_THINGS = 100_000, 32_768, 32_768  # of a map, and things also of a running level
MAX_TEXELS = 400_000_000  # of all pictures together
MAX_TEXT_BYTES = 1 << 20  # of a file that is typed by hand, such as settings
MAX_TABLE_BYTES, MAX_TABLE_LINES = 128 << 20, 2_000_000  # of a file with a line a tic, which is over 15 hours


def check_size(where: object, what: str, count: int, most: int) -> None:
    if count > most:
        raise UserError(f"{where}: has {count:,} {what}, and the limit is {most:,}.")


def check_seed(seed: object, name: str = "seed") -> int:
    return whole_number(name, seed, 0, MAX_SEED)


def check_skill(skill: object) -> int:
    return whole_number("skill", skill, 1, 5)


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise UserError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    return int(value)
