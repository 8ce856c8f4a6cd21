"""`levels`: generated levels are played to their exits, held to their sentences, and set beside Freedoom's."""

import tempfile
from contextlib import closing, suppress
from pathlib import Path

from logic.bots.follower import follow
from logic.check.exits import find_exit
from logic.check.report import report_on, starting_world
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.generate.levels import generate_wad
from logic.io.errors import UserError
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig
from training.evaluation.suites import level_ranges, level_sentences

LEVELS, ALL = "generated levels", "all"
CHECKED, LOADED, FINISHED = "% that pass check --strict", "% that load in ViZDoom", "% finished, monsters off"
SENTENCES = (
    "a level",
    "a dark maze with two keys",
    "a small bright base with one key and many doors",
    "a large castle with three keys and steep stairs",
    "a hell arena with lava and cacodemons",
    "a tiny flat temple",
    "outdoor ruins in the rain with a red key",
    "a cramped toxic cave full of imps",
    "a big foggy mansion with three keys",
    "a huge labyrinth with one key",
)
_STUDIES = {"beside Freedoom": level_ranges.run, "obeying sentences": level_sentences.run}
EPISODES = (*_STUDIES, *SENTENCES)
_EACH, _SEED = 20, 1000


def run(config: EvalConfig, sentence: str) -> Scores:
    if sentence in _STUDIES:
        return _STUDIES[sentence](config, sentence)
    scores, art = Scores(sentence), Art(WadStack())
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "levels.wad").write_bytes(
            generate_wad(sentence, _SEED + SENTENCES.index(sentence), config.scaled(_EACH))
        )
        wads = WadStack(path)
        for name in wads.wads[-1].maps:
            world = starting_world(art, level := read_level(wads, name))
            report, has_loaded, has_exited = report_on(world, find_exit(world)), False, False
            removals = [
                f"remove {kind}"
                for kind in sorted({each.kind.name for each in world.things.values() if each.kind.monster})
            ]
            with suppress(UserError), closing(VizdoomEngine(wads, art, level, setup=removals)) as engine:
                has_loaded = True
                for action in follow("find the exit", art, world.rules, lambda: engine.state):
                    has_exited = engine.step(action).outcome == "exited"
            passes = report.exit == "reachable" and not report.has_faults
            for measure, value in ((CHECKED, passes), (LOADED, has_loaded), (FINISHED, has_exited)):
                scores.add(LEVELS, ALL, measure, 100 * value)
    return scores
