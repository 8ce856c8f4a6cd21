"""Makes one shard of the replay buffer for a round of training, here or in a worker process."""

import copy
import math
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from renderer.appearance.embedding import TexelEmbedding
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.fused import FusedDenoiser
from renderer.models.blend.model import BlendModel
from renderer.models.blend.sampler import Sampler, starting_noise
from training.record.episode import Episode
from training.train.crops import CROPS_USED, Crop, crops_of
from training.train.dataset import RecordingDataset
from training.train.examples import Example, ExampleMaker
from training.train.experiment import Experiment

_EXAMPLE_STREAM = 1  # keeps these random numbers apart from those that choose crops
_Packed = tuple[dict[str, Any], dict[str, np.ndarray], str]  # a denoiser's config, weights and device


@dataclass(frozen=True)
class ShardMaker:
    """Makes a shard's crops, which depend only on the weights, the seed, the round and the shard's number."""

    dataset: RecordingDataset
    experiment: Experiment
    round_steps: int
    teacher: Sampler | None = None  # a crop's target is then what this draws from the crop's noise

    def make(self, denoiser: Denoiser, round_number: int, shard: int) -> list[Crop]:
        experiment = self.experiment
        random = np.random.default_rng([experiment.seed, _EXAMPLE_STREAM, round_number, shard])
        count = math.ceil(self.round_steps * experiment.batch / experiment.lanes / CROPS_USED)
        maker = ExampleMaker(self.dataset, BlendModel(denoiser), random, experiment)
        return [crop for example in islice(maker, count) for crop in self._crops(example, random)]

    def _crops(self, example: Example, random: np.random.Generator) -> Iterator[Crop]:
        if not (teacher := self.teacher):
            return crops_of(example, random)
        noise = starting_noise(copy.deepcopy(random), teacher.device).cpu().numpy()
        return crops_of(replace(example, target=teacher.sample([example.conditions], [random])[0]), random, noise)


class ShardWorkers:
    """Processes that each read the recordings, rasterise G-buffers and run the model for themselves."""

    def __init__(self, maker: ShardMaker, count: int) -> None:
        dataset, teacher = maker.dataset, maker.teacher
        packed_teacher = (
            (_pack(teacher.denoiser), teacher.sampling.steps, teacher.sampling.guidance) if teacher else None
        )
        recorded = [each.path for each in dataset.episodes], dataset.embedding
        given = *recorded, maker.experiment, maker.round_steps, packed_teacher
        self._pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker, given)  # type: ignore[arg-type]

    def submit(self, denoiser: Denoiser, round_number: int, shard: int) -> Future[list[Crop]]:
        return self._pool.submit(_make_in_worker, _pack(denoiser), round_number, shard)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


_worker_maker: list[ShardMaker] = []  # holds the one maker of a worker process


def _start_worker(
    paths: list[Path],
    embedding: TexelEmbedding,
    experiment: Experiment,
    round_steps: int,
    packed_teacher: Any,
) -> None:
    torch.set_num_threads(1)
    teacher = Sampler(_unpack(packed_teacher[0]), *packed_teacher[1:]) if packed_teacher else None
    _worker_maker.append(
        ShardMaker(RecordingDataset([*map(Episode, paths)], embedding), experiment, round_steps, teacher)
    )


def _make_in_worker(denoiser: _Packed, round_number: int, shard: int) -> list[Crop]:
    return _worker_maker[0].make(_unpack(denoiser), round_number, shard)


def _pack(denoiser: Denoiser) -> _Packed:
    weights = {name: each.cpu().numpy().copy() for name, each in denoiser.state_dict().items()}
    return dict(denoiser.config), weights, str(denoiser.device)


def _unpack(packed: _Packed) -> Denoiser:
    """A denoiser that the CPU's kernels can run stays on the CPU, and leaves the GPU to training."""
    config, weights, device = packed
    denoiser = Denoiser.from_config(config).eval()
    denoiser.load_state_dict({name: torch.from_numpy(each) for name, each in weights.items()})
    return denoiser.to("cpu" if FusedDenoiser.fits(denoiser) else device, memory_format=torch.channels_last)
