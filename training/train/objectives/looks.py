"""The look branch's two objectives: reading a look from a caption or a picture, and drawing it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from renderer.looks.branch import LookBranch
from renderer.text_encoder import embed_texts
from training.train.looks.captions import FAINT, caption
from training.train.looks.moments import PIXELS, Moment, look_codes, random_look
from training.train.looks.targets import paint
from training.train.objective import Objective

_CAPTIONS, _HEADS_BATCH = 8, 128  # captions for each moment; captions, and pictures, in a step
_BATCH, _BATCH_PIXELS = 24, 1024  # moments in a step; pixels of each
_BETAS = (0.9, 0.99)


class LookHeadsObjective(Objective):
    """Predicts each look's strength from the embedding of a caption, and from that of a picture."""

    network: LookBranch

    def __init__(self, network: LookBranch, moments: list[Moment], random: np.random.Generator) -> None:
        super().__init__()
        looks = [(random_look(random), moment.facts) for moment in moments for _ in range(_CAPTIONS)]
        self._texts = embed_texts([caption(*each, random) for each in looks]), look_codes(look for look, _ in looks)
        pictures = torch.cat([each.pictures for each in moments])
        self._pictures = pictures, torch.cat([each.picture_codes for each in moments])
        network.get_buffer("picture_scale").copy_(torch.stack([pictures.mean(0), pictures.std(0) + 0.05]))
        self.network = network

    def batch(self, step: int) -> list[Tensor]:
        batch = []
        for embeddings, codes in (self._texts, self._pictures):
            chosen = torch.randint(len(codes), (_HEADS_BATCH,))
            batch += [embeddings[chosen], codes[chosen]]
        return batch

    def forward(self, batch: list[Tensor]) -> dict[str, Tensor]:
        texts, text_codes, pictures, picture_codes = (each.to(self.network.device) for each in batch)
        # Noise stands in for the words that no caption has.
        from_text = self.network.read_text(texts + 0.02 * torch.randn_like(texts))
        from_picture = self.network.code_of_picture(functional.dropout(pictures, 0.02))
        return {"text": _code_loss(from_text, text_codes), "picture": _code_loss(from_picture, picture_codes)}

    def parameter_groups(self) -> list[dict[str, Any]]:
        heads = [*self.network.read_text.parameters(), *self.network.read_picture.parameters()]
        return [{"params": heads, "betas": _BETAS, "weight_decay": 0.05}]


class LookPixelsObjective(Objective):
    """Turns the denoiser's pixels into ViZDoom's, painted with a random look."""

    network: LookBranch

    def __init__(self, network: LookBranch, moments: list[Moment], seed: int) -> None:
        super().__init__()
        self.network, self._moments, self._seed = network, moments, seed

    def batch(self, step: int) -> list[Tensor]:
        random = np.random.default_rng([self._seed, step, 1])
        moments = [self._moments[each] for each in random.integers(len(self._moments), size=_BATCH)]
        start = random.integers(PIXELS - _BATCH_PIXELS)
        pixels = [
            torch.stack([getattr(each, name)[start : start + _BATCH_PIXELS] for each in moments])
            for name in ("drawn", "real", "places")
        ]
        codes = look_codes(random_look(random) for _ in moments)
        codes = codes.where(codes != FAINT, torch.rand_like(codes) * 0.8 + 0.2)
        return [*pixels, torch.stack([each.coarse for each in moments]), codes]

    def forward(self, batch: list[Tensor]) -> dict[str, Tensor]:
        branch = self.network
        drawn, real, places, coarse, codes = (each.to(branch.device) for each in batch)
        around = functional.grid_sample(branch.around(coarse), places[:, None].float(), "bilinear", "border", False)
        colours = branch(drawn / 255, around[:, :, 0].mT, branch.weights(codes))
        target = paint(real / 255, codes)
        errors = colours.where(target < 1, colours.clamp(max=1)) - target
        return {"charbonnier": errors.square().add(1e-4).sqrt().mean()}

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": [*self.network.parameters()], "betas": _BETAS, "weight_decay": 0}]


def _code_loss(answers: Tensor, codes: Tensor) -> Tensor:
    """Answers are clipped to 0..1 when they are used, so overshooting either end costs nothing."""
    answers = answers.where(codes < 1, answers.clamp(max=1.3) - 0.3).where(codes > 0, answers.clamp(min=-0.1) + 0.1)
    return functional.mse_loss(answers, codes)
