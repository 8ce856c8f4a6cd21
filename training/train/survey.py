"""Fills in the ground from where the recorded players walked, and from where the radiance field has empty space."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage

from renderer.models.belief.field import RadianceField
from renderer.models.belief.ground import MAX_ROOM, Ground
from renderer.models.belief.marching import FOG, GAIN
from training.train.walks import Walks

# A gap between walked squares is walkable if it is narrower than twice the first, since a wall would leave a wider one.
# So is one up to twice the second, where the field is empty for a player's radius around.
_SURE_GAP, _GAP, _RADIUS = 14.0, 96.0, 16.0  # map units
_SOLID, _UNDER_EYE = -1.0, 8.0  # a log density; how far below the eye it is measured
_ALONG_A_STEP = 6  # points, so that a run leaves an unbroken line
_SMOOTHED_SQUARES = 5  # the eye bobs, and lifts take it up and down


def survey(ground: Ground, field: RadianceField, walks: Walks) -> None:
    shape, square = ground.values.shape[1:], ground.square
    eyes = walks.poses[:, :3]
    moves = np.diff(eyes, axis=0, prepend=eyes[:1]) * ~walks.starts_shot[:, None]
    eyes = np.concatenate([eyes - moves * each / _ALONG_A_STEP for each in range(_ALONG_A_STEP)])
    squares = np.ravel_multi_index(np.rint((eyes[:, :2] - ground.origin) / square).astype(int).T, shape, "clip")
    heights, walked = np.zeros(shape), np.zeros(shape, bool)
    order = np.lexsort([eyes[:, 2], squares])
    met, firsts, counts = np.unique(squares[order], return_index=True, return_counts=True)
    heights.flat[met], walked.flat[met] = eyes[order[firsts + counts // 2], 2], True  # each square's median
    away, nearest = ndimage.distance_transform_edt(~walked, square, return_indices=True)
    heights = ndimage.median_filter(heights[*nearest], _SMOOTHED_SQUARES)

    places = np.stack([*np.indices(shape) * square, heights - _UNDER_EYE - field.origin[2]]) / field.voxel
    is_empty = (
        FOG + GAIN * ndimage.map_coordinates(field.grids().density.reshape(field.shape), places, order=1) < _SOLID
    )
    has_room = _depth_within(is_empty, square) > _RADIUS
    sure, likely = (_depth_within(away <= gap, square) > gap for gap in (_SURE_GAP, _GAP))
    walkable = walked | sure | likely & has_room
    parts = ndimage.label(walkable)[0]
    walkable = np.isin(parts, parts[walked])
    room = (_depth_within(walkable, square) - square / 2 - _depth_within(~walkable, square)) + square * ~walkable
    values = np.stack([room.clip(-MAX_ROOM, MAX_ROOM), np.where(room > -2 * MAX_ROOM, heights, 0)])
    ground.values.copy_(torch.from_numpy(values))


def _depth_within(mask: NDArray[np.bool_], square: float) -> NDArray[np.float64]:
    """How far each square of a mask is from the nearest one outside it."""
    return ndimage.distance_transform_edt(mask, square)
