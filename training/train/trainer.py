"""`train` and `distill`: from recordings to a model folder."""

import inspect
import itertools
import os
import platform
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import PartialState

from logic.io.errors import UserError
from logic.io.files import make_folder
from logic.io.outputs import remove_outputs
from renderer.appearance.embedding import TexelEmbedding
from renderer.conditions.grounding import Grounding
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.own_network import allow_network, network_class
from renderer.models.blend.sampler import Sampler
from renderer.models.dreamer import Dreamer
from renderer.models.folder import Model, choose_device
from renderer.models.guidance import GuidanceLike
from renderer.models.layout import MANIFEST, SHIPPED, TEXELS
from training.digests import digest_files, digest_of
from training.held_out import held_out_geometry
from training.record.episode import Episode, open_episodes
from training.record.recorder import GALLERY
from training.train.denoising import TrainingData, fit_denoiser
from training.train.experiment import Experiment
from training.train.footage import Footage
from training.train.loop import Run, optimise
from training.train.resuming import (
    DREAMER_CHECKPOINT,
    FITTED_TEXELS,
    Goal,
    check_folders,
    digest_recordings,
    digest_texels,
)
from training.train.texels import fit_more_texels, fit_texels
from training.train.tiles import TileLoss, learned_textures

_DREAM_RATE = 1.5e-3


@dataclass(frozen=True)
class Teacher:
    """A model as it is played, which a student learns to match in one step."""

    model: str = "shipped"
    steps: int = 4
    guidance: GuidanceLike = 1.0


def train(
    recordings: Path,
    out: Path,
    steps: int | None = None,
    dream_steps: int | None = None,
    seed: int | None = None,
    device: str = "auto",
    checkpoints: Path | None = None,
    experiment: Experiment | None = None,
    validation: Path | None = None,
    teacher: Teacher | None = None,
    overwrite: bool = False,
) -> Model:
    """Goes on from this run's own checkpoints in `checkpoints`, which is by default a folder inside `out`.

    Another run's checkpoints or model are replaced only with `overwrite`, and the model only once the new one is ready.
    If `out` holds this very model already, that is loaded and returned, and its `folder` says so.
    Of the processes of `accelerate launch`, only the first saves the model.
    """
    out, checkpoints = out.expanduser(), (checkpoints or out / "checkpoints").expanduser()
    given = {"steps": steps, "dream_steps": dream_steps, "seed": seed}
    experiment = (experiment or Experiment()).changed(**{key: each for key, each in given.items() if each is not None})
    experiment = _with_launch_precision(experiment)
    if teacher and experiment.asks_for("dream_steps"):
        raise UserError("dream_steps has no effect on a student, which gets its teacher's dreamer.")
    if validation and not experiment.validate_every:
        raise UserError(f"{validation}: would never be scored, since validate_every is 0.")
    episodes = open_for_training(recordings)
    unseen = open_for_training(validation) if validation else []
    if validation and validation.samefile(recordings):
        raise UserError(f"{validation}: is what is trained on. Record others for validation, with another --seed.")
    team, place = _join_team(device, experiment)
    if experiment.network:
        allow_network(experiment.network)  # whoever names it in their experiment wants it run
    start, taught = _load(experiment.init, out, place), _load(teacher.model if teacher else None, out, place)
    play = [each for each in episodes if each.policy != GALLERY]
    has_states = any(each.has_states for each in play)
    if not has_states and experiment.asks_for("dream_steps"):
        raise UserError(
            f"{recordings}: holds no play with states, so the dreamer has nothing to learn. Set dream_steps to 0."
        )
    if not has_states or (taught and taught.denoiser.config.history_only):
        if experiment.asks_for("levels") and list(experiment.shares) != [Grounding.HISTORY]:
            cause = "the teacher knows no other level" if has_states else f"{recordings} holds no play with states"
            raise UserError(f"levels can only be history, since {cause}.")
        experiment = experiment.changed(levels={"history": 1})
    denoiser = _first_denoiser(experiment, start, taught, place)
    about: dict[str, Any] = {"init": start.identity if start else None, "teacher": None}
    sampler = None
    if teacher and taught:
        sampler = Sampler(taught.denoiser, teacher.steps, teacher.guidance)
        about["teacher"] = {"model": taught.identity, "steps": teacher.steps, "guidance": asdict(sampler.guidance)}

    about |= {"recordings": digest_recordings(episodes), "validation": digest_recordings(unseen) if unseen else None}
    recipe = experiment.recipe | about
    if experiment.network:
        recipe["network_source"] = digest_files([Path(inspect.getfile(network_class(experiment.network)))])

    source, dream_steps = taught or start, experiment.dream_steps if has_states and not taught else 0
    goals = Goal(recipe, experiment.steps), Goal(_dreamer_recipe(episodes, experiment.seed, source), dream_steps)
    inputs = [*(each.path for each in (*episodes, *unseen)), *(each.folder for each in (start, taught) if each)]
    found = check_folders(out, checkpoints, *goals, inputs, overwrite)
    team.wait_for_everyone()  # every process must see the folders before any changes them
    if found.is_finished:
        with suppress(UserError):  # a damaged model is written again from its checkpoints
            finished = Model.load(out, str(place))
            team.destroy_process_group()
            return finished if team.is_main_process else Model(finished.embedding, finished.denoiser)

    make_folder(out)
    make_folder(checkpoints)
    with team.main_process_first():
        embedding = taught.embedding if taught else train_embedding(episodes, checkpoints, start)
    context = denoiser.config.context
    footage = Footage(episodes, embedding, context), Footage(unseen, embedding, context) if unseen else None
    if team.is_main_process and found.stale_checkpoints:
        other_texels = set(checkpoints.glob(FITTED_TEXELS)) - {checkpoints / _texels_name(episodes, start)}
        remove_outputs([*found.stale_checkpoints, *other_texels])
    team.wait_for_everyone()
    denoiser, seconds = fit_denoiser(denoiser, TrainingData(*footage, sampler), experiment, recipe, checkpoints)
    team.destroy_process_group()
    if not team.is_main_process:
        return Model(embedding, denoiser)

    dreamer, dream_seconds = train_dreamer(
        episodes, embedding, dream_steps, experiment.seed, place, checkpoints, source
    )
    about |= {
        "recipe": digest_of(recipe),
        "episodes": len(episodes),
        "play_frames": sum(map(len, play)),
        "gallery_frames": sum(len(each) for each in episodes if each.policy == GALLERY),
        "maps": sorted({each.map for each in play if each.has_states}),
        "seed": experiment.seed,
        "experiment": experiment.model_dump(exclude_defaults=True),
        "denoiser": {"steps": experiment.steps, "seconds": round(seconds), "processes": team.num_processes},
        "dreamer": {"steps": dream_steps if dream_seconds else 0, "seconds": round(dream_seconds)},
        "hardware": torch.cuda.get_device_name(place) if place.type == "cuda" else _processor(),
        "date": time.strftime("%Y-%m-%d"),
    }
    model = Model(embedding, denoiser, dreamer, about)
    model.save(out)
    written = {MANIFEST, *(Path(name).parts[0] for name in model.checksums)}
    remove_outputs(part for part in found.old_model if part.name not in written)
    return model


