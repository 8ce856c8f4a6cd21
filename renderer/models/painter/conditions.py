"""What the painter is given, and how that becomes the inputs of its pixel network, in training and in play."""

from functools import cache, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from renderer.conditions import vector_fields
from renderer.conditions.pixel_fields import HALF_NEAR, standard_fields
from renderer.conditions.spec import ON, ConditionSpec
from renderer.gbuffer.pixels import SHADES, PixelClass
from renderer.models.painter.layout import BEHIND_CELL, BEHIND_SHADE, CELL_AT, NOISE, NOISE_BANK, POSITION
from renderer.models.painter.network import Painter, PixelInputs

# It also reads each pixel's material, u and v from the G-buffer, as indices into its own weights. `lit` can only come
# from the surface memory at its level.
SPEC = ConditionSpec(
    standard_fields("light", "nearness", "class", "styles", "lit", "remembered", "reprojected", "tracked"),
    (
        *(vector_fields.EFFECTS, vector_fields.PREVIOUS_EFFECTS, vector_fields.MOTION),
        *(vector_fields.HAS_PAST, vector_fields.PAST_IS_REAL),
    ),
    context=1,
)
CLASS_STEP = 36  # the `class` field holds this times the class, counted from one


def pixel_inputs(painter: Painter, pixels: Tensor, places: Tensor, features: Tensor, colours: Tensor) -> PixelInputs:
    """`pixels` and `places` are (batch, pixels, channels). `features` and `colours` have a row for each cell."""
    given = {field.name: pixels[..., SPEC[field.name]] / ON for field in SPEC.pixels}
    classes = pixels[..., SPEC["class"]] // CLASS_STEP - 1
    behind_light = (1 - places[..., BEHIND_SHADE, None] / SHADES) * given["styles"].sum(2, keepdim=True)
    return PixelInputs(
        features=functional.embedding(places[..., CELL_AT], features)
        * functional.embedding(places[..., POSITION], painter.gates),
        colour=colours[places[..., CELL_AT]],
        light=(given["light"] * ON + 1) / (ON + 1),
        nearness=given["nearness"],
        classes=torch.cat([classes == kind for kind in list(PixelClass)[PixelClass.ACTOR :]], 2).float(),
        styles=given["styles"],
        behind=colours[places[..., BEHIND_CELL]] * behind_light,
        remembered=given["lit"],
        memory_scale=given["remembered"],
        reprojected=given["reprojected"],
        tracked=given["tracked"],
    )


def flat_pixels(kinds: NDArray[np.uint8], shade: NDArray[np.uint8] | int, depth: NDArray | float) -> NDArray[np.uint8]:
    """The pixel fields of solid things that are seen with no history and no memory."""
    pixels = np.zeros((*kinds.shape, SPEC.channels), np.uint8)
    light, nearness, kind = SPEC.starts("light", "nearness", "class")
    pixels[..., light], pixels[..., kind] = ON - 8 * shade, CLASS_STEP * (kinds + 1)
    pixels[..., nearness] = ON * HALF_NEAR / (HALF_NEAR + depth)
    return pixels


@lru_cache(64)
def noise_offset(seed: int) -> int:
    return int(np.random.default_rng(seed).integers(NOISE_BANK))


def surface_noise(places: Tensor, offsets: Tensor) -> Tensor:
    """Unit noise that is tied to each pixel's texel, so that the detail that it brings stays where it was put."""
    return noise_bank(places.device)[(places[..., NOISE] + offsets[:, None]) % NOISE_BANK]


@cache
def noise_bank(device: torch.device) -> Tensor:
    with torch.inference_mode(False):  # training may use what play has cached
        return torch.randn(NOISE_BANK, 3, generator=torch.Generator().manual_seed(0)).to(device)
