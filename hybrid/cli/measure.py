"""The subcommands that measure: `eval` and `bench`."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hybrid.cli.options import (
    AsJson,
    Device,
    Engine,
    Guidance,
    ModelFolder,
    Rasterizer,
    Steps,
    Workers,
    check_share,
    split_names,
    wants_features,
)
from hybrid.home import in_data_folder
from logic.world.files import make_folder

_SUITES = (
    "quality, counters, revisit, endurance, stress, objects, control, dreams, elsewhere, learning, rules, agent, "
    "agreement, looks, levels, instructions, prompts or files. All if none is given. Or raters alone, for a blind test."
)


def evaluate(
    suites: Annotated[list[str] | None, Argument(help=_SUITES)] = None,
    maps: Annotated[list[str] | None, Option("--map", help="Held-out maps. All five if not given.")] = None,
    settings: Annotated[
        list[str] | None, Option("--setting", help="Such as geometry+memory. All if not given.")
    ] = None,
    share: Annotated[float, Option(help="Of each suite's full length, for a quick look.")] = 1.0,
    features: Annotated[bool | None, Option(help="Feature distances. On if the `features` extra is there.")] = None,
    out: Annotated[Path | None, Option(help="The report's folder. In your data folder if not given.")] = None,
    resume: Annotated[bool, Option(help="Keep the episodes that an earlier run into that folder finished.")] = False,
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
) -> None:
    """Measure the picture and the native engine against ViZDoom, and write report.json and report.html."""
    check_share(share)

    from hybrid.engines import choose_rules
    from logic.native.engine import NATIVE
    from renderer.model.guidance import Guidance as Scales
    from training.evaluation import report, runner
    from training.evaluation.settings import Rig

    features = wants_features(features)
    rig = Rig(model, steps, device, runner.choose_settings(split_names(settings), world_model or ()), share, features)
    rig = replace(rig, rules=choose_rules(NATIVE, rules) if rules else None, wad=wad, iwad=iwad, agent=agent)
    rig = replace(rig, guidance=Scales.of(guidance))
    out = make_folder(out or in_data_folder("evaluation"))
    if [name.lower() for name in split_names(suites)] == ["raters"]:
        from training.evaluation import raters
        from training.held_out import HELD_OUT_MAPS

        if answers:
            scored = raters.score_answers(out, answers)
            print(json.dumps(scored, indent=1) if as_json else raters.as_text(scored))
        else:
            page = raters.write_test(rig, runner.choose(split_names(maps), HELD_OUT_MAPS, "held-out map"), out)
            print(f"Give people {page}, and keep {raters.KEY} from them. Score what they send with --answers FILE.")
        return
    figures, clips = runner.evaluate(rig, split_names(suites), split_names(maps), workers, out / "episodes", resume)
    page = report.write_report(out, figures, clips)
    print(json.dumps(figures, indent=1) if as_json else report.as_text(figures))
    print(f"Wrote {page} and report.json", file=sys.stderr)


def bench(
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
    soak: Annotated[float | None, Option(min=0, metavar="MINUTES", help="Play unattended, and watch memory.")] = None,
) -> None:
    """Time the whole loop in a fight, how its cost grows, and baselines. Run it on a quiet machine."""
    from training import benchmark

    settings = {"model": model, "grounding": grounding, "steps": steps, "dream": dream, "device": device}
    settings["rasterizer"] = rasterizer
    if browser or loading or soak:
        from training.reliability import in_browser, long_save, soaking

        found = soaking.soak(soak) if soak else in_browser.time_browser(engine) if browser else long_save.time_loading()
        print(json.dumps(found, indent=1))
        return
    if edits:
        from training import edit_benchmark, reload_benchmark

        names = split_names(maps) or benchmark.MAPS
        times, reloads = (
            edit_benchmark.time_edits(names, 10, settings),
            reload_benchmark.time_reloads(names, 5, settings),
        )
        times = {name: times[name] | reloads[name] for name in times}
        print(json.dumps(times, indent=1) if as_json else benchmark.times_as_text(times))
        return
    from training.speed import survey

    names, settings = split_names(maps), settings | {"engine": engine}
    decor = [{"set": path, "to": text} for path, text in (("look", look), ("camera", camera)) if text]
    quick |= bool(decor)
    figures = benchmark.benchmark(names, tics, settings, decor) if quick else survey.survey(names, tics, settings)
    print(json.dumps(figures, indent=1) if as_json else (benchmark if quick else survey).as_text(figures))
