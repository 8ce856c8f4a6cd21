"""The pixel dreamer: a diffusion model over a tile's texels. Stored models hold one, but none is trained now."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from renderer.models.dreamer.tiles import COLOUR, CONTRAST, IS_FLAT, TILE, join_tiles
from renderer.models.network import Network
from renderer.models.unet import UNet, perceptron, zeroed

_SCALES = (4, 4, 4, 10, 1)  # it is given a tile's first five statistics, times these
_PATCH = 2
_FREQUENCIES = (0.5, 1.0, 2.0, 4.0)
_SIGMAS = [40, 20, 12, 8, 5.5, 3.8, 2.6, 1.8, 1.2, 0.8, 0.5, 0.3, 0.18, 0.1, 0.04, 0]
_STEERING_SIGMA = 0.8
_STRAY_COLOUR = {False: 0.25, True: 0.8}  # the share that is kept of other hues: in a free sample, and in a steered one


class PixelDreamer(Network):
    """It works on (batch, 3, 64, 64), with no mean and unit spread. Every convolution wraps, so samples tile."""

    def __init__(
        self, widths: Sequence[int] = (40, 64, 96, 128), depths: Sequence[int] = (1, 1, 1, 1), hidden: int = 96
    ) -> None:
        super().__init__()
        self.embed = perceptron(len(_SCALES) + 2 * len(_FREQUENCIES), hidden, nn.Identity())
        self.read = nn.Conv2d(9 * _PATCH**2, widths[0], 3, padding=1, padding_mode="circular")
        self.network = UNet(widths, depths, hidden, padding="circular")
        self.write = zeroed(nn.Conv2d(widths[0], 3 * _PATCH**2, 3, padding=1, padding_mode="circular"))
        self.pass_through = zeroed(nn.Linear(hidden, 27))

    def forward(self, noisy: Tensor, sigma: Tensor, statistics: Tensor) -> Tensor:
        """The clean pattern, with the preconditioning of Karras et al. 2022 for data of unit spread."""
        angles = sigma.log()[:, None] * sigma.new_tensor(_FREQUENCIES) / 2
        given = statistics[:, : IS_FLAT + 1] * statistics.new_tensor(_SCALES)
        embedding = self.embed(torch.cat([given, angles.sin(), angles.cos()], 1))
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
    def sample(self, statistics: Tensor, random: np.random.Generator, start: Tensor | None = None) -> Tensor:
        """As `LatentDreamer.sample`."""
        sigmas = [sigma for sigma in _SIGMAS if start is None or sigma <= _STEERING_SIGMA]
        texels = sigmas[0] * torch.from_numpy(random.standard_normal((1, 3, TILE, TILE), np.float32))
        colour, contrast = statistics[COLOUR, None, None], statistics[CONTRAST]
        if start is not None:
            texels += (join_tiles(start[None], statistics[None]).permute(0, 3, 1, 2) - colour) / contrast
        generator = torch.Generator().manual_seed(int(random.integers(2**63)))
        given = statistics[None].to(self.device)
        for sigma, lower in pairwise(sigmas):
            clean = self(texels.to(self.device), given.new_full((1,), sigma), given).cpu()
            kept, fresh = (lower / sigma) ** 2, torch.randn(texels.shape, generator=generator)
            texels = clean + (texels - clean) * kept + fresh * lower * (1 - kept) ** 0.5
        hue = functional.normalize(4 * colour + 0.01, dim=0)
        detail = ((texels[0] * hue).sum(0) * hue).lerp(texels[0], _STRAY_COLOUR[start is not None])
        detail -= detail.mean((1, 2), keepdim=True)
        return (colour + detail * contrast / detail.square().mean().sqrt()).clamp(0, 1).permute(1, 2, 0)