def open_for_training(folder: Path) -> list[Episode]:
    episodes, held_out = open_episodes(folder), held_out_geometry()
    for episode in (each for each in episodes if each.has_states):
        name, wad = episode.wads.find_map(episode.map)
        if wad.maps[name].get("VERTEXES") in held_out:
            raise UserError(
                f"{episode.path}: shows {name}, which is held out for evaluation. Move it out of this folder."
            )
    return episodes


def train_embedding(episodes: list[Episode], checkpoints: Path, start: Model | None = None) -> TexelEmbedding:
    """A model that is fine-tuned keeps its texels, and gains those that galleries show and it lacks."""
    path = checkpoints / _texels_name(episodes, start)
    episodes = [each for each in episodes if each.has_states and (not start or each.policy == GALLERY)]
    if not episodes:
        # Frames alone say nothing of texels, and play needs some for its first frame and for repair.
        return start.embedding if start else TexelEmbedding.load(SHIPPED / TEXELS)
    if not path.exists():
        if start:
            known = start.embedding
            TexelEmbedding.of(fit_more_texels(episodes, known).by_hash() | known.by_hash(), known.colours).save(path)
        else:
            fit_texels(episodes).save(path)
    return TexelEmbedding.load(path)


def train_denoiser(
    episodes: list[Episode], embedding: TexelEmbedding, steps: int, seed: int, device: torch.device, checkpoints: Path
) -> tuple[Denoiser, float]:
    """That one stage, by the default recipe."""
    experiment = Experiment(steps=steps, seed=seed)
    denoiser = _first_denoiser(experiment, None, None, _join_team(str(device), experiment)[1])
    recipe = experiment.recipe | {"recordings": digest_recordings(episodes), "texels": digest_texels(embedding)}
    return fit_denoiser(denoiser, TrainingData(Footage(episodes, embedding)), experiment, recipe, checkpoints)


