"""Distances between pictures as a pretrained image model sees them."""

import importlib.util

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from logic.io.errors import UserError
from renderer.pretrained import PICTURE_MODEL, fetch, picture_stages

MODEL = PICTURE_MODEL


def is_installed() -> bool:
    return importlib.util.find_spec("transformers") is not None


def load_network() -> nn.Module:
    try:
        return fetch("ResNetModel", MODEL)
    except UserError as error:
        raise UserError(f"{MODEL} could not be fetched. Use --no-features to go on without it.") from error


def features_of(pictures: NDArray[np.uint8]) -> list[Tensor]:
    """Each stage's maps for (count, height, width, 3) pictures, with unit length at every place."""
    return [nn.functional.normalize(each, dim=1) for each in picture_stages(pictures)[1:]]


def feature_distance(one: list[Tensor], other: list[Tensor]) -> float:
    """As LPIPS does, without its learned weights: place by place."""
    return float(np.mean([(a - b).square().sum(1).mean() for a, b in zip(one, other, strict=True)]))


def texture_signatures(tiles: NDArray[np.uint8]) -> Tensor:
    """The mean and spread of each feature: what a texture is like, wherever its details fall."""
    batches = [features_of(tiles[start : start + 64]) for start in range(0, len(tiles), 64)]
    return torch.cat(
        [torch.cat([part for each in maps for part in torch.std_mean(each, (2, 3))], 1) for maps in batches]
    )
