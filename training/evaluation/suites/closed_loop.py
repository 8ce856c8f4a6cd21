"""One minute of a map's committed actions, in closed loop from no history. `quality` and `counters` both score it."""

from collections.abc import Sequence

from logic.world.action import TICS_PER_SECOND
from training.evaluation.rollout import Rollout
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig
from training.evaluation.suites.counters import CounterScorer
from training.evaluation.suites.quality import QualityScorer, score_standing_still

SCORERS: dict[str, type[QualityScorer | CounterScorer]] = {"quality": QualityScorer, "counters": CounterScorer}


def run(config: EvalConfig, map_name: str, suites: Sequence[str]) -> Scores:
    scores = Scores(map_name)
    with Rollout(config, map_name) as rollout:
        scorers = [SCORERS[suite](config, rollout, scores) for suite in suites]
        for action, commands in rollout.script(config.scaled(60 * TICS_PER_SECOND, least=14)):
            drawings = rollout.step(action, commands)
            for scorer in scorers:
                scorer.score_tic(action, drawings)
        for scorer in scorers:
            scorer.finish()
        if "quality" in suites:  # last, since it plays on
            score_standing_still(config, rollout, scores)
    return scores
