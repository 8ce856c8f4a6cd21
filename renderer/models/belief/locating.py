"""Finds where a frame was seen from, by drawing guesses with the radiance field and comparing them with it."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from renderer.models.belief.field import IS_SCENERY, PIXEL, SIGHTS, RadianceField, sights
from renderer.models.belief.ground import Ground
from renderer.models.belief.marching import Floats, Grids

Poses = NDArray[np.float64]
_SHORTLIST = 400  # places
_PLACE_EVERY = 8  # squares of the ground
_HEADINGS, _SLOPES, _PANORAMA_SPREAD = 96, np.linspace(0.32, -0.32, 6), 4.0
_TINT_COST = 0.15  # of the error that is the same all over a frame, which a flash leaves
# Each round keeps the best guesses and improves them: how many, at how many pixels a sample, and in how many steps.
_ROUNDS = ((24, 16, 2), (8, 16, 4), (2, 8, 4))
_NUDGE = np.array([0.5, 0.5, 0.3, 0.003])  # of a pose, for each pixel of a sample, to take differences over
_OUTLIER = 0.01  # a squared error beyond which a sample counts less, as a monster's should
_DAMPING, _OVERSHOOT = 0.02, 1.6  # differences over a wide nudge give steps that fall short


class Locator:
    """It holds a small panorama from every place where one can walk, and takes about a second to draw them."""

    def __init__(self, field: RadianceField, grids: Grids, ground: Ground, threads: bool) -> None:
        self._field, self._grids, self._places = field, grids, ground.places(_PLACE_EVERY)
        self._headings = 2 * np.pi * np.arange(_HEADINGS) / _HEADINGS
        around = np.broadcast_arrays(np.cos(self._headings)[:, None], -np.sin(self._headings)[:, None], _SLOPES)
        self._around = np.stack(around, 2, dtype=np.float32)
        poses = np.pad(self._places, ((0, 0), (0, 1)))
        seen = field.render(grids, poses, self._around, _PANORAMA_SPREAD, threads)[..., :3]
        self._panoramas = np.ascontiguousarray(seen.reshape(len(poses), _HEADINGS * len(_SLOPES), 3).transpose(2, 0, 1))
        self._squares = np.square(self._panoramas).sum(0)

    def locate(self, colours: Floats) -> tuple[Poses, float]:
        """From a shrunk frame: the best pose, and the share of the frame's variation that its picture leaves over."""
        if not len(poses := self._guesses(colours)):
            return np.zeros(4), 1.0
        for count, pixel, steps in _ROUNDS:
            poses, errors = self._improve(poses[:count], colours, pixel, steps)
        return poses[0], float(errors[0])

    def _guesses(self, colours: Floats) -> Poses:
        """The likeliest places, each at its best heading, the best first."""
        ahead, right, up = self._around.transpose(2, 0, 1)
        slants = np.stack([right, up], 2) / np.maximum(ahead, 1e-3)[..., None] / SIGHTS[-1, -1, 1:]
        layers = torch.from_numpy(np.dstack([colours, IS_SCENERY]).astype(np.float32)).permute(2, 0, 1)[None]
        blurred = functional.avg_pool2d(layers, 3, 1, 1, count_include_pad=False)
        *seen, scenery = functional.grid_sample(blurred, torch.from_numpy(slants)[None], align_corners=True)[0].numpy()
        weights = (scenery > 0.99).astype(np.float32)
        weights /= weights.sum()
        turns = (np.arange(_HEADINGS)[:, None] - np.arange(_HEADINGS)) % _HEADINGS

        def sums(panoramas: Floats, template: Floats) -> Floats:
            """(places, headings)."""
            rolled = template[turns].transpose(0, 2, 1).reshape(-1, _HEADINGS)
            return (torch.from_numpy(panoramas) @ torch.from_numpy(rolled)).numpy()

        errors = sums(self._squares, weights)
        for panoramas, channel in zip(self._panoramas, seen, strict=True):
            tint = sums(panoramas, weights) - (weights * channel).sum()
            errors -= 2 * sums(panoramas, weights * channel) + (1 - _TINT_COST) * tint**2
        places = errors.min(1).argsort(kind="stable")[:_SHORTLIST]
        headings, (columns, rows) = errors[places].argmin(1), np.nonzero(weights)
        # Squares are quick to sum at every heading, but one monster outweighs all else in them.
        found = self._panoramas[:, places[:, None], (columns + headings[:, None]) % _HEADINGS * len(_SLOPES) + rows]
        costs = _cost(_untinted(found.transpose(1, 2, 0) - np.stack(seen, 2)[columns, rows]))
        return np.column_stack([self._places[places], self._headings[headings]])[costs.argsort(kind="stable")]

    def _improve(self, poses: Poses, colours: Floats, pixel: int, steps: int) -> tuple[Poses, NDArray[np.float64]]:
        """By Gauss and Newton's method, with outliers weighted down. Returns them and their errors, the best first."""
        side, nudge = pixel // PIXEL, _NUDGE * pixel
        rows, columns, _ = (all_sights := sights(pixel)).shape
        counts = IS_SCENERY.reshape(rows, side, columns, side).all((1, 3))
        true, counted = colours.reshape(rows, side, columns, side, 3).mean((1, 3))[counts], all_sights[counts]

        def residuals(poses: Poses) -> Floats:
            return _untinted(self._field.render(self._grids, poses, counted, side)[..., :3] - true)

        left, boldness = residuals(poses), np.full((len(poses), 1), _OVERSHOOT)
        for _ in range(steps):
            # Nudging each time the other way evens out the bias of a difference on one side.
            nudge = -nudge
            nudged = residuals((poses[:, None] + np.diag(nudge)).reshape(-1, 4)).reshape(len(poses), 4, -1, 3)
            weights = (1 + np.square(left).sum(2, keepdims=True) / _OUTLIER) ** -0.5
            slopes = ((nudged - left[:, None]) * weights[:, None]).reshape(len(poses), 4, -1)
            curvature = slopes @ slopes.transpose(0, 2, 1) + _DAMPING * np.eye(4)
            moves = np.linalg.solve(curvature, slopes @ (left * weights).reshape(len(poses), -1, 1))[..., 0]
            moved = poses - boldness * moves.clip(-2, 2) * nudge
            is_better = _cost(after := residuals(moved)) < _cost(left)
            poses, left = np.where(is_better[:, None], moved, poses), np.where(is_better[:, None, None], after, left)
            boldness = np.where(is_better[:, None], _OVERSHOOT, boldness / 2)
        errors = _cost(left) / max(_cost((true - true.mean(0))[None])[0], 1e-6)
        return poses[order := errors.argsort(kind="stable")], errors[order]


def _untinted(residuals: Floats) -> Floats:
    return residuals - (1 - _TINT_COST**0.5) * residuals.mean(1, keepdims=True)


def _cost(residuals: Floats) -> NDArray[np.float64]:
    return np.log1p(np.square(residuals).sum(2) / _OUTLIER).mean(1)
