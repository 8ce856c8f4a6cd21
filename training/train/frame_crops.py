"""Crops of recorded frames that line up with the autoencoder's cells."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from renderer.conditions.history import Frame
from renderer.models.latent.autoencoder import CELL, COLUMNS, ROWS
from renderer.models.sampling import from_bytes
from training.record.episode import Episode

CROP_ROWS, CROP_COLUMNS = 10, 12  # cells
_OVERSHOOT = 3  # cells by which a crop may be drawn outside the frame, and then pushed in, since edges are else rare


def random_frames(episodes: Sequence[Episode], random: np.random.Generator, count: int) -> list[Frame]:
    lengths = np.array([*map(len, episodes)])
    chosen = random.choice(len(episodes), count, p=lengths / lengths.sum())
    return [episodes[number].frame(int(random.integers(lengths[number]))) for number in chosen]


def random_corners(random: np.random.Generator, count: int) -> NDArray[np.int64]:
    """The row and column of the first cell of each of `count` crops."""
    last = np.array([ROWS - CROP_ROWS, COLUMNS - CROP_COLUMNS])
    return random.integers(-_OVERSHOOT, last + _OVERSHOOT + 1, (count, 2)).clip(0, last)


def crop_frame(frame: Frame, corner: NDArray[np.int64]) -> NDArray[np.uint8]:
    return frame[corner[0] * CELL :, corner[1] * CELL :][: CROP_ROWS * CELL, : CROP_COLUMNS * CELL]


def to_images(frames: NDArray[np.uint8], device: torch.device) -> Tensor:
    return from_bytes(torch.from_numpy(frames).to(device))
