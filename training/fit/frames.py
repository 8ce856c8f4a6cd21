"""The denoiser's loss, on crops from a pool of examples that is renewed as training goes."""

import math
from collections import deque
from collections.abc import Iterable
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from renderer.guide.status_bar import FACE_COLUMNS
from renderer.model.blend import PATCH
from renderer.model.denoiser import Denoiser
from renderer.model.sampler import PURE_NOISE, to_images
from training.fit.examples import Example

_CROP = 64
_CROPS_KEPT, _CROPS_A_STEP = 12, 20
_POOL = 12_000  # crops, 1.8 GB
_FIRST_EXAMPLES = 200
_ONE_STEP_SHARE = 0.7
_SIGMAS = (0.02, 0.8)  # the range of the later steps
_CLOSE_ENOUGH = 4e-4  # a squared error of 40 dB; without it the log would care only for crops that are nearly exact
_ON_SEE_THROUGH = 0.3  # the share of crops that are aimed at translucent or fuzzy things, where there are any

Crop = tuple[NDArray[np.uint8], NDArray[np.float32], NDArray[np.uint8], NDArray[np.bool_]]


class FrameLoss:
    def __init__(
        self, denoiser: Denoiser, examples: Iterable[Example], random: np.random.Generator, steps: int
    ) -> None:
        self._denoiser, self._examples, self._random = denoiser, iter(examples), random
        self._pool: deque[Crop] = deque(maxlen=_POOL)
        self._noise = torch.Generator().manual_seed(int(random.integers(1 << 62)))
        # The engine rolls dice for where the face looks. Scoring it would teach a blur of all its glances.
        self._scored = np.ones((HEIGHT, WIDTH), bool)
        self._scored[VIEW_HEIGHT:, FACE_COLUMNS] = False
        self._renew(min(_FIRST_EXAMPLES, steps))

    def __call__(self) -> Tensor:
        self._renew(1)
        device, chance = self._denoiser.device, self._random.random
        crops = [self._pool[index] for index in self._random.integers(len(self._pool), size=_CROPS_A_STEP)]
        pixels, vector, target, scored = (
            torch.from_numpy(np.stack(part)).to(device) for part in zip(*crops, strict=True)
        )
        low, high = map(math.log, _SIGMAS)
        sigmas = [
            PURE_NOISE if chance() < _ONE_STEP_SHARE else math.exp(self._random.uniform(low, high)) for _ in crops
        ]
        clean, sigma = to_images(target), vector.new_tensor(sigmas)
        noise = torch.randn(clean.shape, generator=self._noise).to(device) * sigma.view(-1, 1, 1, 1)
        # Sampling starts from noise alone, so at that level the frame is left out here too.
        noisy = noise + clean * (sigma < PURE_NOISE).view(-1, 1, 1, 1)
        errors = (self._denoiser(noisy, sigma, pixels.float(), vector) - clean).square() * scored[:, None]
        # PSNR is a log, and this weighs every level of grounding and of noise by how much it can still gain.
        return (errors.mean((1, 2, 3)) + _CLOSE_ENOUGH).log().mean()

    def _renew(self, count: int) -> None:
        for example in islice(self._examples, count):
            see_through = np.argwhere(example.guide.pixels["style"][::PATCH, ::PATCH]) * PATCH
            for _ in range(_CROPS_KEPT):
                centre = self._random.integers(16, (HEIGHT - 15, WIDTH - 15))
                if len(see_through) and self._random.random() < _ON_SEE_THROUGH:
                    centre = self._random.choice(see_through)
                top, left = (centre - _CROP // 2).clip(0, (HEIGHT - _CROP, WIDTH - _CROP)) // PATCH * PATCH
                window = np.s_[top : top + _CROP, left : left + _CROP]
                pixels, target = example.conditions.pixels[window].copy(), example.target[window].copy()
                self._pool.append((pixels, example.conditions.vector, target, self._scored[window]))
