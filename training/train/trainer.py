"""`train` and `distill`: from recordings to a model folder."""

import os
import platform
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState

from logic.io.errors import UserError, suggest
from logic.io.files import make_folder
from logic.io.outputs import remove_outputs
from logic.world.hiding import PLACE_FIELDS
from renderer.appearance.embedding import TexelEmbedding
from renderer.devices import choose_device
from renderer.models.blend.sampler import Sampler
from renderer.models.folder import FRAME_MODELS, Model
from renderer.models.guidance import GuidanceLike
from renderer.models.hub import find_model
from renderer.models.layout import MANIFEST, SHIPPED, TEXELS
from renderer.models.own_code import allow_code
from training.digests import digest_files
from training.held_out import held_out_geometry
from training.record.episode import Episode, open_episodes
from training.record.recorder import GALLERY
from training.train.checkpoint import SUFFIX
from training.train.experiment import Experiment
from training.train.loop import fit
from training.train.objectives.autoencoder import AutoencoderStage
from training.train.objectives.belief import BeliefStage
from training.train.objectives.decoder import DecoderStage
from training.train.objectives.denoiser import DenoiserStage
from training.train.objectives.dreamer import DreamerStage
from training.train.objectives.painter import PainterStage
from training.train.objectives.transformer import TransformerStage
from training.train.resuming import FITTED_TEXELS, check_folders, digest_recipes
from training.train.stage import Run, Stage
from training.train.texels import fit_more_texels, fit_texels

STAGES: dict[str, type[Stage]] = {
    each.name: each
    for each in (
        DenoiserStage,
        PainterStage,
        DreamerStage,
        AutoencoderStage,
        BeliefStage,
        TransformerStage,
        DecoderStage,
    )
}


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
    """Runs the experiment's stages, resuming from `checkpoints`, which is by default a folder inside `out`.

    The networks that no stage trains are copied from the initial model or the teacher.
    Another run's checkpoints or model are replaced only with `overwrite`, and the model only once the new one is ready.
    If `out` holds this very model already, that is loaded and returned, and its `folder` says so.
    Of the processes of `accelerate launch`, only the first saves the model.
    """
    out, checkpoints = out.expanduser(), (checkpoints or out / "checkpoints").expanduser()
    given = {"steps": steps, "dream_steps": dream_steps, "seed": seed}
    experiment = (experiment or Experiment()).changed(**{key: each for key, each in given.items() if each is not None})
    experiment = _with_launch_precision(experiment)
    if validation and not experiment.validate_every:
        raise UserError(f"{validation}: would never be scored, since validate_every is 0.")
    episodes = open_for_training(recordings)
    experiment = _with_possible_levels(experiment, episodes, is_student=bool(teacher))
    _check_stages(experiment, is_student=bool(teacher))
    unseen = _open_for_validation(validation, episodes) if validation else []
    processes, place = _start_processes(device, experiment)
    for name in filter(None, (experiment.network, *experiment.fields)):
        allow_code(name)  # whoever names it in their experiment wants it run
    init, teacher_model = _load(experiment.init, out, place), _load(teacher.model if teacher else None, out, place)
    digests: dict[str, Any] = {
        "init": init.identity if init else None,
        "teacher": None,
        "recordings": digest_recordings(episodes),
        "validation": digest_recordings(unseen) if unseen else None,
    }
    sampler = None
    if teacher and teacher_model:
        if teacher_model.denoiser.config.history_only:
            raise UserError(f"{teacher.model}: its denoiser does not draw materials, which is what a student learns.")
        sampler = Sampler(teacher_model.denoiser, teacher.steps, teacher.guidance)
        digests["teacher"] = {
            "model": teacher_model.identity,
            "steps": teacher.steps,
            "guidance": asdict(sampler.sampling.guidance),
        }
    played, unseen = ([each.hiding(experiment.hidden_fields) for each in group] for group in (episodes, unseen))
    run = Run(experiment, place, played, unseen, init, sampler, digests)
    stages = [STAGES[name](run) for name in dict.fromkeys(experiment.stages)]

    inputs = [*(each.path for each in (*episodes, *unseen)), *(each.folder for each in (init, teacher_model) if each)]
    existing = check_folders(out, checkpoints, stages, STAGES, inputs, overwrite)
    processes.wait_for_everyone()  # every process must see the folders before any changes them
    if existing.is_finished:
        with suppress(UserError):  # a damaged model is written again from its checkpoints
            finished = Model.load(out, str(place))
            processes.destroy_process_group()
            return finished if processes.is_main_process else Model(finished.embedding, finished.denoiser)

    make_folder(out)
    make_folder(checkpoints)
    with processes.main_process_first():
        embedding = teacher_model.embedding if teacher_model else train_embedding(episodes, checkpoints, init)
    if stale := existing.stale_checkpoints:
        stale = [
            *stale,
            *(each for each in checkpoints.glob(FITTED_TEXELS) if each.name != _texels_name(episodes, init)),
        ]
    model = _run_stages(stages, embedding, teacher_model or init, checkpoints, stale)
    processes.destroy_process_group()
    if processes.is_main_process:
        model.training = _describe(run) | {"recipe": digest_recipes(stages)} | model.training
        if hidden := _hidden_by_network(run, teacher_model or init):
            model.training["hidden"] = hidden
        model.save(out)
        written = {MANIFEST, *(Path(name).parts[0] for name in model.checksums)}
        remove_outputs(part for part in existing.old_model if part.name not in written)
    return model


