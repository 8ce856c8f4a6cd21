"""The denoiser's last stage: from its mix and what its network wrote, each pixel's colour and log-variance."""

import torch
from torch import Tensor
from torch.nn import functional

from renderer.conditions.spec import ON

PATCH = 4
SOURCES = 3  # that are blended: the appearance, what is behind it, and the reprojected frame
COLOURS = 3 * SOURCES
CONTROLS = SOURCES + 1  # a gate for each source, and the log-variance of the blend's error


def blend(mix: Tensor, pixels: Tensor, written: Tensor) -> tuple[Tensor, Tensor]:
    """`written` has, for each patch, every pixel's controls and then its residual."""
    batch, height, width, _ = pixels.shape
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
