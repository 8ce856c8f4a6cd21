"""The denoiser is trained on small windows of its examples, because a whole frame is mostly redundant."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from renderer.gbuffer.status_bar import FACE_COLUMNS
from renderer.models.blend.blending import PATCH
from renderer.models.sampling import PURE_NOISE
from training.train.examples import Example

CROPS_KEPT, CROPS_USED = 12, 20  # for each example; so a crop is trained on about twice
CROP_SIZE = 64
_ON_SEE_THROUGH = 0.3  # the share of crops that are aimed at translucent or fuzzy things, where there are any
# The status bar's face looks around at random, so a loss on it would teach a blur of all its glances.
_LOSS_MASK = np.ones((HEIGHT, WIDTH), bool)
_LOSS_MASK[VIEW_HEIGHT:, FACE_COLUMNS] = False


class Crop(NamedTuple):
    """A window of an example's conditions and of its target frame."""

    pixels: NDArray[np.uint8]
    vector: NDArray[np.float32]
    target: NDArray[np.uint8]
    loss_mask: NDArray[np.bool_]
    noise: NDArray[np.float32] | None = None  # (3, 64, 64), at its full size
    sigma: float = PURE_NOISE


def crops_of(example: Example, random: np.random.Generator, noise: NDArray[np.float32] | None = None) -> Iterator[Crop]:
    conditions, target = example.conditions, example.target
    see_through = np.argwhere(example.gbuffer.pixels["style"][::PATCH, ::PATCH]) * PATCH
    for _ in range(CROPS_KEPT):
        centre = random.integers(16, (HEIGHT - 15, WIDTH - 15))
        if len(see_through) and random.random() < _ON_SEE_THROUGH:
            centre = random.choice(see_through)
        top, left = (centre - CROP_SIZE // 2).clip(0, (HEIGHT - CROP_SIZE, WIDTH - CROP_SIZE)) // PATCH * PATCH
        window = np.s_[top : top + CROP_SIZE, left : left + CROP_SIZE]
        crop = Crop(conditions.pixels[window].copy(), conditions.vector, target[window].copy(), _LOSS_MASK[window])
        yield crop if noise is None else crop._replace(noise=noise[:, *window])
