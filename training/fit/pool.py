"""The crops that the denoiser trains on.

Examples hold the model's own frames, so they depend on its weights. They are made in rounds, by the weights that the
round began with, and in lanes that share nothing. A step's batch is then the same whether or not the run was broken
off, and however many processes the lanes are dealt out to.
"""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from accelerate import PartialState
from tqdm import tqdm

from renderer.model.denoiser import Denoiser
from renderer.model.sampler import Sampler, starting_noise
from training.fit.crops import CROPS_USED, Crop, crops_of, with_noise
from training.fit.examples import Example, ExampleMaker
from training.fit.experiment import Experiment
from training.fit.footage import Footage

_LEAST_ROUNDS = 4  # or a short run would never see what it has learned to draw
_MAKING, _CHOOSING = 1, 2  # keep their random numbers apart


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
                batch.append(crops[index] if self._teacher else with_noise(crops[index], random))
        return batch

    def _fill(self, number: int, lane: int) -> list[Crop]:
        experiment = self._experiment
        random = np.random.default_rng([experiment.seed, _MAKING, number, lane])
        count = math.ceil(self._round_steps * experiment.batch / experiment.lanes / CROPS_USED)
        maker = ExampleMaker(self._footage, self._footage.embedding, Sampler(self.drawer), random, experiment)
        return [crop for example in islice(maker, count) for crop in self._crops(example, random)]

    def _crops(self, example: Example, random: np.random.Generator) -> Iterator[Crop]:
        if not (teacher := self._teacher):
            return crops_of(example, random)
        noise = starting_noise(copy.deepcopy(random), teacher.device).cpu().numpy()
        return crops_of(replace(example, target=teacher.sample([example.conditions], [random])[0]), random, noise)
