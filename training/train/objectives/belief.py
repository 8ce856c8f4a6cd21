"""Trains what `history` believes with: the radiance field, the dynamics and the weapon's reader."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor
from torch.nn import functional

from renderer.appearance.embedding import TexelEmbedding
from renderer.models.belief.dynamics import Inputs
from renderer.models.belief.field import IS_SCENERY, SIGHTS, to_colours
from renderer.models.belief.network import BeliefNetwork
from training.train.field_gradients import Rays, field_loss, prune
from training.train.objective import Objective
from training.train.sketches import place_code
from training.train.stage import Run, Stage
from training.train.survey import survey
from training.train.walks import Walks

_BELOW, _ABOVE = (256, 256, 64), (256, 256, 220)  # map units of the field around all the recorded eyes
_VOXEL, _MAX_VOXELS = 16.0, 2_000_000  # a larger map gets larger voxels
_FRAMES, _RAYS_A_FRAME, _RUNS, _RUN_TICS, _READ_FRAMES = 768, 32, 96, 24, 48  # of a batch
_HARDENING_STEPS, _SURVEY_EVERY, _PRUNING_BATCHES = 2000, 500, 150
_RATE, _FIELD_RATE = 4e-3, 0.05
_STEP_FLOOR = 0.05  # map units; the log of a step's error lets the free steps be exact, whatever the others do


class Batch(NamedTuple):
    rays: Rays
    inputs: Inputs
    counts: Tensor  # (runs, tics): false once a run has met a cut
    after: list[Tensor]  # the step, the sprite and the offset that follow the inputs
    shown: list[Tensor]  # the colours of some frames, and their sprites and offsets


class BeliefObjective(Objective):
    network: BeliefNetwork

    def __init__(self, network: BeliefNetwork, walks: Walks, run: Run) -> None:
        super().__init__()
        self.network, self._walks, self._seed = network, walks, run.experiment.seed
        self._scenery = np.argwhere(IS_SCENERY)

    def batch(self, step: int) -> Batch:
        walks, state = self._walks, PartialState()
        random = np.random.default_rng([self._seed, step, state.process_index])
        if step % _SURVEY_EVERY == 0:
            survey(self.network.ground, self.network.field, walks)
        tics, counts = walks.runs(random.integers(len(walks.poses), size=_RUNS), _RUN_TICS)
        shown_tics = walks.frame_tics[shown := random.integers(len(walks.frames), size=_READ_FRAMES)]
        return Batch(
            self._rays(random, min(step / _HARDENING_STEPS, 1.0)),
            Inputs(*self._tensors(*walks.inputs(tics, self.network.ground))),
            self._tensors(counts)[0],
            self._tensors(walks.steps[tics].astype(np.float32), walks.sprites[tics], walks.offsets[tics]),
            self._tensors(
                to_colours(np.asarray(walks.frames[shown])), walks.sprites[shown_tics], walks.offsets[shown_tics]
            ),
        )

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        network, share = self.network, batch.counts / batch.counts.sum().clamp(min=1)
        step, logits, offset, _ = network.dynamics(batch.inputs)
        errors = (step - batch.after[0]).square()
        moves = (errors[..., :2].sum(2) / _STEP_FLOOR**2 + 1).log() / 4 + (errors.sum(2) + _STEP_FLOOR**2).sqrt()
        colours, *weapon = batch.shown
        return {
            "field": field_loss(network.field, batch.rays),
            "step": (moves * share).sum(),
            "first_step": ((network.dynamics.guess_step(batch.inputs) - batch.inputs.step).norm(dim=2) * share).sum()
            / 3,
            "weapon": (_weapon_errors(logits, offset, *batch.after[1:]) * share).sum(),
            "reader": _weapon_errors(*network.reader(colours), *weapon).mean(),
        }

    def parameter_groups(self) -> list[dict[str, Any]]:
        field, dynamics = self.network.field, self.network.dynamics
        # Few rays meet an entry. Decay leaves nothing in one that none does, and nothing packs well.
        seldom = {"lr": _FIELD_RATE, "eps": 1e-9, "weight_decay": 0.02}
        return [
            {"params": [each for each in dynamics.parameters() if each.requires_grad and each is not dynamics.marks]},
            {"params": [dynamics.marks], "lr": 4 * _RATE, "eps": 1e-4, "weight_decay": 0.2},
            {"params": list(self.network.reader.parameters())},
            {"params": [field.density]} | seldom | {"eps": 8e-9, "weight_decay": 0},
            {"params": [field.colour]} | seldom,
            {"params": [field.middle, field.fine]} | seldom | {"lr": 0.8 * _FIELD_RATE},
        ]

    def finish(self, average: BeliefNetwork) -> BeliefNetwork:
        random = np.random.default_rng(self._seed)
        batches = min(_PRUNING_BATCHES, 1 + len(self._walks.frames) // 100)
        prune(average.field, (self._rays(random, 1.0) for _ in range(batches)))
        survey(average.ground, average.field, self._walks)
        return average.cpu()

    def _rays(self, random: np.random.Generator, hardness: float) -> Rays:
        """Those of a frame are together and in order, which keeps the tables' entries in the cache."""
        walks, count = self._walks, min(_FRAMES, len(self._walks.plain_frames))
        frames = np.sort(random.choice(walks.plain_frames, count)).repeat(_RAYS_A_FRAME)
        pixels = np.sort(random.integers(len(self._scenery), size=(count, _RAYS_A_FRAME)))
        rows, columns = self._scenery[pixels.ravel()].T
        return Rays(
            self.network.field.eyes(walks.poses[walks.frame_tics[frames]]),
            SIGHTS[rows, columns],
            random.random(len(frames), np.float32),
            to_colours(np.asarray(walks.frames[frames, rows, columns])),
            hardness,
        )

    def _tensors(self, *arrays: Any) -> list[Tensor]:
        return [torch.as_tensor(each).to(self.network.device) for each in arrays]


