"""Runs suites on all cores, and gathers what they measured into one report."""

import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from logic.world.errors import UserError
from logic.world.files import make_folder, replacing
from renderer.conditions.grounding import Grounding
from renderer.model.folder import Model
from renderer.model.sampler import sigmas_for
from training.evaluation import features
from training.evaluation.guests import find_guest
from training.evaluation.scores import Scores, summarise
from training.evaluation.settings import DEFAULT, SETTINGS, Rig, Setting
from training.evaluation.suites import (
    agent,
    agreement,
    control,
    dreams,
    elsewhere,
    endurance,
    files,
    instructions,
    learning,
    levels,
    looks,
    minute,
    objects,
    prompts,
    revisit,
    rules,
    stress,
)
from training.evaluation.targets import check_targets
from training.held_out import HELD_OUT_MAPS
from training.parallel import run_all

# Long ones come first, so that no core is left waiting at the end.
_RUNS = {
    "revisit": revisit.run,
    "endurance": endurance.run,
    "stress": stress.run,
    "objects": objects.run,
    "control": control.run,
    "dreams": dreams.run,
    "elsewhere": elsewhere.run,
    "learning": learning.run,
    "rules": rules.run,
    "agent": agent.run,
    "agreement": agreement.run,
    "looks": looks.run,
    "levels": levels.run,
    "instructions": instructions.run,
    "prompts": prompts.run,
    "files": files.run,
}
_OWN_EPISODES: dict[str, Sequence[str]] = {
    "dreams": ("tiles",),
    "learning": ("new art",),
    "rules": rules.EPISODES,
    "agreement": agreement.MAPS,
}
_OWN_EPISODES |= {"levels": levels.SENTENCES, "prompts": ("prompts",), "files": files.KINDS}
_NEED_ENCODER = ("looks", "prompts")
SUITES = (*minute.JUDGES, *_RUNS)


@dataclass(frozen=True)
class _Job:
    suites: tuple[str, ...]
    episode: str
    rig: Rig
    model: str  # its identity
    parts: Path | None
    resume: bool


def choose(asked: Sequence[str], known: Sequence[str], what: str) -> list[str]:
    """All that are `known` if none is asked for."""
    wanted = [name.lower() for name in asked]
    if unknown := [name for name in asked if name.lower() not in map(str.lower, known)]:
        raise UserError(f"There is no {what} {unknown[0]!r}. Choose from: {', '.join(known)}.")
    return [name for name in known if not wanted or name.lower() in wanted]


def choose_settings(asked: Sequence[str], guests: Sequence[str] = ()) -> tuple[Setting, ...]:
    """Beside `guests`, other people's models, only our default stands unless more is asked for."""
    names = choose(asked or [DEFAULT.name] * bool(guests), [setting.name for setting in SETTINGS], "setting")
    for guest in guests:
        find_guest(guest)
    return (
        *(each for each in SETTINGS if each.name in names),
        *(Setting(Grounding.HISTORY, guest=each) for each in guests),
    )


def evaluate(
    rig: Rig,
    suites: Sequence[str] = (),
    maps: Sequence[str] = (),
    workers: int | None = None,
    parts: Path | None = None,
    resume: bool = False,
) -> tuple[dict[str, Any], dict[str, str]]:
    """The report, and its clips. Each finished episode is kept in `parts`, from where `resume` takes it again."""
    usual = [suite for suite in SUITES if suite not in _NEED_ENCODER or features.is_installed()]
    suites, maps = choose(suites or usual, SUITES, "suite"), choose(maps, HELD_OUT_MAPS, "held-out map")
    sigmas_for(rig.steps)
    model = Model.load(rig.model, rig.device)
    if rig.features and {"quality", "dreams"} & set(suites):
        features.load_network()
    if parts:
        make_folder(parts)
    plans = _plan(rig, [suite for suite in suites if suite != "dreams" or model.dreamer], maps)
    episodes = run_all(_run, [_Job(*plan, model.identity, parts, resume) for plan in plans], "evaluating", workers)
    summary = summarise(episodes)
    about = {"model": model.identity, "steps": rig.steps, "maps": maps, "suites": suites, "share": rig.share}
    about["feature_model"] = features.MODEL if rig.features else None
    report = {"about": about, "targets": check_targets(summary), "tables": summary}
    return report, {title: clip for scores in episodes for title, clip in scores.clips.items()}


def _plan(rig: Rig, suites: list[str], maps: list[str]) -> list[tuple[tuple[str, ...], str, Rig]]:
    given, rig = rig, replace(rig, wad=None, iwad=None)
    watching = tuple(suite for suite in suites if suite in minute.JUDGES)
    plans = [(watching, name, rig) for name in maps if watching]
    for suite in (suite for suite in suites if suite in _RUNS):
        if suite == "endurance":
            # Of each level's settings the last, which has the most turned on.
            fullest = {setting.guest or setting.grounding: setting for setting in rig.settings}
            plans += [((suite,), endurance.MAP, replace(rig, settings=(each,))) for each in fullest.values()]
        elif suite == "elsewhere":
            own, names = elsewhere.plan(given)
            plans += [((suite,), name, own) for name in names]
        else:
            plans += [((suite,), name, rig) for name in _OWN_EPISODES.get(suite, maps)]
    return plans


def _run(job: _Job) -> Scores:
    recipe = zlib.crc32(repr((job.model, job.rig)).encode())
    name = re.sub(r"\W+", "-", " ".join([*job.suites, job.episode]))
    path = job.parts / f"{name}-{recipe:08x}.json" if job.parts else None
    if path and job.resume and path.exists():
        return Scores(**json.loads(path.read_bytes()))
    if job.suites[0] in minute.JUDGES:
        scores = minute.run(job.rig, job.episode, job.suites)
    else:
        scores = _RUNS[job.suites[0]](job.rig, job.episode)
    if path:
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(asdict(scores)), encoding="utf-8")
    return scores
