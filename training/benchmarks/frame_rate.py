"""`bench`: how fast the whole loop runs in a fight, beside what this machine can multiply."""

import os
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import psutil
import torch

from hybrid.game.game import Game
from logic.bots.explorer import Explorer
from renderer.conditions.vector_fields import is_plain
from renderer.devices import choose_device
from training.evaluation.columns import in_columns

MAPS = ("MAP01", "MAP12")
_WARM_UP_TICS, _WAVE_EVERY = 35, 140
_WAVE = ("doomimp", "shotgunguy", "demon", "zombieman")

Edits = Sequence[dict[str, Any]]


def benchmark(maps: Sequence[str], tics: int, settings: dict[str, Any], edits: Edits = ()) -> dict[str, Any]:
    """`settings` are arguments of `Game`, and `edits` are made before each fight."""
    fights = time_fights(maps or MAPS, tics, settings, edits)
    device = choose_device(settings.get("device", "auto"))
    return {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else str(device),
        "cores": os.cpu_count(),
        "maps": fights,
        "model_gmac": next(iter(fights.values()))["model_gmac"],
        "ceiling_gmac_per_second": max(fight["ceiling_gmac_per_second"] for fight in fights.values()),
    }


def time_fights(
    maps: Sequence[str], tics: int, settings: dict[str, Any], edits: Edits = ()
) -> dict[str, dict[str, Any]]:
    """Each fight comes with the ceiling just before and after it, since a shared machine's speed varies."""
    fights = {}
    for name in maps:
        with Game(name, **settings) as game:
            for edit in edits:
                game.edit(edit)
            device = game.pipeline.model.device
            before, fight = _ceiling(device), _time_fight(game, tics)
            fight["ceiling_gmac_per_second"] = max(before, _ceiling(device)) / 1e9
            assert game.drawing
            multiplies = game.stream.model.count_multiplies(game.drawing.conditions) * game.stream.sampling.steps
            fight |= {"model_gmac": multiplies / 1e9, "rasterizer": game.pipeline.rasterizer.name}
            fight["path"] = game.drawing.path
            fights[game.state.map] = fight
    return fights


def as_text(report: dict[str, Any]) -> str:
    return (
        f"{fights_as_text(report['maps'])}\n\n"
        f"On {report['device']} with {report['cores']} cores. The model is {report['model_gmac']:.2f} GMAC a frame."
    )


def fights_as_text(fights: dict[str, dict[str, Any]], title: str = "") -> str:
    columns = [_rows_of(fight) for fight in fights.values()]
    table = in_columns([[title, *fights], *([name, *(each[name] for each in columns)] for name in columns[0])])
    return f"{table}\nDrawn by: {' and '.join(dict.fromkeys(fight['path'] for fight in fights.values()))}"


def _rows_of(fight: dict[str, Any]) -> dict[str, str]:
    rate, stages, ceiling = fight["frames_per_second"], fight["stage_ms"], fight["ceiling_gmac_per_second"]
    figures = {
        "frames a second": rate,
        "99% of frames within, ms": fight["p99_ms"],
        **{f"  {stage}, ms": each for stage, each in stages.items()},
        "all but the model, ms": 1000 / rate - stages["model"],
        "matrix-multiply ceiling, GMAC/s": ceiling,
        "model, % of the ceiling": 1e5 * fight["model_gmac"] / stages["model"] / ceiling,
        "memory of all processes, MB": fight["memory_mb"],
        "% of tics firing or in a flash": fight["percent_fighting"],
    }
    rest = {"a frame, in GMAC of the ceiling": f"{ceiling / rate:.2f}", "rasteriser": fight["rasterizer"]}
    return {name: f"{value:.1f}" for name, value in figures.items()} | rest


def table_as_text(rows: dict[str, dict[str, float]], title: str = "") -> str:
    """Each row has the same columns."""
    cells = ([name, *(f"{value:.1f}" for value in row.values())] for name, row in rows.items())
    return in_columns([[title, *next(iter(rows.values()))], *cells])


def times_as_text(times: dict[str, dict[str, dict[str, float]]]) -> str:
    """By map and by what was timed."""
    rows = [
        [what, *(f"{each[what]['median_ms']:.0f} ({each[what]['worst_ms']:.0f})" for each in times.values())]
        for what in next(iter(times.values()))
    ]
    return in_columns([["ms to the frame: median (worst)", *times], *rows])


def _time_fight(game: Game, tics: int) -> dict[str, Any]:
    explorer, process = Explorer(0), psutil.Process()
    times, stages, fighting, memory = [], [], 0, 0
    for tic in range(-_WARM_UP_TICS, tics):
        if (tic + _WARM_UP_TICS) % _WAVE_EVERY == 0:
            game.engine.stage_fight(_WAVE)  # the explorer alone may wander for a minute without meeting a monster
            memory = max(memory, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        if game.state.outcome:
            game.restart()
        action = explorer.act(game.state)
        start = time.perf_counter()
        game.step(action)
        if tic >= 0:
            times.append(time.perf_counter() - start)
            stages.append(dict(game.stream.stopwatch.seconds))
            fighting += action.attack or not is_plain(game.state.player)
    return {
        "frames_per_second": len(times) / sum(times),
        "p99_ms": 1000 * float(np.percentile(times, 99)),
        "stage_ms": {stage: 1000 * float(np.mean([each[stage] for each in stages])) for stage in stages[0]},
        "memory_mb": memory / 1e6,
        "percent_fighting": 100 * fighting / tics,
    }


def _ceiling(device: torch.device) -> float:
    """Multiply-adds a second, in the best of ten large float32 products each by torch and, on a CPU, by numpy."""
    size = 1024 if device.type == "cpu" else 8192
    matrix, best = torch.rand(size, size, device=device), float("inf")
    for each in [matrix] * 10 + ([matrix.numpy()] * 10 if device.type == "cpu" else []):
        start = time.perf_counter()
        (each @ each)[0, 0].item()
        best = min(best, time.perf_counter() - start)
    return size**3 / best
