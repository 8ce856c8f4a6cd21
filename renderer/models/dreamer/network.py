"""The latent dreamer: a diffusion model over a tile's 8x8 grid of the painter's latents."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from renderer.appearance.embedding import CODES
from renderer.models.dreamer.painting import encode, paint
from renderer.models.dreamer.patches import match_patches
from renderer.models.dreamer.tiles import COLOUR, CONTRAST, IS_FLAT, LAYOUT, STATISTICS, TILE, join_tiles, patterns_of
from renderer.models.network import Network
from renderer.models.painter.layout import NOISE_BANK
from renderer.models.painter.network import CELL, LATENT, Painter
from renderer.models.unet import perceptron, zeroed

SIDE = TILE // CELL
# For a stored dreamer that has no exemplars: its tiles' statistics, and the share that a dream keeps of other hues.
_EXAMPLES, _STRAY_COLOUR = 512, 0.5
_SIGMAS = np.geomspace(40, 0.05, 16).tolist()
_STEERING_SIGMA = 0.8  # enough noise to mend a pattern's seams, and too little to lose its layout
_FREQUENCIES = (0.5, 1.0, 2.0, 4.0)
# Bricks and panels repeat, so a mean over cells that are these many rows and columns apart shows them under noise.
_PERIODS = (
    (SIDE, SIDE),
    (SIDE, 1),
    (1, SIDE),
    (SIDE, 4),
    (4, SIDE),
    (4, 4),
    (2, 4),
    (4, 2),
    (2, 2),
    (2, 1),
    (1, 2),
    (1, 1),
)


class LatentDreamer(Network):
    """Codes are (batch, 64 cells, LATENT): a pattern's latents along their principal axes.

    It holds a frozen copy of the painter's networks, without their grids. It therefore serves a model that has no
    painter, and stays right when a model's painter is trained further. Its exemplars are training tiles, from whose
    patches a dream takes its texels.
    """

    def __init__(
        self,
        painter_sizes: dict[str, Any] | None = None,
        material_count: int = 0,
        exemplar_count: int = 0,
        width: int = 96,
        depth: int = 5,
    ) -> None:
        super().__init__()
        self.painter = Painter(**painter_sizes or {})
        # What dreams are asked for: each learned wall's and flat's hash and mean colour, and the exemplars' statistics.
        self.register_buffer("hashes", torch.zeros(material_count, dtype=torch.int64))
        self.register_buffer("colours", torch.zeros(material_count, 3))
        self.register_buffer("examples", torch.zeros(exemplar_count or _EXAMPLES, STATISTICS))
        for name, shape in ("exemplar_codes", (exemplar_count, TILE, TILE)), ("codebook", (CODES, 3)):
            self.register_buffer(name, torch.zeros(shape, dtype=torch.uint8), persistent=exemplar_count > 0)
        self.register_buffer("centre", torch.zeros(LATENT))
        self.register_buffer("axes", torch.eye(LATENT))  # a row for each number of a code
        self.register_buffer("spreads", torch.ones(LATENT))  # of each number of a code
        self.embed = perceptron(STATISTICS + 2 * len(_FREQUENCIES), width, nn.Identity())
        self.read = nn.Linear(len(_PERIODS) * LATENT, width)
        self.parities = nn.Parameter(torch.zeros(2, 2, width))  # Doom's bricks and panels lie on a 16-texel grid
        self.blocks = nn.ModuleList(Block(width) for _ in range(depth))
        self.write = zeroed(nn.Linear(width, LATENT))
        self.pass_through = zeroed(nn.Linear(width, len(_PERIODS) * LATENT))

    def forward(self, noisy: Tensor, sigma: Tensor, statistics: Tensor) -> Tensor:
        """The clean codes, with the preconditioning of Karras et al. 2022."""
        angles = sigma.log()[:, None] * sigma.new_tensor(_FREQUENCIES) / 2
        given = [4 * statistics[:, COLOUR] - 1, 10 * statistics[:, CONTRAST, None] - 1, 4 * statistics[:, IS_FLAT:] - 2]
        embedding = self.embed(torch.cat([*given, angles.sin(), angles.cos()], 1))
        sigma, variances = sigma.view(-1, 1, 1), self.spreads.square()
        scale, grid = (sigma**2 + variances).rsqrt(), noisy.unflatten(1, (SIDE, SIDE))
        means = []
        for rows, columns in _PERIODS:
            repeats = grid.reshape(len(grid), SIDE // rows, rows, SIDE // columns, columns, LATENT)
            mean = repeats.mean((1, 3), keepdim=True).expand_as(repeats).reshape(noisy.shape)
            means.append(mean * (sigma**2 * rows * columns / SIDE**2 + variances / 2).rsqrt())
        inputs = torch.cat(means, 2)
        features = self.read(inputs) + embedding[:, None] + self.parities.repeat(SIDE // 2, SIDE // 2, 1).flatten(0, 1)
        for block in self.blocks:
            features = block(features, embedding)
        direct = (inputs * self.pass_through(embedding)[:, None]).unflatten(2, (-1, LATENT)).sum(2)
        return noisy * variances * scale**2 + (self.write(features) + direct) * sigma * self.spreads * scale

    def exemplars(self, which: int | slice = slice(None)) -> NDArray[np.uint8]:
        """In RGB."""
        return self.codebook[self.exemplar_codes[which].long()].cpu().numpy()

    def codes_of(self, patterns: Tensor) -> Tensor:
        return (encode(self.painter, patterns).flatten(1, 2) - self.centre) @ self.axes.inverse()

    @torch.inference_mode()
    def sample(self, statistics: Tensor, random: np.random.Generator, start: Tensor | None = None) -> Tensor:
        """One tile, on the CPU. Each step adds fresh noise, which washes out earlier errors.

        With `start`, it begins from that pattern under a little noise, as in SDEdit, and takes its texels from it.
        Otherwise they come from the exemplar whose layout is nearest to the one that is asked for.
        """
        statistics = statistics[None].to(self.device)
        sigmas = [sigma for sigma in _SIGMAS if start is None or sigma <= _STEERING_SIGMA]
        noise = statistics.new_tensor(random.standard_normal((len(sigmas) + 1, 1, SIDE**2, LATENT), np.float32))
        codes = noise[-1] * sigmas[0] + (0 if start is None else self.codes_of(start[None].to(self.device)))
        for (sigma, lower), fresh in zip(pairwise([*sigmas, 0]), noise, strict=False):
            clean = self(codes, statistics.new_full((1,), sigma), statistics)
            kept = (lower / sigma) ** 2  # an ancestral Euler step
            codes = clean + (codes - clean) * kept + fresh * lower * (1 - kept) ** 0.5
        grid = (codes @ self.axes + self.centre).clamp(-1, 1).view(SIDE, SIDE, LATENT)
        pattern = paint(self.painter, grid, int(random.integers(NOISE_BANK))).cpu()[None]
        if not self.config.exemplar_count:
            return join_tiles(pattern, statistics.cpu(), _STRAY_COLOUR if start is None else 1)[0]
        nearest = int((self.examples - statistics)[:, LAYOUT].norm(dim=1).argmin())
        source = patterns_of(torch.from_numpy(self.exemplars(nearest))[None] / 255)[0] if start is None else start
        return join_tiles(match_patches(patterns_of(pattern)[0], source)[None], statistics.cpu())[0]


class Block(nn.Module):
    """A depthwise convolution as large as the grid, which wraps so that samples tile, and then a gated perceptron."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.modulation = zeroed(nn.Linear(width, 2 * width))
        self.expand, self.project = nn.Linear(width, 2 * width), nn.Linear(width, width)
        self.mix = nn.Linear(width, width)
        rows, columns = torch.arange(SIDE**2) // SIDE, torch.arange(SIDE**2) % SIDE
        offsets = (rows[:, None] - rows) % SIDE * SIDE + (columns[:, None] - columns) % SIDE
        self.offsets: Tensor
        self.register_buffer("offsets", offsets, persistent=False)
        # Half of the kernels begin as means over repeats, and half as mixtures of a cell's neighbours.
        repeats = torch.stack([(rows % down == 0) & (columns % across == 0) for down, across in _PERIODS]).float()
        kernels = torch.randn(width, SIDE**2) * (((rows + 1) % SIDE < 3) & ((columns + 1) % SIDE < 3)) / 3
        kernels[::2] = (repeats / repeats.sum(1, keepdim=True) ** 0.75)[torch.arange(len(kernels[::2])) % len(repeats)]
        self.kernels = nn.Parameter(kernels)

    def forward(self, features: Tensor, embedding: Tensor) -> Tensor:
        scale, shift = self.modulation(embedding)[:, None].chunk(2, 2)
        own = shift.addcmul(functional.layer_norm(features, features.shape[2:]), scale + 1)
        matrices = self.kernels.index_select(1, self.offsets.flatten()).view(-1, *self.offsets.shape)
        mixed = (
            self.mix(own).permute(2, 0, 1).contiguous() @ matrices
        ).flatten()  # flat, so its gradient is contiguous
        around = mixed.view(len(matrices), len(own), -1).permute(1, 2, 0)
        value, gate = self.expand(own + around).chunk(2, 2)
        return features + self.project(value * functional.silu(gate))
