"""How a belief reaches the transformer: as a sketch of the place, and as the few conditions that it stands in for."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from renderer.conditions.vector_fields import motion_of
from renderer.models.belief.dynamics import turned
from renderer.models.belief.field import PIXEL, SKETCH_COLUMNS, SKETCH_ROWS
from renderer.models.belief.tracker import Belief, Tracker
from renderer.models.latent.autoencoder import CELL, COLUMNS, GAIN, MEAN_GREY, ROWS, VIEW_ROWS
from renderer.models.latent.conditions import LAYOUT

BELIEVED = ("step", "motion", "weapon_pose")  # training takes these from the recording, and play from the belief
BLANK = np.zeros((SKETCH_ROWS, SKETCH_COLUMNS, 4), np.float32)  # the sketch where there is no belief
_SIDE, _WINDOW = CELL // PIXEL, 4  # a sketch's pixels along a cell, and along what a cell reads
WINDOW_SIZE = _WINDOW * _WINDOW * 4


def with_belief(vector: NDArray[np.float32], belief: Belief, tracker: Tracker) -> NDArray[np.float32]:
    """A vector of `history`'s conditions, with the fields that the belief stands in for filled."""
    vector, turn = vector.copy(), float(vector[LAYOUT["turns"].start])
    step = [*turned(np.asarray(belief.step), -turn), turn]
    for name, values in zip(BELIEVED, (step, motion_of(step), tracker.weapon_pose(belief)), strict=True):
        vector[LAYOUT[name]] = values
    return vector


def cell_depths(sketches: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
    depths = np.stack([each[..., 3] for each in sketches]).reshape(-1, VIEW_ROWS, _SIDE, COLUMNS, _SIDE)
    return np.mean([depths[:, :, down, :, across] for down, across in np.ndindex(_SIDE, _SIDE)], 0)


def windows(sketches: Tensor) -> Tensor:
    """(batch, ROWS, COLUMNS, WINDOW_SIZE): the colours and nearness around each cell. A blank sketch gives zeros."""
    colours, depths = sketches.permute(0, 3, 1, 2).split(3, 1)
    layers = torch.cat([GAIN * (2 * colours.square() - 1 - MEAN_GREY), 256 / (64 + depths)], 1) * (depths > 0)
    padded = functional.pad(layers, [(_WINDOW - _SIDE) // 2] * 4, "replicate").permute(0, 2, 3, 1).contiguous()
    cells = padded.unfold(1, _WINDOW, _SIDE).unfold(2, _WINDOW, _SIDE).permute(0, 1, 2, 4, 5, 3).flatten(3)
    return functional.pad(cells, (0, 0, 0, 0, 0, ROWS - VIEW_ROWS))