def train_dreamer(
    episodes: list[Episode],
    embedding: TexelEmbedding,
    steps: int,
    seed: int,
    device: torch.device,
    checkpoints: Path,
    start: Model | None = None,
) -> tuple[Dreamer | None, float]:
    arts = dict.fromkeys(each.art for each in episodes if each.policy != GALLERY and each.has_states)
    first = start.dreamer if start else None
    if not steps:
        return first, 0.0
    if not (textures := learned_textures(arts, embedding)):
        warnings.warn(
            "The recordings show no whole wall or flat to learn from, so no dreamer is trained.", stacklevel=1
        )
        return first, 0.0
    dreamer = first.requires_grad_(True) if first else _untrained(Dreamer, seed, device)

    def losses(done: int) -> Callable[[], torch.Tensor]:
        randoms = (np.random.default_rng([seed, step]) for step in itertools.count(done))
        return lambda: TileLoss(dreamer, textures, next(randoms))()

    run = Run(_dreamer_recipe(episodes, seed, start) | {"texels": digest_texels(embedding)})
    return dreamer, optimise(dreamer, losses, steps, _DREAM_RATE, checkpoints / DREAMER_CHECKPOINT, run)


def _dreamer_recipe(episodes: list[Episode], seed: int, start: Model | None) -> dict[str, Any]:
    return {"recordings": digest_recordings(episodes), "init": start.identity if start else None, "seed": seed}


def _texels_name(episodes: list[Episode], start: Model | None) -> str:
    return FITTED_TEXELS.replace("*", digest_recordings(episodes) + (start.identity if start else ""))


def _with_launch_precision(experiment: Experiment) -> Experiment:
    """Obeys `accelerate launch --mixed_precision`, which arrives in the environment."""
    if (asked := os.environ.get("ACCELERATE_MIXED_PRECISION", "no").lower()) == "no":
        return experiment
    if asked != "bf16":
        raise UserError(f"--mixed_precision {asked} is not supported. Launch with bf16 or no.")
    if experiment.asks_for("precision") and experiment.precision != "bfloat16":
        raise UserError(f"--mixed_precision bf16 contradicts the experiment's precision, {experiment.precision}.")
    return experiment.changed(precision="bfloat16")


def _join_team(device: str, experiment: Experiment) -> tuple[PartialState, torch.device]:
    place = choose_device(device)
    team = PartialState(cpu=place.type == "cpu")
    if experiment.lanes % team.num_processes:
        raise UserError(
            f"{experiment.lanes} lanes cannot be dealt out to {team.num_processes} processes. "
            f"Set lanes to a multiple of {team.num_processes}, and batch to a multiple of that."
        )
    return team, team.device if team.num_processes > 1 and place.type != "cpu" else place


def _load(name: str | None, out: Path, device: torch.device) -> Model | None:
    if name is None:
        return None
    folder = SHIPPED if name == "shipped" else Path(name).expanduser()
    if folder.resolve() == out.resolve():
        raise UserError(f"{out}: is the model to learn from, and would be overwritten. Choose another folder.")
    return Model.load(folder, str(device))


def _first_denoiser(
    experiment: Experiment, start: Model | None, taught: Model | None, device: torch.device
) -> Denoiser:
    """A student sees what its teacher sees, and starts from its weights if it is of the same shape."""
    if taught:
        context = taught.denoiser.config.context
        if "context" in experiment.model_fields_set and experiment.context != context:
            raise UserError(f"A student has its teacher's context, which is {context}, not {experiment.context}.")
        experiment = experiment.changed(context=context)
    architecture = experiment.architecture(dict(start.denoiser.config) if start else None)
    denoiser = _untrained(Denoiser, experiment.seed, device, **architecture)
    if source := start or taught:
        weights, own = source.denoiser.state_dict(), denoiser.state_dict()
        added = [name for name in own.keys() - weights.keys() if "_earlier." not in name]
        if not added and all(name in own and own[name].shape == each.shape for name, each in weights.items()):
            denoiser.load_state_dict(own | weights)
        elif start:
            raise UserError(f"{experiment.init}: has another size, network or context than this experiment sets.")
    return denoiser


def _untrained(kind: type[Denoiser | Dreamer], seed: int, device: torch.device, **config: Any) -> Denoiser | Dreamer:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return kind(**config).to(device, memory_format=torch.channels_last)


def _processor() -> str:
    return f"{os.cpu_count()} {platform.machine()} CPU cores"