class BeliefStage(Stage):
    """It learns the map that was played most. Its rates are its own, since a field's are far above a network's."""

    name, steps_key = "belief", "belief_steps"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.schedule = replace(self.schedule, rate=_RATE, ema=0, precision="float32", validate_every=0)

    def objective(self, embedding: TexelEmbedding, networks: Mapping[str, Any]) -> Objective | None:
        codes, tics = [*map(place_code, self.run.play)], Counter[int]()
        for episode, code in zip(self.run.play, codes, strict=True):
            tics[code] += len(episode) * bool(code)
        if not (tics.total() and self.schedule.steps and self.run.experiment.state_share):
            return None
        home = max(tics, key=tics.__getitem__)
        walks = Walks([each for each, code in zip(self.run.play, codes, strict=True) if code == home])
        return BeliefObjective(self._new_network(home, walks), walks, self.run)

    def _new_network(self, home: int, walks: Walks) -> BeliefNetwork:
        low, high = walks.poses[:, :3].min(0) - _BELOW, walks.poses[:, :3].max(0) + _ABOVE
        voxel = max(_VOXEL, math.ceil(((high - low).prod() / _MAX_VOXELS) ** (1 / 3)))
        box = {
            "origin": low.round().tolist(),
            "voxel": voxel,
            "shape": ((high - low) // voxel + 2).astype(int).tolist(),
        }
        network = self.run.new_network(BeliefNetwork, map_code=home, **box, sprites=walks.sprite_codes.tolist())
        _fit_momentum(network, walks)
        network.flash.fit(walks.bars)
        return network


@torch.no_grad()
def _fit_momentum(network: BeliefNetwork, walks: Walks) -> None:
    """By reweighted least squares, which comes to ignore the steps that something stopped."""
    tics, counts = walks.runs(np.arange(0, len(walks.poses), 1 + len(walks.poses) // 50_000), 2)
    tics = tics[counts[:, 1]]
    inputs = network.dynamics.linear_inputs(walks.inputs(tics, network.ground))[:, 1].double()
    steps, weights = torch.from_numpy(walks.steps[tics[:, 1]]), torch.ones(len(tics), 1)
    for _ in range(30):
        fit = torch.linalg.solve(inputs.T @ (weights * inputs) + 1e-3 * torch.eye(7), inputs.T @ (weights * steps))
        weights = 1 / (1 + ((inputs @ fit - steps)[:, :2] / _STEP_FLOOR).square().sum(1, keepdim=True))
    network.dynamics.momentum.weight.copy_(fit.T)


def _weapon_errors(logits: Tensor, offset: Tensor, true_sprite: Tensor, true_offset: Tensor) -> Tensor:
    wrong = functional.cross_entropy(logits.movedim(-1, 1), true_sprite, reduction="none")
    return wrong + (offset - true_offset).abs().mean(-1) / 4
