"""`revisit`: look round a place, leave it, and come back.

Six places are visited, one for each absence and each kind of first visit. The explorer plays elsewhere in between, and
every tic of the absence is drawn.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from logic.bots.explorer import Explorer
from logic.world.action import TICS_PER_SECOND, Action
from renderer.conditions.channels import CARRIED, CHANNELS, TRACKED
from renderer.conditions.history import History
from renderer.conditions.reprojection import reproject
from renderer.gbuffer.pixels import GBuffer, PixelClass
from renderer.pipeline import Drawing
from training.evaluation.clips import TRUTH, as_clip, sheet
from training.evaluation.metrics import edge_energy, psnr
from training.evaluation.places import Pose, far_apart, pose_of
from training.evaluation.scores import Scores
from training.evaluation.settings import DEFAULT, DREAMED, EvalConfig
from training.evaluation.stage import Drawings, Stage, frames_of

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
    pose: Pose
    seconds: int
    is_real: bool
    back: Pose
    due: int = 0  # in drawn tics
    first: dict[str, History | None] = field(default_factory=dict)
    walls: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))


def run(config: EvalConfig, map_name: str) -> Scores:
    dreams = DEFAULT in config.settings and config.open()[1].model.dreamer is not None
    with Stage(config, map_name, (*config.settings, *[DREAMED] * dreams), ["god", "notarget"]) as stage:
        return _Walk(config, stage).play()


class _Walk:
    def __init__(self, config: EvalConfig, stage: Stage) -> None:
        self._rig, self._stage, self._scores = config, stage, Scores(stage.state.map)
        self._drawn, self._explorer = 0, Explorer(0)

    def play(self) -> Scores:
        stage, kinds = self._stage, [(seconds, is_real) for seconds in _ABSENCES for is_real in (True, False)]
        places, elsewhere = far_apart(stage.state, len(kinds), _ASIDE, _TURNED), pose_of(stage.state)
        visits = [_Visit(pose, *kind, back) for (pose, back), kind in zip(places, kinds, strict=True)]
        # This suite is about places, and a monster would not be where it was left. `objects` is about monsters.
        stage.skip(Action(), sorted({f"remove {actor.kind}" for actor in stage.state.actors if actor.monster}))
        for visit in visits:
            self._look_round(visit)
        visits.sort(key=lambda visit: visit.due)
        for index, visit in enumerate(visits):
            stage.jump(elsewhere)
            while self._drawn < visit.due:
                self._note_glimpses(self._step(self._explorer.act(stage.state)), visits[index:])
            elsewhere = pose_of(stage.state)
            self._come_back(visit)
        return self._scores

    def _step(self, action: Action) -> Drawings:
        self._drawn += 1
        return self._stage.step(action)

    def _look_round(self, visit: _Visit) -> None:
        stage = self._stage
        stage.jump(visit.pose)
        for action in _LOOK_ROUND:
            stage.show(action) if visit.is_real else stage.step(action)
        self._drawn += len(_LOOK_ROUND)
        visit.pose = pose_of(stage.state)  # the engine rounds every turn, so a full circle is not quite one
        visit.first = {row: stream.history for row, stream in stage.streams.items()}
        visit.walls = np.unique(_walls_in(stage.pipeline.rasterizer.draw(stage.state)))[1:]
        visit.due = self._drawn + self._rig.scaled(visit.seconds * TICS_PER_SECOND)

    def _note_glimpses(self, drawings: Drawings, waiting: list[_Visit]) -> None:
        walls = _walls_in(next(iter(drawings.values())).gbuffer)
        for visit in waiting:
            is_seen = np.isin(walls, visit.walls).mean() > _GLIMPSE
            self._scores.add(GLIMPSES, "the walk", f"% of {visit.seconds} s with the place in view", 100 * is_seen)

    def _come_back(self, visit: _Visit) -> None:
        stage, add, after = self._stage, self._scores.add, f"{visit.seconds} s"
        stage.jump(visit.back)
        for _ in range(_RETURN_TICS):
            drawings = self._step(Action())
            if not visit.is_real:
                self._compare_with_first(OWN, visit, drawings)
                continue
            for row, picture in (frames_of(drawings) | stage.baselines(drawings)).items():
                if row != DREAMED.name:
                    add(REAL, row, f"psnr, {after}", psnr(picture, stage.truth))
                    add(REAL, row, f"edge energy, {after}", edge_energy(picture, stage.truth))
        if visit.seconds == max(_ABSENCES):
            first = {row: past.last for row, past in visit.first.items() if past}
            pages = [sheet(first | {"(the first visit)": np.zeros_like(stage.truth)})] * (not visit.is_real)
            pages.append(sheet(frames_of(drawings) | {f"{TRUTH} (the return)": stage.truth}))
            kind = "real frames" if visit.is_real else "its own frames"
            self._scores.clips[f"revisit: {stage.state.map}, {after} after {kind}"] = as_clip(pages, 50)
        if not visit.is_real:
            stage.jump(visit.pose)
            for _ in range(_RETURN_TICS):
                self._compare_with_first(SAME_POSE, visit, self._step(Action()))

    def _compare_with_first(self, table: str, visit: _Visit, drawings: Drawings) -> None:
        for row, drawing in drawings.items():
            past = visit.first[row]
            assert past
            if (figure := self._agreement(past, drawing)) is not None:
                self._scores.add(table, row, f"psnr, {visit.seconds} s", figure)
            self._scores.add(
                table, row, f"edge energy, {visit.seconds} s", edge_energy(drawing.frame, self._stage.truth)
            )

    def _agreement(self, past: History, drawing: Drawing) -> float | None:
        """Over the walls, flats and sky that both frames show."""
        moved = np.zeros((*drawing.frame.shape[:2], CHANNELS), np.uint8)
        reproject(moved, past, self._stage.state, drawing.gbuffer, self._stage.pipeline.appearance.relight)
        shared = (moved[..., TRACKED] > 0) & (drawing.gbuffer.pixels["kind"] < PixelClass.ACTOR)
        return psnr(drawing.frame, moved[..., CARRIED : CARRIED + 3], shared) if shared.any() else None


def _walls_in(gbuffer: GBuffer) -> NDArray[np.int32]:
    """The wall at each point of a coarse grid, or -1."""
    pixels = gbuffer.pixels[::8, ::8]
    return np.where(pixels["kind"] == PixelClass.WALL, pixels["surface"], -1)
