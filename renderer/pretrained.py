"""The pretrained encoders of text and pictures. They are fetched by name when first needed; plain play needs none."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from logic.io.errors import UserError
from logic.io.extras import require

TEXT_MODEL, PICTURE_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "microsoft/resnet-50"
_STAGES = 2  # the early ones see colour and texture
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet
_BATCH = 64


@cache
def fetch(loader: str, name: str) -> Any:
    """`loader` is a class of transformers."""
    transformers = require("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, loader).from_pretrained(name)
    except (OSError, ValueError) as error:
        raise UserError(f"{name} could not be fetched from the Hugging Face hub. It is needed only once.") from error


@torch.no_grad()
def embed_texts(texts: Sequence[str]) -> Tensor:
    """(texts, 384), of unit length."""
    network, tokenizer, means = fetch("AutoModel", TEXT_MODEL), fetch("AutoTokenizer", TEXT_MODEL), []
    for start in range(0, len(texts), _BATCH):
        tokens = tokenizer(list(texts[start : start + _BATCH]), padding=True, truncation=True, return_tensors="pt")
        means.append((network(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1))
    return functional.normalize(torch.cat(means), dim=1)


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
