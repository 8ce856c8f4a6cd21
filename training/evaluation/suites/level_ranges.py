"""A part of `levels`: each theme's levels beside Freedoom 2's first ten maps, by the same measures."""

import tempfile
from pathlib import Path

import numpy as np

from logic.check.exits import find_exit
from logic.check.report import starting_world
from logic.generate.levels import generate_wad
from logic.generate.themes import THEMES
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from training.evaluation.level_facts import measure_level
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

TABLE, WITHIN = "generated levels beside Freedoom 2", "% of generated levels in Freedoom's range"
_MEASURES = {
    "loops": "loops",
    "secrets": "secrets",
    "height range": "height_range",
    "floor heights": "floor_heights",
    "ammo per hit point": "ammo_ratio",
}
_MAPS, _EACH, _SEED = 10, 10, 2000


def run(config: EvalConfig, episode: str) -> Scores:
    scores, art = Scores(episode), Art(freedoom := WadStack())

    def measure(wads: WadStack, name: str) -> list[float]:
        world = starting_world(art, read_level(wads, name))
        facts = measure_level(world, find_exit(world))
        return [facts[fact] for fact in _MEASURES.values()]

    def add(row: str, values: np.ndarray) -> None:
        for name, value in zip(_MEASURES, values.tolist(), strict=True):
            scores.add(TABLE, row, name, value)

    theirs = np.array([measure(freedoom, f"MAP{number + 1:02}") for number in range(config.scaled(_MAPS))])
    least, most = theirs.min(0), theirs.max(0)
    for row, values in (("least", least), ("median", np.median(theirs, 0)), ("most", most)):
        add(f"Freedoom 2, {row}", values)
    with tempfile.TemporaryDirectory() as folder:
        for number, theme in enumerate(THEMES):
            (path := Path(folder) / f"{theme}.wad").write_bytes(
                generate_wad(theme, _SEED + number, config.scaled(_EACH))
            )
            wads = WadStack(path)
            for ours in (np.array(measure(wads, name)) for name in wads.wads[-1].maps):
                add(f"generated {theme}", ours)
                add(WITHIN, 100 * ((least <= ours) & (ours <= most)))
    return scores
