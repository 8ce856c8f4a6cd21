"""A radiance field of the home map, learned from recorded frames and where each was seen from.

A pose is x, y, the eye's height, and the heading in radians. A colour is the square root of one from 0 to 1, so that a
dark room counts as much as a bright one.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from logic.world.camera import CENTRE_X, CENTRE_Y, FOCAL_X, FOCAL_Y, VIEW_HEIGHT, WIDTH
from renderer.conditions.history import Frame
from renderer.models.belief.marching import EMPTY, FOG, GAIN, Floats, Grids, render, render_some
from renderer.threads import follow_torch

PIXEL = 4  # of a frame, along the side of one of the field's
SKETCH_ROWS, SKETCH_COLUMNS = VIEW_HEIGHT // PIXEL, WIDTH // PIXEL
_MAX_CLEARANCE = 4


def sights(pixel: int) -> Floats:
    """(rows, columns, 3): the line of sight through each square of the view, ahead, to the right, and up."""
    down, across = (np.indices((VIEW_HEIGHT // pixel, WIDTH // pixel)) + 0.5) * pixel
    return np.stack([np.ones_like(down), (across - CENTRE_X) / FOCAL_X, (CENTRE_Y - down) / FOCAL_Y], 2, dtype="f4")


SIGHTS = sights(PIXEL)
# Where no weapon is drawn. The chainsaw is held to the right.
IS_SCENERY = (SIGHTS[..., 2] > -0.1) | (SIGHTS[..., 1] < -0.3) | (SIGHTS[..., 1] > 0.3 + 0.5 * (SIGHTS[..., 2] < -0.14))


def shrink(frame: Frame) -> NDArray[np.uint8]:
    """A frame, or some rows of one, at the field's size."""
    image = torch.from_numpy(frame.astype(np.float32)).permute(2, 0, 1)[None]
    return nn.functional.avg_pool2d(image, PIXEL)[0].permute(1, 2, 0).round().byte().numpy()


def to_colours(pixels: NDArray[np.uint8] | Floats) -> Floats:
    return np.sqrt(pixels / np.float32(255))


class RadianceField(nn.Module):
    """A box of `shape` voxels, each `voxel` map units wide, from the corner `origin`. It starts as a thin grey fog."""

    def __init__(self, origin: Sequence[float], voxel: float, shape: Sequence[int], table_bits: int) -> None:
        super().__init__()
        self.origin, self.voxel, self.shape = np.array(origin), voxel, tuple(shape)
        sizes = (math.prod(shape),), (math.prod(shape), 4), (1 << table_bits, 4), (2 << table_bits,)
        self.density, self.colour, self.middle, self.fine = (nn.Parameter(torch.zeros(size)) for size in sizes)

    def grids(self) -> Grids:
        """The weights as the kernels take them. Take them again when the weights have changed."""
        density, colour, middle, fine = (each.detach().cpu().numpy() for each in self.parameters())
        is_near = density.reshape(self.shape) > (EMPTY - FOG) / GAIN
        is_near = _grown(is_near, both_ways=False)  # a voxel lies between eight entries
        clearance = np.zeros(self.shape, np.uint8)
        for _ in range(_MAX_CLEARANCE):
            clearance += ~is_near
            is_near = _grown(is_near, both_ways=True)
        return Grids(density, colour, middle, fine, clearance)

    def eyes(self, poses: NDArray[np.float64]) -> Floats:
        """(poses, 5), as the kernels take them. They check no bounds, so each eye is kept inside the grid."""
        points = np.nan_to_num((poses[:, :3] - self.origin) / self.voxel).clip(1, np.subtract(self.shape, 2))
        return np.hstack([points, np.cos(poses[:, 3:]), np.sin(poses[:, 3:])], dtype="f4")

    def render(
        self, grids: Grids, poses: NDArray[np.float64], sights: Floats = SIGHTS, spread: float = 1, threads: bool = True
    ) -> Floats:
        """For each pose and line of sight: a colour, and a depth in map units."""
        out = np.empty((len(poses), *sights.shape[:-1], 4), np.float32)
        given = out.reshape(-1, 4), grids, self.eyes(poses), sights.reshape(-1, 3), float(spread)
        if threads:
            follow_torch()
            render(*given)
        else:
            render_some(*given, 0, len(given[0]))
        out[..., 3] *= self.voxel
        return out


def _grown(mask: NDArray[np.bool_], both_ways: bool) -> NDArray[np.bool_]:
    """By one voxel along each axis: towards its start, or both ways."""
    mask = mask.copy()
    for axis in range(3):
        own = np.moveaxis(mask, axis, 0)
        own[:-1] |= own[1:]
        if both_ways:
            own[1:] |= own[:-1]
    return mask
