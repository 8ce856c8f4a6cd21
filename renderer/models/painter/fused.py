"""The painter's pixel network as numba kernels, for a CPU. Pixels go through every layer while in the cache."""

import math
from typing import NamedTuple

import numpy as np
import torch
from numba import njit, prange
from numpy.typing import NDArray
from torch import Tensor

from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from renderer.backends.numba.kernels.layers import leaky_relu, sigmoid
from renderer.backends.numba.kernels.matmul import LANES, OPERAND, Floats, Operands, multiply, operand_for, panels
from renderer.buffers import Buffers
from renderer.conditions.spec import ON, Conditions
from renderer.gbuffer.pixels import SHADES, GBuffer, PixelClass
from renderer.models.painter.conditions import CLASS_STEP, SPEC, noise_bank
from renderer.models.painter.layout import (
    BEHIND_CELL,
    BEHIND_SHADE,
    CELL_AT,
    NOISE,
    NOISE_BANK,
    PLACE,
    POSITION,
    Layout,
    locate_row,
)
from renderer.models.painter.materials import Decoded, Materials
from renderer.models.painter.network import OUTPUTS, PIXEL_INPUTS, PRIOR_LOG_VARIANCE, SIGNAL, SLOPE, Painter
from renderer.models.sampling import PURE_NOISE
from renderer.threads import follow_torch, signed

_LIGHT, _NEARNESS, _CLASS, _STYLES = SPEC.starts("light", "nearness", "class", "styles")
_LIT, _REMEMBERED, _REPROJECTED, _TRACKED = SPEC.starts("lit", "remembered", "reprojected", "tracked")
_IMAGES = Buffers((HEIGHT, WIDTH, 3), np.float32)
_SPAN = 80  # pixels at a time, so that their activations stay in the first-level cache
_f = np.float32


class _Weights(NamedTuple):
    gates: Floats
    like: Operands  # it has the type that the features and the activations are multiplied in
    read_features: Floats
    read_inputs: Floats
    middle: Floats
    write: Floats


class _WholeFrame(NamedTuple):
    noise_scale: np.float32
    prior_logit: np.float32  # of the noisy frame's share
    is_steady: np.float32  # 1 if the flash is the last frame's


class FusedPainter:
    """Holds a copy of the weights, laid out for the kernels."""

    def __init__(self, painter: Painter, operand: type = OPERAND) -> None:
        self._painter = painter
        read_inputs = _panels(painter.read_inputs.weight, torch.zeros(painter.config.hidden), np.float32)
        first, *later = (
            _panels(each.weight, each.bias, operand) for each in (painter.read_features, painter.middle, painter.write)
        )
        self._weights = _Weights(
            painter.gates.detach().numpy().copy(), np.zeros(0, operand), first, read_inputs, *later
        )

    @staticmethod
    def fits(painter: Painter) -> bool:
        """True for our own class, on a CPU, at a width that suits the kernels. A subclass would play as its parent."""
        return (
            type(painter) is Painter
            and painter.gates.is_cpu
            and painter.config.hidden % LANES == painter.config.features % 2 == 0
        )

    @staticmethod
    def starting_noise(gbuffer: GBuffer, materials: Materials, offset: int) -> tuple[NDArray[np.int32], Tensor]:
        """Returns each pixel's place, and the noise that is tied to it."""
        places, noise = np.empty((HEIGHT, WIDTH, PLACE), np.int32), _IMAGES.take()
        follow_torch()
        bank = noise_bank(torch.device("cpu")).numpy()
        _start(places, noise, gbuffer.pixels, gbuffer.behind, materials.layout, bank, offset)
        return places, torch.from_numpy(noise)

    def __call__(
        self, noisy: Tensor, sigma: float, conditions: Conditions, places: NDArray[np.int32], materials: Materials
    ) -> Tensor:
        """As the painter, for one whole frame."""
        painter, vector, image = self._painter, torch.from_numpy(conditions.vector[None]), _IMAGES.take()
        bias = painter.embedding(vector.new_full((1,), sigma), vector)[0]
        self._weights.read_inputs[:, 0] = bias.view(-1, LANES).numpy()
        flash = painter.flash(vector)[0].numpy() if conditions["effects"].any() else np.zeros((0, 7), np.float32)
        is_steady = (conditions["effects"] == conditions["previous_effects"]).all()
        whole = _WholeFrame(
            _f((sigma**2 + SIGNAL**2) ** -0.5), _f(PRIOR_LOG_VARIANCE - 2 * math.log(sigma)), _f(is_steady)
        )
        _paint(
            image,
            noisy.numpy(),
            whole,
            conditions.pixels,
            places,
            materials.shared,
            materials.own,
            self._weights,
            flash,
        )
        return torch.from_numpy(image)


