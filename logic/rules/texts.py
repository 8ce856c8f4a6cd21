"""Text that shows values, such as "Gems: {variables.gems}/3" or "{90 - seconds:time} left"."""

import math
import re
from collections.abc import Callable

# Braces that hold no path are plain text, so "{hello}" needs no escape.
_PATH = r"\b(?:(?:variables|player|alive|sectors|actors|world|event)\.|(?:kills|items|secrets|seconds|tic|random)\b)"
_VALUE = re.compile(rf"\{{(?=[^{{}}]*{_PATH})([^{{}}]*?)(:\s*time\s*)?\}}", re.IGNORECASE)


def expressions_in(text: str) -> list[str]:
    return [found[1] for found in _VALUE.finditer(text)]


def filled(text: str, evaluate: Callable[[str], float]) -> str:
    return _VALUE.sub(lambda found: (as_time if found[2] else as_number)(evaluate(found[1])), text)


def as_number(value: float) -> str:
    return f"{round(value, 1) + 0.0:.1f}".removesuffix(".0")


def as_time(seconds: float) -> str:
    """It is rounded up, so that a countdown shows 0:00 only once it has run out."""
    return "{}:{:02}".format(*divmod(math.ceil(max(seconds, 0)), 60))
