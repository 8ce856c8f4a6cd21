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
from torch.utils.flop_counter import FlopCounterMode

from hybrid.engines import Engine
from hybrid.game import Game
from logic.native.engine import NativeEngine
from logic.play.explorer import Explorer
from logic.world.action import Action
from logic.world.edits import Edit
from renderer.conditions.vector import is_plain
from training.columns import in_columns

MAPS = ("MAP01", "MAP12")
_WARM_UP_TICS, _WAVE_EVERY = 35, 140
_ARMED = ["buddha", "give chaingun", "give ammo", "use chaingun"]
_WAVE = ("doomimp", "shotgunguy", "demon", "zombieman")
_FIRST_FRAME = """
import json, sys
from hybrid import Action, Game
with Game(**json.loads(sys.argv[1])) as game:
    game.step(Action())
    print(flush=True)
"""


def benchmark(maps: Sequence[str], tics: int, settings: dict[str, Any]) -> dict[str, Any]:
    """`settings` are arguments of `Game`."""
    fights = {}
    for name in maps or MAPS:
        with Game(name, **settings) as game:
            fights[game.state.map] = _time_fight(game, tics)
            device, multiplies = game.pipeline.sampler.device, _multiplies_a_frame(game)
    return {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else str(device),
        "cores": os.cpu_count(),
        "maps": fights,
        "model_gmac": multiplies / 1e9,
        "ceiling_gmac_per_second": _ceiling(device) / 1e9,
        # The fights have filled the caches, so this is a second launch.
        "launch_seconds": _time_launch(settings),
    }


def as_text(report: dict[str, Any]) -> str:
    fights, ceiling = report["maps"].values(), report["ceiling_gmac_per_second"]
    rows = {
        "frames a second": [fight["frames_per_second"] for fight in fights],
        "99% of frames within, ms": [fight["p99_ms"] for fight in fights],
        **{
            f"  {stage}, ms": [fight["stage_ms"][stage] for fight in fights] for stage in next(iter(fights))["stage_ms"]
        },
        "model, % of the ceiling": [
            1e5 * report["model_gmac"] / fight["stage_ms"]["model"] / ceiling for fight in fights
        ],
        "memory of all processes, MB": [fight["memory_mb"] for fight in fights],
        "% of tics firing or in a flash": [fight["percent_fighting"] for fight in fights],
    }
    table = [["", *report["maps"]], *([name, *(f"{value:.1f}" for value in row)] for name, row in rows.items())]
    return (
        f"{in_columns(table)}\n\n"
        f"On {report['device']} with {report['cores']} cores. The model is {report['model_gmac']:.2f} GMAC a frame, "
        f"and the matrix-multiply ceiling is {ceiling:.0f} GMAC/s.\n"
        f"Second launch to first frame: {report['launch_seconds']:.1f} s."
    )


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
            _send_monsters(game.engine)
            memory = max(memory, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        if game.state.outcome:
            game.restart()
        action = explorer.act(game.state)
        start = time.perf_counter()
        game.step(action)
        if tic >= 0:
            times.append(time.perf_counter() - start)
            stages.append(dict(game.pipeline.stopwatch.seconds))
            fighting += action.attack or not is_plain(game.state.player)
    return {
        "frames_per_second": len(times) / sum(times),
        "p99_ms": 1000 * float(np.percentile(times, 99)),
        "stage_ms": {stage: 1000 * float(np.mean([each[stage] for each in stages])) for stage in stages[0]},
        "memory_mb": memory / 1e6,
        "percent_fighting": 100 * fighting / tics,
    }


def _send_monsters(engine: Engine) -> None:
    """The explorer alone may wander for a minute without meeting one."""
    if isinstance(engine, NativeEngine):
        _send_natively(engine)
        return
    engine.step(Action(), _ARMED[engine.state.tic > 0 :])  # `buddha` is a toggle
    for kind in _WAVE:
        engine.step(Action(turn=360 / len(_WAVE)), [f"summon {kind}"])


def _send_natively(engine: NativeEngine) -> None:
    if engine.state.outcome:
        return
    armed = {"health": 999, "weapons.chaingun": True, "ammo.bullets": 200, "weapon": 4}
    edits = [Edit(set=f"player.{path}", to=value) for path, value in armed.items()]
    player = engine.state.player
    for kind, (dx, dy) in zip(_WAVE, ((64, 0), (0, 64), (-64, 0), (0, -64)), strict=True):
        if engine.world.terrain.sector_at(player.x + dx, player.y + dy):
            edits.append(Edit(spawn=kind, x=player.x + dx, y=player.y + dy))
    engine.edit(edits)


def _multiplies_a_frame(game: Game) -> float:
    with FlopCounterMode(display=False) as counter:
        game.step(Action())
    return counter.get_total_flops() / 2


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
