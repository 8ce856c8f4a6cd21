"""The two stages at full resolution: from pixels to patches, and back. Both read the conditions as bytes."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, prange, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from logic.world.camera import HEIGHT, WIDTH
from renderer.backends.numba.kernels.layers import sigmoid
from renderer.backends.numba.kernels.matmul import PIXELS, Floats, Operands, multiply, operand_for
from renderer.conditions.pixel_fields import STANDARD
from renderer.models.blend.blending import COLOURS, CONTROLS, PATCH, SOURCES
from renderer.threads import signed

CHANNELS = STANDARD.channels
_PATCHES, _PLANES = WIDTH // PATCH, CONTROLS + 3
_WORDS = (CHANNELS + 3) // 4


@njit(cache=True, parallel=True)
def read_patches(
    features: Floats,
    pixels: NDArray[np.uint8],
    like: Operands,
    weights: Floats,
    noisy: Floats,
    clarity: float,
    noise_weights: Floats,
) -> None:
    """`like` has the type of the weights' operands. A byte is exact in either."""
    for band in prange(HEIGHT // PATCH):
        _read_band(
            features[band], signed(band) * PATCH, pixels, like, weights, noisy, np.float32(clarity), noise_weights
        )


@njit(cache=True, parallel=True)
def write_image(
    image: Floats,
    features: Floats,
    weights: Floats,
    pixels: NDArray[np.uint8],
    mix: Floats,
    noisy: Floats,
    prior_logit: float,
) -> None:
    """The blend, and its mean with the noisy frame, whose share is sigmoid(4 * the log-variance + `prior_logit`)."""
    for band in prange(HEIGHT // PATCH):
        _write_band(image, signed(band) * PATCH, features[band], weights, pixels, mix, noisy, np.float32(prior_logit))


@njit(cache=True)
def to_frame(frame: NDArray[np.uint8], image: Floats) -> None:
    out, red, green, blue = frame.reshape(-1), image[0].reshape(-1), image[1].reshape(-1), image[2].reshape(-1)
    for index in range(len(red)):
        out[3 * index] = _level(red[index])
        out[3 * index + 1] = _level(green[index])
        out[3 * index + 2] = _level(blue[index])


@njit(cache=True, fastmath=True, inline="always")
def _level(value: np.float32) -> np.uint8:
    return np.uint8(np.int32(min(max(value * np.float32(127.5) + np.float32(128), np.float32(0)), np.float32(255))))


@njit(cache=True, fastmath=True)
def _read_band(
    out: Floats,
    top: int,
    pixels: NDArray[np.uint8],
    like: Operands,
    weights: Floats,
    noisy: Floats,
    clarity: np.float32,
    noise_weights: Floats,
) -> None:
    run, given = PATCH * pixels.shape[2], pixels.reshape(-1)
    values, noise = np.empty((PATCH, PIXELS * run), like.dtype), np.empty((3 * PATCH, WIDTH), np.float32)
    for first in range(0, _PATCHES, PIXELS):
        for row in range(PATCH):
            start = np.uintp(((top + row) * _PATCHES + first) * run)  # unsigned, or numba tests each for wrapping
            for index in range(np.uintp(PIXELS * run)):
                values[row, index] = operand_for(like, np.float32(np.int32(given[start + index])))  # type: ignore[call-arg]
        multiply(out[first : first + PIXELS], False, values, (0, run), (PATCH, run, PIXELS * run), weights)
    for row in range(3 * PATCH):
        for x in range(WIDTH):
            noise[row, x] = clarity * noisy[row // PATCH, top + row % PATCH, x]
    multiply(out, True, noise, (0, PATCH), (3 * PATCH, PATCH, WIDTH), noise_weights)


@njit(cache=True, fastmath=True, error_model="numpy")
def _write_band(
    image: Floats,
    top: int,
    features: Floats,
    weights: Floats,
    pixels: NDArray[np.uint8],
    mix: Floats,
    noisy: Floats,
    prior_logit: np.float32,
) -> None:
    written, words = np.empty((_PATCHES, _PLANES * PATCH**2), np.float32), np.empty((_WORDS, WIDTH), np.int32)
    multiply(written, False, features, (0, features.shape[1]), (1, features.shape[1], 0), weights)
    planes = np.empty((COLOURS + _PLANES, WIDTH), np.float32)
    # A patch's row of four floats is moved as one number.
    written_rows, plane_rows = written.view(np.complex128), planes.view(np.complex128)
    for y in range(top, top + PATCH):
        planes[:COLOURS].fill(0)
        for plane in range(_PLANES):
            for patch in range(_PATCHES):
                plane_rows[COLOURS + plane, patch] = written_rows[patch, plane * PATCH + y % PATCH]
        _add_mixed(planes, words, pixels[y], mix)
        for x in range(WIDTH):
            planes[COLOURS + SOURCES, x] = sigmoid(np.float32(4) * planes[COLOURS + SOURCES, x] + prior_logit)
        for colour in range(3):
            for x in range(WIDTH):
                own = np.float32(0.25) * planes[COLOURS + CONTROLS + colour, x] - np.float32(1)
                for source in range(SOURCES):
                    own += np.float32(2) * planes[COLOURS + source, x] * planes[3 * source + colour, x]
                image[colour, y, x] = own + planes[COLOURS + SOURCES, x] * (noisy[colour, y, x] - own)


@njit(cache=True, fastmath=True)
def _add_mixed(planes: Floats, words: NDArray[np.int32], row: NDArray[np.uint8], mix: Floats) -> None:
    """Turns a row's channels into planes four bytes at a time, and skips the mix's many zeros."""
    step = row.shape[1]
    for x in range(WIDTH):
        for word in range(_WORDS):
            words[word, x] = _word_at(row, x * step + min(4 * word, CHANNELS - 4))  # type: ignore[call-arg]
    for plane in range(len(mix)):
        constant = mix[plane, CHANNELS]
        for x in range(WIDTH):
            planes[plane, x] += constant
        for channel in range(CHANNELS):
            if mix[plane, channel] != 0:
                word = channel // 4
                mask = np.uint32(255 << 8 * (channel - min(4 * word, CHANNELS - 4)))
                # The byte is left where it lies in its word, and the weight is divided instead.
                weight = mix[plane, channel] / np.float32(mask)
                for x in range(WIDTH):
                    planes[plane, x] += weight * np.float32(np.uint32(np.uint32(words[word, x]) & mask))


@intrinsic
def _word_at(_: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        first = builder.gep(context.make_array(array)(context, builder, given[0]).data, [given[1]])
        return builder.load(builder.bitcast(first, ir.IntType(32).as_pointer()), align=1)

    return types.int32(array, types.intp), generate