def _run_stages(
    stages: list[Stage], embedding: TexelEmbedding, source: Model | None, checkpoints: Path, stale: list[Path]
) -> Model:
    networks: dict[str, Any] = source.networks | {DreamerStage.name: source.dreamer} if source else {}
    processes, about = PartialState(), dict[str, Any]()
    for stage in stages:
        objective = stage.objective(embedding, networks)
        if stage is stages[0]:  # another run's checkpoints are kept until the recordings have proved usable
            remove_outputs(stale if processes.is_main_process else [])
            processes.wait_for_everyone()
        if objective is None:
            about[stage.name] = {"steps": 0, "seconds": 0} | ({"no_data": True} if stage.schedule.steps else {})
            continue
        network, seconds = objective.network, 0.0
        if steps := stage.schedule.steps:
            path = checkpoints / (stage.name + SUFFIX)
            network, seconds = fit(objective, stage.schedule, path, stage.recipe)
        networks[stage.network_name] = objective.finish(network)
        about[stage.name] = {"steps": steps, "seconds": round(seconds), "processes": processes.num_processes}
    if TransformerStage.name in about and not networks[TransformerStage.name].config.recalls:
        networks.pop(BeliefStage.name, None)  # the initial model's, which is of another map
    denoiser, dreamer = networks.pop(DenoiserStage.name), networks.pop(DreamerStage.name, None)
    return Model(embedding, denoiser, dreamer, about, others=networks)


def _describe(run: Run) -> dict[str, Any]:
    """What model.json records about the run as a whole."""
    cpu = f"{os.cpu_count()} {platform.machine()} CPU cores"
    return run.digests | {
        "episodes": len(run.episodes),
        "play_frames": sum(map(len, run.play)),
        "gallery_frames": sum(len(each) for each in run.episodes if each.policy == GALLERY),
        "maps": sorted({each.map for each in run.play if each.map}),
        "seed": run.experiment.seed,
        # The digests name the initial model. Its path would show its owner's folders to whoever gets this one.
        "experiment": run.experiment.model_dump(exclude_defaults=True, exclude={"init"}),
        "hardware": torch.cuda.get_device_name(run.device) if run.device.type == "cuda" else cpu,
        "date": time.strftime("%Y-%m-%d"),
    }


def _hidden_by_network(run: Run, source: Model | None) -> dict[str, list[str]]:
    """A network is never given a field that was hidden from it, or that none of its recordings had."""
    lacks = [each.hidden for each in run.play if each.has_some_state] or [frozenset()]
    own = {name: sorted(frozenset.intersection(*lacks)) for name in run.experiment.stages if name in FRAME_MODELS}
    return {name: fields for name, fields in ((source.hidden if source else {}) | own).items() if fields}


def open_for_training(folder: Path) -> list[Episode]:
    """The folder's episodes. One that shows a held-out map is refused."""
    episodes, held_out = open_episodes(folder), held_out_geometry()
    for episode in (each for each in episodes if each.map):
        name, wad = episode.wads.find_map(episode.map)
        if wad.maps[name].get("VERTEXES") in held_out:
            raise UserError(
                f"{episode.path}: shows {name}, which is held out for evaluation. Move it out of this folder."
            )
    return episodes


def digest_recordings(episodes: list[Episode]) -> str:
    return digest_files(each.path for each in episodes)


def train_embedding(episodes: list[Episode], checkpoints: Path, init: Model | None = None) -> TexelEmbedding:
    """A model that is fine-tuned keeps its texels, and gains those that galleries show and it lacks."""
    path = checkpoints / _texels_name(episodes, init)
    episodes = [each for each in episodes if each.has_states and (not init or each.policy == GALLERY)]
    if not episodes:
        # Frames alone say nothing of texels, and play needs some for its first frame and for repair.
        return init.embedding if init else TexelEmbedding.load(SHIPPED / TEXELS)
    if not path.exists():
        if init:
            known = init.embedding
            TexelEmbedding.of(fit_more_texels(episodes, known).by_hash() | known.by_hash(), known.colours).save(path)
        else:
            fit_texels(episodes).save(path)
    return TexelEmbedding.load(path)


