"""The crops that the denoiser trains on.

Examples hold the model's own frames, so they depend on its weights. They are made in rounds, by the weights that the
round began with, and in lanes that share nothing. A step's batch is then the same whether or not the run was broken
off, and however many processes the lanes are dealt out to. Workers make a round's examples during the round before,
and so with the weights that that one began with.
"""

import copy
import math
from concurrent.futures import BrokenExecutor, Future

import numpy as np
from accelerate import PartialState
from tqdm import tqdm

from logic.io.errors import UserError
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.sampler import Sampler
from training.train.crops import Crop, with_noise
from training.train.experiment import Experiment
from training.train.footage import Footage
from training.train.lanes import LaneMaker, LaneWorkers

_MIN_ROUNDS = 4  # or a short run would never see what it has learned to draw
_CHOOSING = 2  # keeps these random numbers apart from those that make examples


class Pool:
    def __init__(self, footage: Footage, experiment: Experiment, denoiser: Denoiser, teacher: Sampler | None) -> None:
        self._experiment, self._denoiser, self._teacher = experiment, denoiser, teacher
        # The weights that this round began with, and the one before.
        self.drawer, self.earlier_drawer = (copy.deepcopy(denoiser).eval() for _ in range(2))
        self._round_steps = min(experiment.renew_every, math.ceil(experiment.steps / _MIN_ROUNDS))
        self._maker = LaneMaker(footage, experiment, self._round_steps, teacher)
        self._workers = LaneWorkers(self._maker, experiment.workers) if experiment.workers else None
        self._lanes: dict[int, list[Crop]] = {}
        self._ordered: list[Future[list[Crop]]] = []

    def batch(self, step: int) -> list[Crop]:
        """This process's part of it."""
        experiment = self._experiment
        if step % self._round_steps == 0:
            self.earlier_drawer.load_state_dict(self.drawer.state_dict())
            self.drawer.load_state_dict(self._denoiser.state_dict())
            self._lanes = {}
        if not self._lanes:
            try:
                self._fill(step // self._round_steps)
            except BrokenExecutor as error:
                raise UserError("A worker was killed, perhaps for lack of memory. Run it again to go on.") from error
        batch = []
        for lane, crops in self._lanes.items():
            random = np.random.default_rng([experiment.seed, _CHOOSING, step, lane])
            for index in random.integers(len(crops), size=experiment.batch // experiment.lanes):
                batch.append(crops[index] if self._teacher else with_noise(crops[index], random))
        return batch

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def _fill(self, number: int) -> None:
        team, workers = PartialState(), self._workers
        lanes = range(team.process_index, self._experiment.lanes, team.num_processes)
        ordered, self._ordered = self._ordered, []
        if workers:
            ordered = ordered or [workers.order(self.earlier_drawer, number, lane) for lane in lanes]
            if (number + 1) * self._round_steps < self._experiment.steps:
                self._ordered = [workers.order(self.drawer, number + 1, lane) for lane in lanes]
        for lane in tqdm(lanes, "making examples", leave=False, delay=2, disable=not team.is_main_process):
            self._lanes[lane] = ordered.pop(0).result() if workers else self._maker.make(self.drawer, number, lane)
