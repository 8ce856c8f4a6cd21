"""The latent world model's heavy layers as numba kernels, for play on a CPU.

torch's transposed convolutions are slow there, and on AMD's processors so are its matrix products.
"""

import copy
from typing import Any

import numpy as np
import torch
from numba import njit, prange
from numpy.typing import NDArray
from torch import Tensor, nn

from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from renderer.backends.numba.kernels.layers import convolve, rectify
from renderer.backends.numba.kernels.matmul import LANES, OPERAND, PIXELS, Floats, aligned, panels
from renderer.conditions.history import Frame
from renderer.models.latent.autoencoder import CELL, COLUMNS, GAIN, MEAN_GREY, ROWS, VIEW_ROWS, Autoencoder, Residual
from renderer.models.sampling import to_bytes
from renderer.threads import follow_torch


class FusedDecoder:
    """It copies the weights, so it does not follow their training. It has scratch space for one frame at a time."""

    def __init__(self, autoencoder: Autoencoder, operand: type = OPERAND) -> None:
        rows, columns = ROWS, COLUMNS
        self._early, self._linear = (
            _Layer(each, rows, columns) for each in (autoencoder.decode_early, autoencoder.decode_linear)
        )
        self._bar = with_kernels(autoencoder.decode_bar)
        self._places = autoencoder.decode_places.detach().numpy().copy()
        self._late: list[list[_Layer]] = []
        for layer in autoencoder.decode_late:
            parts = (layer.wide, layer.narrow) if isinstance(layer, Residual) else (layer,)
            self._late.append([_Layer(each, rows, columns, operand) for each in parts])
            if not isinstance(layer, Residual):
                rows, columns = 2 * rows, 2 * columns

    @staticmethod
    def fits(autoencoder: Autoencoder) -> bool:
        return autoencoder.device.type == "cpu" and all(width % LANES == 0 for width in autoencoder.config["widths"])

    def __call__(self, latents: Tensor) -> Frame:
        """`latents` is (channels, ROWS, COLUMNS)."""
        follow_torch()
        cells = np.ascontiguousarray(latents.permute(1, 2, 0).numpy())
        maps = self._early(cells, added_to=self._places.copy())
        for layer in self._late:
            if len(layer) == 2:
                layer[1](layer[0](maps), slope=0, added_to=maps)
            else:
                maps = layer[0](maps)
                if layer is not self._late[-1]:
                    rows, columns, _ = maps.shape
                    maps = maps.reshape(rows, columns, 2, -1).swapaxes(1, 2).reshape(2 * rows, 2 * columns, -1)
        frame = np.empty((HEIGHT, WIDTH, 3), np.uint8)
        _write_bytes(frame, maps, self._linear(cells))
        frame[VIEW_HEIGHT:] = to_bytes(self._bar(latents[None, :, VIEW_ROWS:]))[0].permute(1, 2, 0).numpy()
        return frame


class _Layer:
    """A convolution of maps of one size. A transposed one becomes a 1x1 one that writes a square of pixels."""

    def __init__(self, layer: Any, rows: int, columns: int, operand: type = np.float32) -> None:
        weight = layer.weight.detach().numpy()
        if isinstance(layer, nn.ConvTranspose2d):
            matrix, self._size = weight.transpose(0, 2, 3, 1).reshape(len(weight), -1), 1
        else:
            matrix, self._size = _as_matrix(layer), weight.shape[2]
        self._weights = _padded_panels(matrix, layer.bias, operand)
        self._source = aligned(rows + self._size - 1, columns + self._size - 1, layer.in_channels, dtype=operand)
        self._out = aligned(rows, columns, len(self._weights) * LANES)

    def __call__(self, maps: Floats, slope: float = 1, added_to: Floats | None = None) -> Floats:
        """`slope` is that of a leaky ReLU before it."""
        out = self._out if added_to is None else added_to
        rectify(self._source, maps, float(slope))
        convolve(out, self._source, self._weights, self._size, 1, added_to is not None)
        return out


class _KernelLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._layer, self.in_features, self.out_features = layer, layer.in_features, layer.out_features
        self._weights = _padded_panels(layer.weight.detach().numpy().T, layer.bias, np.float32)

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.numel() % (PIXELS * self.in_features):
            return self._layer(inputs)
        source = np.ascontiguousarray(inputs.numpy()).reshape(-1, PIXELS, self.in_features)
        out = np.empty((len(source), PIXELS, len(self._weights) * LANES), np.float32)
        convolve(out, source, self._weights, 1, 1, False)
        return torch.from_numpy(out.reshape(*inputs.shape[:-1], -1)[..., : self.out_features])


class _KernelConv(nn.Module):
    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self._layer, self.in_channels = layer, layer.in_channels
        self._weights = _padded_panels(_as_matrix(layer), layer.bias, np.float32)

    def forward(self, inputs: Tensor) -> Tensor:
        """Its rows of outputs must be a multiple of `PIXELS` long, as whole rows of cells are."""
        size, stride, margin = self._layer.kernel_size[0], self._layer.stride[0], int(self._layer.padding[0])
        batch, channels, rows, columns = inputs.shape
        source = np.zeros((batch, rows + 2 * margin, columns + 2 * margin, channels), np.float32)
        source[:, margin : margin + rows, margin : margin + columns] = inputs.permute(0, 2, 3, 1).numpy()
        out = np.empty((batch, rows // stride, columns // stride, len(self._weights) * LANES), np.float32)
        for own, padded in zip(out, source, strict=True):
            convolve(own, padded, self._weights, size, stride, False)
        return torch.from_numpy(out[..., : self._layer.out_channels]).permute(0, 3, 1, 2)


def with_kernels(network: Any) -> Any:
    """A twin for inference, whose heavy layers are kernels with a copy of the weights. It shares the rest."""
    if isinstance(network, nn.Conv2d):
        return _KernelConv(network)
    if isinstance(network, nn.Linear):
        return _KernelLinear(network)
    twin = copy.copy(network)
    vars(twin)["_modules"] = {name: with_kernels(child) for name, child in vars(network)["_modules"].items()}
    return twin


def _as_matrix(layer: nn.Conv2d) -> Floats:
    """(inputs, outputs), with the inputs in the order in which `convolve` reads them."""
    return layer.weight.detach().numpy().transpose(2, 3, 1, 0).reshape(-1, layer.out_channels)


def _padded_panels(matrix: Floats, bias: Tensor | None, operand: type) -> Floats:
    """`matrix` is (inputs, outputs). A short `bias` repeats."""
    biases = np.resize(np.zeros(1, np.float32) if bias is None else bias.detach().numpy(), matrix.shape[1])
    spare = -matrix.shape[1] % LANES
    return panels(np.pad(matrix, ((0, 0), (0, spare))), np.pad(biases, (0, spare)), operand)


@njit(cache=True, fastmath=True, parallel=True)
def _write_bytes(frame: NDArray[np.uint8], fine: Floats, linear: Floats) -> None:
    """`fine` holds squares of 2 pixels a side, and `linear` whole cells."""
    for row in prange(VIEW_HEIGHT):
        y = np.intp(row)
        for x in range(WIDTH):
            for channel in range(3):
                value = fine[y >> 1, x >> 1, 6 * (y & 1) + 3 * (x & 1) + channel]
                value += linear[y // CELL, x // CELL, 3 * (CELL * (y % CELL) + x % CELL) + channel]
                frame[y, x, channel] = min(max((value / GAIN + MEAN_GREY) * 127.5 + 128, 0), 255)
