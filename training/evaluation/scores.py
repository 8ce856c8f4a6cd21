"""What suites measure, sample by sample, and its summary over episodes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import stats

from logic.world.action import TICS_PER_SECOND

Summary = dict[str, dict[str, dict[str, dict[str, Any]]]]  # table, row, measure: its figures
_CURVE_POINTS = 20


@dataclass
class Scores:
    """One episode's. JSON can hold all of it."""

    episode: str
    samples: dict[str, list[float]] = field(default_factory=dict)  # by "table|row|measure"
    tics: dict[str, list[int]] = field(default_factory=dict)  # of the samples that make a curve
    clips: dict[str, str] = field(default_factory=dict)  # by title: an image as a data URL

    def add(self, table: str, row: str, measure: str, value: float, tic: int | None = None) -> None:
        key = f"{table}|{row}|{measure}"
        self.samples.setdefault(key, []).append(float(value))
        if tic is not None:
            self.tics.setdefault(key, []).append(tic)


def summarise(episodes: Iterable[Scores]) -> Summary:
    gathered: dict[str, list[Scores]] = defaultdict(list)
    for scores in episodes:
        for key in scores.samples:
            gathered[key].append(scores)
    summary: Summary = {}
    for key, having in gathered.items():
        table, row, measure = key.split("|")
        pooled = np.concatenate([scores.samples[key] for scores in having])
        means = {scores.episode: float(np.mean(scores.samples[key])) for scores in having}
        figures = {
            "mean": float(pooled.mean()),
            "p10": float(np.percentile(pooled, 10)),
            "count": len(pooled),
            "episodes": means,
            "interval": _half_interval(list(means.values())),
        }
        if key in having[0].tics:
            figures["curve"] = _curve(np.concatenate([scores.tics[key] for scores in having]), pooled)
        summary.setdefault(table, {}).setdefault(row, {})[measure] = figures
    return summary


def _half_interval(means: list[float]) -> float | None:
    """Student's 95%, over episodes: the frames of one episode are not independent."""
    return float(stats.t.ppf(0.975, len(means) - 1) * stats.sem(means)) if len(means) > 1 else None


def _curve(tics: np.ndarray, values: np.ndarray) -> list[tuple[float, float]]:
    """Seconds, and the mean around then."""
    bins = (tics - tics.min()) * _CURVE_POINTS // (np.ptp(tics) + 1)
    return [
        (float(tics[bins == each].mean() / TICS_PER_SECOND), float(values[bins == each].mean()))
        for each in np.unique(bins)
    ]
