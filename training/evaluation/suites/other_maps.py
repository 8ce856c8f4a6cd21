"""`elsewhere`: closed loop on maps of another game, or on a designer's own. The explorer plays them."""

from dataclasses import replace

from logic.bots.explorer import Explorer
from logic.wad.stack import WadStack
from logic.world.action import TICS_PER_SECOND
from training.evaluation import metrics
from training.evaluation.rollout import Rollout, frames_of
from training.evaluation.scores import Scores
from training.evaluation.settings import DEFAULT, EvalConfig
from training.record.console_events import keep_alive_commands

ELSEWHERE = "elsewhere"
_SECONDS_A_MAP, _SECONDS_IN_ALL = 10, 60  # at least


def plan(config: EvalConfig) -> tuple[EvalConfig, list[str]]:
    """Returns the configuration and the maps to play, which are Freedoom 1's if it names no WAD."""
    config = replace(config, iwad=config.iwad or (None if config.wad else "freedoom1.wad"), settings=(DEFAULT,))
    maps = list(WadStack(config.wad, config.iwad).find_map(None)[1].maps)
    return config, maps[: config.scaled(len(maps))]


def run(config: EvalConfig, map_name: str) -> Scores:
    scores, explorer = Scores(map_name), Explorer(0)
    with Rollout(config, map_name) as rollout:
        seconds = max(_SECONDS_A_MAP, _SECONDS_IN_ALL // len(rollout.wads.find_map(map_name)[1].maps))
        for _ in range(config.scaled(seconds * TICS_PER_SECOND, least=14)):
            if (
                drawings := rollout.step_until_outcome(explorer.act(rollout.state), keep_alive_commands(rollout.state))
            ) is None:
                break
            for row, picture in (frames_of(drawings) | rollout.baselines(drawings)).items():
                scores.add(ELSEWHERE, row, "psnr", metrics.psnr(picture, rollout.truth))
    return scores
