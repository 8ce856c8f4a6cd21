"""The crops that the denoiser trains on.

Examples hold the model's own frames, so they depend on its weights. They are made in rounds, by the weights that the
round began with, and in lanes that share nothing. A step's batch is then the same whether or not the run was broken
off, and however many processes the lanes are dealt out to.
"""

import copy
import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from accelerate import PartialState
from numpy.typing import NDArray
from tqdm import tqdm

from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from renderer.guide.status_bar import FACE_COLUMNS
from renderer.model.blend import PATCH
from renderer.model.denoiser import Denoiser
from renderer.model.sampler import PURE_NOISE, Sampler, starting_noise
from training.fit.examples import Example, ExampleMaker
from training.fit.experiment import Experiment
from training.fit.footage import Footage

_CROP = 64
_CROPS_KEPT, _CROPS_USED = 12, 20  # of an example; so each is trained on about twice
_LEAST_ROUNDS = 4  # or a short run would never see what it has learned to draw
_ON_SEE_THROUGH = 0.3  # the share of crops that are aimed at translucent or fuzzy things, where there are any
_ONE_STEP_SHARE = 0.7
_SIGMAS = (0.02, 0.8)  # the range of the later steps
_MAKING, _CHOOSING = 1, 2  # keep their random numbers apart
# The engine rolls dice for where the face looks. Scoring it would teach a blur of all its glances.
_SCORED = np.ones((HEIGHT, WIDTH), bool)
_SCORED[VIEW_HEIGHT:, FACE_COLUMNS] = False


class Crop(NamedTuple):
    pixels: NDArray[np.uint8]
    vector: NDArray[np.float32]
    target: NDArray[np.uint8]
    scored: NDArray[np.bool_]
    noise: NDArray[np.float32] | None = None  # (3, 64, 64), at its full size
    sigma: float = PURE_NOISE


class Pool:
    def __init__(self, footage: Footage, experiment: Experiment, denoiser: Denoiser, teacher: Sampler | None) -> None:
        """With a `teacher`, a crop's target is what that draws from the crop's noise."""
        self._footage, self._experiment, self._denoiser, self._teacher = footage, experiment, denoiser, teacher
        self.drawer = copy.deepcopy(denoiser).eval()  # the weights that this round began with
        self._round_steps = min(experiment.renew_every, math.ceil(experiment.steps / _LEAST_ROUNDS))
        self._lanes: dict[int, list[Crop]] = {}

    def batch(self, step: int) -> list[Crop]:
        """This process's part of it."""
        experiment, team = self._experiment, PartialState()
        if step % self._round_steps == 0:
            self.drawer.load_state_dict(self._denoiser.state_dict())
            self._lanes = {}
        if not self._lanes:
            lanes = range(team.process_index, experiment.lanes, team.num_processes)
            for lane in tqdm(lanes, "making examples", leave=False, delay=2, disable=not team.is_main_process):
                self._lanes[lane] = self._fill(step // self._round_steps, lane)
        batch = []
        for lane, crops in self._lanes.items():
            random = np.random.default_rng([experiment.seed, _CHOOSING, step, lane])
            for index in random.integers(len(crops), size=experiment.batch // experiment.lanes):
                batch.append(crops[index] if self._teacher else _with_noise(crops[index], random))
        return batch

    def _fill(self, number: int, lane: int) -> list[Crop]:
        experiment = self._experiment
        random = np.random.default_rng([experiment.seed, _MAKING, number, lane])
        count = math.ceil(self._round_steps * experiment.batch / experiment.lanes / _CROPS_USED)
        examples = islice(ExampleMaker(self._footage, experiment, Sampler(self.drawer), random), count)
        return [crop for example in examples for crop in self._crops(example, random)]

    def _crops(self, example: Example, random: np.random.Generator) -> Iterator[Crop]:
        conditions, target, noise = example.conditions, example.target, None
        if teacher := self._teacher:
            noise = starting_noise(copy.deepcopy(random), teacher.device).cpu().numpy()
            target = teacher.sample([conditions], [random])[0]
        see_through = np.argwhere(example.guide.pixels["style"][::PATCH, ::PATCH]) * PATCH
        for _ in range(_CROPS_KEPT):
            centre = random.integers(16, (HEIGHT - 15, WIDTH - 15))
            if len(see_through) and random.random() < _ON_SEE_THROUGH:
                centre = random.choice(see_through)
            top, left = (centre - _CROP // 2).clip(0, (HEIGHT - _CROP, WIDTH - _CROP)) // PATCH * PATCH
            window = np.s_[top : top + _CROP, left : left + _CROP]
            crop = Crop(conditions.pixels[window].copy(), conditions.vector, target[window].copy(), _SCORED[window])
            yield crop if noise is None else crop._replace(noise=noise[:, *window])


def _with_noise(crop: Crop, random: np.random.Generator) -> Crop:
    sigma = PURE_NOISE if random.random() < _ONE_STEP_SHARE else math.exp(random.uniform(*np.log(_SIGMAS)))
    return crop._replace(noise=random.standard_normal((3, _CROP, _CROP), np.float32) * sigma, sigma=sigma)
