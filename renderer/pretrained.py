"""Fetches pretrained networks by name when they are first needed, and encodes pictures. Plain play needs none."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import huggingface_hub
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from logic.io.errors import UserError
from logic.io.extras import require

PICTURE_MODEL = "microsoft/resnet-50"
_STAGES = 2  # the early ones see colour and texture
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet


@cache
def fetch(loader: str, name: str) -> Any:
    """`loader` is a class of transformers."""
    transformers = require("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with _fetching(name):
        return getattr(transformers, loader).from_pretrained(name)


def fetch_file(name: str, file: str) -> str:
    """Returns its path."""
    with _fetching(name):
        return huggingface_hub.hf_hub_download(name, file)


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise UserError(f"{name} could not be fetched from the Hugging Face hub. It is needed only once.") from error


def imagenet_images(pictures: NDArray[np.uint8]) -> Tensor:
    return ((torch.tensor(pictures) / 255 - torch.tensor(_MEAN)) / torch.tensor(_SPREAD)).permute(0, 3, 1, 2)


@torch.no_grad()
def picture_stages(pictures: NDArray[np.uint8]) -> list[Tensor]:
    """The maps of the stem and the first stages, for (count, height, width, 3) pictures."""
    network = fetch("ResNetModel", PICTURE_MODEL)
    maps = [network.get_submodule("embedder")(imagenet_images(pictures))]
    for stage in range(_STAGES):
        maps.append(network.get_submodule(f"encoder.stages.{stage}")(maps[-1]))
    return maps


def embed_pictures(pictures: NDArray[np.uint8]) -> Tensor:
    """(count, 1664): the mean and spread of each feature, which say what a picture is like wherever its parts are."""
    return torch.cat([part for each in picture_stages(pictures) for part in torch.std_mean(each, (2, 3))], 1)
