"""`counters`: the share of frames whose status bar says what ViZDoom's does."""

from logic.world.action import Action
from training.evaluation.bar_reader import BarReader
from training.evaluation.scores import Scores
from training.evaluation.settings import Rig
from training.evaluation.stage import Drawings, Stage

COUNTERS = "counters"


class CounterJudge:
    """ViZDoom's numbers follow its own variables a tic late, so each of our frames is held against its next bar."""

    def __init__(self, rig: Rig, stage: Stage, scores: Scores) -> None:
        self._stage, self._scores, self._reader = stage, scores, BarReader(stage.wads)
        self._ours: dict[str, dict[str, str]] = {}
        self._truth: dict[str, str] = {}

    def watch(self, action: Action, drawings: Drawings) -> None:
        truth = self._reader.read(self._stage.truth)
        due = {name: (self._truth if name.startswith("slot") else truth).get(name) for name in truth}
        for row, readings in self._ours.items():
            is_right = readings == due and not any("?" in text for text in readings.values())
            self._scores.add(COUNTERS, row, "% all right", 100 * is_right, self._stage.state.tic - 1)
        self._truth = truth
        self._ours = {row: self._reader.read(drawing.frame) for row, drawing in drawings.items()}

    def finish(self) -> None:
        for row, stream in self._stage.streams.items():
            self._scores.add(COUNTERS, row, "repairs", stream.tally.repairs)
