"""All of `bench` in one run, so that its figures can be held against one another."""

import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any
from unittest.mock import patch

from hybrid.game.game import Game
from logic.engines.vizdoom.observation import SharedMemory
from logic.engines.vizdoom.process import Process
from logic.world.action import Action
from training.benchmarks import frame_rate as benchmark
from training.benchmarks.baselines import time_baselines
from training.benchmarks.browser import can_drive_chromium, time_browser
from training.benchmarks.first_uses import time_first_uses
from training.benchmarks.latency import time_key_presses
from training.benchmarks.launch import time_launches
from training.benchmarks.scaling import measure_scaling
from training.evaluation.columns import in_columns

_RATE = "frames_per_second"


def survey(maps: Sequence[str], tics: int, settings: dict[str, Any]) -> dict[str, Any]:
    """`benchmark`'s report and more. If `settings` name no engine, the native one's fights are timed too."""
    report = benchmark.benchmark(maps, tics, settings)
    native: dict[str, Any] = settings | {"engine": "native"}
    names, short = list(report["maps"]), max(tics // 10, 1)
    if not settings.get("engine"):
        report["native_maps"] = benchmark.time_fights(names, tics, native)
        with patch.object(SharedMemory, "of", return_value=None):
            through_api = benchmark.time_fights(names, tics, settings)
        report["share_of_native_rate"] = {
            way: {name: fights[name][_RATE] / report["native_maps"][name][_RATE] for name in names}
            for way, fights in (("its shared memory", report["maps"]), ("its interface alone", through_api))
        }
    with Game(names[-1], **settings) as game:
        report["key_to_frame_tics"] = time_key_presses(game, short)
    with Game(names[0], **native) as game:
        report["vizdoom_alone_ms"] = {name: _time_vizdoom(game, name, tics) for name in names}
        report["scaling_ms"] = measure_scaling(game, short)
        report["baseline_seconds"] = time_baselines(game.pipeline.model.device)
    return report | time_waits() | {"browser": time_browser(settings.get("engine")) if can_drive_chromium() else {}}


def time_waits() -> dict[str, Any]:
    """At the default settings."""
    return {"launch": time_launches(), "first_uses": time_first_uses()}


def waits_as_text(report: dict[str, Any]) -> str:
    return f"{_rows_as_text(report['launch'])}\n\n{benchmark.table_as_text(report['first_uses'], 'at first use')}"


def as_text(report: dict[str, Any]) -> str:
    parts = [benchmark.as_text(report)]
    if "native_maps" in report:
        parts.append(benchmark.fights_as_text(report["native_maps"], "the native engine"))
    others = {
        "ViZDoom alone, ms a tic": report["vizdoom_alone_ms"],
        "key press to frame, tics": report["key_to_frame_tics"],
        "baselines, seconds a frame": report["baseline_seconds"],
    } | {f"ms a frame by {what}": figures for what, figures in report["scaling_ms"].items()}
    shares = report.get("share_of_native_rate", {})
    others |= {f"share of the native rate, reading ViZDoom through {way}": each for way, each in shares.items()}
    parts += [_rows_as_text(others), waits_as_text(report)]
    in_browser = {name: {"": figure} for name, figure in report["browser"].items()}
    lacking = "The browser was not timed, since that needs playwright and Chromium."
    return "\n\n".join([*parts, benchmark.table_as_text(in_browser, "in a browser") if in_browser else lacking])


def _rows_as_text(rows: dict[str, dict[str, float]]) -> str:
    return in_columns(
        [[what, ",  ".join(f"{key}: {value:.2f}" for key, value in each.items())] for what, each in rows.items()]
    )


def _time_vizdoom(game: Game, name: str, tics: int) -> float:
    """Drawing its own frame and writing its state, while the player turns on the spot. We read none of it."""
    with closing(Process(game.wads, name, 3, 0)) as process:
        process.advance(Action(), ["god"])
        start = time.perf_counter()
        for _ in range(tics):
            process.advance(Action(turn=5))
        return 1000 * (time.perf_counter() - start) / tics
