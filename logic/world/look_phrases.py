"""The phrases that stand for each look."""

import re
import tomllib
from pathlib import Path

NO_LOOK = "none"
PHRASES: dict[str, list[str]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def phrases_in(text: str) -> list[tuple[str, str]]:
    """Each look that the text has a phrase of, with that phrase. A word may have another ending, as "raining" has."""
    return [
        (name, found[0])
        for name, phrases in PHRASES.items()
        for phrase in phrases
        if name != NO_LOOK
        and (found := re.search(rf"\b{re.escape(phrase.removeprefix('a '))}(?:s|ing|y|ed)?\b", text.lower()))
    ]


def looks_named(text: str) -> set[str]:
    return {name for name, _ in phrases_in(text)}
