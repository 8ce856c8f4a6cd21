"""The crops that the denoiser trains on.

Examples hold the model's own frames, so they depend on its weights. They are made in rounds, by a snapshot of the
weights that the round began with, and in shards (an experiment's `lanes`) that share nothing. A step's batch is then
the same whether or not the run was interrupted, and however many processes divide the shards. Workers make a round's
examples during the round before, and so they use that round's snapshot.
"""

import copy
import math
from concurrent.futures import BrokenExecutor, Future

from accelerate import PartialState
from torch import nn
from tqdm import tqdm

from logic.io.errors import UserError
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.sampler import Sampler
from training.train.crops import Crop
from training.train.dataset import RecordingDataset
from training.train.experiment import Experiment
from training.train.shards import ShardMaker, ShardWorkers

_MIN_ROUNDS = 4  # or a short run would never see what it has learned to draw


class ReplayBuffer(nn.Module):
    """It is a module so that checkpoints hold its snapshots, from which a resumed run makes the same crops again."""

    def __init__(
        self, dataset: RecordingDataset, experiment: Experiment, denoiser: Denoiser, teacher: Sampler | None
    ) -> None:
        super().__init__()
        self.snapshot, self.previous_snapshot = (copy.deepcopy(denoiser).eval().requires_grad_(False) for _ in range(2))
        self._experiment = experiment
        self._round_steps = min(experiment.renew_every, math.ceil(experiment.steps / _MIN_ROUNDS))
        self._maker = ShardMaker(dataset, experiment, self._round_steps, teacher)
        self._workers = ShardWorkers(self._maker, experiment.workers) if experiment.workers else None
        self._shards: dict[int, list[Crop]] = {}
        self._prefetched: list[Future[list[Crop]]] = []

    def shards(self, step: int, denoiser: Denoiser) -> dict[int, list[Crop]]:
        """This process's shards of the round that `step` lies in, by their numbers."""
        if step % self._round_steps == 0:
            self.previous_snapshot.load_state_dict(self.snapshot.state_dict())
            self.snapshot.load_state_dict(denoiser.state_dict())
            self._shards = {}
        if not self._shards:
            try:
                self._fill(step // self._round_steps)
            except BrokenExecutor as error:
                raise UserError("A worker was killed, perhaps for lack of memory. Run it again to resume.") from error
        return self._shards

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def _fill(self, round_number: int) -> None:
        state, workers = PartialState(), self._workers
        shards = range(state.process_index, self._experiment.lanes, state.num_processes)
        futures, self._prefetched = self._prefetched, []
        if workers:
            futures = futures or [workers.submit(self.previous_snapshot, round_number, shard) for shard in shards]
            if (round_number + 1) * self._round_steps < self._experiment.steps:
                self._prefetched = [workers.submit(self.snapshot, round_number + 1, shard) for shard in shards]
        for shard in tqdm(shards, "making examples", leave=False, delay=2, disable=not state.is_main_process):
            crops = futures.pop(0).result() if workers else self._maker.make(self.snapshot, round_number, shard)
            self._shards[shard] = crops
