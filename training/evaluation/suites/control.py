"""`control`: from one snapshot, each action's frame should be nearer to its own true outcome than to any other's."""

from pathlib import Path

from logic.world.action import TICS_PER_SECOND, Action
from training.evaluation.clips import TRUTH, as_clip, sheet
from training.evaluation.metrics import squared_error
from training.evaluation.rollout import Rollout, frames_of
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

CONTROL = "control"
_BRANCHES = {
    "forward": Action(forward=1, run=True),
    "back": Action(forward=-1, run=True),
    "step left": Action(strafe=-1, run=True),
    "step right": Action(strafe=1, run=True),
    "turn left": Action(turn=3.5),
    "turn right": Action(turn=-3.5),
    "fire": Action(attack=True),
}
_SNAPSHOTS, _APART, _LEAD_IN, _BRANCH_TICS = 6, 9 * TICS_PER_SECOND, TICS_PER_SECOND, 8


def run(config: EvalConfig, map_name: str) -> Scores:
    return measure(config, map_name, None, Scores(map_name), CONTROL)


def measure(
    config: EvalConfig, map_name: str, actions: Path | None, scores: Scores, table: str, is_shown: bool = False
) -> Scores:
    """Each snapshot follows a second of the model's own frames or, if it `is_shown` them, of real ones."""
    apart = config.scaled(_APART)
    with Rollout(config, map_name, actions=actions) as rollout:
        for action, commands in rollout.script(config.scaled(_SNAPSHOTS, least=2) * apart):
            to_go = -(rollout.state.tic + 1) % apart
            if to_go >= _LEAD_IN:
                rollout.skip(action, commands)
                continue
            (rollout.show if is_shown else rollout.step)(action, commands)
            if not to_go:
                _branch(rollout, scores, table)
                for stream in rollout.streams.values():
                    stream.forget()
    return scores


def _branch(rollout: Rollout, scores: Scores, table: str) -> None:
    saved, truths, ours = rollout.snapshot(), {}, {}
    for name, action in _BRANCHES.items():
        ours[name] = [frames_of(rollout.step(action)) for _ in range(_BRANCH_TICS)][-1]
        truths[name] = rollout.truth
        rollout.restore(*saved)
    for name, frames in ours.items():
        for row, frame in (frames | rollout.constants).items():
            errors = {other: squared_error(frame, truth) for other, truth in truths.items()}
            nearest = [other for other, error in errors.items() if error == min(errors.values())]
            scores.add(table, row, "% nearest its own outcome", 100 * (name in nearest), trial=str(rollout.state.tic))
    sheets = [sheet({f"{TRUTH}: {name}": truths[name]} | ours[name]) for name in _BRANCHES]
    scores.clips[f"{table}: {scores.episode}"] = as_clip(sheets, TICS_PER_SECOND)
