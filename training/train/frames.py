"""The denoiser's loss, on a batch of crops."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.sampler import PURE_NOISE, to_images
from training.train.crops import CROPS_KEPT, CROPS_USED, Crop, crops_of, with_noise
from training.train.examples import Example

_CLOSE_ENOUGH = 4e-4  # a squared error of 40 dB; without it the log would care only for crops that are nearly exact
_FIRST_EXAMPLES, _MAX_EXAMPLES = 200, 1000


def frame_loss(denoiser: Denoiser, crops: Sequence[Crop], precision: str = "float32") -> Tensor:
    device = denoiser.device
    pixels, vector, target, scored, noise, sigma = (
        torch.from_numpy(np.stack(part)) for part in zip(*crops, strict=True)
    )
    pixels, vector, scored, noise = (each.to(device) for each in (pixels, vector, scored, noise))
    clean, sigma = to_images(target.to(device)), sigma.to(vector)
    # Sampling starts from noise alone, so at that level the frame is left out here too.
    noisy = noise + clean * (sigma < PURE_NOISE).view(-1, 1, 1, 1)
    with torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16"):
        drawn = denoiser(noisy, sigma, pixels.float(), vector)
    errors = (drawn - clean).square() * scored[:, None]
    # PSNR is a log, and this weighs every level of grounding and of noise by how much it can still gain.
    return (errors.mean((1, 2, 3)) + _CLOSE_ENOUGH).log().mean()


class FrameLoss:
    """For a training loop of one's own: each call takes one more example, and scores crops of the latest ones."""

    def __init__(
        self, denoiser: Denoiser, examples: Iterable[Example], random: np.random.Generator, steps: int
    ) -> None:
        self._denoiser, self._random = denoiser, random
        self._coming = (crop for example in examples for crop in crops_of(example, random))
        self._crops = deque(islice(self._coming, CROPS_KEPT * min(_FIRST_EXAMPLES, steps)), CROPS_KEPT * _MAX_EXAMPLES)

    def __call__(self) -> Tensor:
        self._crops.extend(islice(self._coming, CROPS_KEPT))
        chosen = self._random.integers(len(self._crops), size=CROPS_USED)
        return frame_loss(self._denoiser, [with_noise(self._crops[index], self._random) for index in chosen])
