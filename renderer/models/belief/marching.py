"""Volume rendering of the radiance field, as numba kernels. Lengths are in voxels.

Dense grids hold density and colour, as in DVGO (Sun et al. 2022). Two hashed tables add detail, as in Instant NGP.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from renderer.threads import signed, single

Floats = NDArray[np.float32]
Point = tuple[float, float, float]
Four = tuple[float, float, float, float]
Lattice = tuple[float, int, int, int]  # entries to a voxel; the strides along x and y; a mask for the index

GAIN, FOG, EMPTY = 8.0, -2.7, -4.2  # a log density is FOG + GAIN * entry, and one below EMPTY is skipped
MAX_SAMPLES = 384
# A sample's numbers. The last three are what the middle and the fine table, and nearness, count for in its colour.
DEPTH, TRANSMITTANCE, ALPHA, THICKNESS, RED, GREEN, BLUE, MIDDLE, FINE, NEARNESS, SAMPLE_SIZE = range(11)
MIDDLE_DENSITY = 2.0
_NEAREST, _STEP_A_DEPTH, _LEAST_STEP, _MOST_STEP = 0.6, 0.05, 0.2, 0.5
_OPAQUE, _FAINT = 0.02, 0.03  # a ray ends at this transmittance; a sample of less weight gets no fine detail
_MIDDLE_REACH, _FINE_REACH = 26.0, 15.0  # beyond these depths a table's entries are smaller than a pixel
_BRIGHTEST_WITHIN = 3.3  # Doom's light grows as a surface comes nearer, until it is this near
_RAYS_A_TASK = 40


class Grids(NamedTuple):
    """The dense two are flattened from the shape of `clearance`. The tables' lengths are powers of two."""

    density: Floats  # (voxels,)
    colour: Floats  # (voxels, 4): brightness, redness, blueness, and how much brighter it is from near by
    middle: Floats  # (entries, 4): brightness, redness, blueness and density
    fine: Floats  # (entries,): brightness
    clearance: NDArray[np.uint8]  # (x, y, z): voxels to the nearest one that is not empty


@njit(cache=True)
def lattices(grids: Grids) -> tuple[Lattice, Lattice, Lattice]:
    """Those of the dense grids, the middle table and the fine one."""
    _, across, high = grids.clearance.shape
    return (
        (1.0, across * high, high, -1),
        (16 / 7, 2654435761, 805459861, len(grids.middle) - 1),
        (16 / 3, 2654435761, 805459861, len(grids.fine) - 1),
    )


@njit(cache=True, fastmath=True)
def corner_of(point: Point, lattice: Lattice, corner: int) -> tuple[np.uint64, float]:
    """One of the eight entries around a point, and its trilinear weight."""
    scale, one = single(lattice[0]), single(1)
    x, y, z = point[0] * scale, point[1] * scale, point[2] * scale
    i, j, k = int(x), int(y), int(z)
    x, y, z = x - single(i), y - single(j), z - single(k)
    index = (i + (corner >> 2)) * lattice[1] + (j + (corner >> 1 & 1)) * lattice[2] + k + (corner & 1)
    weight = (x if corner & 4 else one - x) * (y if corner & 2 else one - y) * (z if corner & 1 else one - z)
    return np.uint64(index & lattice[3]), weight


@njit(cache=True, fastmath=True)
def _one_at(table: Floats, point: Point, lattice: Lattice) -> float:
    total = single(0)
    for corner in range(8):
        index, weight = corner_of(point, lattice, corner)
        total += weight * table[index]
    return total


@njit(cache=True, fastmath=True)
def _four_at(table: Floats, point: Point, lattice: Lattice) -> Four:
    a = b = c = d = single(0)
    for corner in range(8):
        at, weight = corner_of(point, lattice, corner)
        a, b, c, d = (
            a + weight * table[at, 0],
            b + weight * table[at, 1],
            c + weight * table[at, 2],
            d + weight * table[at, 3],
        )
    return a, b, c, d


@njit(cache=True, fastmath=True, error_model="numpy")
def _squashed(value: float) -> float:
    """From 0 to 1, like a sigmoid, which would cost an exponential."""
    return single(0.5) + value / single(math.sqrt(single(16) + single(4) * value * value))


@njit(cache=True, fastmath=True, error_model="numpy")
def _slowness(way: float) -> float:
    return single(1) / (way if abs(way) > single(1e-6) else single(1e-6))


@njit(cache=True, fastmath=True)
def _leaves(middle: float, slowness: float, half: float) -> float:
    """How far a ray goes before it leaves a slab, whose `middle` is measured from the ray's start."""
    return middle * slowness + half * abs(slowness)


