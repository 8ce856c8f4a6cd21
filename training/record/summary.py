"""What a set of recordings holds, and where on its maps the player has been."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from logic.io.errors import UserError
from logic.io.files import replacing
from logic.io.outputs import check_output_file
from logic.wad.level import read_level
from training.evaluation.columns import in_columns
from training.record.episode import Episode
from training.record.recorder import GALLERY

_CELL = 64  # map units
_ACTION_KINDS = {"moving": ("forward", "strafe"), "turning": ("turn",), "attacking": ("attack",), "using": ("use",)}
_PANEL_INCHES = 4.5


@dataclass
class Group:
    """The episodes of one map and policy."""

    episodes: list[Episode] = field(default_factory=list)
    action_tics: Counter[str] = field(default_factory=Counter)  # tics
    visits: Counter[tuple[int, int]] = field(default_factory=Counter)  # tics, by cell

    def add(self, episode: Episode) -> None:
        self.episodes.append(episode)
        actions = episode.read("actions")
        for kind, names in _ACTION_KINDS.items():
            self.action_tics[kind] += int(np.any([actions[name] for name in names], 0).sum())
        if episode.map and episode.policy != GALLERY:
            self.visits.update((int(each.x // _CELL), int(each.y // _CELL)) for each in episode.players())

    def figures(self) -> dict[str, Any]:
        first, tics = self.episodes[0], sum(map(len, self.episodes))
        counts = {"episodes": len(self.episodes), "tics": tics, "cells": len(self.visits)}
        shares = {kind: count / max(tics, 1) for kind, count in self.action_tics.items()}
        return {"map": _map_of(first), "policy": first.policy} | counts | shares


def summarise(episodes: Sequence[Episode]) -> list[Group]:
    groups: dict[tuple[str, str, str], Group] = {}
    for episode in episodes:
        wad = episode.wad_checksums if episode.policy != GALLERY else ""  # two WADs may each have a MAP01
        groups.setdefault((_map_of(episode), episode.policy, wad), Group()).add(episode)
    return [groups[key] for key in sorted(groups)]


def as_text(groups: Sequence[Group]) -> str:
    rows = [group.figures() for group in groups]
    cells = [[f"{value:.0%}" if name in _ACTION_KINDS else str(value) for name, value in row.items()] for row in rows]
    totals = [sum(row[name] for row in rows) for name in ("episodes", "tics")]
    return in_columns([list(rows[0]), *cells]) + "\n{:,} episodes, {:,} tics".format(*totals)


def draw_coverage(groups: Sequence[Group], path: Path, overwrite: bool = False) -> None:
    """A panel for each group: the map's lines over its cells, coloured by the tics spent there."""
    path = check_output_file(path, overwrite, [each.path for group in groups for each in group.episodes])
    if not (groups := [group for group in groups if group.visits]):
        raise UserError(f"{path}: cannot be drawn, because no recording of play here has states.")
    columns = math.ceil(math.sqrt(len(groups)))
    rows, scale = math.ceil(len(groups) / columns), LogNorm(1, max(max(each.visits.values()) for each in groups) + 1)
    figure = Figure((columns * _PANEL_INCHES + 1, rows * _PANEL_INCHES), layout="constrained")
    for number, group in enumerate(groups, 1):
        first, axes = group.episodes[0], figure.add_subplot(rows, columns, number)
        corners = (np.array(list(group.visits))[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)]) * _CELL
        cells = axes.add_collection(PolyCollection(list(corners), array=list(group.visits.values()), norm=scale))
        lines = read_level(first.wads, first.map).lines
        ends = np.stack([lines[name] for name in ("x1", "y1", "x2", "y2")], 1).reshape(-1, 2, 2)
        axes.add_collection(LineCollection(list(ends), colors=np.where(lines["back"] < 0, "black", "silver"), lw=0.5))
        axes.set(title=f"{first.map}, {first.policy}", aspect="equal")
        axes.autoscale()
        axes.set_axis_off()
    figure.colorbar(cells, ax=figure.axes, label="tics", shrink=1 / rows)
    with replacing(path) as temporary:
        figure.savefig(temporary)


def _map_of(episode: Episode) -> str:
    return episode.map if episode.map and episode.policy != GALLERY else "-"
