"""Turns a whole frame into a grid of latents, and back. Images are (batch, 3, rows, columns), from -1 to 1."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from renderer.models.network import Network

CELL = 8  # pixels along the side of the square that one latent stands for
ROWS, VIEW_ROWS, COLUMNS = HEIGHT // CELL, VIEW_HEIGHT // CELL, WIDTH // CELL
COLOURS = 3  # a latent begins with its cell's mean colour, as luma and two chromas
BAR_MARGIN = 4  # rows of cells above the status bar that its latents depend on
DETAIL_RMS = 0.35  # the most that training allows each of its other channels
GAIN, MEAN_GREY = 4.0, -0.6  # they give Doom's luma a mean near 0 and a spread near 1.5
GREY_LEVELS = 127.5 / GAIN / math.sqrt(3)  # for each unit of a latent's luma
_TO_LUMA_AND_CHROMA = ((1, 1, 1), (1, 0, -1), (1, -2, 1))


class Residual(nn.Module):
    """Adds to its input a 3x3 convolution, a ReLU and a 1x1 convolution of it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.wide, self.narrow = nn.Conv2d(width, width, 3, padding=1), nn.Conv2d(width, width, 1)
        with torch.no_grad():
            self.narrow.weight.mul_(0.5)

    def forward(self, maps: Tensor) -> Tensor:
        return self.narrow(self.wide(maps).relu_()).add_(maps)


class BarDecoder(nn.Module):
    """Draws the status bar. Its digits are too fine for convolutions that every cell shares, but each cell has few."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.read, self.middle = nn.Linear(3 * channels, width), nn.Linear(width, width)
        self.write = nn.Linear(width, CELL * CELL * 3)
        self.places = nn.Parameter(0.5 * torch.randn(2, ROWS - VIEW_ROWS, COLUMNS, width))
        self.background = nn.Parameter(torch.zeros(ROWS - VIEW_ROWS, COLUMNS, CELL * CELL * 3))

    def forward(self, latents: Tensor) -> Tensor:
        """From the bar's rows of latents to its rows of an image. A cell also reads its neighbours at each side."""
        beside = functional.pad(latents, (1, 1)).unfold(3, 3, 1).permute(0, 2, 3, 1, 4).flatten(3)
        hidden = (self.read(3 * beside) + self.places[0]).relu()
        pixels = self.write((self.middle(hidden) + self.places[1]).relu()) / GAIN + self.background + MEAN_GREY
        return pixels.unflatten(3, (CELL, CELL, 3)).permute(0, 5, 1, 3, 2, 4).flatten(4).flatten(2, 3)


class Autoencoder(Network):
    """Each half is a linear map, which starts as a cosine transform, with a small convolutional network beside it.

    The latents therefore stay close to a picture, and can be resampled to move it.
    """

    def __init__(
        self,
        channels: int = 10,
        widths: Sequence[int] = (64, 32, 16),
        depths: Sequence[int] = (2, 2, 1),
        bar_width: int = 160,
    ) -> None:
        super().__init__()
        coarse, middle, fine = widths
        basis = _cosine_basis(channels)
        self.register_buffer("mean_colour", basis[:COLOURS] * GAIN / CELL**2, persistent=False)
        self.encode_linear = nn.Conv2d(3, channels - COLOURS, CELL, CELL, bias=False)
        self.encode_places = nn.Parameter(torch.zeros(ROWS, COLUMNS, coarse))
        self.encode_early = nn.Sequential(nn.Conv2d(3, middle, 4, 4), Residual(middle), nn.Conv2d(middle, coarse, 2, 2))
        self.encode_late = nn.Sequential(Residual(coarse), nn.Conv2d(coarse, channels - COLOURS, 1))
        self.decode_linear = nn.ConvTranspose2d(channels, 3, CELL, CELL, bias=False)
        self.decode_places = nn.Parameter(torch.zeros(ROWS, COLUMNS, coarse))
        self.decode_early = nn.Conv2d(channels, coarse, 3, padding=1)
        layers: list[nn.Module] = []
        for width, depth, finer in zip(widths, depths, (middle, fine, 3), strict=True):
            layers += [*(Residual(width) for _ in range(depth)), nn.ConvTranspose2d(width, finer, 2, 2)]
        self.decode_late = nn.Sequential(*layers)
        self.decode_bar = BarDecoder(channels, bar_width)
        with torch.no_grad():
            self.encode_linear.weight.copy_(basis[COLOURS:] / CELL)
            self.decode_linear.weight.copy_(basis)
            for last in (self.encode_late[-1], self.decode_late[-1]):
                last.get_parameter("weight").mul_(0.1)
                last.get_parameter("bias").zero_()

    @property
    def channels(self) -> int:
        return self.decode_early.in_channels

    def encode(self, images: Tensor, corners: Tensor | None = None) -> Tensor:
        """For crops, `corners` is the row and column of each one's first cell."""
        images = images - MEAN_GREY
        maps = self.encode_early(GAIN * images)
        maps = self.encode_late(maps + _places(self.encode_places, maps, corners))
        colours = functional.conv2d(images, self.get_buffer("mean_colour"), stride=CELL)
        return torch.cat([colours, self.encode_linear(images) * (GAIN / CELL) + maps], 1)

    def decode(self, latents: Tensor, corners: Tensor | None = None) -> Tensor:
        """Crops are drawn by the convolutions alone, which is how the encoder learns to describe the status bar too."""
        latents = latents.contiguous(memory_format=torch.channels_last)
        maps = self.decode_early(latents)
        images = self.decode_late(maps + _places(self.decode_places, maps, corners)) + self.decode_linear(latents)
        images = images / GAIN + MEAN_GREY
        if corners is not None:
            return images
        return torch.cat([images[:, :, :VIEW_HEIGHT], self.decode_bar(latents[:, :, VIEW_ROWS:])], 2)

    def decoder_parameters(self) -> list[nn.Parameter]:
        return [each for name, each in self.named_parameters() if name.startswith("decode_")]


def _places(table: Tensor, maps: Tensor, corners: Tensor | None) -> Tensor:
    """What is learned of each cell's place on the screen, which tells the status bar and the weapon from the view."""
    if corners is None:
        return table.permute(2, 0, 1)
    rows, columns = (corners[:, axis, None] + torch.arange(maps.shape[2 + axis]).to(corners) for axis in (0, 1))
    cells = rows[:, :, None] * COLUMNS + columns[:, None]
    return functional.embedding(cells, table.flatten(0, 1)).permute(0, 3, 1, 2)


def _cosine_basis(count: int) -> Tensor:
    """(count, 3, 8, 8): the three mean colours, and then luma's cosines, from the coarsest."""
    colours = functional.normalize(torch.tensor(_TO_LUMA_AND_CHROMA, dtype=torch.float32), dim=1)
    waves = (torch.arange(CELL)[:, None] * (torch.arange(CELL) + 0.5) * math.pi / CELL).cos()
    waves = waves / waves.square().mean(1, keepdim=True).sqrt()
    orders = sorted(((down, across) for down in range(CELL) for across in range(CELL)), key=sum)[1 : count - 2]
    details = [colours[0, :, None, None] * waves[down].outer(waves[across]) for down, across in orders]
    return torch.stack([*colours[:, :, None, None].expand(-1, -1, CELL, CELL), *details])
