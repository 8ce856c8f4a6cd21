"""Runs suites on all cores, and gathers what they measured into one report."""

import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from logic.io.errors import UserError
from logic.io.files import make_folder, replacing
from logic.wad.stack import WadStack
from logic.world.hiding import PLACE_FIELDS, read_fields
from renderer.conditions.grounding import Grounding
from renderer.devices import load_model
from renderer.models.folder import Model
from renderer.models.latent.model import LatentModel
from renderer.models.layout import LOOK_BRANCH
from renderer.models.sampling import Sampling
from renderer.models.world_model import find_class
from training import vgg
from training.digests import digest_files, digest_of
from training.evaluation import distributions, features
from training.evaluation.own_metrics import describe_metrics
from training.evaluation.scores import Scores, summarise
from training.evaluation.settings import DEFAULT, SETTINGS, EvalConfig, Setting
from training.evaluation.suites import (
    agent,
    agreement,
    closed_loop,
    control,
    dreams,
    drift,
    endurance,
    files,
    instructions,
    learning,
    levels,
    looks,
    mods,
    objects,
    other_maps,
    prompts,
    revisit,
    rules,
    scenarios,
    stress,
)
from training.held_out import HELD_OUT_MAPS
from training.parallel import run_all

# Long ones come first, so that no core is left waiting at the end.
_RUNS = {
    "drift": drift.run,
    "scenarios": scenarios.run,
    "revisit": revisit.run,
    "endurance": endurance.run,
    "stress": stress.run,
    "objects": objects.run,
    "control": control.run,
    "dreams": dreams.run,
    "elsewhere": other_maps.run,
    "learning": learning.run,
    "rules": rules.run,
    "mods": mods.run,
    "agent": agent.run,
    "agreement": agreement.run,
    "looks": looks.run,
    "levels": levels.run,
    "instructions": instructions.run,
    "prompts": prompts.run,
    "files": files.run,
}
_OWN_EPISODES: dict[str, Sequence[str]] = {
    "drift": drift.EPISODES,
    "scenarios": scenarios.EPISODES,
    "dreams": ("tiles",),
    "learning": ("new art",),
    "mods": ("rooms",),
    "rules": rules.EPISODES,
    "agreement": agreement.MAPS,
}
_OWN_EPISODES |= {"levels": levels.EPISODES, "prompts": tuple(prompts.EPISODES), "files": files.KINDS}
# What a suite plays, where its episodes are not named for that.
_PLAYED = {
    "drift": drift.HOME_MAP,
    "dreams": "no map",
    "learning": "a map with new art",
    "mods": "a test room for each row",
    "rules": "test rooms and Freedoom 2's maps",
    "levels": "generated levels",
    "prompts": "a test room",
    "files": "no map",
}
_NEED_ENCODER = ("looks", "prompts")
SUITES = (*closed_loop.SCORERS, *_RUNS)


@dataclass(frozen=True)
class _Job:
    """One episode for a worker to play and score."""

    suites: tuple[str, ...]
    episode: str
    config: EvalConfig
    path: Path | None  # where its scores are kept, under a name that stands for all that they depend on
    resume: bool


@dataclass(frozen=True)
class Plan:
    """A checked run: the report's header, and the episodes to play."""

    about: dict[str, Any]
    jobs: list[_Job]


def choose(asked: Sequence[str], known: Sequence[str], what: str) -> list[str]:
    """Returns the `known` names that were asked for, or all of them if none was."""
    wanted = [name.lower() for name in asked]
    if unknown := [name for name in asked if name.lower() not in map(str.lower, known)]:
        raise UserError(f"There is no {what} {unknown[0]!r}. Choose from: {', '.join(known)}.")
    return [name for name in known if not wanted or name.lower() in wanted]


