"""All of `bench` in one run, so that its figures can be held against one another."""

import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from hybrid.game.game import Game
from logic.engines.vizdoom.process import Process
from logic.world.action import Action
from training.benchmarks import frame_rate as benchmark
from training.benchmarks.baselines import time_baselines
from training.benchmarks.latency import time_key_presses
from training.benchmarks.scaling import measure_scaling
from training.evaluation.columns import in_columns


def survey(maps: Sequence[str], tics: int, settings: dict[str, Any]) -> dict[str, Any]:
    """`benchmark`'s report and more. If `settings` name no engine, the native one's fights are timed too."""
    report = benchmark.benchmark(maps, tics, settings)
    native: dict[str, Any] = settings | {"engine": "native"}
    names, short = list(report["maps"]), max(tics // 10, 1)
    if not settings.get("engine"):
        report["native_maps"] = benchmark.time_fights(names, tics, native)
    with Game(names[-1], **settings) as game:
        report["key_to_frame_tics"] = time_key_presses(game, short)
    with Game(names[0], **native) as game:
        report["vizdoom_alone_ms"] = {name: _time_vizdoom(game, name, tics) for name in names}
        report["scaling_ms"] = measure_scaling(game, short)
        report["baseline_seconds"] = time_baselines(game.pipeline.model.device)
    return report


def as_text(report: dict[str, Any]) -> str:
    parts = [benchmark.as_text(report)]
    if "native_maps" in report:
        parts.append(benchmark.fights_as_text(report["native_maps"], "the native engine"))
    others = {
        "ViZDoom alone, ms a tic": report["vizdoom_alone_ms"],
        "key press to frame, tics": report["key_to_frame_tics"],
        "baselines, seconds a frame": report["baseline_seconds"],
    } | {f"ms a frame by {what}": figures for what, figures in report["scaling_ms"].items()}
    rows = [[what, ",  ".join(f"{key}: {value:.2f}" for key, value in each.items())] for what, each in others.items()]
    return "\n\n".join([*parts, in_columns(rows)])


def _time_vizdoom(game: Game, name: str, tics: int) -> float:
    """Drawing its own frame and writing its state, while the player turns on the spot. We read none of it."""
    with closing(Process(game.wads, name, 3, 0)) as process:
        process.advance(Action(), ["god"])
        start = time.perf_counter()
        for _ in range(tics):
            process.advance(Action(turn=5))
        return 1000 * (time.perf_counter() - start) / tics
