"""Finds out whether a tile is a copy of another."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


def spectra_of(tiles: NDArray[np.uint8]) -> Tensor:
    grey = torch.tensor(tiles).float().mean(3)
    grey -= grey.mean((1, 2), keepdim=True)
    return torch.fft.rfft2(grey / (grey.norm(dim=(1, 2), keepdim=True) + 1e-6))


def nearest_tile(tile: NDArray[np.uint8], spectra: Tensor) -> tuple[float, int]:
    """The highest correlation under any shift or mirroring, which is 1 for a recoloured copy, and with which tile."""
    own = spectra_of(np.stack([tile, tile[:, ::-1]]))
    likeness = torch.fft.irfft2(spectra[:, None] * own.conj()).amax((1, 2, 3))
    return float(likeness.max()), int(likeness.argmax())
