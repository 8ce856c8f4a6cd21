"""One minute of a map's committed actions, in closed loop from no history. `quality` and `counters` both watch it."""

from collections.abc import Sequence

from logic.world.action import TICS_PER_SECOND
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig
from training.evaluation.stage import Stage
from training.evaluation.suites.counters import CounterJudge
from training.evaluation.suites.quality import QualityJudge

JUDGES: dict[str, type[QualityJudge | CounterJudge]] = {"quality": QualityJudge, "counters": CounterJudge}


def run(config: EvalConfig, map_name: str, suites: Sequence[str] = tuple(JUDGES)) -> Scores:
    scores = Scores(map_name)
    with Stage(config, map_name) as stage:
        judges = [JUDGES[suite](config, stage, scores) for suite in suites]
        for action, commands in stage.script(config.scaled(60 * TICS_PER_SECOND, least=14)):
            drawings = stage.step(action, commands)
            for judge in judges:
                judge.watch(action, drawings)
        for judge in judges:
            judge.finish()
    return scores
