"""Finds where a walk comes back to a place that it has seen, and asks whether each picture shows that place."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from logic.world.action import TICS_PER_SECOND
from logic.world.state import WorldState
from renderer.conditions.history import Frame
from training.evaluation.metrics import squared_error
from training.evaluation.places import Pose, pose_of

ABSENCES = (3, 30, 120)  # seconds; a return counts for the longest that it has been away
OTHER_PLACES = 9
_SAME_PLACE, _SAME_WAY, _ELSEWHERE = 96.0, 45.0, 256.0  # map units; degrees; map units
_APART = TICS_PER_SECOND  # between returns that are scored, and between the true frames that are kept


@dataclass(frozen=True)
class _Return:
    pose: Pose
    seconds: int
    truth: Frame
    pictures: dict[str, Frame]


class Returns:
    """The player walks there by themselves, so a model that is given only the actions has all that it needs."""

    def __init__(self) -> None:
        self._poses, self._count, self._last_return = np.zeros((1024, 3)), 0, -_APART
        self._returns, self._views = list[_Return](), list[tuple[Pose, Frame]]()

    def add_tic(self, state: WorldState, truth: Frame, pictures: Mapping[str, Frame]) -> None:
        pose = pose_of(state)
        if self._count % _APART == 0:
            self._views.append((pose, truth))
        if self._count - self._last_return >= _APART and (seconds := self._absence(pose)):
            self._returns.append(_Return(pose, seconds, truth, dict(pictures)))
            self._last_return = self._count
        if self._count == len(self._poses):
            self._poses = np.vstack([self._poses, self._poses])
        self._poses[self._count], self._count = pose, self._count + 1

    def verdicts(self) -> list[tuple[str, int, bool]]:
        """For each picture of each return: its row, the absence, and whether the truth is its nearest place."""
        random, verdicts = np.random.default_rng(0), []
        for each in self._returns:
            others = [
                frame
                for pose, frame in self._views
                if np.hypot(pose.x - each.pose.x, pose.y - each.pose.y) > _ELSEWHERE
            ]
            if len(others) < OTHER_PLACES:
                continue
            others = [others[index] for index in random.choice(len(others), OTHER_PLACES, replace=False)]
            for row, picture in each.pictures.items():
                is_right = squared_error(picture, each.truth) < min(squared_error(picture, other) for other in others)
                verdicts.append((row, each.seconds, is_right))
        return verdicts

    def _absence(self, pose: Pose) -> int:
        """Which of `ABSENCES` this pose ends, or 0. The player must have faced this way from here before."""
        earlier = self._poses[: self._count]
        is_near = np.hypot(earlier[:, 0] - pose.x, earlier[:, 1] - pose.y) < _SAME_PLACE
        arrival = int(np.flatnonzero(~is_near).max(initial=0))  # the present stay began after this tic
        has_seen = (is_near & (abs((earlier[:, 2] - pose.angle + 180) % 360 - 180) < _SAME_WAY))[:arrival].any()
        away = (arrival - np.flatnonzero(is_near[:arrival]).max(initial=0)) / TICS_PER_SECOND
        return max((seconds for seconds in ABSENCES if has_seen and away >= seconds), default=0)
