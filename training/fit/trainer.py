"""`train`: from recordings to a model folder."""

import os
import platform
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from logic.world.errors import UserError
from logic.world.files import make_folder
from renderer.appearance.embedding import TexelEmbedding
from renderer.model.denoiser import Denoiser
from renderer.model.dreamer import Dreamer
from renderer.model.folder import Model, choose_device
from renderer.model.sampler import Sampler
from training.fit.examples import ExampleMaker
from training.fit.frames import FrameLoss
from training.fit.loop import optimise
from training.fit.texels import fit_texels
from training.fit.tiles import TileLoss, learned_textures
from training.held_out import held_out_geometry
from training.record.episode import Episode, open_episodes
from training.record.recorder import GALLERY

_RATE, _DREAM_RATE = 2e-3, 1.5e-3


def train(
    recordings: Path,
    out: Path,
    steps: int,
    dream_steps: int,
    seed: int = 0,
    device: str = "auto",
    checkpoints: Path | None = None,
) -> Model:
    """Goes on from whatever `checkpoints` holds, which is by default a folder inside `out`."""
    place, episodes, checkpoints = choose_device(device), open_episodes(recordings), checkpoints or out / "checkpoints"
    _refuse_held_out(episodes)
    make_folder(out)
    make_folder(checkpoints)
    embedding = train_embedding(episodes, checkpoints)
    denoiser, seconds = train_denoiser(episodes, embedding, steps, seed, place, checkpoints)
    dreamer, dream_seconds = train_dreamer(episodes, embedding, dream_steps, seed, place, checkpoints)
    about = {
        "episodes": len(episodes),
        "play_frames": sum(len(each) for each in episodes if each.policy != GALLERY),
        "gallery_frames": sum(len(each) for each in episodes if each.policy == GALLERY),
        "maps": sorted({each.map for each in episodes if each.policy != GALLERY}),
        "seed": seed,
        "denoiser": {"steps": steps, "seconds": round(seconds)},
        "dreamer": {"steps": dream_steps, "seconds": round(dream_seconds)},
        "hardware": torch.cuda.get_device_name(place) if place.type == "cuda" else _processor(),
        "date": time.strftime("%Y-%m-%d"),
    }
    model = Model(embedding, denoiser.eval(), dreamer, about)
    model.save(out)
    return model


def train_embedding(episodes: list[Episode], checkpoints: Path) -> TexelEmbedding:
    path = checkpoints / f"texels-{Episode.digest(episodes)}.safetensors"
    if not path.exists():
        fit_texels(episodes).save(path)
    return TexelEmbedding.load(path)


def train_denoiser(
    episodes: list[Episode], embedding: TexelEmbedding, steps: int, seed: int, device: torch.device, checkpoints: Path
) -> tuple[Denoiser, float]:
    denoiser = _untrained(Denoiser, seed, device)

    def losses(done: int) -> Callable[[], torch.Tensor]:
        random = np.random.default_rng([seed, done])
        return FrameLoss(denoiser, ExampleMaker(episodes, embedding, Sampler(denoiser), random), random, steps - done)

    return denoiser, optimise(denoiser, losses, steps, _RATE, checkpoints / "denoiser.safetensors")


def train_dreamer(
    episodes: list[Episode], embedding: TexelEmbedding, steps: int, seed: int, device: torch.device, checkpoints: Path
) -> tuple[Dreamer | None, float]:
    textures = learned_textures(dict.fromkeys(each.art for each in episodes if each.policy != GALLERY), embedding)
    if not steps or not textures:
        return None, 0.0
    dreamer = _untrained(Dreamer, seed, device)

    def losses(done: int) -> Callable[[], torch.Tensor]:
        return TileLoss(dreamer, textures, np.random.default_rng([seed, done]))

    return dreamer, optimise(dreamer, losses, steps, _DREAM_RATE, checkpoints / "dreamer.safetensors")


def _untrained(kind: type[Denoiser | Dreamer], seed: int, device: torch.device) -> Denoiser | Dreamer:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return kind().to(device, memory_format=torch.channels_last)


def _refuse_held_out(episodes: list[Episode]) -> None:
    held_out = held_out_geometry()
    for episode in episodes:
        name, wad = episode.wads.find_map(episode.map)
        if wad.maps[name].get("VERTEXES") in held_out:
            raise UserError(
                f"{episode.path}: shows {name}, which is held out for evaluation. Move it out of this folder."
            )


def _processor() -> str:
    return f"{os.cpu_count()} {platform.machine()} CPU cores"
