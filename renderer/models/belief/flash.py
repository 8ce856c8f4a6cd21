"""Takes the tint of a wound or a pickup out of a frame. It covers the status bar too, whose plain colours are known."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from logic.world.camera import HEIGHT
from renderer.models.belief.field import PIXEL, SKETCH_COLUMNS, SKETCH_ROWS
from renderer.models.belief.marching import Floats

_STEADY = 1.0  # grey levels by which a part of the bar may vary, and still count as never changing
_FAINTEST = 0.15  # the least that a flash is taken to leave


class Flash(nn.Module):
    """Until it is fitted, it changes nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("bar", torch.zeros(HEIGHT // PIXEL - SKETCH_ROWS, SKETCH_COLUMNS, 3))
        self.register_buffer("is_steady", torch.zeros(HEIGHT // PIXEL - SKETCH_ROWS, SKETCH_COLUMNS, dtype=torch.bool))

    def fit(self, bars: NDArray[np.uint8]) -> None:
        """From shrunk status bars that have no flash."""
        self.get_buffer("bar").copy_(torch.from_numpy(bars.mean(0)))
        self.get_buffer("is_steady").copy_(torch.from_numpy(bars.std(0).max(2) < _STEADY))

    def undo(self, pixels: NDArray[np.uint8]) -> Floats:
        """From a shrunk frame to its view."""
        view, bar = np.split(pixels.astype(np.float32), [SKETCH_ROWS])
        if not (is_steady := self.get_buffer("is_steady").numpy()).any():
            return view
        plain, seen = self.get_buffer("bar").numpy()[is_steady], bar[is_steady]
        gain = np.clip((seen * (plain - plain.mean(0))).mean() / (plain.var(0).mean() + 1e-3), _FAINTEST, 1)
        return ((view - seen.mean(0)) / gain + plain.mean(0)).clip(0, 255).astype(np.float32)
