"""Turns noise into a frame, in one denoising step or several. Our diffusion models share it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from logic.io.errors import UserError
from renderer.models.guidance import Guidance

PURE_NOISE = 20.0  # the sigma that sampling starts from
MAX_STEPS = 64

Denoise = Callable[[Tensor, float], Tensor]  # from noisy images and their sigma to clean ones


@dataclass(frozen=True)
class Sampling:
    """How a frame is sampled: in how many steps, and with what guidance."""

    steps: int = 1
    guidance: Guidance = Guidance()

    def __post_init__(self) -> None:
        if not isinstance(self.steps, int) or not 1 <= self.steps <= MAX_STEPS:
            raise UserError(f"steps must be a whole number from 1 to {MAX_STEPS}, not {self.steps!r}.")

    @cached_property
    def sigmas(self) -> list[float]:
        """One leap from pure noise, and then even steps in log sigma: [20, .5, .12, .03, 0] for four."""
        return [PURE_NOISE, *np.geomspace(0.5, 0.03, self.steps - 1).tolist(), 0.0]

    def sample(self, images: Tensor, denoise: Denoise, unguided: Sequence[tuple[float, Denoise]] = ()) -> Tensor:
        """`unguided` holds each scale of guidance that is on, with the prediction that it steers away from."""

        def predict(images: Tensor, sigma: float) -> Tensor:
            clean = whole = denoise(images, sigma)
            for scale, without in unguided:
                clean = clean + (scale - 1) * (whole - without(images, sigma))
            return clean

        *earlier, last, _ = self.sigmas
        if earlier:
            from diffusers import EulerDiscreteScheduler  # it takes seconds to import, and one step has no use for it

            scheduler = EulerDiscreteScheduler(prediction_type="sample")
            scheduler.set_timesteps(sigmas=self.sigmas)
            scheduler.set_begin_index(0)
            scheduler.is_scale_input_called = True  # our networks scale their own input
            for timestep, sigma in zip(scheduler.timesteps, earlier, strict=False):
                images = scheduler.step(predict(images, sigma), timestep, images).prev_sample
        return predict(images, last)  # Euler's step to sigma 0 lands on the prediction

    def sample_in_graph(self, images: Tensor, denoise: Denoise, precision: torch.dtype) -> Tensor:
        """The same steps without guidance or the scheduler, whose sigmas a CUDA graph cannot read from the host."""
        for sigma, lower in pairwise(self.sigmas):
            # A cached half-precision copy of a weight would be freed while the graph still reads it.
            with torch.autocast(images.device.type, precision, precision != torch.float32, cache_enabled=False):
                clean = denoise(images, sigma)
            images = clean.lerp(images, lower / sigma) if lower else clean
        return images


def from_bytes(frames: Tensor) -> Tensor:
    """From (batch, rows, columns, 3) in 0..255 to (batch, 3, rows, columns) in -1..1, still channels last in memory."""
    return frames.permute(0, 3, 1, 2) / 127.5 - 1


def to_bytes(images: Tensor) -> Tensor:
    """From -1..1 to 0..255."""
    return images.mul(127.5).add_(128).clamp_(0, 255).to(torch.uint8)