@njit(cache=True, fastmath=True, error_model="numpy")
def trace(samples: Floats, grids: Grids, ray: Floats, jitter: float, spread: float) -> int:
    """Fills `samples` along a ray, which is a point in the grid and a way, and returns their count.

    `jitter` is the share of a step at which sampling begins. `spread` is the pixel's size, where 1 is training's.
    The grid's faces are opaque, and so take the sky.
    """
    density, colour, middle, fine, clearance = grids
    (dense, of_middle, of_fine), (long, across, high), one = lattices(grids), clearance.shape, single(1)
    x, y, z, dx, dy, dz = ray[0], ray[1], ray[2], ray[3], ray[4], ray[5]
    slow_x, slow_y, slow_z, half, far = _slowness(dx), _slowness(dy), _slowness(dz), single(0.5), single(1e9)
    for start, slowness, size in ((x, slow_x, long), (y, slow_y, across), (z, slow_z, high)):
        far = min(far, _leaves(half * single(size - 1) - start, slowness, half * single(size - 1.02)))
    length, jitter = single(math.sqrt(dx * dx + dy * dy + dz * dz)), single(0.02 + jitter)
    depth, transmittance, count = single(_NEAREST + _LEAST_STEP * jitter), one, 0
    while transmittance > _OPAQUE:
        step = min(max(single(_STEP_A_DEPTH) * depth, single(_LEAST_STEP)), single(_MOST_STEP))
        is_last, depth = depth >= far or count == MAX_SAMPLES - 1, min(depth, far)
        point = x + depth * dx, y + depth * dy, z + depth * dz
        i, j, k = int(point[0]), int(point[1]), int(point[2])
        clear = signed(clearance[np.uint64(i), np.uint64(j), np.uint64(k)])
        if clear > 0 and not is_last:
            reach = single(clear) - half
            out = min(_leaves(single(i) + half - x, slow_x, reach), _leaves(single(j) + half - y, slow_y, reach))
            depth = max(min(out, _leaves(single(k) + half - z, slow_z, reach)), depth) + jitter * step
            continue
        log_density = single(FOG) + single(GAIN) * _one_at(density, point, dense)
        if log_density > EMPTY or is_last:
            light, red, blue, nearer = _four_at(colour, point, dense)
            detail, size = _four_at(middle, point, of_middle), depth * single(spread)
            thickness = (
                single(math.exp(min(log_density + single(MIDDLE_DENSITY) * detail[3], single(4)))) * step * length
            )
            alpha = one if is_last else one - single(math.exp(-thickness))
            share = min(single(_MIDDLE_REACH) / size, one)
            fine_share = min(single(_FINE_REACH) / size - single(0.7), one)
            fine_share = fine_share if fine_share > 0 and alpha * transmittance > _FAINT else single(0)
            nearness = min(single(_BRIGHTEST_WITHIN) / depth, one) - single(0.3)
            light += share * detail[0] + (nearer + single(0.5)) * nearness - single(0.3)
            if fine_share:
                light += fine_share * _one_at(fine, point, of_fine)
            samples[count, DEPTH], samples[count, TRANSMITTANCE], samples[count, ALPHA] = depth, transmittance, alpha
            samples[count, THICKNESS] = 0 if is_last else thickness
            samples[count, RED] = _squashed(light + red + share * detail[1])
            samples[count, GREEN] = _squashed(light)
            samples[count, BLUE] = _squashed(light + blue + share * detail[2])
            samples[count, MIDDLE], samples[count, FINE], samples[count, NEARNESS] = share, fine_share, nearness
            count, transmittance = count + 1, transmittance * (one - alpha)
        depth += step
    return count


@njit(cache=True, fastmath=True, error_model="numpy")
def composite(samples: Floats, count: int) -> Four:
    """A ray's red, green, blue and depth."""
    red = green = blue = depth = total = single(0)
    for at in range(count):
        weight = samples[at, TRANSMITTANCE] * samples[at, ALPHA]
        red, green = red + weight * samples[at, RED], green + weight * samples[at, GREEN]
        blue, depth, total = blue + weight * samples[at, BLUE], depth + weight * samples[at, DEPTH], total + weight
    return red / total, green / total, blue / total, depth / total


@njit(cache=True, fastmath=True)
def aim(ray: Floats, eye: Floats, sight: Floats) -> None:
    """`eye` is a point, and the cosine and sine of its heading. `sight` is ahead, to the right, and up."""
    ray[0], ray[1], ray[2], ray[5] = eye[0], eye[1], eye[2], sight[2]
    ray[3], ray[4] = sight[0] * eye[3] + sight[1] * eye[4], sight[0] * eye[4] - sight[1] * eye[3]


@njit(cache=True, parallel=True)
def render(out: Floats, grids: Grids, eyes: Floats, sights: Floats, spread: float) -> None:
    """`out` is (eyes * sights, 4)."""
    tasks = -(-len(out) // _RAYS_A_TASK)
    for number in prange(tasks):
        # Threads take halves of the range, and the floor costs less than the horizon, so the tasks are dealt out.
        task = 2 * signed(number) if 2 * number < tasks else 2 * (tasks - signed(number)) - 1
        render_some(out, grids, eyes, sights, spread, task * _RAYS_A_TASK, _RAYS_A_TASK)


@njit(cache=True, nogil=True)
def render_some(out: Floats, grids: Grids, eyes: Floats, sights: Floats, spread: float, first: int, count: int) -> None:
    """On the calling thread alone, so that another may be drawing meanwhile."""
    samples, ray = np.empty((MAX_SAMPLES, SAMPLE_SIZE), np.float32), np.empty(6, np.float32)
    for at in range(first, min(first + count, len(out))):
        aim(ray, eyes[at // len(sights)], sights[at % len(sights)])
        out[at, 0], out[at, 1], out[at, 2], out[at, 3] = composite(samples, trace(samples, grids, ray, 0.5, spread))
