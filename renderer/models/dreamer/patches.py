"""Gives a pattern the texels of an exemplar, by patch-based texture synthesis (Kwatra et al. 2005).

The painter's latents hold a layout, but they are too few to hold rivets, cracks and grain.
"""

import torch
from torch import Tensor

from renderer.models.dreamer.tiles import TILE

_PATCH, _STRIDE, _ROUNDS = 16, 8, 3
_COMPLETENESS = 0.002  # a squared difference a texel; the smaller it is, the more a patch gains by being unused


def match_patches(pattern: Tensor, exemplar: Tensor) -> Tensor:
    """Replaces each patch of `pattern` with the exemplar's nearest, and blends their overlaps. Patches wrap."""
    targets, sources = _patch_texels(_STRIDE), _patch_texels(1)
    colours, window = exemplar.reshape(-1, 3), torch.hann_window(_PATCH + 2, periodic=False)[1:-1].square()
    candidates, weights = colours.mean(1)[sources], window.outer(window).flatten().repeat(len(targets))[:, None]
    totals = torch.zeros(TILE**2, 1).index_add(0, targets.flatten(), weights)
    texels = pattern.reshape(-1, 3)
    for _ in range(_ROUNDS):
        distances = torch.cdist(texels.mean(1)[targets], candidates).square()
        # Without this the exemplar's dullest patch would be nearest to most (Granot et al. 2022).
        nearest = (distances / (distances.amin(0) + _COMPLETENESS * _PATCH**2)).argmin(1)
        votes = colours[sources[nearest].flatten()] * weights
        texels = torch.zeros_like(texels).index_add(0, targets.flatten(), votes) / totals
    return texels.view(TILE, TILE, 3)


def _patch_texels(stride: int) -> Tensor:
    """(patches, texels of a patch): indices into a flattened tile."""
    spans = (torch.arange(0, TILE, stride)[:, None] + torch.arange(_PATCH)) % TILE
    return (spans[:, None, :, None] * TILE + spans[None, :, None, :]).reshape(-1, _PATCH**2)
