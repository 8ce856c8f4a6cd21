"""The `bench` subcommand."""

import json
from typing import Annotated

from typer import Context, Option

from hybrid.cli.options import (
    AsJson,
    Device,
    Engine,
    ModelFolder,
    Rasterizer,
    Steps,
    given_flags,
    refuse_flags,
    split_names,
)
from logic.io.errors import UserError

_GAME = {"maps", "model", "grounding", "steps", "dream", "device", "rasterizer"}
_MODE_FLAGS: dict[str, set[str]] = {
    "soak": set(),
    "browser": {"engine"},
    "loading": set(),
    "waits": set(),
    "edits": _GAME,
}


def bench(
    context: Context,
    maps: Annotated[list[str] | None, Option("--map", help="MAP01 and MAP12 if not given.")] = None,
    tics: Annotated[int, Option(min=1, help="Timed tics on each map.")] = 1050,
    model: ModelFolder = None,
    grounding: Annotated[str, Option(help="history, state, geometry or materials.")] = "materials",
    steps: Steps = 1,
    dream: Annotated[int | None, Option(metavar="SEED", help="Time a dreamed level.")] = None,
    device: Device = "auto",
    as_json: AsJson = False,
    engine: Engine = None,
    edits: Annotated[bool, Option("--edits", help="Time the editor's edits and hot reloads instead.")] = False,
    quick: Annotated[bool, Option("--quick", help="Time only one engine's fights.")] = False,
    rasterizer: Rasterizer = "auto",
    look: Annotated[str, Option(help="Time it with this look.")] = "",
    camera: Annotated[str, Option(help="And this camera: third or isometric.")] = "",
    browser: Annotated[
        bool, Option("--browser", help="Time `serve` in Chromium instead. It needs playwright.")
    ] = False,
    loading: Annotated[bool, Option("--loading", help="Time loading a save of 30 minutes instead.")] = False,
    waits: Annotated[bool, Option("--waits", help="Time only launches, and the first use of each feature.")] = False,
    soak: Annotated[float | None, Option(metavar="MINUTES", help="Play unattended, and watch memory.")] = None,
) -> None:
    """Time the whole loop in a fight, how its cost grows, and baselines. Run it on a quiet machine."""
    _check_flags(context)
    if soak is not None and not soak > 0:
        raise UserError(f"--soak must be above 0 minutes, not {soak}.")

    from training.benchmarks import frame_rate as benchmark

    settings = {"model": model, "grounding": grounding, "steps": steps, "dream": dream, "device": device}
    settings["rasterizer"] = rasterizer
    if browser or loading or soak:
        from training.benchmarks import browser as in_browser
        from training.benchmarks import loading as long_save
        from training.benchmarks import soak as soaking

        found = soaking.soak(soak) if soak else in_browser.time_browser(engine) if browser else long_save.time_loading()
        print(json.dumps(found, indent=1))
        return
    if edits:
        from training.benchmarks import edits as edit_benchmark
        from training.benchmarks import reloads as reload_benchmark

        names = split_names(maps) or benchmark.MAPS
        times, reloads = (
            edit_benchmark.time_edits(names, 10, settings),
            reload_benchmark.time_reloads(names, 5, settings),
        )
        times = {name: times[name] | reloads[name] for name in times}
        print(json.dumps(times, indent=1) if as_json else benchmark.times_as_text(times))
        return
    from training.benchmarks import survey

    if waits:
        figures = survey.time_waits()
        print(json.dumps(figures, indent=1) if as_json else survey.waits_as_text(figures))
        return
    names, settings = split_names(maps), settings | {"engine": engine}
    decor = [{"set": path, "to": text} for path, text in (("look", look), ("camera", camera)) if text]
    quick |= bool(decor)
    figures = benchmark.benchmark(names, tics, settings, decor) if quick else survey.survey(names, tics, settings)
    print(json.dumps(figures, indent=1) if as_json else (benchmark if quick else survey).as_text(figures))


def _check_flags(context: Context) -> None:
    """Refuses a flag that the chosen mode ignores. The default mode, which times fights, obeys them all."""
    given = given_flags(context)
    if mode := next((mode for mode in _MODE_FLAGS if mode in given), None):
        ignored = [name for name in given if name not in {*_MODE_FLAGS[mode], mode, "as_json"}]
        refuse_flags(context, ignored, f"has no effect with {given[mode]}")
