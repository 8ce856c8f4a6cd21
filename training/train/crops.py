"""The denoiser is trained on small windows of its examples, because a whole frame holds much of the same."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from renderer.gbuffer.status_bar import FACE_COLUMNS
from renderer.models.blend.blending import PATCH
from renderer.models.blend.sampler import PURE_NOISE
from training.train.examples import Example

CROPS_KEPT, CROPS_USED = 12, 20  # of an example; so each is trained on about twice
_CROP = 64
_ON_SEE_THROUGH = 0.3  # the share of crops that are aimed at translucent or fuzzy things, where there are any
_ONE_STEP_SHARE = 0.7
_SIGMAS = (0.02, 0.8)  # the range of the later steps
# The engine rolls dice for where the face looks. Scoring it would teach a blur of all its glances.
_SCORED = np.ones((HEIGHT, WIDTH), bool)
_SCORED[VIEW_HEIGHT:, FACE_COLUMNS] = False


class Crop(NamedTuple):
    pixels: NDArray[np.uint8]
    vector: NDArray[np.float32]
    target: NDArray[np.uint8]
    scored: NDArray[np.bool_]
    noise: NDArray[np.float32] | None = None  # (3, 64, 64), at its full size
    sigma: float = PURE_NOISE


def crops_of(example: Example, random: np.random.Generator, noise: NDArray[np.float32] | None = None) -> Iterator[Crop]:
    conditions, target = example.conditions, example.target
    see_through = np.argwhere(example.gbuffer.pixels["style"][::PATCH, ::PATCH]) * PATCH
    for _ in range(CROPS_KEPT):
        centre = random.integers(16, (HEIGHT - 15, WIDTH - 15))
        if len(see_through) and random.random() < _ON_SEE_THROUGH:
            centre = random.choice(see_through)
        top, left = (centre - _CROP // 2).clip(0, (HEIGHT - _CROP, WIDTH - _CROP)) // PATCH * PATCH
        window = np.s_[top : top + _CROP, left : left + _CROP]
        crop = Crop(conditions.pixels[window].copy(), conditions.vector, target[window].copy(), _SCORED[window])
        yield crop if noise is None else crop._replace(noise=noise[:, *window])


def with_noise(crop: Crop, random: np.random.Generator) -> Crop:
    sigma = PURE_NOISE if random.random() < _ONE_STEP_SHARE else math.exp(random.uniform(*np.log(_SIGMAS)))
    return crop._replace(noise=random.standard_normal((3, _CROP, _CROP), np.float32) * sigma, sigma=sigma)
