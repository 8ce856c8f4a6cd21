"""The denoiser's last stage: from its mix and what its network wrote, each pixel's colour and log-variance."""

import numpy as np
import torch
from numba import njit, prange
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from renderer.conditions.channels import ON
from renderer.threads import follow_torch

PATCH = 4
SOURCES = 3  # that are blended: the appearance, what is behind it, and the carried frame
COLOURS = 3 * SOURCES
CONTROLS = SOURCES + 1  # a gate for each source, and the log-variance of the blend's error


def blend(mix: Tensor, pixels: Tensor, written: Tensor) -> tuple[Tensor, Tensor]:
    """`written` has, for each patch, every pixel's controls and then its residual."""
    batch, height, width, _ = pixels.shape
    if pixels.device.type == "cpu" and not torch.is_grad_enabled():
        out = torch.empty(batch, 4, height, width)
        follow_torch()
        for each in zip(out, mix, pixels, written.permute(0, 2, 3, 1), strict=True):
            _blend_rows(*(tensor.contiguous().numpy() for tensor in each))
        return out[:, :3], out[:, 3:]
    with torch.autocast(pixels.device.type, enabled=False):  # half precision cannot even copy a colour exactly
        mixed = torch.baddbmm(mix[:, :, -1:], mix[:, :, :-1] / ON, pixels.flatten(1, 2).mT)
    mixed = mixed.view(batch, -1, height, width)
    controls, residual = functional.pixel_shuffle(written.float().contiguous(), PATCH).split([CONTROLS, 3], 1)
    *sources, linear_controls = mixed.split([3] * SOURCES + [CONTROLS], 1)
    *gates, log_variance = (linear_controls + controls).split(1, 1)
    colours = residual / 4 - 1
    for gate, source in zip(gates, sources, strict=True):
        colours = colours.addcmul(gate, source, value=2)
    return colours, log_variance


@njit(cache=True, fastmath=True, parallel=True)
def _blend_rows(
    out: NDArray[np.float32], mix: NDArray[np.float32], pixels: NDArray[np.float32], written: NDArray[np.float32]
) -> None:
    """The same sum, a row at a time so that it stays in the cache, and skipping the mix's zeros. It saves 5 ms."""
    height, width, channels = pixels.shape
    for band in prange(height // PATCH):
        row, mixed = np.empty((channels, width), np.float32), np.empty((COLOURS + CONTROLS + 3, width), np.float32)
        for y in range(band * PATCH, (band + 1) * PATCH):
            for x in range(width):
                for channel in range(channels):
                    row[channel, x] = pixels[y, x, channel]
            mixed[:COLOURS] = 0
            for plane in range(CONTROLS + 3):
                first = (plane * PATCH + y % PATCH) * PATCH
                for patch in range(width // PATCH):
                    for within in range(PATCH):
                        mixed[COLOURS + plane, patch * PATCH + within] = written[y // PATCH, patch, first + within]
            for plane in range(COLOURS + CONTROLS):
                total, constant = mixed[plane], mix[plane, channels]
                for x in range(width):
                    total[x] += constant
                for channel in range(channels):
                    weight, values = mix[plane, channel] / np.float32(ON), row[channel]
                    if weight != 0:
                        for x in range(width):
                            total[x] += weight * values[x]
            for colour in range(3):
                total, residual = out[colour, y], mixed[COLOURS + CONTROLS + colour]
                for x in range(width):
                    total[x] = residual[x] * np.float32(0.25) - np.float32(1)
                for source in range(SOURCES):
                    gate, values = mixed[COLOURS + source], mixed[3 * source + colour]
                    for x in range(width):
                        total[x] += np.float32(2) * gate[x] * values[x]
            out[3, y] = mixed[COLOURS + SOURCES]
