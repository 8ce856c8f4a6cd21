"""The bytes of a WAD of generated levels."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from logic.generate.blueprint import Blueprint, pack_levels
from logic.generate.furnishing import furnish
from logic.generate.layout import Layout, lay_out
from logic.generate.sentence import read_spec
from logic.generate.spec import LevelSpec
from logic.generate.themes import THEMES, Theme
from logic.io.limits import check_seed, whole_number

MAX_LEVELS = 999
Planner = Callable[[LevelSpec, Theme, Random], Layout]


def generate_wad(
    sentence: str = "", seed: int = 0, levels: int = 1, planner: Planner = lay_out, decor: Sequence[dict[str, Any]] = ()
) -> bytes:
    """Each map depends on the sentence, the seed and its own number alone. `decor` is edits for all of them."""
    spec, seed = read_spec(sentence), check_seed(seed)
    numbers = range(whole_number("levels", levels, 1, MAX_LEVELS))
    return pack_levels([_level(spec, Random(f"{seed} {number}"), planner, decor) for number in numbers])


def _level(spec: LevelSpec, random: Random, planner: Planner, decor: Sequence[dict[str, Any]]) -> Blueprint:
    theme = THEMES[spec.theme or random.choice(list(THEMES))]
    furnish(layout := planner(spec, theme, random), spec, theme, random)
    layout.blueprint.decor = [*decor, *([{"set": "look", "to": spec.look}] if spec.look else [])]
    return layout.blueprint
