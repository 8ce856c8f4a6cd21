"""Moves a frame's latents by a flow.

Most of a latent says where in its cell the edges lie, so resampling the grid of latents would lose it. They are
turned into a half-size picture by a linear map, moved there, and turned back.
"""

import numpy as np
import torch
from numba import njit, prange
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from renderer.models.latent.autoencoder import CELL, COLUMNS, VIEW_ROWS
from renderer.threads import signed

SIDE = 4  # pixels of the half-size picture along a cell
FLOW_HINTS, _WINDOW = 4, 5  # numbers a cell; cells along the side of the square that they are fitted over
_RIDGE = 1e-3


class Warp(nn.Module):
    """It must be fitted to an autoencoder before it is used. A flow of zero then leaves latents as they are."""

    to_pixels: Tensor  # (channels, SIDE * SIDE * 3)
    to_latents: Tensor  # its inverse

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("to_pixels", torch.eye(channels, SIDE * SIDE * 3))
        self.register_buffer("to_latents", torch.eye(SIDE * SIDE * 3, channels))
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
        view, bar = latents.split([VIEW_ROWS, latents.shape[1] - VIEW_ROWS], 1)
        if latents.is_cpu and torch.is_inference_mode_enabled() and not torch.is_autocast_enabled("cpu"):
            moved = torch.empty_like(cells := (view @ self.to_pixels).contiguous())
            for arrays in zip(moved.numpy(), cells.numpy(), flow.contiguous().numpy(), strict=True):
                _resample(*arrays)
            return torch.cat([moved @ self.to_latents, bar], 1)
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


@njit(cache=True, fastmath=True, error_model="numpy", parallel=True)
def _resample(moved: NDArray[np.float32], cells: NDArray[np.float32], flow: NDArray[np.float32]) -> None:
    """The same as `Warp.forward` does to one picture, in one pass, for play on a CPU."""
    width, height = COLUMNS * SIDE, VIEW_ROWS * SIDE
    for line in prange(height):
        y = signed(line)
        above, below, down = _between((y + 0.5) / SIDE, VIEW_ROWS)
        for x in range(width):
            left, right, across = _between((x + 0.5) / SIDE, COLUMNS)
            u = _blend(
                flow[above, left, 0], flow[above, right, 0], flow[below, left, 0], flow[below, right, 0], across, down
            )
            v = _blend(
                flow[above, left, 1], flow[above, right, 1], flow[below, left, 1], flow[below, right, 1], across, down
            )
            u, v = (x + 0.5 + SIDE * u) * 2 / width - 1, (y + 0.5 + SIDE * v) * 2 / height - 1
            if abs(u) > 1:
                u, v = -1 / u, v / abs(u)
            v = 1 - abs((v + 1) % 4 - 2) if abs(v) > 1 else v
            (x0, x1, across), (y0, y1, lower) = (
                _between((u + 1) * width / 2, width),
                _between((v + 1) * height / 2, height),
            )
            for channel in range(3):
                top, bottom = _pixel(cells, y0, x0, channel), _pixel(cells, y1, x0, channel)
                value = _blend(
                    top, _pixel(cells, y0, x1, channel), bottom, _pixel(cells, y1, x1, channel), across, lower
                )
                moved[y // SIDE, x // SIDE, 3 * (y % SIDE * SIDE + x % SIDE) + channel] = value


@njit(cache=True, fastmath=True)
def _between(place: float, count: int) -> tuple[int, int, float]:
    """The two samples whose middles are around a place, and the second one's share."""
    place = min(max(place - 0.5, 0.0), count - 1.0)
    first = min(max(int(place), 0), count - 1)
    return first, min(first + 1, count - 1), place - first


@njit(cache=True, fastmath=True)
def _blend(top_left: float, top_right: float, left: float, right: float, across: float, down: float) -> float:
    top = top_left + across * (top_right - top_left)
    return top + down * (left + across * (right - left) - top)


@njit(cache=True)
def _pixel(cells: NDArray[np.float32], y: int, x: int, channel: int) -> float:
    return cells[y // SIDE, x // SIDE, 3 * (y % SIDE * SIDE + x % SIDE) + channel]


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
