"""The autoencoder's decoder as numba kernels, for play on a CPU. torch's transposed convolutions are slow there."""

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray
from torch import Tensor, nn

from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from renderer.backends.numba.kernels.layers import convolve
from renderer.backends.numba.kernels.matmul import LANES, Floats, panels
from renderer.conditions.history import Frame
from renderer.models.latent.autoencoder import CELL, GAIN, MEAN_GREY, VIEW_ROWS, Autoencoder, Residual
from renderer.models.sampling import to_bytes
from renderer.threads import follow_torch


class FusedDecoder:
    """It copies the convolutions' weights, so it does not follow their training. The status bar is left to torch."""

    def __init__(self, autoencoder: Autoencoder) -> None:
        self._early, self._linear = _laid_out(autoencoder.decode_early), _laid_out(autoencoder.decode_linear)
        self._bar = autoencoder.decode_bar
        self._places = autoencoder.decode_places.detach().numpy().copy()
        self._late = [
            [*map(_laid_out, (layer.wide, layer.narrow) if isinstance(layer, Residual) else (layer,))]
            for layer in autoencoder.decode_late
        ]

    @staticmethod
    def fits(autoencoder: Autoencoder) -> bool:
        return autoencoder.device.type == "cpu" and all(width % LANES == 0 for width in autoencoder.config["widths"])

    def __call__(self, latents: Tensor) -> Frame:
        """`latents` is (channels, ROWS, COLUMNS)."""
        follow_torch()
        cells, maps = np.ascontiguousarray(latents.permute(1, 2, 0).numpy()), self._places.copy()
        convolve(maps, _padded(cells), self._early, 3, 1, True)
        for layer in self._late:
            if len(layer) == 2:
                hidden = _convolved(_padded(maps), layer[0], 3)
                convolve(maps, np.maximum(hidden, 0, out=hidden), layer[1], 1, 1, True)
            else:
                maps = _convolved(maps, layer[0], 1)
                if layer is not self._late[-1]:
                    rows, columns, _ = maps.shape
                    maps = maps.reshape(rows, columns, 2, -1).swapaxes(1, 2).reshape(2 * rows, 2 * columns, -1)
        frame = np.empty((HEIGHT, WIDTH, 3), np.uint8)
        _write_bytes(frame, maps, _convolved(cells, self._linear, 1))
        frame[VIEW_HEIGHT:] = to_bytes(self._bar(latents[None, :, VIEW_ROWS:]))[0].permute(1, 2, 0).numpy()
        return frame


def _laid_out(layer: nn.Module) -> Floats:
    """A transposed convolution becomes a 1x1 one, whose outputs are a square of pixels, row by row."""
    weight = layer.get_parameter("weight").detach().numpy()
    if isinstance(layer, nn.ConvTranspose2d):
        matrix = weight.transpose(0, 2, 3, 1).reshape(len(weight), -1)
    else:
        matrix = weight.transpose(2, 3, 1, 0).reshape(-1, len(weight))
    bias = np.zeros(1, np.float32) if layer.bias is None else layer.get_parameter("bias").detach().numpy()
    spare = -matrix.shape[1] % LANES
    return panels(np.pad(matrix, ((0, 0), (0, spare))), np.pad(np.resize(bias, matrix.shape[1]), (0, spare)))


def _padded(maps: Floats) -> Floats:
    padded = np.empty((maps.shape[0] + 2, maps.shape[1] + 2, maps.shape[2]), np.float32)
    padded[1:-1, 1:-1], padded[[0, -1]], padded[:, [0, -1]] = maps, 0, 0
    return padded


def _convolved(source: Floats, weights: Floats, size: int) -> Floats:
    out = np.empty((source.shape[0] + 1 - size, source.shape[1] + 1 - size, len(weights) * LANES), np.float32)
    convolve(out, source, weights, size, 1, False)
    return out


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
