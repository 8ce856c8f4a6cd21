"""`train-looks`: fits the look branch to painted targets. The denoiser only draws its inputs."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from logic.io.errors import UserError
from logic.io.files import make_folder
from logic.io.outputs import check_output_folder, remove_outputs
from renderer.devices import load_model
from renderer.looks.branch import LookBranch
from renderer.models.layout import LOOK_BRANCH, MANIFEST
from renderer.text_encoder import embed_texts
from training.record.recorder import GALLERY
from training.train.checkpoint import SUFFIX, Checkpoint
from training.train.looks.moments import gather_moments
from training.train.loop import fit
from training.train.objective import Schedule
from training.train.objectives.looks import LookHeadsObjective, LookPixelsObjective
from training.train.trainer import digest_recordings, open_for_training

_HEAD_STEPS = 0.25  # as a share of the branch's steps


def train_looks(
    recordings: Path,
    out: Path,
    model: Path | None,
    steps: int,
    moments: int,
    seed: int,
    device: str,
    overwrite: bool = False,
) -> None:
    """Writes the branch into the model's folder `out`. An existing branch is replaced only with `overwrite`.

    An interrupted run resumes from its checkpoints in `out`/checkpoints, which are deleted once the branch is written.
    """
    out = out.expanduser()
    if not (out / MANIFEST).exists():
        check_output_folder(out, overwrite, keeps=[LOOK_BRANCH, "checkpoints"])
    check_output_folder(out / LOOK_BRANCH, overwrite, [recordings], replaces=["*"])
    episodes = [each for each in open_for_training(recordings) if each.has_states and each.policy != GALLERY]
    if not episodes:
        raise UserError(f"{recordings}: holds no recordings of play with states.")
    random, base = np.random.default_rng(seed), load_model(model, device)
    # The steps are part of the recipe, because the second objective starts from where the first one ends.
    recipe = {
        "recordings": digest_recordings(episodes),
        "base": base.identity,
        "moments": moments,
        "seed": seed,
        "steps": steps,
    }
    heads, pixels = (Checkpoint(out / "checkpoints" / (name + SUFFIX), recipe) for name in ("look-heads", "looks"))
    is_stale = heads.is_stale(steps, overwrite) or pixels.is_stale(steps, overwrite)
    embed_texts(["fog"])  # so that a missing extra is reported before the wait
    folder, run_files = make_folder(heads.path.parent), [heads.path, heads.logs, pixels.path, pixels.logs]
    remove_outputs(run_files if is_stale else [])

    torch.manual_seed(seed)
    data, branch = gather_moments(episodes, base, moments, random), LookBranch().to(base.denoiser.device)
    schedule = Schedule(steps, 6e-3, seed, decay_share=2 / 3, max_grad_norm=math.inf)
    heads_schedule = replace(schedule, steps=int(steps * _HEAD_STEPS) + 1, rate=3e-3)
    branch, _ = fit(LookHeadsObjective(branch, data, random), heads_schedule, heads.path, recipe)
    branch, _ = fit(LookPixelsObjective(branch.requires_grad_(True), data, seed), schedule, pixels.path, recipe)
    branch.cpu().save(out)
    remove_outputs(run_files)
    with suppress(OSError):  # it may also hold the checkpoints of `train`
        folder.rmdir()