def _open_for_validation(folder: Path, training: list[Episode]) -> list[Episode]:
    """Play that is also trained on is refused, under any name. Galleries are never scored, so they may be shared."""
    episodes, trained = open_for_training(folder), {digest_recordings([each]): each.path for each in training}
    for episode in episodes:
        if episode.policy != GALLERY and (same := trained.get(digest_recordings([episode]))):
            raise UserError(
                f"{episode.path}: is the same recording as {same}, which is trained on. "
                "Record others for validation, with another --seed."
            )
    return episodes


def _check_stages(experiment: Experiment, is_student: bool) -> None:
    for name in experiment.stages:
        if name not in STAGES:
            raise UserError(f"There is no stage {name!r}.{suggest(name, STAGES)}")
    if DenoiserStage.name not in experiment.stages and (is_student or not experiment.init):
        cause = "a student is a denoiser" if is_student else "there is no --init model to take one from"
        raise UserError(f"stages must include denoiser, since {cause}.")
    drawing = [name for name in experiment.stages if name in FRAME_MODELS]
    if experiment.hide and not drawing:
        raise UserError(f"hide has no effect when the stages are {', '.join(experiment.stages)}.")
    if (places := sorted(experiment.hidden_fields & PLACE_FIELDS.keys())) and drawing != [TransformerStage.name]:
        raise UserError(f"{places[0]} can be hidden only from the transformer. The other networks need the G-buffer.")
    used = {key for name in experiment.stages for key in (STAGES[name].steps_key, *STAGES[name].own_keys)}
    for key in sorted({key for each in STAGES.values() for key in (each.steps_key, *each.own_keys)} - used):
        if experiment.asks_for(key):
            raise UserError(f"{key} has no effect when the stages are {', '.join(experiment.stages)}.")


def _with_possible_levels(experiment: Experiment, episodes: list[Episode], is_student: bool) -> Experiment:
    """Frames without states can train only the `history` level, and those with part of one `state` too."""
    play = [each for each in episodes if each.policy != GALLERY]
    if not any(each.has_states for each in play):
        possible = ["history", "state"][: 1 + any(each.has_some_state for each in play)]
        asked = {name for name, share in experiment.levels.items() if share and experiment.asks_for("levels")}
        if (
            asked - {*possible}
            or is_student
            or (experiment.asks_for("stages") and DenoiserStage.name in experiment.stages)
        ):
            if "state" in possible:
                raise UserError("Only history and state can be trained, since the recordings hold no whole states.")
            raise UserError("Only the history level can be trained, since the recordings hold no play with states.")
        if not asked and (not experiment.asks_for("stages") or TransformerStage.name in experiment.stages):
            experiment = experiment.changed(levels=dict.fromkeys(possible, 1))
    return experiment.with_stages_for_levels()


def _texels_name(episodes: list[Episode], init: Model | None) -> str:
    return FITTED_TEXELS.replace("*", digest_recordings(episodes) + (init.identity if init else ""))


def _with_launch_precision(experiment: Experiment) -> Experiment:
    """Obeys `accelerate launch --mixed_precision`, which arrives in the environment."""
    if (asked := os.environ.get("ACCELERATE_MIXED_PRECISION", "no").lower()) == "no":
        return experiment
    if asked != "bf16":
        raise UserError(f"--mixed_precision {asked} is not supported. Launch with bf16 or no.")
    if experiment.asks_for("precision") and experiment.precision != "bfloat16":
        raise UserError(f"--mixed_precision bf16 contradicts the experiment's precision, {experiment.precision}.")
    return experiment.changed(precision="bfloat16")


def _start_processes(device: str, experiment: Experiment) -> tuple[PartialState, torch.device]:
    """Joins the other processes of `accelerate launch`, if there are any, and picks this one's device."""
    place = choose_device(device)
    processes = PartialState(cpu=place.type == "cpu")
    if experiment.lanes % processes.num_processes:
        raise UserError(
            f"{experiment.lanes} lanes cannot be divided among {processes.num_processes} processes. "
            f"Set lanes to a multiple of {processes.num_processes}, and batch to a multiple of that."
        )
    return processes, processes.device if processes.num_processes > 1 and place.type != "cpu" else place


def _load(name: str | None, out: Path, device: torch.device) -> Model | None:
    if name is None:
        return None
    folder = SHIPPED if name == "shipped" else find_model(name)
    if folder.resolve() == out.resolve():
        raise UserError(f"{out}: is the model to learn from, and would be overwritten. Choose another folder.")
    return Model.load(folder, str(device))
