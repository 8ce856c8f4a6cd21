"""The `eval` subcommand."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from hybrid.cli.eval_flags import QUICK_SHARE, QUICK_SUITES, RATERS, SUITE_FLAGS, check_eval_flags
from hybrid.cli.options import (
    AsJson,
    Device,
    Force,
    Guidance,
    ModelFolder,
    Steps,
    Workers,
    check_share,
    split_names,
    wants_features,
)
from hybrid.home import data_folder, new_in_data_folder

_SUITES = f"{', '.join(SUITE_FLAGS)}. All if none is given. Or {RATERS} alone, for a blind test."


def evaluate(
    context: Context,
    suites: Annotated[list[str] | None, Argument(help=_SUITES)] = None,
    maps: Annotated[list[str] | None, Option("--map", help="Held-out maps. All five if not given.")] = None,
    settings: Annotated[
        list[str] | None, Option("--setting", help="Such as geometry+memory. All if not given.")
    ] = None,
    share: Annotated[float, Option(help="Of each suite's full length, for a quick look.")] = 1.0,
    features: Annotated[
        bool | None, Option(help="LPIPS and feature distances. On if the `features` extra is there.")
    ] = None,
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
    hide: Annotated[
        list[str] | None, Option(help="A field of the state to keep from every model, such as ammo.")
    ] = None,
    metrics: Annotated[
        list[str] | None, Option("--metric", metavar="FILE.py:FUNCTION", help="Your own measure of (frame, truth).")
    ] = None,
    rollouts: Annotated[Path | None, Option(help="Write every frame of the closed loop here, as PNGs.")] = None,
    quick: Annotated[
        bool, Option("--quick", help="A tenth of quality, counters and control, for one setting.")
    ] = False,
    force: Force = False,
) -> None:
    """Measure the picture and the native engine against ViZDoom, and write report.json and report.html."""
    chosen = list(dict.fromkeys(name.lower() for name in split_names(suites)))
    if quick:
        chosen, share = chosen or list(QUICK_SUITES), QUICK_SHARE
    check_eval_flags(context, chosen)
    check_share(share)
    out = out.expanduser() if out else None
    if answers:
        from training.evaluation import raters

        scored = raters.score_answers(out or raters.find_test(data_folder(), answers), answers)
        print(json.dumps(scored, indent=1) if as_json else raters.as_text(scored))
        return

    from logic.engines.engine import NATIVE
    from logic.engines.registry import choose_rules
    from renderer.models.guidance import Guidance as Scales
    from training.evaluation import folder, raters, report, runner
    from training.evaluation.settings import DEFAULT, EvalConfig
    from training.held_out import HELD_OUT_MAPS

    features = wants_features(features)
    settings = settings or [DEFAULT.name] * (quick and not world_model)
    config = EvalConfig(
        model, steps, device, runner.choose_settings(split_names(settings), world_model or ()), share, features
    )
    config = replace(config, rules=choose_rules(NATIVE, rules) if rules else None, wad=wad, iwad=iwad, agent=agent)
    config = replace(config, guidance=Scales.of(guidance), hide=tuple(split_names(hide)))
    config = replace(config, metrics=tuple(dict.fromkeys(metrics or ())), rollouts=rollouts and rollouts.expanduser())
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
