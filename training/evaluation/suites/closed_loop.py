"""One minute of a map's committed actions, in closed loop from no history. `quality` and `counters` both score it."""

from collections.abc import Sequence

from training.evaluation.rollout import Rollout, frames_of
from training.evaluation.rollout_files import RolloutFiles
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig
from training.evaluation.suites.counters import CounterScorer
from training.evaluation.suites.quality import QualityScorer, closed_loop_tics, score_standing_still

SCORERS: dict[str, type[QualityScorer | CounterScorer]] = {"quality": QualityScorer, "counters": CounterScorer}


def run(config: EvalConfig, map_name: str, suites: Sequence[str]) -> Scores:
    scores, files = Scores(map_name), RolloutFiles(config.rollouts, map_name)
    with Rollout(config, map_name) as rollout:
        scorers = [SCORERS[suite](config, rollout, scores) for suite in suites]
        for action, commands in rollout.script(closed_loop_tics(config)):
            drawings = rollout.step(action, commands)
            files.add_tic(action, rollout.truth, frames_of(drawings))
            for scorer in scorers:
                scorer.score_tic(action, drawings)
        for scorer in scorers:
            scorer.finish()
        files.finish()
        if "quality" in suites:  # last, since it plays on
            score_standing_still(config, rollout, scores)
    return scores