def _panels(weight: Tensor, bias: Tensor, operand: type) -> Floats:
    return panels(weight.detach().numpy().T, bias.detach().numpy(), operand)


@njit(cache=True, parallel=True)
def _start(
    places: NDArray[np.int32],
    noise: Floats,
    pixels: NDArray[np.void],
    behind: NDArray[np.void],
    layout: Layout,
    bank: Floats,
    offset: int,
) -> None:
    for y in prange(HEIGHT):
        locate_row(places[y], pixels[y], behind[y], layout)
        for x in range(WIDTH):
            at = np.uintp(places[y, x, NOISE] + offset & NOISE_BANK - 1)
            for channel in range(3):
                noise[y, x, channel] = bank[at, channel] * _f(PURE_NOISE)


@njit(cache=True, parallel=True)
def _paint(
    image: Floats,
    noisy: Floats,
    whole: _WholeFrame,
    pixels: NDArray[np.uint8],
    places: NDArray[np.int32],
    shared: Decoded,
    own: Decoded,
    weights: _Weights,
    flash: Floats,
) -> None:
    for y in prange(HEIGHT):
        own_flash = flash[3:] if signed(y) >= VIEW_HEIGHT else flash[:3]
        _paint_row(image[y], noisy[y], whole, pixels[y], places[y], shared, own, weights, own_flash)


@njit(cache=True)
def _paint_row(
    image: Floats,
    noisy: Floats,
    whole: _WholeFrame,
    pixels: NDArray[np.uint8],
    places: NDArray[np.int32],
    shared: Decoded,
    own: Decoded,
    weights: _Weights,
    flash: Floats,
) -> None:
    width, hidden_width = weights.gates.shape[1], len(weights.middle) * LANES
    features, active = np.empty((_SPAN, width), weights.like.dtype), np.empty((_SPAN, hidden_width), weights.like.dtype)
    inputs, written = np.zeros((_SPAN, PIXEL_INPUTS), np.float32), np.empty((_SPAN, OUTPUTS), np.float32)
    hidden = np.empty((_SPAN, hidden_width), np.float32)
    planes = np.empty((4, _SPAN), np.float32)
    for first in range(0, WIDTH, _SPAN):
        span = slice(first, first + _SPAN)
        _gate_features(features, places[span], shared.features, own.features, weights.gates)
        _read_inputs(inputs, noisy[span], whole.noise_scale, pixels[span], places[span], shared.colours, own.colours)
        multiply(hidden, False, features, (0, width), (1, width, 0), weights.read_features)
        multiply(hidden, True, inputs, (0, PIXEL_INPUTS), (1, PIXEL_INPUTS, 0), weights.read_inputs)
        leaky_relu(active.reshape(-1), hidden.reshape(-1), _f(SLOPE))
        multiply(hidden, True, active, (0, hidden_width), (1, hidden_width, 0), weights.middle)
        leaky_relu(active.reshape(-1), hidden.reshape(-1), _f(SLOPE))
        multiply(written, False, active, (0, hidden_width), (1, hidden_width, 0), weights.write)
        _open_gates(planes, written, whole)
        _compose(image[span], noisy[span], pixels[span], inputs, written, planes, flash)


@njit(cache=True, fastmath=True, error_model="numpy")
def _gate_features(out: Operands, places: NDArray[np.int32], shared: Floats, own: Floats, gates: Floats) -> None:
    for x in range(np.uintp(_SPAN)):
        cell, position = np.uintp(places[x, CELL_AT]), np.uintp(places[x, POSITION])
        if cell < np.uintp(len(shared)):
            for channel in range(gates.shape[1]):
                out[x, channel] = operand_for(out, shared[cell, channel] * gates[position, channel])  # type: ignore[call-arg]
        else:
            cell -= np.uintp(len(shared))
            for channel in range(gates.shape[1]):
                out[x, channel] = operand_for(out, own[cell, channel] * gates[position, channel])  # type: ignore[call-arg]