def choose_settings(asked: Sequence[str], externals: Sequence[str] = ()) -> tuple[Setting, ...]:
    """With external models and no setting asked for, only our default setting is compared with them."""
    names = choose(asked or [DEFAULT.name] * bool(externals), [setting.name for setting in SETTINGS], "setting")
    for external in externals:
        find_class(external)
    return (
        *(each for each in SETTINGS if each.name in names),
        *(Setting(Grounding.HISTORY, external=each) for each in dict.fromkeys(externals)),
    )


def evaluate(
    config: EvalConfig,
    suites: Sequence[str] = (),
    maps: Sequence[str] = (),
    workers: int | None = None,
    parts: Path | None = None,
    resume: bool = False,
) -> tuple[dict[str, Any], dict[str, str]]:
    """The report, and its clips. Each finished episode is kept in `parts`, from where `resume` takes it again."""
    return run(plan(config, suites, maps, parts, resume), workers)


def plan(config: EvalConfig, suites: Sequence[str], maps: Sequence[str], parts: Path | None, resume: bool) -> Plan:
    """Checks all that a run is given, and writes nothing."""
    asked, suites, maps = bool(suites), choose(suites, SUITES, "suite"), choose(maps, HELD_OUT_MAPS, "held-out map")
    Sampling(config.steps)  # a wrong number is refused before any work
    model = load_model(config.model, config.device)
    is_default, hide = config.settings == SETTINGS, read_fields(config.hide, model.own_fields)
    config = replace(config, settings=_drawable(config.settings, model, hide), hide=tuple(sorted(hide)))
    own_measures = describe_metrics(config.metrics)
    needs = {} if find_spec("transformers") else dict.fromkeys(_NEED_ENCODER, 'the extra "hybrid-doom[prompts]"')
    needs |= {} if model.dreamer else {"dreams": "a model that has a dreamer"}
    for suite in (suite for suite in suites if suite in needs):
        if asked:
            raise UserError(f"The suite {suite} needs {needs[suite]}.")
        warnings.warn(f"The suite {suite} is left out. It needs {needs[suite]}.", stacklevel=1)
    suites = [suite for suite in suites if suite not in needs]
    if config.features and {"quality", "drift", "dreams"} & set(suites):
        features.load_network(with_lpips=bool({"quality", "drift"} & set(suites)))
    inputs, jobs = _digest_inputs(config, model) if parts else None, []
    for group, episode, own in _episodes(config, suites, maps, is_default):
        name = re.sub(r"\W+", "-", " ".join([*group, episode]))
        path = parts / f"{name}-{digest_of([inputs, episode, repr(own)])}.json" if parts else None
        # Nothing tells whether a user's model or metric has changed, or whether the rollouts are still there.
        is_own = any(each.external for each in own.settings) or own.metrics or own.rollouts
        jobs.append(_Job(group, episode, own, path, resume and not is_own))
    about = {"model": model.identity, "steps": config.steps, "maps": maps, "suites": suites, "share": config.share}
    about |= {"guidance": asdict(config.guidance), "feature_model": features.MODEL if config.features else None}
    about["lpips_model"] = vgg.MODEL if config.features else None
    about |= {"kid_model": distributions.MODEL if config.features else None, "device": str(model.device)}
    about |= {"settings": [each.name for each in config.settings], "hide": list(config.hide), "metrics": own_measures}
    files = {"rules": config.rules.path if config.rules else None, "wad": config.wad, "iwad": config.iwad}
    about |= {name: Path(path).name for name, path in (files | {"agent": config.agent}).items() if path}
    return Plan(about, jobs)


def run(planned: Plan, workers: int | None) -> tuple[dict[str, Any], dict[str, str]]:
    for folder in {job.path.parent for job in planned.jobs if job.path}:
        make_folder(folder)
    episodes = run_all(_run, planned.jobs, "evaluating", workers)
    report = {"about": planned.about, "tables": summarise(episodes)}
    tables = [(key.split("|")[0], each.played) for each in episodes for key in each.samples]
    report["played"] = {
        title: [*dict.fromkeys(name for own, name in tables if own == title)] for title in report["tables"]
    }
    return report, {title: clip for scores in episodes for title, clip in scores.clips.items()}


