"""Chooses the training tiles that the dreamer keeps, and from whose patches its dreams take their texels."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from renderer.models.dreamer.tiles import COLOUR, is_plain
from training.train.textures import Texture, statistics_of

MAX_EXEMPLARS = 192
ALIKE = 0.7  # the correlation above which two tiles are one pattern
_SAME_COLOUR = 0.06  # of full brightness
_BLOCK = 16  # texels


def choose_exemplars(textures: list[Texture]) -> tuple[NDArray[np.uint8], Tensor]:
    """The most even tiles, with their statistics. No two are of one texture, or of one pattern in one colour."""
    patterns, statistics = statistics_of(textures)
    owners = torch.tensor([index for index, each in enumerate(textures) for _ in each.tiles])
    is_same_colour = torch.cdist(statistics[:, COLOUR], statistics[:, COLOUR]) < _SAME_COLOUR
    is_twin = (correlations(patterns) > ALIKE) & is_same_colour | (owners[:, None] == owners)
    is_free, chosen = is_plain(statistics) & wraps(patterns), list[int]()
    is_free |= not is_free.any()  # a model may have learned only a room or two
    for index in _unevenness(patterns).argsort(stable=True).tolist():
        if is_free[index] and len(chosen) < MAX_EXEMPLARS:
            chosen.append(index)
            is_free &= ~is_twin[index]
    return np.concatenate([each.tiles for each in textures])[chosen], statistics[chosen]


def correlations(patterns: Tensor) -> Tensor:
    """Of each pattern with each other, unshifted."""
    grey = patterns.mean(3).flatten(1)
    unit = functional.normalize(grey - grey.mean(1, keepdim=True), dim=1)
    return unit @ unit.T


def wraps(patterns: Tensor) -> Tensor:
    """True for patterns whose opposite edges meet about as well as their rows and columns do."""
    steps = [(patterns - patterns.roll(1, axis)).abs().mean((3 - axis, 3)) for axis in (1, 2)]
    return torch.stack([each[:, 0] <= 1.25 * each[:, 1:].amax(1) for each in steps]).all(0)


def _unevenness(patterns: Tensor) -> Tensor:
    """How much hue, brightness and contrast vary across each. Patches of a sign or a face make a poor dream."""
    contrast = patterns.std((1, 2)).mean(1) + 1e-3
    hue = (patterns - patterns.mean(3, keepdim=True)).square().mean((1, 2, 3)).sqrt()
    spreads, means = torch.std_mean(patterns.unflatten(2, (-1, _BLOCK)).unflatten(1, (-1, _BLOCK)), (2, 4))
    spreads = spreads.mean(3)
    return (hue + means.std((1, 2)).mean(1)) / contrast + spreads.std((1, 2)) / (spreads.mean((1, 2)) + 1e-3)
