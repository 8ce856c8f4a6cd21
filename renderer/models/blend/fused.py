"""A `Denoiser`'s weights, laid out for the kernels, and the order that those run in."""

import math
from typing import Any

import numpy as np
import torch
from torch import nn

from logic.world.camera import HEIGHT, WIDTH
from renderer.backends.numba.kernels.layers import activate, add_doubled, convolve, dense
from renderer.backends.numba.kernels.matmul import LANES, OPERAND, Floats, aligned, panels
from renderer.buffers import Buffers
from renderer.conditions.history import CONTEXT
from renderer.conditions.spec import ON, Conditions
from renderer.models.blend.blending import PATCH
from renderer.models.blend.denoiser import EFFECTS, PRIOR_LOG_VARIANCE, SIGNAL, VECTOR_SIZE, Denoiser
from renderer.models.blend.fused_patches import read_patches, write_image
from renderer.models.unet import UNet
from renderer.threads import follow_torch

_WIDEST = 128  # torch does well enough on layers wider than this
_IMAGES = Buffers((1, 3, HEIGHT, WIDTH), np.float32)


class FusedDenoiser:
    """It holds a copy of the weights, and scratch space for one frame at a time."""

    def __init__(self, denoiser: Any, operand: type = OPERAND) -> None:
        self._denoiser, stem = denoiser, denoiser.read_conditions
        weight, bias, embedders = stem.weight, stem.bias, [denoiser.embed]
        if denoiser.config.context > CONTEXT:
            weight, bias = torch.cat([weight, denoiser.read_earlier.weight], 1), bias + denoiser.read_earlier.bias
            embedders.append(denoiser.embed_earlier)
        self._stem, self._operands = _panels(weight * (2 / ON), bias, operand), aligned(0, dtype=operand)
        self._write = _panels(denoiser.write.weight, denoiser.write.bias)
        self._read_noisy = panels(_array(denoiser.read_noisy.weight.flatten(1).T), np.zeros(len(weight), np.float32))
        self._network = _Resolution(denoiser.network, HEIGHT // PATCH, WIDTH // PATCH, operand)
        self._plain_mix = _array(denoiser.mix(torch.zeros(1, VECTOR_SIZE))[0])
        self._embed = [[_linear(layer) for layer in each if isinstance(layer, nn.Linear)] for each in embedders]
        self._tracked = [each for each in denoiser.parameters() if not each.is_inference()]
        self._versions = [each._version for each in self._tracked]

    @staticmethod
    def fits(denoiser: Denoiser) -> bool:
        """True for our own classes, on a CPU, at widths that suit the kernels. A subclass would play as its parent."""
        config, weight = denoiser.config, denoiser.controls
        is_usual = type(denoiser) is Denoiser and type(denoiser.network) is UNet
        is_usual = is_usual and weight.is_cpu and weight.dtype == torch.float32
        return is_usual and all(width % LANES == 0 and width <= _WIDEST for width in config["widths"])

    @staticmethod
    def can_run(denoiser: Denoiser, conditions: Conditions) -> bool:
        """A history model's first frame is a case that only the denoiser itself has."""
        return FusedDenoiser.fits(denoiser) and (not denoiser.config["history_only"] or bool(conditions["has_past"][0]))

    def is_stale(self) -> bool:
        """Whether the denoiser's weights have changed since they were copied."""
        return self._versions != [each._version for each in self._tracked]

    def __call__(self, noisy: torch.Tensor, sigma: float, conditions: Conditions) -> torch.Tensor:
        """As the denoiser, for a batch of one."""
        network, pixels, vector = self._network, np.ascontiguousarray(conditions.pixels), conditions.vector
        weight, prior_logit = SIGNAL / (sigma**2 + SIGNAL**2), PRIOR_LOG_VARIANCE - 2 * math.log(sigma)
        if self._denoiser.config["regressor"]:
            sigma, weight, prior_logit = 1.0, 0.0, -1e9
        mix = self._plain_mix
        if vector[: 2 * EFFECTS].any():
            mix = self._denoiser.mix(torch.from_numpy(vector[None]))[0].numpy()
        given, image = noisy.numpy()[0], _IMAGES.take()
        follow_torch()
        read_patches(network.features, pixels, self._operands, self._stem, given, weight, self._read_noisy)
        network.run(self._embedding(sigma, vector))
        write_image(image[0], network.features, self._write, pixels, mix, given, prior_logit)
        return torch.from_numpy(image)

    def _embedding(self, sigma: float, vector: Floats) -> Floats:
        noise = np.array([math.log(sigma) / 4, SIGNAL**2 / (sigma**2 + SIGNAL**2)], np.float32)
        parts = []
        for values, layers in zip(
            (np.append(vector[:VECTOR_SIZE], noise), vector[VECTOR_SIZE:]), self._embed, strict=False
        ):
            for number, layer in enumerate(layers):
                values = dense(values, *layer, number < 2)  # as `perceptron` has them
            parts.append(values)
        return np.sum(parts, 0)


class _Resolution:
    """One resolution of the U-Net, and those inside it."""

    def __init__(self, network: Any, height: int, width: int, operand: type) -> None:
        channels = network.before[0].convolution.in_channels
        self.features = aligned(height, width, channels)
        self._padded = aligned(height + 2, width + 2, channels, dtype=operand)
        self._modulation = aligned(2, width, channels)
        self._before, self._after = (
            [_block(each, operand) for each in blocks] for blocks in (network.before, network.after)
        )
        self._inner = _Resolution(network.inner, height // 2, width // 2, operand) if network.inner else None
        if self._inner:
            self._down, self._up = (_panels(layer.weight, layer.bias) for layer in (network.down, network.up))
            self._coarse = aligned(height // 2, width // 2, channels)

    def run(self, embedding: Floats) -> None:
        self._run_blocks(self._before, embedding)
        if inner := self._inner:
            convolve(inner.features, self.features, self._down, 2, 2, False)
            inner.run(embedding)
            convolve(self._coarse, inner.features, self._up, 1, 1, False)
            add_doubled(self.features, self._coarse)
        self._run_blocks(self._after, embedding)

    def _run_blocks(self, blocks: list[tuple[Floats, Floats, Floats]], embedding: Floats) -> None:
        for modulation, bias, weights in blocks:
            self._modulation[:] = dense(embedding, modulation, bias, False).reshape(2, 1, -1)
            activate(self._padded, self.features, *self._modulation.reshape(2, -1))
            convolve(self.features, self._padded, weights, 3, 1, True)


def _block(block: Any, operand: type) -> tuple[Floats, Floats, Floats]:
    return *_linear(block.modulation), _panels(block.convolution.weight, block.convolution.bias, operand)


def _linear(layer: Any) -> tuple[Floats, Floats]:
    return _array(layer.weight), _array(layer.bias)


def _panels(weight: torch.Tensor, bias: Any, operand: type = np.float32) -> Floats:
    return panels(_array(weight.permute(2, 3, 1, 0).flatten(0, 2)), _array(bias), operand)


def _array(tensor: torch.Tensor) -> Floats:
    return tensor.detach().numpy().copy()
