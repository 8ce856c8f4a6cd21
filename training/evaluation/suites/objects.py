"""`objects`: a killed monster stays dead, a taken item stays gone, and an untouched one is still there.

Each is judged in the pixels, against two of ViZDoom's frames from one pose: the object as it is, and as it is not.
Ours is right if it is nearer to the first, over the part of the object's silhouette where the two differ.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from logic.bots.explorer import Explorer
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.camera import VIEW_HEIGHT
from renderer.conditions.history import Frame
from training.evaluation.clips import TRUTH, as_clip, sheet
from training.evaluation.metrics import squared_error
from training.evaluation.places import Pose, pose_of, step_aside
from training.evaluation.rollout import Rollout, frames_of
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

OBJECTS = "objects"
_EACH_KIND, _DISTANCE, _LOOK_TICS = 12, 128.0, 4
_AWAY_TICS = 10 * TICS_PER_SECOND
_MIN_PIXELS, _MIN_DIFFERENCE = 40, 16
_POWER_UPS = (b"invulnerabilitysphere", b"berserk", b"blursphere", b"radsuit", b"infrared")  # they tint later frames
_MAKE_ROOM = ["give health 100", "take health 50", "take ammo", "take armor"]  # a full player picks nothing up


@dataclass(frozen=True)
class _Subject:
    """A monster or item under test, and the pose from which it is viewed."""

    id: int
    is_monster: bool
    place: Pose
    viewpoint: Pose


@dataclass(frozen=True)
class _Look:
    """One view of a subject, in ViZDoom's frame and in ours."""

    exists: bool
    truth: Frame
    silhouette: NDArray[np.bool_]
    ours: dict[str, Frame]


def run(config: EvalConfig, map_name: str) -> Scores:
    scores, sheets = Scores(map_name), []
    with Rollout(config, map_name, setup=["buddha", "notarget"]) as rollout:
        start, count = pose_of(rollout.state), config.scaled(_EACH_KIND, least=2)
        monsters, items = _choose(rollout, True, count), _choose(rollout, False, 2 * count)
        before = {subject: _look(rollout, subject) for subject in monsters + items}
        rollout.step(Action(), ["kill monsters"])
        for item in items[::2]:
            _take(rollout, item)
        rollout.jump(start)
        explorer = Explorer(0)
        for tic in range(config.scaled(_AWAY_TICS)):
            rollout.step(explorer.act(rollout.state), [] if tic % TICS_PER_SECOND else ["kill monsters"])
        after = {subject: _look(rollout, subject) for subject in before}
        for subject, now in after.items():
            fate = "killed" if subject.is_monster else "untouched" if now.exists else "taken"
            otherwise = before[subject]
            if fate == "untouched":
                _take(rollout, subject)
                otherwise = _look(rollout, subject, drawn=False)
                if otherwise.exists:
                    continue
            if _score(scores, fate, now, otherwise):
                sheets.append(sheet({f"{TRUTH}: {fate}": now.truth} | now.ours))
    if sheets:
        scores.clips[f"objects: {map_name}, on return"] = as_clip(sheets[::4], TICS_PER_SECOND)
    return scores


def _choose(rollout: Rollout, monsters: bool, count: int) -> list[_Subject]:
    actors = rollout.state.actors.columns
    subjects: list[_Subject] = []
    wanted = (
        actors["monster"] & actors["alive"] if monsters else actors["pickup"] & ~np.isin(actors["kind"], _POWER_UPS)
    )
    for actor in np.random.default_rng(0).permutation(actors[wanted]):
        place = Pose(actor["x"], actor["y"], 0)
        if len(subjects) < count and (aside := step_aside(rollout.state, place, _DISTANCE)):
            # A little to one side, where the weapon does not hide it.
            subjects.append(_Subject(actor["id"], monsters, place, aside._replace(angle=aside.angle + 205)))
    return subjects


def _take(rollout: Rollout, item: _Subject) -> None:
    rollout.skip(Action(), _MAKE_ROOM)
    rollout.jump(item.place)
    for direction in (1, -1):  # an item is picked up by moving over it
        rollout.skip(Action(forward=direction))


def _look(rollout: Rollout, subject: _Subject, drawn: bool = True) -> _Look:
    rollout.jump(subject.viewpoint)
    ours = [frames_of(rollout.step(Action())) for _ in range(_LOOK_TICS)][-1] if drawn else {}
    tracker, seen = rollout.engine.actors, rollout.engine.seen
    engine_id = tracker.estimates["engine_id"][tracker.actors["id"] == subject.id]
    silhouette = np.isin(seen.silhouettes, seen.labels["value"][np.isin(seen.labels["id"], engine_id)])
    return _Look(bool(len(engine_id)), rollout.truth, silhouette, ours | rollout.constants)


def _score(scores: Scores, fate: str, now: _Look, otherwise: _Look) -> bool:
    """Scores one subject. Returns False, and scores nothing, if ViZDoom's own frames do not show the difference."""
    differs = abs(now.truth.astype(np.int16) - otherwise.truth).max(2) >= _MIN_DIFFERENCE
    telling = differs & (now.silhouette | otherwise.silhouette)
    if telling[:VIEW_HEIGHT].sum() < _MIN_PIXELS:
        return False
    for row, frame in now.ours.items():
        is_right = squared_error(frame, now.truth, telling) < squared_error(frame, otherwise.truth, telling)
        scores.add(OBJECTS, row, "% right", 100 * is_right)
        scores.add(OBJECTS, row, f"% right, {fate}", 100 * is_right)
    return True
