"""LPIPS (Zhang et al. 2018) on VGG16, which reads higher than LPIPS on AlexNet."""

from functools import cache
from importlib.metadata import distribution

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from training import vgg

_HEADS = "torchmetrics/functional/image/lpips_models/vgg.pth"


class Lpips:
    """Compares pictures in two steps, so that one picture's activations can serve many comparisons."""

    def __init__(self, backbone: nn.Sequential) -> None:
        heads = torch.load(str(distribution("torchmetrics").locate_file(_HEADS)), "cpu", weights_only=True)
        self._backbone, self._heads = backbone, [heads[f"lin{n}.model.1.weight"] for n in range(len(vgg.BLOCK_ENDS))]

    @torch.inference_mode()
    def activations(self, picture: NDArray[np.uint8]) -> list[Tensor]:
        """`picture` is (height, width, 3)."""
        images = torch.tensor(picture[None]).permute(0, 3, 1, 2) / 255
        return vgg.unit_activations(self._backbone, images, vgg.BLOCK_ENDS)

    def distance(self, one: list[Tensor], other: list[Tensor]) -> float:
        layers = zip(self._heads, one, other, strict=True)
        return sum(float(((a - b).square() * head).sum(1).mean()) for head, a, b in layers)


@cache
def load_lpips() -> Lpips:
    return Lpips(vgg.load_vgg16())
