"""`bench`: how fast the whole loop runs in a fight, beside what this machine can multiply."""

import json
import os
import subprocess
import sys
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
_FIRST_FRAME = """
import json, sys
from hybrid import Action, Game
with Game(**json.loads(sys.argv[1])) as game:
    game.step(Action())
    print(flush=True)
"""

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
        # The fights have filled the caches, so this is a second launch.
        "launch_seconds": _time_launch(settings),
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
        f"On {report['device']} with {report['cores']} cores. The model is {report['model_gmac']:.2f} GMAC a frame.\n"
        f"Second launch to first frame: {report['launch_seconds']:.1f} s."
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
        "a frame, % of the time of 1 GMAC": 100 * ceiling / rate,
        "memory of all processes, MB": fight["memory_mb"],
        "% of tics firing or in a flash": fight["percent_fighting"],
    }
    return {name: f"{value:.1f}" for name, value in figures.items()} | {"rasteriser": fight["rasterizer"]}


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
    """Multiply-adds a second, in the best of ten large float32 products."""
    size = 1024 if device.type == "cpu" else 8192
    matrix, best = torch.rand(size, size, device=device), float("inf")
    for _ in range(10):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        best = min(best, time.perf_counter() - start)
    return size**3 / best


def _time_launch(settings: dict[str, Any]) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-c", _FIRST_FRAME, json.dumps(settings, default=str)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout
        if not child.stdout.readline():
            raise RuntimeError("A second launch ended before its first frame.")
        return time.perf_counter() - start
