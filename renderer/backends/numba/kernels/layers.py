"""The U-Net's layers. Features are (height, width, channels), and weights are laid out by `panels`."""

import numpy as np
from numba import njit, prange

from renderer.backends.numba.kernels.matmul import Floats, Operands, multiply, operand_for

_SATURATED = np.float32(20)


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def sigmoid(value: np.float32) -> np.float32:
    """exp(x) is exp(x / 32) squared five times. Unlike a call of exp, that becomes vector instructions."""
    x = min(max(value, -_SATURATED), _SATURATED) * np.float32(-1 / 32)
    power = np.float32(1 / 6) + x * (np.float32(1 / 24) + x * np.float32(1 / 120))
    power = np.float32(1) + x * (np.float32(1) + x * (np.float32(1 / 2) + x * power))
    for _ in range(5):
        power *= power
    return np.float32(1) / (np.float32(1) + power)


@njit(cache=True, parallel=True)
def convolve(out: Floats, source: Operands, weights: Floats, size: int, stride: int, adds: bool) -> None:
    """`source` holds its own padding."""
    inputs = source.shape[2]
    line = source.shape[1] * inputs
    for y in prange(len(out)):
        at = stride * np.intp(y) * line, stride * inputs
        multiply(out[y], adds, source, at, (size, size * inputs, line), weights)


@njit(cache=True, fastmath=True, error_model="numpy", parallel=True)
def activate(padded: Operands, features: Floats, scale: Floats, shift: Floats) -> None:
    """SiLU, into the inside of `padded`. `scale` and `shift` are a row long, so that the loop fills its vectors."""
    for y in prange(len(features)):
        _activate_row(padded[y + 1].reshape(-1)[features.shape[2] :], features[y].reshape(-1), scale, shift)


@njit(cache=True, fastmath=True, error_model="numpy")
def _activate_row(out: Operands, row: Floats, scale: Floats, shift: Floats) -> None:
    for index in range(len(row)):
        value = row[index] * (scale[index] + np.float32(1)) + shift[index]
        out[index] = operand_for(out, value * sigmoid(value))  # type: ignore[call-arg]


@njit(cache=True, parallel=True)
def rectify(out: Operands, features: Floats, slope: float) -> None:
    """A leaky ReLU, into the middle of `out`. A slope of 1 only copies."""
    margin = (len(out) - len(features)) // 2
    for y in prange(len(features)):
        row = out[np.intp(y) + margin].reshape(-1)[margin * features.shape[2] :]
        leaky_relu(row, features[y].reshape(-1), np.float32(slope))


@njit(cache=True, fastmath=True)
def leaky_relu(out: Operands, values: Floats, slope: np.float32) -> None:
    for index in range(len(values)):
        out[index] = operand_for(out, max(values[index], slope * values[index]))  # type: ignore[call-arg]


@njit(cache=True)
def add_doubled(features: Floats, coarse: Floats) -> None:
    for y in range(features.shape[0]):
        for x in range(features.shape[1]):
            for channel in range(features.shape[2]):
                features[y, x, channel] += coarse[np.uintp(y >> 1), np.uintp(x >> 1), channel]


@njit(cache=True, fastmath=True, error_model="numpy")
def dense(values: Floats, weights: Floats, bias: Floats, activates: bool) -> Floats:
    out = np.empty_like(bias)
    for row in range(len(out)):
        total = bias[row]
        for column in range(len(values)):
            total += weights[row, column] * values[column]
        out[row] = total * sigmoid(total) if activates else total
    return out
