"""Distances between pictures as a pretrained image model sees them."""

import importlib.util
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from logic.world.errors import UserError

MODEL = "microsoft/resnet-50"
_STAGES = 2  # the early ones see texture, which is what a blur loses
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet


def is_installed() -> bool:
    return importlib.util.find_spec("transformers") is not None


@cache
def load_network() -> nn.Module:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.ResNetModel.from_pretrained(MODEL).eval()
    except OSError as error:
        raise UserError(f"{MODEL} could not be fetched. Use --no-features to go on without it.") from error


@torch.inference_mode()
def features_of(pictures: NDArray[np.uint8]) -> list[Tensor]:
    """Each stage's maps for (count, height, width, 3) pictures, with unit length at every place."""
    network = load_network()
    images = (torch.tensor(pictures) / 255 - torch.tensor(_MEAN)) / torch.tensor(_SPREAD)
    maps = [network.get_submodule("embedder")(images.permute(0, 3, 1, 2))]
    for stage in range(_STAGES):
        maps.append(network.get_submodule(f"encoder.stages.{stage}")(maps[-1]))
    return [nn.functional.normalize(each, dim=1) for each in maps[1:]]


def feature_distance(one: list[Tensor], other: list[Tensor]) -> float:
    """As LPIPS does, without its learned weights: place by place."""
    return float(np.mean([(a - b).square().sum(1).mean() for a, b in zip(one, other, strict=True)]))


def texture_signatures(tiles: NDArray[np.uint8]) -> Tensor:
    """The mean and spread of each feature: what a texture is like, wherever its details fall."""
    batches = [features_of(tiles[start : start + 64]) for start in range(0, len(tiles), 64)]
    return torch.cat(
        [torch.cat([part for each in maps for part in torch.std_mean(each, (2, 3))], 1) for maps in batches]
    )
