"""Paints a material as it is seen from straight ahead, at full brightness and a texel a pixel."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from renderer.models.painter.conditions import SPEC, pixel_inputs, surface_noise
from renderer.models.painter.network import Painter
from renderer.models.sampling import PURE_NOISE


@torch.no_grad()
def paint_flat(
    painter: Painter,
    fields: NDArray[np.uint8],
    located: NDArray[np.int32],
    features: Tensor,
    colours: Tensor,
    noise_offset: int = 0,
) -> Tensor:
    """One step from pure noise, with no effects or history. It returns (height, width, 3), from -1 to 1."""
    pixels, places = (torch.from_numpy(each).to(features.device).flatten(0, 1)[None] for each in (fields, located))
    inputs = pixel_inputs(painter, pixels, places, features, colours)
    noise = PURE_NOISE * surface_noise(places, places.new_full((1,), noise_offset))
    image = painter(noise, noise.new_full((1,), PURE_NOISE), inputs, noise.new_zeros(1, SPEC.vector_size))
    return image.view(*fields.shape[:2], 3)
