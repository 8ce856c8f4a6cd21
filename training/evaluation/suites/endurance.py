"""`endurance`: ten minutes of closed loop, with the last held against a stream that starts afresh there."""

import psutil

from logic.world.action import TICS_PER_SECOND
from training.evaluation.clips import TRUTH, as_clip, sheet
from training.evaluation.metrics import psnr
from training.evaluation.rollout import Rollout, frames_of
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

ENDURANCE, MAP = "endurance", "MAP02"  # the one map with ten minutes of committed actions
_FRESH = "a fresh start"
_MINUTE, _MINUTES = 60 * TICS_PER_SECOND, 10


def run(config: EvalConfig, map_name: str) -> Scores:
    """Takes one setting, so that the memory that is measured is that setting's alone."""
    (setting,), minute = config.settings, config.scaled(_MINUTE)
    scores, row, process, sheets = Scores(map_name), setting.name, psutil.Process(), []
    with Rollout(config, map_name) as rollout:
        for tic, (action, commands) in enumerate(rollout.script(_MINUTES * minute)):
            if tic in (minute, (_MINUTES - 1) * minute):
                scores.add(ENDURANCE, row, f"MB after minute {tic // minute}", process.memory_info().rss / 1e6)
            if tic == (_MINUTES - 1) * minute:
                rollout.streams[_FRESH] = rollout.open_stream(setting)
            frames = frames_of(rollout.step(action, commands))
            figure = psnr(frames[row], rollout.truth)
            scores.add(ENDURANCE, row, "psnr", figure, tic)
            for constant, picture in rollout.constants.items():
                scores.add(ENDURANCE, constant, "psnr", psnr(picture, rollout.truth), tic)
            if _FRESH in frames:
                scores.add(ENDURANCE, row, "psnr, last minute", figure)
                scores.add(ENDURANCE, row, "psnr, fresh start", psnr(frames[_FRESH], rollout.truth))
                if tic % (minute // 6 + 1) == 0:
                    sheets.append(sheet({TRUTH: rollout.truth} | frames))
        scores.add(ENDURANCE, row, "restarts", rollout.streams[row].restarts)
    scores.clips[f"endurance: {row}, the last minute"] = as_clip(sheets, TICS_PER_SECOND)
    return scores
