"""`revisit`: look round a place, leave it, and come back.

Six places are visited, one for each absence and each kind of first visit. The explorer plays elsewhere in between, and
every tic of the absence is drawn.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from logic.bots.explorer import Explorer
from logic.world.action import TICS_PER_SECOND, Action
from renderer.conditions.history import Past
from renderer.conditions.reprojection import reproject
from renderer.gbuffer.pixels import GBuffer, PixelClass
from renderer.stream import Drawing
from training.evaluation.clips import TRUTH, as_clip, sheet
from training.evaluation.metrics import edge_energy, psnr
from training.evaluation.places import Pose, far_apart, pose_of
from training.evaluation.rollout import Drawings, Rollout, frames_of
from training.evaluation.scores import Scores
from training.evaluation.settings import DEFAULT, DREAMED, EvalConfig

REAL, OWN, SAME_POSE, GLIMPSES = (
    f"revisit: {part}"
    for part in ("shown in real frames, against ViZDoom", "against its own first visit", "the same pose", "glimpses")
)
_ABSENCES = (120, 30, 3)  # seconds
_ASIDE, _TURNED = 64.0, 30.0
_LOOK_ROUND = [Action(turn=10)] * 36 + [Action()] * 4
_RETURN_TICS = 6
_GLIMPSE = 0.05  # the share of the view that a place's walls must fill for it to count as seen


@dataclass
class _Visit:
    """A place that is seen, left for `seconds`, and seen again from the pose `back`."""

    pose: Pose
    seconds: int
    is_real: bool
    back: Pose
    due: int = 0  # in drawn tics
    first: dict[str, Past | None] = field(default_factory=dict)
    walls: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))


def run(config: EvalConfig, map_name: str) -> Scores:
    dreams = DEFAULT in config.settings and config.open()[1].model.dreamer is not None
    with Rollout(config, map_name, (*config.settings, *[DREAMED] * dreams), ["god", "notarget"]) as rollout:
        return _Walk(config, rollout).play()


class _Walk:
    """Plays all the visits of one map, and scores each return."""

    def __init__(self, config: EvalConfig, rollout: Rollout) -> None:
        self._config, self._rollout, self._scores = config, rollout, Scores(rollout.state.map)
        self._drawn, self._explorer = 0, Explorer(0)

    def play(self) -> Scores:
        rollout, kinds = self._rollout, [(seconds, is_real) for seconds in _ABSENCES for is_real in (True, False)]
        places, elsewhere = far_apart(rollout.state, len(kinds), _ASIDE, _TURNED), pose_of(rollout.state)
        visits = [_Visit(pose, *kind, back) for (pose, back), kind in zip(places, kinds, strict=True)]
        # This suite is about places, and a monster would not be where it was left. `objects` is about monsters.
        rollout.remove_monsters()
        for visit in visits:
            self._look_round(visit)
        visits.sort(key=lambda visit: visit.due)
        for index, visit in enumerate(visits):
            rollout.jump(elsewhere)
            while self._drawn < visit.due:
                self._note_glimpses(self._step(self._explorer.act(rollout.state)), visits[index:])
            elsewhere = pose_of(rollout.state)
            self._come_back(visit)
        return self._scores

    def _step(self, action: Action) -> Drawings:
        self._drawn += 1
        return self._rollout.step(action)

    def _look_round(self, visit: _Visit) -> None:
        rollout = self._rollout
        rollout.jump(visit.pose)
        for action in _LOOK_ROUND:
            rollout.show(action) if visit.is_real else rollout.step(action)
        self._drawn += len(_LOOK_ROUND)
        visit.pose = pose_of(rollout.state)  # the engine rounds every turn, so a full circle is not quite one
        visit.first = {row: stream.history.past for row, stream in rollout.streams.items()}
        visit.walls = np.unique(_walls_in(rollout.pipeline.rasterizer.draw(rollout.state)))[1:]
        visit.due = self._drawn + self._config.scaled(visit.seconds * TICS_PER_SECOND)

    def _note_glimpses(self, drawings: Drawings, waiting: list[_Visit]) -> None:
        walls = _walls_in(next(iter(drawings.values())).gbuffer)
        for visit in waiting:
            is_seen = np.isin(walls, visit.walls).mean() > _GLIMPSE
            self._scores.add(GLIMPSES, "the walk", f"% of {visit.seconds} s with the place in view", 100 * is_seen)

    def _come_back(self, visit: _Visit) -> None:
        rollout, add, after = self._rollout, self._scores.add, f"{visit.seconds} s"
        rollout.jump(visit.back)
        for _ in range(_RETURN_TICS):
            drawings = self._step(Action())
            if not visit.is_real:
                self._compare_with_first(OWN, visit, drawings)
                continue
            for row, picture in (frames_of(drawings) | rollout.baselines(drawings)).items():
                if row != DREAMED.name:
                    add(REAL, row, f"psnr, {after}", psnr(picture, rollout.truth))
                    add(REAL, row, f"edge energy, {after}", edge_energy(picture, rollout.truth))
        if visit.seconds == max(_ABSENCES):
            first = {row: past.last for row, past in visit.first.items() if past}
            pages = [sheet(first | {"(the first visit)": np.zeros_like(rollout.truth)})] * (not visit.is_real)
            pages.append(sheet(frames_of(drawings) | {f"{TRUTH} (the return)": rollout.truth}))
            kind = "real frames" if visit.is_real else "its own frames"
            self._scores.clips[f"revisit: {rollout.state.map}, {after} after {kind}"] = as_clip(pages, 50)
        if not visit.is_real:
            rollout.jump(visit.pose)
            for _ in range(_RETURN_TICS):
                self._compare_with_first(SAME_POSE, visit, self._step(Action()))

    def _compare_with_first(self, table: str, visit: _Visit, drawings: Drawings) -> None:
        for row, drawing in drawings.items():
            past = visit.first[row]
            assert past
            if (figure := self._agreement(past, drawing)) is not None:
                self._scores.add(table, row, f"psnr, {visit.seconds} s", figure)
            self._scores.add(
                table, row, f"edge energy, {visit.seconds} s", edge_energy(drawing.frame, self._rollout.truth)
            )
        # A picture that never changes agrees with itself, which is why edge energy stands beside this measure.
        past, drawing = next(filter(None, visit.first.values())), next(iter(drawings.values()))
        for row, frame in self._rollout.constants.items():
            if (figure := self._agreement(replace(past, last=frame), replace(drawing, frame=frame))) is not None:
                self._scores.add(table, row, f"psnr, {visit.seconds} s", figure)
            self._scores.add(table, row, f"edge energy, {visit.seconds} s", edge_energy(frame, self._rollout.truth))

    def _agreement(self, past: Past, drawing: Drawing) -> float | None:
        """The PSNR against the first visit, over the walls, flats and sky that both frames show."""
        moved, tracked = reproject(
            past, self._rollout.state, drawing.gbuffer, self._rollout.pipeline.appearance.relight
        )
        shared = tracked & (drawing.gbuffer.pixels["kind"] < PixelClass.ACTOR)
        return psnr(drawing.frame, moved, shared) if shared.any() else None


def _walls_in(gbuffer: GBuffer) -> NDArray[np.int32]:
    """The wall at each point of a coarse grid, or -1."""
    pixels = gbuffer.pixels[::8, ::8]
    return np.where(pixels["kind"] == PixelClass.WALL, pixels["surface"], -1)
