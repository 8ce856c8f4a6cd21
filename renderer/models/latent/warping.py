"""Moves a frame's latents by a flow.

Most of a latent says where in its cell the edges lie, so resampling the grid of latents would lose it. They are
turned into a half-size picture by a linear map, moved there, and turned back.
"""

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor, nn
from torch.nn import functional

from renderer.backends.numba.kernels.matmul import Floats
from renderer.models.latent.autoencoder import CELL, COLUMNS, VIEW_ROWS
from renderer.threads import signed, single

SIDE = 4  # pixels of the half-size picture along a cell
FLOW_HINTS, _WINDOW = 4, 5  # numbers a cell; cells along the side of the square that they are fitted over
_RIDGE = 1e-3
_NUMBERS = SIDE * SIDE * 3  # of a cell's pixels


class Warp(nn.Module):
    """It must be fitted to an autoencoder before it is used. A flow of zero then leaves latents as they are."""

    to_pixels: Tensor  # (channels, SIDE * SIDE * 3)
    to_latents: Tensor  # its inverse

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("to_pixels", torch.eye(channels, _NUMBERS))
        self.register_buffer("to_latents", torch.eye(_NUMBERS, channels))
        across, down = ((torch.arange(SIDE * cells) + 0.5) / (SIDE * cells) * 2 - 1 for cells in (COLUMNS, VIEW_ROWS))
        self.register_buffer("at_rest", torch.stack(torch.meshgrid(across, down, indexing="xy"), 2), persistent=False)
        self.register_buffer("cell_size", torch.tensor([2 / COLUMNS, 2 / VIEW_ROWS]), persistent=False)

    def fit(self, latents: Tensor, images: Tensor) -> None:
        """By least squares, from some frames and their latents."""
        pixels = functional.avg_pool2d(images[:, :, : VIEW_ROWS * CELL], CELL // SIDE)
        pixels = (
            pixels.unflatten(3, (-1, SIDE)).unflatten(2, (-1, SIDE)).permute(0, 2, 4, 3, 5, 1).flatten(3).flatten(0, 2)
        )
        codes = latents[:, :, :VIEW_ROWS].permute(0, 2, 3, 1).flatten(0, 2)
        codes, pixels = (each - each.mean(0) for each in (codes, pixels))
        spread = codes.T @ codes / len(codes) + _RIDGE * torch.eye(codes.shape[1], device=codes.device)
        self.to_pixels = torch.linalg.solve(spread, codes.T @ pixels / len(codes)).contiguous()
        self.to_latents = torch.linalg.pinv(self.to_pixels).contiguous()

    def forward(self, latents: Tensor, flow: Tensor) -> Tensor:
        """Both are (batch, ROWS, COLUMNS, ...). `flow` is in cells, from each place to where it comes from.

        The status bar stays as it is. What a turn brings in at one side is what it takes out at the other, so that a
        picture with no state to refill it keeps its walls. Above and below, the view is mirrored.
        """
        if latents.is_cpu and torch.is_inference_mode_enabled() and not torch.is_autocast_enabled("cpu"):
            moved, matrices = latents.clone(memory_format=torch.contiguous_format), (self.to_pixels, self.to_latents.T)
            for arrays in zip(moved.numpy(), flow.contiguous().numpy(), strict=True):
                _move(*arrays, *(each.contiguous().numpy() for each in matrices))
            return moved
        view, bar = latents.split([VIEW_ROWS, latents.shape[1] - VIEW_ROWS], 1)
        picture = (
            (view @ self.to_pixels)
            .float()
            .unflatten(3, (SIDE, SIDE, 3))
            .permute(0, 5, 1, 3, 2, 4)
            .flatten(4)
            .flatten(2, 3)
        )
        flow = (flow[:, :VIEW_ROWS].float() * self.get_buffer("cell_size")).permute(0, 3, 1, 2).contiguous()
        grid = functional.interpolate(flow, scale_factor=SIDE, mode="bilinear").permute(0, 2, 3, 1) + self.get_buffer(
            "at_rest"
        )
        # The view is a quarter turn wide, so this is where a line of sight falls once it has been turned by that much.
        across, down = grid.unbind(3)
        excess = across.abs().clamp(min=1)
        grid = torch.stack([torch.where(excess > 1, -across / excess.square(), across), down / excess], 3)
        moved = functional.grid_sample(picture, grid, "bilinear", "reflection", align_corners=False)
        cells = moved.unflatten(3, (-1, SIDE)).unflatten(2, (-1, SIDE)).permute(0, 2, 4, 3, 5, 1).flatten(3)
        return torch.cat([(cells @ self.to_latents).float(), bar], 1)


@njit(cache=True, parallel=True)
def _move(latents: Floats, flow: Floats, to_pixels: Floats, to_latents: Floats) -> None:
    """The same as `Warp.forward` does to one view, in place, for play on a CPU. `to_latents` is transposed."""
    picture = np.empty((VIEW_ROWS * SIDE, COLUMNS * SIDE * 3), np.float32)
    for row in prange(VIEW_ROWS):
        _draw_row(picture, latents, to_pixels, signed(row))
    for row in prange(VIEW_ROWS):
        _resample_row(latents, picture, flow, to_latents, signed(row))


@njit(cache=True, fastmath=True)
def _draw_row(picture: Floats, latents: Floats, to_pixels: Floats, row: int) -> None:
    cell = np.empty(_NUMBERS, np.float32)
    for column in range(COLUMNS):
        cell[:] = 0
        for channel in range(len(to_pixels)):
            value = latents[row, column, channel]
            for number in range(_NUMBERS):
                cell[number] += value * to_pixels[channel, number]
        for line in range(SIDE):
            for number in range(3 * SIDE):
                picture[SIDE * row + line, 3 * SIDE * column + number] = cell[3 * SIDE * line + number]


@njit(cache=True, fastmath=True, error_model="numpy")
def _resample_row(moved: Floats, picture: Floats, flow: Floats, to_latents: Floats, row: int) -> None:
    width, height, one = COLUMNS * SIDE, VIEW_ROWS * SIDE, single(1)
    cells, line_flow = np.empty((COLUMNS, _NUMBERS), np.float32), np.empty((COLUMNS, 2), np.float32)
    for line in range(SIDE):
        y = single(SIDE * row + line + 0.5)
        above, below, down = _between(y * single(1 / SIDE), VIEW_ROWS)
        for column in range(COLUMNS):
            for axis in range(2):
                line_flow[column, axis] = _mix(flow[above, column, axis], flow[below, column, axis], down)
        for pixel in range(width):
            x = single(pixel) + single(0.5)
            left, right, across = _between(x * single(1 / SIDE), COLUMNS)
            u = (x + single(SIDE) * _mix(line_flow[left, 0], line_flow[right, 0], across)) * single(2 / width) - one
            v = (y + single(SIDE) * _mix(line_flow[left, 1], line_flow[right, 1], across)) * single(2 / height) - one
            if abs(u) > one:
                u, v = -one / u, v / abs(u)
            if abs(v) > one:
                v = one - single(abs((v + 1) % 4 - 2))
            x0, x1, across = _between((u + one) * single(width / 2), width)
            y0, y1, lower = _between((v + one) * single(height / 2), height)
            for colour in range(3):
                first, second = 3 * x0 + colour, 3 * x1 + colour
                top = _mix(picture[y0, first], picture[y0, second], across)
                value = _mix(top, _mix(picture[y1, first], picture[y1, second], across), lower)
                cells[pixel // SIDE, 3 * (line * SIDE + pixel % SIDE) + colour] = value
    for column in range(COLUMNS):
        for channel in range(len(to_latents)):
            total = single(0)
            for number in range(_NUMBERS):
                total += cells[column, number] * to_latents[channel, number]
            moved[row, column, channel] = total


@njit(cache=True, fastmath=True)
def _between(place: float, count: int) -> tuple[int, int, float]:
    """The two samples whose middles are around a place, and the second one's share."""
    place = min(max(place - single(0.5), single(0)), single(count - 1))
    first = min(max(int(place), 0), count - 1)
    return first, min(first + 1, count - 1), place - single(first)


@njit(cache=True, fastmath=True)
def _mix(first: float, second: float, share: float) -> float:
    return first + share * (second - first)


def flow_hints(luma: Tensor, expected: Tensor, parallax: Tensor) -> Tensor:
    """How the last frame moved, beyond what was `expected`, by least squares as in Lucas and Kanade (1981).

    Near each cell: across, down, and as a multiple of the parallax. Then that multiple for the whole frame.
    All are (batch, ROWS, COLUMNS, ...).
    """
    down, across = torch.gradient((luma + expected) / 2, dim=(1, 2))
    slopes = torch.cat([across, down, across * parallax[..., :1] + down * parallax[..., 1:]], 3)
    sums = torch.cat([slopes * (luma - expected), slopes.square()], 3)
    near = functional.avg_pool2d(sums.permute(0, 3, 1, 2), _WINDOW, 1, _WINDOW // 2).permute(0, 2, 3, 1)
    whole = sums[:, :VIEW_ROWS, :, 2::3].mean((1, 2), keepdim=True)
    fits = [fit / (size + 3e-3) for fit, size in (near.chunk(2, 3), whole.chunk(2, 3))]
    return 2 * torch.cat([fits[0], fits[1].expand_as(luma)], 3).tanh()
