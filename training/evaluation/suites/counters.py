"""`counters`: the share of frames whose status bar says what ViZDoom's does."""

from logic.world.action import Action
from training.evaluation.bar_reader import BarReader
from training.evaluation.rollout import Drawings, Rollout
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

COUNTERS = "counters"
_VARIABLES = {"health": "HEALTH", "armor": "ARMOR", "ammo": "SELECTED_WEAPON_AMMO"}
_VARIABLES |= {"bullets": "AMMO2", "shells": "AMMO3", "rockets": "AMMO5", "cells": "AMMO6"}  # by the weapon's slot


class CounterScorer:
    """Compares each drawn status bar with ViZDoom's.

    ViZDoom's bar samples the world in the middle of a tic, so a counter may match this tic's bar or the next's.
    When a number changes twice running, neither bar may show what it was at the end of the tic. ViZDoom's own variable
    then decides. The share by the bars alone is given too.
    """

    def __init__(self, config: EvalConfig, rollout: Rollout, scores: Scores, table: str = COUNTERS) -> None:
        self._table = table
        self._rollout, self._scores, self._reader = rollout, scores, BarReader(rollout.wads)
        self._ours: dict[str, dict[str, str]] = {}
        self._constants = {row: self._reader.read(frame) for row, frame in rollout.constants.items()}
        self._bar: dict[str, str] = {}
        self._variables: dict[str, str] = {}

    def score_tic(self, action: Action, drawings: Drawings) -> None:
        rollout, add = self._rollout, self._scores.add
        next_bar = self._reader.read(rollout.truth)
        for row, readings in self._ours.items():
            wrong = {n: text for n, text in readings.items() if "?" in text or text not in (self._bar[n], next_bar[n])}
            add(
                self._table, row, "% all right", 100 * (wrong.items() <= self._variables.items()), rollout.state.tic - 1
            )
            add(self._table, row, "% by the bars alone", 100 * (not wrong))
        self._bar = next_bar
        self._variables = {
            counter: f"{rollout.engine.process.number(name):.0f}" for counter, name in _VARIABLES.items()
        }
        self._ours = {row: self._reader.read(drawing.frame) for row, drawing in drawings.items()} | self._constants

    def finish(self) -> None:
        for row, stream in self._rollout.streams.items():
            self._scores.add(self._table, row, "repairs", stream.repairs)
