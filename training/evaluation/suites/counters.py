"""`counters`: the share of frames whose status bar says what ViZDoom's does."""

from logic.world.action import Action
from training.evaluation.bar_reader import BarReader
from training.evaluation.scores import Scores
from training.evaluation.settings import Rig
from training.evaluation.stage import Drawings, Stage

COUNTERS = "counters"


class CounterJudge:
    """ViZDoom's bar shows some changes a tic after its variables do, so a counter may match this tic's or the next's.

    The frame before a console refill is not judged: ViZDoom's bar never shows the number that was refilled.
    """

    def __init__(self, rig: Rig, stage: Stage, scores: Scores) -> None:
        self._stage, self._scores, self._reader = stage, scores, BarReader(stage.wads)
        self._ours: dict[str, dict[str, str]] = {}
        self._truth: dict[str, str] = {}

    def watch(self, action: Action, drawings: Drawings) -> None:
        truth = self._reader.read(self._stage.truth)
        is_refilled = any(command.startswith("give") for command in self._stage.engine.log[-1][1])
        for row, readings in () if is_refilled else self._ours.items():
            is_right = all(
                text in (self._truth[name], truth[name]) and "?" not in text for name, text in readings.items()
            )
            self._scores.add(COUNTERS, row, "% all right", 100 * is_right, self._stage.state.tic - 1)
        self._truth = truth
        self._ours = {row: self._reader.read(drawing.frame) for row, drawing in drawings.items()}

    def finish(self) -> None:
        for row, stream in self._stage.streams.items():
            self._scores.add(COUNTERS, row, "repairs", stream.tally.repairs)
