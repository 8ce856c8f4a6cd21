"""The denoiser's loss, on a batch of crops."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from renderer.model.denoiser import Denoiser
from renderer.model.sampler import PURE_NOISE, to_images
from training.fit.pool import Crop

_CLOSE_ENOUGH = 4e-4  # a squared error of 40 dB; without it the log would care only for crops that are nearly exact


def frame_loss(denoiser: Denoiser, crops: Sequence[Crop], precision: str = "float32") -> Tensor:
    device = denoiser.device
    pixels, vector, target, scored, noise, sigma = (
        torch.from_numpy(np.stack(part)) for part in zip(*crops, strict=True)
    )
    pixels, vector, scored, noise = (each.to(device) for each in (pixels, vector, scored, noise))
    clean, sigma = to_images(target.to(device)), sigma.to(vector)
    # Sampling starts from noise alone, so at that level the frame is left out here too.
    noisy = noise + clean * (sigma < PURE_NOISE).view(-1, 1, 1, 1)
    with torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16"):
        drawn = denoiser(noisy, sigma, pixels.float(), vector)
    errors = (drawn - clean).square() * scored[:, None]
    # PSNR is a log, and this weighs every level of grounding and of noise by how much it can still gain.
    return (errors.mean((1, 2, 3)) + _CLOSE_ENOUGH).log().mean()
