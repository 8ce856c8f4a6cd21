"""The subcommands that measure: `eval` and `bench`."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from hybrid.cli.measure_flags import RATERS, SUITE_FLAGS, check_bench_flags, check_eval_flags
from hybrid.cli.options import (
    AsJson,
    Device,
    Engine,
    Force,
    Guidance,
    ModelFolder,
    Rasterizer,
    Steps,
    Workers,
    check_share,
    split_names,
    wants_features,
)
from hybrid.home import data_folder, new_in_data_folder
from logic.io.errors import UserError

_SUITES = f"{', '.join(SUITE_FLAGS)}. All if none is given. Or {RATERS} alone, for a blind test."


def evaluate(
    context: Context,
    suites: Annotated[list[str] | None, Argument(help=_SUITES)] = None,
    maps: Annotated[list[str] | None, Option("--map", help="Held-out maps. All five if not given.")] = None,
    settings: Annotated[
        list[str] | None, Option("--setting", help="Such as geometry+memory. All if not given.")
    ] = None,
    share: Annotated[float, Option(help="Of each suite's full length, for a quick look.")] = 1.0,
    features: Annotated[bool | None, Option(help="Feature distances. On if the `features` extra is there.")] = None,
    out: Annotated[Path | None, Option(help="The report's folder. A new one in your data folder if not given.")] = None,
    resume: Annotated[bool, Option(help="Keep the episodes that a run into --out, or the last run, finished.")] = False,
    model: ModelFolder = None,
    steps: Steps = 1,
    device: Device = "auto",
    workers: Workers = None,
    as_json: AsJson = False,
    rules: Annotated[Path | None, Option(help="For `rules`: compare these with ViZDoom, not the defaults.")] = None,
    wad: Annotated[Path | None, Option(help="For `elsewhere`: play its maps, not Freedoom 1's.")] = None,
    iwad: Annotated[Path | None, Option(help="For `elsewhere`: the IWAD.")] = None,
    agent: Annotated[Path | None, Option(help="For `agent`: your own, not the shipped one.")] = None,
    world_model: Annotated[list[str] | None, Option(metavar="FILE.py:CLASS", help="Score this model too.")] = None,
    answers: Annotated[Path | None, Option(help="For `raters`: score these answers to the test in --out.")] = None,
    guidance: Guidance = "1",
    force: Force = False,
) -> None:
    """Measure the picture and the native engine against ViZDoom, and write report.json and report.html."""
    chosen = list(dict.fromkeys(name.lower() for name in split_names(suites)))
    check_eval_flags(context, chosen)
    check_share(share)
    out = out.expanduser() if out else None
    if answers:
        from training.evaluation import raters

        scored = raters.score_answers(out or raters.find_test(data_folder(), answers), answers)
        print(json.dumps(scored, indent=1) if as_json else raters.as_text(scored))
        return

    from hybrid.game.engines import choose_rules
    from logic.engines.native.engine import NATIVE
    from renderer.models.guidance import Guidance as Scales
    from training.evaluation import folder, raters, report, runner
    from training.evaluation.settings import EvalConfig
    from training.held_out import HELD_OUT_MAPS

    features = wants_features(features)
    config = EvalConfig(
        model, steps, device, runner.choose_settings(split_names(settings), world_model or ()), share, features
    )
    config = replace(config, rules=choose_rules(NATIVE, rules) if rules else None, wad=wad, iwad=iwad, agent=agent)
    config = replace(config, guidance=Scales.of(guidance))
    if chosen == [RATERS]:
        names = runner.choose(split_names(maps), HELD_OUT_MAPS, "held-out map")
        page = raters.write_test(config, names, out or new_in_data_folder(RATERS, ""), force)
        print(f"Give people {page}, and keep {raters.KEY} from them. Score what they send with --answers FILE.")
        return
    if not out:
        earlier = data_folder().glob(f"evaluation*/{folder.EPISODES}") if resume else ()
        last = max(earlier, key=lambda path: path.stat().st_mtime_ns, default=None)
        out = last.parent if last else new_in_data_folder("evaluation", "")
    figures = folder.evaluate_into(out, config, chosen, split_names(maps), workers, resume, force)
    print(json.dumps(figures, indent=1) if as_json else report.as_text(figures))
    print(f"Wrote {out / report.PAGE} and {report.FIGURES}", file=sys.stderr)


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
    quick: Annotated[bool, Option("--quick", help="Time only one engine's fights, and the launch.")] = False,
    rasterizer: Rasterizer = "auto",
    look: Annotated[str, Option(help="Time it with this look.")] = "",
    camera: Annotated[str, Option(help="And this camera: third or isometric.")] = "",
    browser: Annotated[
        bool, Option("--browser", help="Time `serve` in Chromium instead. It needs playwright.")
    ] = False,
    loading: Annotated[bool, Option("--loading", help="Time loading a save of 30 minutes instead.")] = False,
    soak: Annotated[float | None, Option(metavar="MINUTES", help="Play unattended, and watch memory.")] = None,
) -> None:
    """Time the whole loop in a fight, how its cost grows, and baselines. Run it on a quiet machine."""
    check_bench_flags(context)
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

    names, settings = split_names(maps), settings | {"engine": engine}
    decor = [{"set": path, "to": text} for path, text in (("look", look), ("camera", camera)) if text]
    quick |= bool(decor)
    figures = benchmark.benchmark(names, tics, settings, decor) if quick else survey.survey(names, tics, settings)
    print(json.dumps(figures, indent=1) if as_json else (benchmark if quick else survey).as_text(figures))
