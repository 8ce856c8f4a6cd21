"""Recordings for a torch `DataLoader`."""

import json
from pathlib import Path

import numpy as np
import torch
from numpy.lib.recfunctions import structured_to_unstructured
from torch import Tensor
from torch.utils.data import Dataset

from logic.io.errors import UserError
from training.record.episode import open_episodes
from training.record.recorder import GALLERY

PLAYER = ("x", "y", "z", "angle", "health", "armor", "weapon")


class Clips(Dataset[dict[str, Tensor]]):
    """Every run of `length` tics of play in a folder that spans no cut. A clip is read from disk when asked for.

    It has `frames` (length, 240, 320, 3), `actions` (length, 7) in the order of `Action`'s fields, and `player`
    (length, 7) in the order of PLAYER, which is NaN for a recording without states.
    """

    def __init__(self, folder: str | Path, length: int = 1) -> None:
        play = [each for each in open_episodes(Path(folder).expanduser()) if each.policy != GALLERY]
        shots = [(each, shot) for each in play for shot in each.shots]
        self._shots, self.length = [(each, shot) for each, shot in shots if len(shot) >= length], length
        if length < 1 or not self._shots:
            longest = max((len(shot) for _, shot in shots), default=0)
            raise UserError(f"{folder}: length must be from 1 to {longest}, the most tics between cuts, not {length}.")
        self.episodes = list(dict.fromkeys(each for each, _ in self._shots))
        self._starts = np.cumsum([0, *(len(shot) - length + 1 for _, shot in self._shots)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        index = range(len(self))[index]
        number = int(np.searchsorted(self._starts, index, "right")) - 1
        episode, shot = self._shots[number]
        first = shot[index - int(self._starts[number])]
        rows, player = slice(first, first + self.length), np.full((self.length, len(PLAYER)), np.nan, np.float32)
        for tic, text in enumerate(episode.read("states", rows) if episode.has_states else ()):
            known = json.loads(text)["player"]
            player[tic] = [known[name] for name in PLAYER]
        actions = structured_to_unstructured(episode.read("actions", rows), np.dtype(np.float32))
        clip = {"frames": episode.read("frames", rows), "actions": actions, "player": player}
        return {name: torch.from_numpy(array) for name, array in clip.items()}
