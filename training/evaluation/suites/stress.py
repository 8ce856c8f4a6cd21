"""`stress`: play that is unlike the explorer's. Each scene starts at the map's start, from no history."""

from collections.abc import Iterator

from logic.world.action import TICS_PER_SECOND, Action
from training.evaluation.clips import TRUTH, as_clip, sheet
from training.evaluation.metrics import psnr
from training.evaluation.places import clearance, pose_of
from training.evaluation.rollout import Rollout, frames_of
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig
from training.record.console_events import POWER_UPS

STRESS = "stress"
_SCENES = {
    "spinning": (Action(turn=25), 4),  # and its seconds
    "running backwards": (Action(forward=-1, run=True, turn=2), 4),
    "face to a wall": (Action(forward=1), 4),
    "standing still": (Action(), 60),
    "power-ups": (Action(turn=2), 5),
}


def run(config: EvalConfig, map_name: str) -> Scores:
    scores, sheets = Scores(map_name), []
    for scene, (action, seconds) in _SCENES.items():
        with Rollout(config, map_name, setup=["god", "notarget"]) as rollout:
            if scene == "face to a wall":
                _walk_to_a_wall(rollout)
            for tic, commands in enumerate(_commands(scene, config.scaled(seconds * TICS_PER_SECOND, least=5))):
                drawings = rollout.step(action, commands)
                for row, picture in (frames_of(drawings) | rollout.baselines(drawings)).items():
                    scores.add(STRESS, row, f"psnr, {scene}", psnr(picture, rollout.truth), tic)
            sheets.append(sheet({f"{TRUTH}: {scene}": rollout.truth} | frames_of(drawings)))
    scores.clips[f"stress: {map_name}, the end of each scene"] = as_clip(sheets, 2 * TICS_PER_SECOND)
    return scores


def _walk_to_a_wall(rollout: Rollout) -> None:
    pose = pose_of(rollout.state)
    heading = min(range(0, 360, 15), key=lambda each: clearance(rollout.state, pose, each))
    rollout.jump(pose.moved(heading, max(clearance(rollout.state, pose, heading) - 32, 0))._replace(angle=heading))


def _commands(scene: str, tics: int) -> Iterator[list[str]]:
    """Yields the console commands of each tic. The power-ups take turns."""
    if scene != "power-ups":
        yield from [[]] * tics
        return
    for item in POWER_UPS:
        yield [*(f"take {power}" for power in POWER_UPS.values()), f"give {item}"]
        yield from [[]] * (tics // len(POWER_UPS) - 1)
