"""Distances between pictures as a pretrained image model sees them."""

import importlib.util

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from logic.io.errors import UserError
from renderer.pretrained import PICTURE_MODEL, fetch, picture_stages
from training.evaluation import distributions
from training.evaluation.lpips import load_lpips

MODEL = PICTURE_MODEL


def is_installed() -> bool:
    """True if the `features` extra is installed."""
    return all(map(importlib.util.find_spec, ("transformers", "torchmetrics")))


def load_network(with_lpips: bool = True) -> None:
    """Fetches the pretrained networks now, so that a long run does not fail later for want of them."""
    try:
        fetch("ResNetModel", MODEL)
        if with_lpips:
            load_lpips()
            fetch("Dinov2Model", distributions.MODEL)
    except UserError as error:
        raise UserError(f"{error} Use --no-features to go on without it.") from error


def features_of(pictures: NDArray[np.uint8]) -> list[Tensor]:
    """Each stage's maps for (count, height, width, 3) pictures, with unit length at every place."""
    return [nn.functional.normalize(each, dim=1) for each in picture_stages(pictures)[1:]]


def feature_distance(one: list[Tensor], other: list[Tensor]) -> float:
    """The mean squared distance between features, pixel by pixel: LPIPS without its learned weights."""
    return float(np.mean([(a - b).square().sum(1).mean() for a, b in zip(one, other, strict=True)]))


def texture_signatures(tiles: NDArray[np.uint8]) -> Tensor:
    """The mean and spread of each feature: what a texture is like, wherever its details fall."""
    batches = [features_of(tiles[start : start + 64]) for start in range(0, len(tiles), 64)]
    return torch.cat(
        [torch.cat([part for each in maps for part in torch.std_mean(each, (2, 3))], 1) for maps in batches]
    )
