"""Measures of a picture. All are taken over the 208-row view, in grey levels of 0..255."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from logic.world.camera import VIEW_HEIGHT
from renderer.conditions.history import Frame

MAX_PSNR = 50.0
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def squared_error(frame: Frame, truth: Frame, where: NDArray[np.bool_] | None = None) -> float:
    difference = np.subtract(frame[:VIEW_HEIGHT], truth[:VIEW_HEIGHT], dtype=np.float32)
    difference = (difference if where is None else difference[where[:VIEW_HEIGHT]]).ravel()
    return float(difference @ difference) / len(difference)


def psnr(frame: Frame, truth: Frame, where: NDArray[np.bool_] | None = None) -> float:
    return min(10 * math.log10(255**2 / max(squared_error(frame, truth, where), 1e-9)), MAX_PSNR)


def ssim(frame: Frame, truth: Frame) -> float:
    """Wang et al. 2004, on luma, with their Gaussian window."""
    x, y = _luma(frame), _luma(truth)
    mean_x, mean_y, squares, product = (gaussian_filter(each, 1.5, radius=5) for each in (x, y, x * x + y * y, x * y))
    means_product, means_squares = mean_x * mean_y, mean_x**2 + mean_y**2
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    above = (2 * means_product + c1) * (2 * (product - means_product) + c2)
    return float((above / ((means_squares + c1) * (squares - means_squares + c2))).mean())


def edge_energy(frame: Frame, truth: Frame) -> float:
    """The mean step in luma between neighbouring pixels, as a share of the true frame's. A blur is below 1."""
    ours, real = (sum(abs(np.diff(_luma(each), axis=axis)).mean() for axis in (0, 1)) for each in (frame, truth))
    return float((ours + 0.01) / (real + 0.01))  # a black view has no edges


def flicker(frame: Frame, last: Frame, truth: Frame, last_truth: Frame) -> float:
    """How much the picture's change in one tic differs from the true change."""
    return float(abs(_luma(frame) - _luma(last) - _luma(truth) + _luma(last_truth)).mean())


def _luma(frame: Frame) -> NDArray[np.float32]:
    return frame[:VIEW_HEIGHT].astype(np.float32) @ _LUMA
