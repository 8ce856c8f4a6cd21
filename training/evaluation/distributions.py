"""KID (Bińkowski et al. 2018) on DINOv2's features: whether frames are like real ones, wherever the player is.

The same on short clips is our video distance. It is not FVD, which needs the I3D network.
"""

import zlib
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from logic.world.camera import VIEW_HEIGHT
from renderer.conditions.history import Frame
from renderer.pretrained import fetch, imagenet_images
from training.evaluation.clips import TRUTH
from training.evaluation.scores import Scores

MODEL = "facebook/dinov2-small"
KID, CLIP_KID = "kid", "clip kid"
_SIZE = 224, 140  # the view, in whole patches of 14
_CLIP = 0, 2, 4  # tics from a clip's first frame
_CLIPS_A_WINDOW = 10


@torch.inference_mode()
def embed(frame: Frame) -> Tensor:
    """The class token of the view."""
    small = np.asarray(Image.fromarray(frame[:VIEW_HEIGHT]).resize(_SIZE, Image.Resampling.BICUBIC))
    return fetch("Dinov2Model", MODEL)(imagenet_images(small[None])).pooler_output[0]


def paired_kid(ours: Tensor, real: Tensor) -> float:
    """Row n of both shows one moment. Such pairs are not independent, so they are left out, as a row with itself is."""
    from torchmetrics.image.kid import maximum_mean_discrepancy, poly_kernel

    ours, real = ours.double(), real.double()
    across = poly_kernel(ours, real)
    across.fill_diagonal_(float(across.sum() - across.trace()) / (len(ours) * (len(ours) - 1)))
    return float(maximum_mean_discrepancy(poly_kernel(ours, ours), across, poly_kernel(real, real)))


class DistributionScorer:
    """Cuts `tics` into `windows` of time, and scores ten clips from each."""

    def __init__(self, scores: Scores, table: str, tics: range, windows: int) -> None:
        self._scores, self._table = scores, table
        starts = np.linspace(tics.start, tics.stop - 1 - _CLIP[-1], windows * _CLIPS_A_WINDOW).round().astype(int)
        is_possible = len(tics) - _CLIP[-1] >= len(starts)
        self._windows = list((starts[:, None] + _CLIP).reshape(windows, _CLIPS_A_WINDOW, -1)) if is_possible else []
        self._wanted = {int(tic) for window in self._windows for tic in window.flat}
        self._features: defaultdict[str, dict[int, Tensor]] = defaultdict(dict)
        self._known: dict[int, Tensor] = {}  # many rows hold the same picture

    def add_tic(self, tic: int, truth: Frame, pictures: Mapping[str, Frame]) -> None:
        if tic not in self._wanted:
            return
        for row, picture in {TRUTH: truth, **pictures}.items():
            if (key := zlib.crc32(picture[:VIEW_HEIGHT].tobytes())) not in self._known:
                self._known[key] = embed(picture)
            self._features[row][tic] = self._known[key]
        if tic == (window := self._windows[0]).max():
            real, middle = self._clips(TRUTH, self._windows.pop(0)), int(window.mean())
            for row in pictures:
                ours = self._clips(row, window)
                self._scores.add(self._table, row, KID, paired_kid(ours[:, 0], real[:, 0]), middle)
                self._scores.add(self._table, row, CLIP_KID, paired_kid(ours.flatten(1), real.flatten(1)), middle)

    def _clips(self, row: str, window: np.ndarray) -> Tensor:
        """(clips, frames, features): each clip's first frame, and then each change from one frame to the next."""
        frames = torch.stack([torch.stack([self._features[row][int(tic)] for tic in clip]) for clip in window])
        return torch.cat([frames[:, :1], frames.diff(dim=1)], 1)
