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
    """The samples that one episode gave. All fields can be stored as JSON."""

    episode: str
    samples: dict[str, list[float]] = field(default_factory=dict)  # by "table|row|measure"
    tics: dict[str, list[int]] = field(default_factory=dict)  # of the samples that make a curve
    weights: dict[str, list[float]] = field(default_factory=dict)  # of the samples that do not count equally
    trials: dict[str, list[str]] = field(default_factory=dict)  # of the samples whose interval is over trials
    played: str = ""  # the map, or whatever else the episode was on
    clips: dict[str, str] = field(default_factory=dict)  # by title: an image as a data URL

    def add(self, table: str, row: str, measure: str, value: float, tic: int | None = None, trial: str = "") -> None:
        key = f"{table}|{row}|{measure}"
        self.samples.setdefault(key, []).append(float(value))
        if tic is not None:
            self.tics.setdefault(key, []).append(tic)
        if trial:
            self.trials.setdefault(key, []).append(f"{self.episode} {trial}")

    def add_ratio(self, table: str, row: str, measure: str, above: float, below: float) -> None:
        """Adds `above / below`, weighted by `below`, so that the mean of such samples is the ratio of their sums."""
        if below:
            self.add(table, row, measure, above / below)
            self.weights.setdefault(f"{table}|{row}|{measure}", []).append(float(below))


def summarise(episodes: Iterable[Scores]) -> Summary:
    gathered: dict[str, list[Scores]] = defaultdict(list)
    for scores in episodes:
        for key in scores.samples:
            gathered[key].append(scores)
    summary: Summary = {}
    for key, having in gathered.items():
        table, row, measure = key.split("|")
        pooled = np.concatenate([scores.samples[key] for scores in having])
        weights = [weight for scores in having for weight in scores.weights.get(key, ())] or None
        means = {each.episode: float(np.average(each.samples[key], weights=each.weights.get(key))) for each in having}
        trials = np.array([trial for each in having for trial in each.trials.get(key, ())])
        independent = [float(pooled[trials == each].mean()) for each in np.unique(trials)] or list(means.values())
        figures = {
            "mean": float(np.average(pooled, weights=weights)),
            "p10": float(np.percentile(pooled, 10)),
            "count": len(pooled),
            "episodes": means,
            "interval": _half_interval(independent),
        }
        if key in having[0].tics:
            figures["curve"] = _curve(
                [np.array(each.tics[key]) for each in having], [np.array(each.samples[key]) for each in having]
            )
        summary.setdefault(table, {}).setdefault(row, {})[measure] = figures
    return summary


def _half_interval(means: list[float]) -> float | None:
    """Half of Student's 95% interval. It is over episodes or trials, since the frames of one are not independent."""
    return float(stats.t.ppf(0.975, len(means) - 1) * stats.sem(means)) if len(means) > 1 else None


def _curve(tics: list[np.ndarray], values: list[np.ndarray]) -> list[tuple[float, float, float | None]]:
    """For equal bins of time: the seconds, the mean, and its interval over the episodes, which have an array each."""
    every_tic, pooled = np.concatenate(tics), np.concatenate(values)
    bins = [(each - every_tic.min()) * _CURVE_POINTS // (np.ptp(every_tic) + 1) for each in tics]
    every_bin, points = np.concatenate(bins), []
    for at in np.unique(every_bin):
        means = [float(own[places == at].mean()) for own, places in zip(values, bins, strict=True) if at in places]
        seconds, mean = every_tic[every_bin == at].mean() / TICS_PER_SECOND, pooled[every_bin == at].mean()
        points.append((float(seconds), float(mean), _half_interval(means)))
    return points
