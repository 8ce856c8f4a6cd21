"""Samples the blend denoiser's frames from their conditions, with kernels where it can and with torch otherwise."""

import itertools
import math
from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from logic.world.camera import HEIGHT, WIDTH
from renderer.conditions.spec import Conditions
from renderer.models.blend.conditions import without_actions, without_state
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.fused import FusedDenoiser
from renderer.models.blend.fused_patches import to_frame
from renderer.models.guidance import Guidance, GuidanceLike
from renderer.models.sampling import PURE_NOISE, Denoise, Sampling, from_bytes, to_bytes

_FRAME = (3, HEIGHT, WIDTH)
_NOISE_OFFSETS = 1 << 20


def to_frames(images: Tensor) -> NDArray[np.uint8]:
    return to_bytes(images).permute(0, 2, 3, 1).contiguous().cpu().numpy()


def to_images(frames: Tensor) -> Tensor:
    return from_bytes(frames).contiguous()


class Sampler:
    def __init__(self, denoiser: Denoiser, steps: int = 1, guidance: GuidanceLike = 1.0) -> None:
        self.denoiser, self.device, self.sampling = denoiser, denoiser.device, Sampling(steps, Guidance.of(guidance))
        self._pixels = torch.empty(0)
        self._fused: FusedDenoiser | None = None

    @torch.inference_mode()
    def sample(self, conditions: Sequence[Conditions], generators: Sequence[np.random.Generator]) -> NDArray[np.uint8]:
        """A frame for each of `conditions`, whose noise depends on its own generator alone."""
        if self.device.type != "cpu":
            return to_frames(self._denoise(conditions, generators))
        frames = np.empty((len(conditions), HEIGHT, WIDTH, 3), np.uint8)
        for frame, given, generator in zip(frames, conditions, generators, strict=True):  # a batch overflows the cache
            to_frame(frame, self._denoise([given], [generator])[0].contiguous().numpy())
        return frames

    @torch.inference_mode()
    def load(self, conditions: Sequence[Conditions]) -> tuple[Tensor, Tensor]:
        """The denoiser's inputs. The pixels are valid until the next call: a new 10 MB tensor a frame is slow."""
        if len(self._pixels) < len(conditions):
            self._pixels = torch.empty(len(conditions), *conditions[0].pixels.shape, device=self.device)
        pixels = self._pixels[: len(conditions)]
        for slot, each in zip(pixels, conditions, strict=True):
            slot.copy_(torch.from_numpy(each.pixels).to(self.device))
        return pixels, torch.from_numpy(np.stack([each.vector for each in conditions])).to(self.device)

    def _denoise(self, conditions: Sequence[Conditions], generators: Sequence[np.random.Generator]) -> Tensor:
        unguided = self._unguided(conditions)
        whole, *others = self._predictors([conditions, *(batch for _, batch in unguided)])
        noises = [starting_noise(generator, self.device) for generator in generators]
        images = torch.stack(noises) if len(noises) > 1 else noises[0][None]
        return self.sampling.sample(images, whole, list(zip((scale for scale, _ in unguided), others, strict=True)))

    def _predictors(self, batches: list[Sequence[Conditions]]) -> list[Denoise]:
        """For each batch of conditions, the denoiser as a function of the noisy images and sigma."""
        if FusedDenoiser.can_run(self.denoiser, batches[0][0]):
            if not self._fused or self._fused.is_stale():
                self._fused = FusedDenoiser(self.denoiser)
            return [partial(self._fused, conditions=given) for (given,) in batches]

        def predict(pixels: Tensor, vector: Tensor, images: Tensor, sigma: float) -> Tensor:
            return self.denoiser(images, vector.new_full((len(vector),), sigma), pixels, vector)

        pixels, vector = (each.chunk(len(batches)) for each in self.load([*itertools.chain(*batches)]))
        return [partial(predict, *inputs) for inputs in zip(pixels, vector, strict=True)]

    def _unguided(self, conditions: Sequence[Conditions]) -> list[tuple[float, list[Conditions]]]:
        """Each scale of guidance that is on, with the conditions that it steers away from."""
        unguided = []
        if self.sampling.guidance.actions != 1:
            marked = self.denoiser.config.drops_actions
            unguided.append((self.sampling.guidance.actions, [without_actions(each, marked) for each in conditions]))
        if self.sampling.guidance.state != 1:
            unguided.append((self.sampling.guidance.state, [without_state(each) for each in conditions]))
        return unguided


def starting_noise(generator: np.random.Generator, device: torch.device) -> Tensor:
    return _noise_bank(device)[noise_offset(generator) :][: math.prod(_FRAME)].view(_FRAME)


def noise_offset(generator: np.random.Generator) -> int:
    return int(generator.integers(_NOISE_OFFSETS))


def noise_at(offsets: Tensor) -> Tensor:
    """The same noise for a batch, from offsets that are on the device."""
    places = offsets[:, None] + torch.arange(math.prod(_FRAME), device=offsets.device)
    return _noise_bank(offsets.device)[places].view(-1, *_FRAME)


@cache
def _noise_bank(device: torch.device) -> Tensor:
    """A frame's noise is a window on this, because drawing it afresh takes 2 ms."""
    noise = torch.randn(_NOISE_OFFSETS + math.prod(_FRAME), generator=torch.Generator().manual_seed(0))
    return (noise * PURE_NOISE).to(device)
