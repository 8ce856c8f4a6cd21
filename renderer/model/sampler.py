"""Turns noise into a frame, in one denoising step or several."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from diffusers import EulerDiscreteScheduler
from numpy.typing import NDArray
from torch import Tensor

from logic.world.camera import HEIGHT, WIDTH
from logic.world.errors import UserError
from renderer.conditions.builder import Conditions
from renderer.model.denoiser import Denoiser

PURE_NOISE = 20.0
MOST_STEPS = 64
_FRAME = (3, HEIGHT, WIDTH)
_CPU_BATCH = 2  # a larger one falls out of the cache
_NOISE_OFFSETS = 1 << 20


def sigmas_for(steps: int) -> list[float]:
    """One leap from pure noise, and then even steps in log sigma: [20, .5, .12, .03, 0] for four."""
    if not isinstance(steps, int) or not 1 <= steps <= MOST_STEPS:
        raise UserError(f"steps must be a whole number from 1 to {MOST_STEPS}, not {steps!r}.")
    return [PURE_NOISE, *np.geomspace(0.5, 0.03, steps - 1).tolist(), 0.0]


def to_frames(images: Tensor) -> NDArray[np.uint8]:
    levels = images.mul(127.5).add_(128).clamp_(0, 255).to(torch.uint8).cpu().numpy()
    return np.stack([levels[:, 0], levels[:, 1], levels[:, 2]], -1)


def to_images(frames: Tensor) -> Tensor:
    return frames.permute(0, 3, 1, 2).contiguous() / 127.5 - 1


class Sampler:
    def __init__(self, denoiser: Denoiser, steps: int = 1) -> None:
        self.denoiser, self.device, self.sigmas = denoiser, denoiser.device, sigmas_for(steps)
        self._scheduler = EulerDiscreteScheduler(prediction_type="sample")
        self._pixels = torch.empty(0)

    @torch.inference_mode()
    def sample(self, conditions: Sequence[Conditions], generators: Sequence[np.random.Generator]) -> NDArray[np.uint8]:
        """A frame for each of `conditions`, whose noise depends on its own generator alone."""
        if self.device.type == "cpu" and len(conditions) > _CPU_BATCH:
            parts = (slice(start, start + _CPU_BATCH) for start in range(0, len(conditions), _CPU_BATCH))
            return np.concatenate([self.sample(conditions[part], generators[part]) for part in parts])
        pixels, vector = self.load(conditions)
        scheduler, size = self._scheduler, int(np.prod(_FRAME))
        scheduler.set_timesteps(sigmas=self.sigmas)
        scheduler.set_begin_index(0)
        scheduler.is_scale_input_called = True  # the denoiser scales its own input
        offsets = [generator.integers(_NOISE_OFFSETS) for generator in generators]
        images = torch.stack([_noise_bank(self.device)[at : at + size].view(_FRAME) for at in offsets])
        for timestep, sigma in zip(scheduler.timesteps, self.sigmas, strict=False):
            clean = self.denoiser(images, vector.new_full((len(vector),), sigma), pixels, vector)
            images = scheduler.step(clean, timestep, images).prev_sample
        return to_frames(images)

    @torch.inference_mode()
    def load(self, conditions: Sequence[Conditions]) -> tuple[Tensor, Tensor]:
        """The denoiser's inputs. The pixels are valid until the next call: a new 10 MB tensor a frame is slow."""
        if len(self._pixels) < len(conditions):
            self._pixels = torch.empty(len(conditions), *conditions[0].pixels.shape, device=self.device)
        pixels = self._pixels[: len(conditions)]
        for slot, each in zip(pixels, conditions, strict=True):
            slot.copy_(torch.from_numpy(each.pixels).to(self.device))
        return pixels, torch.from_numpy(np.stack([each.vector for each in conditions])).to(self.device)


@cache
def _noise_bank(device: torch.device) -> Tensor:
    """A frame's noise is a window on this, because drawing it afresh takes 2 ms."""
    noise = torch.randn(_NOISE_OFFSETS + int(np.prod(_FRAME)), generator=torch.Generator().manual_seed(0))
    return (noise * PURE_NOISE).to(device)
