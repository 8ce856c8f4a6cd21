"""Decides what a run of `train` may resume from, and what it may replace, in its two folders."""

import glob
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from logic.io.outputs import Paths, check_output_folder
from renderer.models.layout import LOOK_BRANCH, MANIFEST, TEXELS
from training.digests import digest_of
from training.train.checkpoint import LOGS_SUFFIX, SUFFIX, Checkpoint
from training.train.stage import Stage

FITTED_TEXELS = "texels-*.safetensors"


@dataclass(frozen=True)
class ExistingOutputs:
    """What a run finds in its folders."""

    stale_checkpoints: list[Path]  # another run's, to be deleted before this one starts
    old_model: list[Path]  # the parts of the model that this run will replace
    is_finished: bool  # that model is the very one that this run would make


def digest_recipes(stages: Sequence[Stage]) -> str:
    return digest_of([(stage.name, stage.recipe) for stage in stages])


def check_folders(
    out: Path, checkpoints: Path, stages: Sequence[Stage], networks: Iterable[str], inputs: Paths, overwrite: bool
) -> ExistingOutputs:
    """Changes nothing. A run resumes from its own checkpoints, and may replace the model that they gave earlier.

    `networks` names every network that a model can have.
    """
    inputs, stale, done = list(inputs), [], {stage.name: 0 for stage in stages}
    for stage in (each for each in stages if each.schedule.steps):
        checkpoint = Checkpoint(checkpoints / (stage.name + SUFFIX), stage.recipe)
        if checkpoint.is_stale(stage.schedule.steps, overwrite):
            stale += [checkpoint.path.name, checkpoint.logs.name]
        else:
            done[stage.name] = checkpoint.progress(stage.schedule.steps).steps
    has_begun, run_files = any(done.values()), [f"*{SUFFIX}", f"*{LOGS_SUFFIX}", FITTED_TEXELS]
    stale_paths = check_output_folder(checkpoints, True, inputs, stale)
    check_output_folder(checkpoints, overwrite or has_begun, keeps=[*run_files, *_entry_of(checkpoints, out)])

    parts, (trained, is_finished) = [MANIFEST, TEXELS, *networks], _trained_steps(out, stages)
    if any((out / part).exists() for part in parts):
        is_own = bool(trained) and all(steps <= done[name] for name, steps in trained.items())
    else:
        is_own = has_begun and checkpoints.resolve().is_relative_to(out.resolve())
    # A look branch is the work of `train-looks`, and serves any denoiser.
    keeps = [LOOK_BRANCH, *run_files, *_entry_of(out, checkpoints)]
    old_model = check_output_folder(out, overwrite or is_own, inputs, parts, keeps)
    return ExistingOutputs(stale_paths, old_model, is_own and is_finished)


def _trained_steps(out: Path, stages: Sequence[Stage]) -> tuple[dict[str, int], bool]:
    """Each stage's steps in the model in `out`, if these recipes made it, and whether no stage has any left to do."""
    try:
        about = json.loads((out / MANIFEST).read_bytes())["training"]
        if about["recipe"] != digest_recipes(stages):
            return {}, False
        steps = {each.name: int(about[each.name]["steps"]) for each in stages}
        return steps, all(steps[each.name] == each.schedule.steps or "no_data" in about[each.name] for each in stages)
    except (OSError, ValueError, KeyError, TypeError):
        return {}, False


def _entry_of(folder: Path, inner: Path) -> list[str]:
    """A pattern for the entry of `folder` that leads to `inner`, if one does."""
    folder, inner = folder.resolve(), inner.resolve()
    return [glob.escape(name) for name in inner.relative_to(folder).parts[:1]] if inner.is_relative_to(folder) else []