def _drawable(settings: tuple[Setting, ...], model: Model, hide: frozenset[str]) -> tuple[Setting, ...]:
    """A level that the model does not draw would be drawn at another, and scored under the wrong name."""
    kept = tuple(each for each in settings if each.external or each.grounding in model.drawn_by())
    if settings != SETTINGS and (missing := [each for each in settings if each not in kept]):
        levels = ", ".join(level.label for level in sorted(model.drawn_by()))
        raise UserError(f"This model cannot draw the setting {missing[0].name}. It draws only at {levels}.")
    if places := sorted(hide & PLACE_FIELDS.keys()):
        able = tuple(
            each for each in kept if not each.external and model.drawn_by()[each.grounding] == LatentModel.name
        )
        if not able or (settings != SETTINGS and able != kept):
            raise UserError(
                f"{places[0]} can be hidden only from our model at state or history. Choose those with --setting."
            )
        return able
    return kept


def _digest_inputs(config: EvalConfig, model: Model) -> str:
    """Hashes the contents of the files that `config` names."""
    looks = sorted((model.folder / LOOK_BRANCH).glob("[!.]*")) if model.folder else []
    wads = list(WadStack(config.wad, config.iwad).checksums) if config.wad or config.iwad else []
    given = digest_files([*looks, *filter(None, [config.agent])])
    return digest_of([model.identity, str(model.denoiser.device), given, wads, _digest_program()])


@cache
def _digest_program() -> str:
    """Scores also depend on our code, and on the rules, cases and weights that ship with it."""
    root = Path(__file__).parents[2]
    paths = (
        path for package in ("hybrid", "logic", "renderer", "training") for path in (root / package).rglob("[!.]*")
    )
    return digest_files(sorted(path for path in paths if path.is_file() and path.parent.name != "__pycache__"))


def _episodes(
    config: EvalConfig, suites: list[str], maps: list[str], is_default: bool
) -> list[tuple[tuple[str, ...], str, EvalConfig]]:
    given, config = config, replace(config, wad=None, iwad=None)
    watching = tuple(suite for suite in suites if suite in closed_loop.SCORERS)
    plans = [(watching, name, config) for name in maps if watching]
    for suite in (suite for suite in suites if suite in _RUNS):
        if suite == "endurance":
            settings = config.settings
            if is_default:  # none was asked for, so each level's last, which has the most turned on
                settings = tuple({setting.grounding: setting for setting in settings}.values())
            plans += [((suite,), endurance.MAP, replace(config, settings=(each,))) for each in settings]
        elif suite == "drift" and is_default:  # no real frame is shown, so memory would change nothing
            own = replace(
                config, settings=tuple(dict.fromkeys(replace(each, memory=False) for each in config.settings))
            )
            plans += [((suite,), name, own) for name in drift.EPISODES]
        elif suite == "scenarios" and is_default:  # each level as a game has it by default
            own = replace(config, settings=tuple({each.grounding: each for each in config.settings}.values()))
            plans += [((suite,), name, own) for name in scenarios.EPISODES]
        elif suite == "elsewhere":
            own, names = other_maps.plan(given)
            plans += [((suite,), name, own) for name in names]
        else:
            plans += [((suite,), name, config) for name in _OWN_EPISODES.get(suite, maps)]
    return plans


def _run(job: _Job) -> Scores:
    path = job.path
    if path and job.resume and path.exists():
        with suppress(ValueError, TypeError):  # a damaged episode is played again
            return Scores(**json.loads(path.read_bytes()))
    if job.suites[0] in closed_loop.SCORERS:
        scores = closed_loop.run(job.config, job.episode, job.suites)
    else:
        scores = _RUNS[job.suites[0]](job.config, job.episode)
    source = job.config.wad or job.config.iwad
    scores.played = _PLAYED.get(job.suites[0], f"{job.episode} of {Path(source).name}" if source else job.episode)
    if path:
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(asdict(scores)), encoding="utf-8")
    return scores
