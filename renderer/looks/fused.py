"""`LookBranch.forward` as one kernel for the CPU, which takes a row through every layer while it is in the cache."""

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from renderer.backends.numba.kernels.matmul import LANES, Floats, multiply, panels
from renderer.looks.hints import COLOUR, HINTS, LAMPLIGHT, MIRRORED, TINT
from renderer.threads import follow_torch, signed

_f = np.float32
_ROWS = 8  # that share one set of scratch arrays


def draw_fused(hints: NDArray[np.uint8], around: Floats, weights: list[Floats]) -> NDArray[np.uint8]:
    """`around` is (channels, height, width). Each layer's last row is its bias."""
    padded = [np.pad(layer, ((0, 0), (0, -layer.shape[1] % LANES))) for layer in weights]
    first, second, last = (panels(layer[:-1], layer[-1]) for layer in padded)
    out = np.empty((*hints.shape[:2], 3), np.uint8)
    follow_torch()
    _draw(out, hints, around, first, second, last)
    return out


@njit(cache=True, parallel=True)
def _draw(
    out: NDArray[np.uint8], hints: NDArray[np.uint8], around: Floats, first: Floats, second: Floats, last: Floats
) -> None:
    for band in prange(len(out) // _ROWS):
        _draw_band(out, hints, around, signed(band) * _ROWS, first, second, last)


@njit(cache=True, fastmath=True, error_model="numpy")
def _draw_band(
    out: NDArray[np.uint8],
    hints: NDArray[np.uint8],
    around: Floats,
    top: int,
    first: Floats,
    second: Floats,
    last: Floats,
) -> None:
    width = out.shape[1]
    inputs, written = np.empty((width, HINTS + len(around)), _f), np.empty((width, LANES), _f)
    early, late = np.empty((width, len(first) * LANES), _f), np.empty((width, len(second) * LANES), _f)
    for y in range(top, top + _ROWS):
        for x in range(width):
            for channel in range(HINTS):
                inputs[x, channel] = hints[y, x, channel] * _f(1 / 255)
            for channel in range(len(around)):
                inputs[x, HINTS + channel] = around[channel, y, x]
        _layer(early, inputs, first, _f(0))
        _layer(late, early, second, _f(0))
        _layer(written, late, last, _f(-1e9))
        for x in range(width):
            given, own = inputs[x], written[x]
            tinting = own[8] * (given[COLOUR] + given[COLOUR + 1] + given[COLOUR + 2])
            for channel in range(3):
                colour = given[COLOUR + channel] * (_f(1) + own[channel]) + own[3 + channel]
                colour += given[MIRRORED + channel] * own[6] + given[LAMPLIGHT + channel] * own[7]
                colour += given[TINT + channel] * tinting
                out[y, x, channel] = min(max(colour * _f(255) + _f(0.5), _f(0)), _f(255))


@njit(cache=True, fastmath=True)
def _layer(out: Floats, source: Floats, weights: Floats, least: np.float32) -> None:
    multiply(out, False, source, (0, source.shape[1]), (1, source.shape[1], 0), weights)
    flat = out.reshape(-1)
    for index in range(len(flat)):
        flat[index] = max(flat[index], least)