@njit(cache=True, fastmath=True, error_model="numpy")
def _read_inputs(
    inputs: Floats,
    noisy: Floats,
    scale: np.float32,
    pixels: NDArray[np.uint8],
    places: NDArray[np.int32],
    shared_colours: Floats,
    own_colours: Floats,
) -> None:
    """Each pixel's inputs but for its features, in the order that `Painter.forward` joins them."""
    count = len(shared_colours)
    for x in range(np.uintp(_SPAN)):
        cell, behind, kind = places[x, CELL_AT], places[x, BEHIND_CELL], pixels[x, _CLASS] // CLASS_STEP - 1
        is_clear = (pixels[x, _STYLES] | pixels[x, _STYLES + 1] | pixels[x, _STYLES + 2]) != 0
        behind_light = _f(1) - _f(places[x, BEHIND_SHADE]) * _f(1 / SHADES) if is_clear else _f(0)
        for channel in range(3):
            colour = shared_colours[np.uintp(cell), channel] if cell < count else own_colours[cell - count, channel]
            far = shared_colours[np.uintp(behind), channel] if behind < count else own_colours[behind - count, channel]
            inputs[x, channel], inputs[x, 3 + channel] = noisy[x, channel] * scale, _f(2) * colour - _f(1)
            inputs[x, 8 + channel] = kind == PixelClass.ACTOR + channel
            inputs[x, 11 + channel], inputs[x, 14 + channel] = _share(pixels[x, _STYLES + channel]), far * behind_light
            inputs[x, 17 + channel] = _share(pixels[x, _LIT + channel])
        inputs[x, 6], inputs[x, 7] = (_f(pixels[x, _LIGHT]) + _f(1)) * _f(1 / (ON + 1)), _share(pixels[x, _NEARNESS])
        inputs[x, 20], inputs[x, 21] = _share(pixels[x, _REMEMBERED]), _share(pixels[x, _TRACKED])


@njit(cache=True, fastmath=True, error_model="numpy")
def _open_gates(planes: Floats, written: Floats, whole: _WholeFrame) -> None:
    """The three gates and the noisy frame's share, as four planes, so that their sigmoids fill whole vectors."""
    for x in range(_SPAN):
        planes[0, x], planes[1, x], planes[2, x] = written[x, 6], written[x, 7], written[x, 8]
        planes[3, x] = _f(4) * written[x, 10] + whole.prior_logit
    flat = planes.reshape(-1)
    for index in range(4 * _SPAN):
        flat[index] = sigmoid(flat[index])
    for x in range(_SPAN):
        planes[2, x] *= whole.is_steady


@njit(cache=True, fastmath=True, error_model="numpy")
def _compose(
    image: Floats,
    noisy: Floats,
    pixels: NDArray[np.uint8],
    inputs: Floats,
    written: Floats,
    gates: Floats,
    flash: Floats,
) -> None:
    """The end of `Painter.forward`, from what its last layer wrote."""
    colours = np.empty(6, np.float32)
    for x in range(np.uintp(_SPAN)):
        see_through = gates[0, x] * (inputs[x, 11] + inputs[x, 12] + inputs[x, 13])
        recall, carry = gates[1, x] * _f(0 < pixels[x, _REMEMBERED] < ON), gates[2, x] * inputs[x, 21]
        grain = _f(1) + _f(0.25) * written[x, 9] * inputs[x, 0]
        for channel in range(3):
            unlit = (_f(0.5) * inputs[x, 3 + channel] + _f(0.5) + _f(0.25) * written[x, channel]) * grain
            lit = unlit * inputs[x, 6] + _f(1 / 16) * written[x, 3 + channel]
            lit += see_through * (inputs[x, 14 + channel] - lit)
            colours[channel], colours[3 + channel] = lit + recall * (inputs[x, 17 + channel] - lit), unlit
        for channel in range(3):
            colour = colours[channel]
            if len(flash):
                colour += flash[channel, 6]
                for source in range(6):
                    colour += flash[channel, source] * colours[source]
            colour = _f(2) * (colour + carry * (_share(pixels[x, _REPROJECTED + channel]) - colour)) - _f(1)
            image[x, channel] = colour + gates[3, x] * (noisy[x, channel] - colour)


@njit(cache=True, fastmath=True, inline="always")
def _share(value: np.uint8) -> np.float32:
    return _f(value) * _f(1 / ON)
