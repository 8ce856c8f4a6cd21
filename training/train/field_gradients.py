"""The radiance field's loss, whose gradient a numba kernel computes on the host as it traces each ray."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from numba import njit
from torch import Tensor

from renderer.models.belief import marching
from renderer.models.belief.field import RadianceField
from renderer.models.belief.marching import Floats, Grids, Lattice, Point, corner_of
from renderer.threads import single

_ERROR_FLOOR = 0.002  # a larger squared error counts by its root, so that a passing monster leaves no stain
_SPREAD_COST, _OWN_COLOUR = 0.04, 0.2  # the weights of the two priors, at full hardness
_FULL_GRADIENT_FROM = 3.0  # voxels; what is nearer to the eye is sampled more often, and would grow floaters


class Rays(NamedTuple):
    eyes: Floats
    sights: Floats
    jitters: Floats
    colours: Floats
    # From 0 to 1. Each sample is asked to have the ray's own colour and depth, which draws fog into surfaces. Asked
    # from the start, they would set in the wrong places.
    hardness: float


def field_loss(field: RadianceField, rays: Rays) -> Tensor:
    return _FieldLoss.apply(field.grids(), rays, *field.parameters())


@torch.no_grad()
def prune(field: RadianceField, batches: Iterable[Rays]) -> None:
    """Levels the dense entries that none of these rays reads. They hold the first steps' noise, which packs badly."""
    grids = field.grids()
    gradients = _zeros_like(grids)
    for rays in batches:
        _accumulate(gradients, grids, rays)
    is_empty = np.ones(field.shape, bool)
    for corner in np.ndindex(2, 2, 2):  # an entry is a corner of eight voxels
        is_empty &= np.roll(grids.clearance > 0, corner, (0, 1, 2))
    is_unread = gradients.colour[:, 0] == 0
    density = np.where(is_empty.ravel(), -1, np.where(is_unread, grids.density.round().clip(-1, 0), grids.density))
    field.density.copy_(torch.from_numpy(density))
    field.colour[torch.from_numpy(is_unread)] = 0


def _zeros_like(grids: Grids) -> Grids:
    density, colour, middle, fine = map(np.zeros_like, grids[:4])
    return Grids(density, colour, middle, fine, grids.clearance)


class _FieldLoss(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, grids: Grids, rays: Rays, *weights: Tensor) -> Tensor:
        loss = _accumulate(gradients := _zeros_like(grids), grids, rays)
        context.gradients = [torch.from_numpy(each).to(weights[0].device) for each in gradients[:4]]
        return weights[0].new_tensor(loss)

    @staticmethod
    def backward(context: Any, *scale: Tensor) -> tuple[Tensor | None, ...]:
        gradients = vars(context).pop("gradients")  # torch would copy any that are still held here
        return None, None, *(each.mul_(scale[0]) for each in gradients)


@njit(cache=True, fastmath=True, error_model="numpy")
def _accumulate(gradients: Grids, grids: Grids, rays: Rays) -> float:
    """Returns the mean error of the rays' colours. The gradients are of that and of the priors."""
    samples, ray = np.empty((marching.MAX_SAMPLES, marching.SAMPLE_SIZE), np.float32), np.empty(6, np.float32)
    own_share, total = _OWN_COLOUR * rays.hardness, 0.0
    slope, slopes = np.empty(3), np.empty(3)
    for number in range(len(rays.eyes)):
        marching.aim(ray, rays.eyes[number], rays.sights[number])
        count, true = marching.trace(samples, grids, ray, rays.jitters[number], 1.0), rays.colours[number]
        drawn = marching.composite(samples, count)
        error = _error(drawn[0] - true[0], drawn[1] - true[1], drawn[2] - true[2])
        total += error
        for channel in range(3):
            slope[channel] = (1 - own_share) * (drawn[channel] - true[channel]) / error
        behind = 0.0  # what the loss would be if the ray began after this sample
        for at in range(count - 1, -1, -1):
            depth, alpha = samples[at, marching.DEPTH], samples[at, marching.ALPHA]
            transmittance = samples[at, marching.TRANSMITTANCE]
            red, green, blue = samples[at, marching.RED], samples[at, marching.GREEN], samples[at, marching.BLUE]
            own_error = _error(red - true[0], green - true[1], blue - true[2])
            cost = own_share * own_error + slope[0] * red + slope[1] * green + slope[2] * blue
            cost += _SPREAD_COST * rays.hardness**2 * min(abs(depth / drawn[3] - 1), 1)
            behind = cost if at == count - 1 else behind
            denser = transmittance * (1 - alpha) * samples[at, marching.THICKNESS] * (cost - behind)
            behind = alpha * cost + (1 - alpha) * behind
            for channel in range(3):
                colour = samples[at, marching.RED + channel]
                slopes[channel] = slope[channel] + own_share * (colour - true[channel]) / own_error
                slopes[channel] *= 2 * max(colour * (1 - colour), 0) ** 1.5 * transmittance * alpha / len(rays.eyes)
            denser *= min(depth / _FULL_GRADIENT_FROM, 1) / len(rays.eyes)
            _add_sample(gradients, samples[at], ray, denser, (slopes[0], slopes[1], slopes[2]))
    return total / len(rays.eyes)


@njit(cache=True, fastmath=True)
def _error(red: float, green: float, blue: float) -> float:
    return math.sqrt(red * red + green * green + blue * blue + _ERROR_FLOOR)


@njit(cache=True, fastmath=True, forceinline=True)
def _add_sample(gradients: Grids, sample: Floats, ray: Floats, denser: float, slopes: Point) -> None:
    """`denser` and `slopes` are the loss's derivatives by the sample's log density and by its colour's logits."""
    dense, middle, fine = marching.lattices(gradients)
    depth, share, (red, green, blue) = sample[marching.DEPTH], sample[marching.MIDDLE], slopes
    point, light = (ray[0] + depth * ray[3], ray[1] + depth * ray[4], ray[2] + depth * ray[5]), red + green + blue
    _add_one(gradients.density, point, dense, marching.GAIN * denser)
    _add_four(gradients.colour, point, dense, (light, red, blue, light * sample[marching.NEARNESS]))
    _add_four(
        gradients.middle, point, middle, (share * light, share * red, share * blue, marching.MIDDLE_DENSITY * denser)
    )
    if sample[marching.FINE]:
        _add_one(gradients.fine, point, fine, light * sample[marching.FINE])


@njit(cache=True, fastmath=True, forceinline=True)
def _add_one(table: Floats, point: Point, lattice: Lattice, value: float) -> None:
    for corner in range(8):
        index, weight = corner_of(point, lattice, corner)
        table[index] += weight * single(value)


@njit(cache=True, fastmath=True, forceinline=True)
def _add_four(table: Floats, point: Point, lattice: Lattice, values: marching.Four) -> None:
    for corner in range(8):
        index, weight = corner_of(point, lattice, corner)
        for channel in range(4):
            table[index, channel] += weight * single(values[channel])
