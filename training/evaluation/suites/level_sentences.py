"""A part of `levels`: each property that a sentence states must hold in the WAD, or be named in a warning."""

import json
import operator
import re
import tempfile
import tomllib
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

from logic.check.exits import find_exit
from logic.check.report import report_on, starting_world
from logic.generate.levels import generate_wad
from logic.io.errors import UserError
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from training.evaluation.level_facts import Facts, measure_level
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

TABLE, ALL = "sentences for levels", "all"
HOLDS, NAMED, MISSED = "% of properties that hold", "% of properties named", "% of properties missed"
OBEYED, CHECKED = "% of sentences obeyed", "% that pass check --strict"
CASES = Path(__file__).parents[1] / "cases" / "level_sentences.jsonl"
_QUALITIES = tomllib.loads(CASES.with_name("level_qualities.toml").read_text(encoding="utf-8"))
_COMPARISONS = {"==": operator.eq, ">=": operator.ge, "<=": operator.le}
_SEED = 3000


def run(config: EvalConfig, episode: str) -> Scores:
    scores, art = Scores(episode), Art(WadStack())
    cases = [*enumerate(map(json.loads, CASES.read_text(encoding="utf-8").splitlines()))]
    for number, case in cases[:: round(1 / config.share)]:
        verdicts, passes = judge(case, _SEED + number, art)
        for verdict in verdicts.values():
            for measure in (HOLDS, NAMED, MISSED):
                scores.add(TABLE, ALL, measure, 100 * (verdict == measure))
        scores.add(TABLE, ALL, OBEYED, 100 * (MISSED not in verdicts.values()))
        scores.add(TABLE, ALL, CHECKED, 100 * passes)
    return scores


def judge(case: dict[str, Any], seed: int, art: Art) -> tuple[dict[str, str], bool]:
    """Returns the verdict on each property, and whether the level passes `check --strict`.

    A case's `expect` gives a test for the words that state each property. An empty test means that it has no measure.
    """
    with warnings.catch_warnings(record=True) as caught, tempfile.TemporaryDirectory() as folder:
        warnings.simplefilter("always")
        try:
            (path := Path(folder) / "level.wad").write_bytes(generate_wad(case["text"], seed))
        except UserError:
            return dict.fromkeys(case["expect"], MISSED), False
        world = starting_world(art, read_level(WadStack(path), None))
    named = {word for each in caught for word in re.findall(r"\w+", str(each.message).partition(": ")[2])}
    report = report_on(world, finding := find_exit(world))
    facts = measure_level(world, finding)
    facts.update(Counter(f"look_{name.strip().replace(' ', '_')}" for name in world.decor.look.split(",")))
    facts.update(Counter(f"wall_{name}" for names in world.level.walls for name in names))
    verdicts = {
        words: HOLDS if test and holds(test, facts) else NAMED if named & set(words.split()) else MISSED
        for words, test in case["expect"].items()
    }
    return verdicts, report.exit == "reachable" and not report.has_faults


def holds(test: str, facts: Facts) -> bool:
    """A test is comparisons such as "lava+slime >= 1", or names of qualities, joined by commas."""

    def is_true(part: str) -> bool:
        if part in _QUALITIES:
            return holds(_QUALITIES[part], facts)
        names, comparison, number = part.split()
        return _COMPARISONS[comparison](sum(facts[name] for name in names.split("+")), float(number))

    return all(is_true(part.strip()) for part in test.split(","))
