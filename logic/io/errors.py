"""The one exception that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches

_FEW = 16


class UserError(Exception):
    """A mistake in what the user gave us. The message names the cause and, where there is one, the way out."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them if they are few."""
    known = list(known)
    if nearest := get_close_matches(name, known, 1):
        return f" Did you mean {nearest[0]}?"
    return f" Choose from: {', '.join(known)}." if 0 < len(known) <= _FEW else ""
