"""Warns of what a level holds and the game cannot play or draw."""

import warnings

from logic.engines.engine import Engine
from logic.wad.art import Art


def warn_of_omissions(engine: Engine, art: Art, named: frozenset[str]) -> frozenset[str]:
    """Returns all that has been named by now. Each thing is named once, since much belongs to a mod and not a map."""
    name, ignoring = engine.level.name, "is not drawn" if engine.rules_file is None else "the native engine ignores"
    for heading, names, between in (
        (f"{name} uses textures that no WAD has", art.missing_from(engine.level), ", "),
        ("These pictures are damaged, too large or absent", art.unreadable, ", "),
        (f"{name} has what {ignoring}", engine.ignored, "; "),
    ):
        if new := [each for each in names if each not in named]:
            warnings.warn(f"{heading}: {between.join(new)}.", stacklevel=1)
            named |= {*new}
    return named
