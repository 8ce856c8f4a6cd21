"""A diffusion model in texture space. It samples the pattern of a tile; its colour and contrast are given to it."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from diffusers import ConfigMixin, ModelMixin
from diffusers.configuration_utils import register_to_config
from torch import Tensor, nn
from torch.nn import functional

from renderer.models.unet import UNet, perceptron, zeroed

TILE = 64
STATISTICS = 5  # a tile's mean red, green and blue, its contrast, and whether it is a flat
_PATCH = 2
_FREQUENCIES = (0.5, 1.0, 2.0, 4.0)
_SIGMAS = [40, 20, 12, 8, 5.5, 3.8, 2.6, 1.8, 1.2, 0.8, 0.5, 0.3, 0.18, 0.1, 0.04, 0]
_STRAY_COLOUR = 0.25  # the share that is kept: real textures are mostly shades of one hue, and samples are speckled
_STRAY_COLOUR_STEERED = 0.8  # a pattern that was given may rightly have several hues


class Dreamer(ModelMixin, ConfigMixin):
    """Patterns are (batch, 3, 64, 64), with no mean and unit spread. Every convolution wraps, so they tile."""

    @register_to_config
    def __init__(
        self, widths: Sequence[int] = (40, 64, 96, 128), depths: Sequence[int] = (1, 1, 1, 1), hidden: int = 96
    ) -> None:
        super().__init__()
        self.embed = perceptron(STATISTICS + 2 * len(_FREQUENCIES), hidden, nn.Identity())
        self.read = nn.Conv2d(9 * _PATCH**2, widths[0], 3, padding=1, padding_mode="circular")
        self.network = UNet(widths, depths, hidden, padding="circular")
        self.write = zeroed(nn.Conv2d(widths[0], 3 * _PATCH**2, 3, padding=1, padding_mode="circular"))
        self.pass_through = zeroed(nn.Linear(hidden, 27))

    def forward(self, noisy: Tensor, sigma: Tensor, statistics: Tensor) -> Tensor:
        """The clean pattern, with the preconditioning of Karras et al. 2022 for data of unit spread."""
        angles = sigma.log()[:, None] * sigma.new_tensor(_FREQUENCIES) / 2
        embedding = self.embed(torch.cat([statistics, angles.sin(), angles.cos()], 1))
        sigma = sigma.view(-1, 1, 1, 1)
        scale = (sigma**2 + 1).rsqrt()
        # Bricks and panels are whole rows and columns, whose means stand out of the noise long before a texel does.
        line_scale = (sigma**2 / TILE + 0.25).rsqrt()
        lines = [(noisy.mean(axis, keepdim=True) * line_scale).expand_as(noisy) for axis in (2, 3)]
        inputs = torch.cat([noisy * scale, *lines], 1)
        patches = functional.pixel_unshuffle(inputs, _PATCH).contiguous(memory_format=torch.channels_last)
        detail = functional.pixel_shuffle(self.write(self.network(self.read(patches), embedding)), _PATCH)
        direct = (self.pass_through(embedding).view(-1, 3, 9) @ inputs.flatten(2)).view_as(noisy)
        return noisy * scale**2 + (detail + direct) * sigma * scale

    @torch.inference_mode()
    def sample(
        self, statistics: Tensor, noise: Tensor, seed: int = 0, start: Tensor | None = None, freedom: float = _SIGMAS[0]
    ) -> Tensor:
        """Tiles in 0..1, fixed by mood, noise and seed. Each step adds fresh noise, which washes out earlier errors.

        With `start`, it begins from those patterns under noise of sigma `freedom`, as in SDEdit.
        """
        generator, sigmas = torch.Generator().manual_seed(seed), [sigma for sigma in _SIGMAS if sigma <= freedom]
        patterns = noise * sigmas[0] if start is None else start + noise * sigmas[0]
        for sigma, lower in pairwise(sigmas):
            clean = self(patterns, statistics.new_full((len(statistics),), sigma), statistics)
            kept = (lower / sigma) ** 2  # an ancestral Euler step
            fresh = torch.randn(noise.shape, generator=generator).to(noise)
            patterns = clean + (patterns - clean) * kept + fresh * lower * (1 - kept) ** 0.5
        hue = functional.normalize(statistics[:, :3] + 0.01, dim=1)[:, :, None, None]
        in_hue = (patterns * hue).sum(1, keepdim=True) * hue
        stray = _STRAY_COLOUR if start is None else _STRAY_COLOUR_STEERED
        return join_tiles(split_tiles(in_hue.lerp(patterns, stray), statistics[:, 4])[0], statistics)


def split_tiles(tiles: Tensor, is_flat: Tensor) -> tuple[Tensor, Tensor]:
    """Tiles in 0..1 as patterns and moods."""
    means = tiles.mean((2, 3), keepdim=True)
    contrast = (tiles - means).square().mean((1, 2, 3), keepdim=True).sqrt().clamp(min=0.004)
    return (tiles - means) / contrast, torch.cat([4 * means.flatten(1), 10 * contrast.flatten(1), is_flat[:, None]], 1)


def join_tiles(patterns: Tensor, statistics: Tensor) -> Tensor:
    return (statistics[:, :3, None, None] / 4 + patterns * statistics[:, 3, None, None, None] / 10).clamp(0, 1)
