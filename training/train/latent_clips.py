"""Recorded play as the latent transformer takes it: each tic's latents and conditions."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from renderer.appearance.embedding import TexelEmbedding
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Tic
from renderer.models.latent.autoencoder import COLUMNS, ROWS, Autoencoder
from renderer.models.latent.model import LatentModel
from renderer.models.latent.transformer import Transformer
from training.record.episode import Episode
from training.train.dataset import RecordingDataset
from training.train.scratch import scratch_array


class LatentClips:
    """Tics are numbered through all the episodes. Each episode is encoded into a scratch file on first use."""

    def __init__(
        self, episodes: Sequence[Episode], embedding: TexelEmbedding, network: Transformer, autoencoder: Autoencoder
    ) -> None:
        self.dataset, self._network, self._autoencoder = RecordingDataset(episodes, embedding), network, autoencoder
        self.episodes = self.dataset.episodes
        self._starts, self._is_encoded = np.cumsum([0, *map(len, self.episodes)]), [False] * len(self.episodes)
        self.starts_episode = np.isin(np.arange(len(self) + 1), self._starts)
        self.starts_shot = self.starts_episode | np.concatenate([*(each.cuts for each in self.episodes), [True]])
        self.has_states = np.repeat([each.has_some_state for each in self.episodes], np.diff(self._starts))
        self._latents = scratch_array((len(self), autoencoder.channels, ROWS, COLUMNS), np.float16)
        self._vectors = scratch_array((len(self), LatentModel.spec_of(network).vector_size), np.float32)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def locate(self, tic: int) -> tuple[Episode, int]:
        number = int(np.searchsorted(self._starts, tic, "right")) - 1
        return self.episodes[number], int(tic - self._starts[number])

    def latents(self, tics: NDArray[np.int64]) -> Tensor:
        self._encode(tics)
        return torch.from_numpy(np.array(self._latents[tics])).to(self._autoencoder.device).float()

    def vectors(self, tics: NDArray[np.int64]) -> NDArray[np.float32]:
        """The conditions at the highest level that each recording has, with the recorded frame before as history."""
        self._encode(tics)
        return np.array(self._vectors[tics])

    def before(self, tics: NDArray[np.int64], count: int) -> NDArray[np.int64]:
        """(tics, count): those before each, newest first. A shot's first stands for any that are earlier."""
        columns = [tics]
        for _ in range(count):
            columns.append(columns[-1] - ~self.starts_shot[columns[-1]])
        return np.stack(columns[1:], 1)

    def _encode(self, tics: NDArray[np.int64]) -> None:
        """It shows the frames to a stream, so that the conditions are built by the code that builds them in play."""
        for number in np.unique(np.searchsorted(self._starts, tics, "right") - 1).tolist():
            if self._is_encoded[number]:
                continue
            episode, first = self.episodes[number], int(self._starts[number])
            level = Grounding.STATE if episode.has_some_state else Grounding.HISTORY
            model = LatentModel(self._network, self._autoencoder, episode.art, level)
            stream, unused = (
                self.dataset.stream(episode, model, level, np.random.default_rng(0)),
                self.dataset.tic(episode, 0),
            )
            stream.history = history = model.open_history()
            for index in range(len(episode)):
                # The model reads no G-buffer, so none is rasterised.
                tic = Tic(
                    episode.state(index) if episode.has_some_state else unused.state,
                    episode.action(index),
                    unused.gbuffer,
                )
                self._vectors[first + index] = model.whole_vector(stream.request(tic).vector())
                stream.show(episode.frame(index), tic)
                self._latents[first + index] = history.latents[0].cpu().numpy()
            self._is_encoded[number] = True
