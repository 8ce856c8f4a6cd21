"""What a checkpoint and a model know of the run that made them, and so what a new run may go on from or replace."""

import glob
import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from logic.io.errors import UserError
from logic.io.outputs import Paths, check_output_folder
from renderer.appearance.embedding import TexelEmbedding
from renderer.models.layout import LOOK_BRANCH, MANIFEST, TEXELS
from training.digests import digest_files, digest_of
from training.record.episode import Episode

DENOISER_CHECKPOINT, DREAMER_CHECKPOINT, CURVES, FITTED_TEXELS = (
    "denoiser.safetensors",
    "dreamer.safetensors",
    "tensorboard",
    "texels-*.safetensors",
)
_CHECKPOINT_PARTS = (DENOISER_CHECKPOINT, DREAMER_CHECKPOINT, CURVES, FITTED_TEXELS)
_MODEL_PARTS = (MANIFEST, TEXELS, "denoiser", "dreamer")
# These keys of a recipe hold digests, which would tell a user nothing.
_OTHER_DATA = {
    "recordings": "on other recordings",
    "validation": "with other validation recordings, or none",
    "init": "from another initial model, or none",
    "teacher": "with another teacher, or with other steps or guidance for it",
    "texels": "with another texel embedding",
    "network_source": "with another version of your network's module",
}

Recipe = Mapping[str, Any]  # all that must stay the same for a run to go on from its checkpoint


@dataclass(frozen=True)
class Goal:
    """What one network is to be trained on, and for how long."""

    recipe: Recipe
    steps: int


@dataclass(frozen=True)
class Found:
    """What a run finds in its folders."""

    stale_checkpoints: list[Path]  # another run's, to be deleted before this one starts
    old_model: list[Path]  # the parts of the model that this run will replace
    is_finished: bool  # that model is the very one that this run would make


def digest_recordings(episodes: Iterable[Episode]) -> str:
    return digest_files(each.path for each in episodes)


def digest_texels(embedding: TexelEmbedding) -> str:
    tables = (embedding.hashes, embedding.codes, embedding.colours)
    return digest_of([hashlib.sha256(each.tobytes()).hexdigest() for each in tables])


def difference(stored: Recipe, wanted: Recipe) -> str | None:
    """The words that follow "was trained", if the recipes differ."""
    if "recordings" in wanted and "recordings" not in stored:
        return "by an earlier release, which did not note its recordings"
    for key, value in wanted.items():
        if stored.get(key, value) != value:
            return _OTHER_DATA.get(key, f"with {key} = {stored[key]}, not {value}")
    return None


def steps_done(checkpoint: Path, goal: Goal) -> int:
    """0 if there is no checkpoint. Raises UserError if `goal` cannot be reached by going on from it."""
    if not checkpoint.exists():
        return 0
    try:
        with safe_open(checkpoint, "numpy") as file:
            done, _ = json.loads(file.metadata()["progress"])
            stored = json.loads(file.metadata().get("recipe", "{}"))
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{checkpoint}: is damaged, or is not a checkpoint.") from error
    if how := difference(stored, goal.recipe):
        raise UserError(f"{checkpoint}: was trained {how}.")
    if done > goal.steps:
        raise UserError(f"{checkpoint}: has been trained for {done} steps, which is more than {goal.steps}.")
    return done


def check_folders(out: Path, checkpoints: Path, denoiser: Goal, dreamer: Goal, inputs: Paths, overwrite: bool) -> Found:
    """Changes nothing. A run goes on from its own checkpoints, and may replace the model that they gave earlier."""
    inputs, stale, done = list(inputs), [], {}
    for name, goal in {
        DENOISER_CHECKPOINT: denoiser,
        **({DREAMER_CHECKPOINT: dreamer} if dreamer.steps else {}),
    }.items():
        try:
            done[name] = steps_done(checkpoints / name, goal)
        except UserError as error:
            if not overwrite:
                way_out = "Choose another folder, or start afresh with --force (overwrite=True in Python)."
                raise UserError(f"{error} {way_out}") from error
            stale += [name, CURVES] if name == DENOISER_CHECKPOINT else [name]
    has_begun = any(done.values())
    in_checkpoints = [*(name for name in _CHECKPOINT_PARTS if name not in stale), *_entry_of(checkpoints, out)]
    stale_paths = check_output_folder(checkpoints, overwrite or has_begun, inputs, stale, in_checkpoints)

    made = _steps_of_model(out, denoiser.recipe)
    reached = done.get(DENOISER_CHECKPOINT, 0), done.get(DREAMER_CHECKPOINT, 0)
    if any((out / part).exists() for part in _MODEL_PARTS):
        is_own = made is not None and made[0] <= reached[0] and made[1] <= reached[1]
    else:
        is_own = has_begun and checkpoints.resolve().is_relative_to(out.resolve())
    # A look branch is the work of `train-looks`, and serves any denoiser.
    in_out = [LOOK_BRANCH, *_CHECKPOINT_PARTS, *_entry_of(out, checkpoints)]
    old_model = check_output_folder(out, overwrite or is_own, inputs, _MODEL_PARTS, in_out)
    return Found(stale_paths, old_model, is_own and made == (denoiser.steps, dreamer.steps))


def _steps_of_model(out: Path, recipe: Recipe) -> tuple[int, int] | None:
    """Of its denoiser and its dreamer, if `out` holds a model that was made by this recipe."""
    try:
        about = json.loads((out / MANIFEST).read_bytes())["training"]
        return (about["denoiser"]["steps"], about["dreamer"]["steps"]) if about["recipe"] == digest_of(recipe) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _entry_of(folder: Path, inner: Path) -> list[str]:
    """A pattern for the entry of `folder` that leads to `inner`, if one does."""
    folder, inner = folder.resolve(), inner.resolve()
    return [glob.escape(name) for name in inner.relative_to(folder).parts[:1]] if inner.is_relative_to(folder) else []
