"""Rollouts of the latent transformer that last from one training step to the next."""

from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from numpy.typing import NDArray
from torch import Tensor, nn

from renderer.models.latent.autoencoder import COLUMNS, ROWS
from renderer.models.latent.transformer import Transformer
from training.train.latent_clips import LatentClips

_LANES_AN_EXAMPLE = 6  # of a batch: with more, a long rollout would take most of a run to grow old
_SHORT_TICS, _STATE_TICS, _LONG_TICS = 16, 30, 250  # the most that each kind of rollout lasts
_SHORT_EVERY = 3  # of the lanes at `history`, one in this many is short
RECALLED_SHARE = 0.8  # of the examples at `history` that could have a belief's sketch; the rest are for other maps


class RolloutPool(nn.Module):
    """Each lane follows a recording's actions and states from some tic, with the model's own frames as its history.

    Every process holds all the lanes, and a checkpoint holds them too, so that a run resumes exactly.
    """

    def __init__(self, clips: LatentClips, network: Transformer, batch: int, state_share: float, seed: int) -> None:
        super().__init__()
        self._clips, self._seed, count = clips, seed, _LANES_AN_EXAMPLE * batch
        place = np.arange(count) / count
        self.has_state = (place < state_share) & clips.has_states.any()
        self._recalls = place >= 1 - RECALLED_SHARE * (1 - self.has_state.mean())
        is_long = np.arange(count) % _SHORT_EVERY > 0
        self._max_ages = np.where(self.has_state, _STATE_TICS, np.where(is_long, _LONG_TICS, _SHORT_TICS))
        # For each lane: the tic that it draws next, how many it has drawn, and how many it will.
        self.tics, self.ages, self._lifetimes = (np.zeros(count, np.int64) for _ in range(3))
        shape = count, network.config.context, network.config.channels, ROWS, COLUMNS
        self._past = torch.zeros(shape, dtype=torch.float16, device=network.device)

    def choose(self, step: int, count: int) -> NDArray[np.int64]:
        """Returns this process's lanes for a step. Those that have ended begin again, from recorded frames."""
        clips, state, random = self._clips, PartialState(), np.random.default_rng([self._seed, step, 1, 1])
        lanes = random.choice(len(self.tics), count * state.num_processes, replace=False)
        for lane in lanes.tolist():
            tic, is_long = self.tics[lane], self._max_ages[lane] == _LONG_TICS
            # At `state` a rollout goes on through a teleport. A long one at `history` has a sketch, or is lost anyway.
            is_cut = clips.starts_episode[tic] or (clips.starts_shot[tic] and not (self.has_state[lane] or is_long))
            if is_cut or self.ages[lane] >= self._lifetimes[lane]:
                tics = random.choice(np.flatnonzero(~clips.starts_shot), 1)
                self.tics[lane], self.ages[lane] = tics[0], 0
                self._lifetimes[lane] = random.integers(self._max_ages[lane] // 4, self._max_ages[lane])
                self._past[lane] = clips.latents(clips.before(tics, self._past.shape[1]))[0]
        return lanes[state.process_index :: state.num_processes].copy()

    def recalls(self, lanes: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Whether each is one of those that have a sketch, where their recording's map has one."""
        return self._recalls[lanes]

    def past(self, lanes: NDArray[np.int64]) -> Tensor:
        return self._past[lanes].float()

    def advance(self, lanes: Tensor, drawn: Tensor) -> None:
        """Takes the next frame of the lanes of every process."""
        self._past[lanes, 1:] = self._past[lanes, :-1]
        self._past[lanes, 0] = drawn.half()
        self.tics[lanes.cpu().numpy()] += 1
        self.ages[lanes.cpu().numpy()] += 1

    def get_extra_state(self) -> Any:
        return self._past, torch.from_numpy(np.stack([self.tics, self.ages, self._lifetimes]))

    def set_extra_state(self, state: Any) -> None:
        self._past.copy_(state[0])
        self.tics, self.ages, self._lifetimes = state[1].cpu().numpy()
