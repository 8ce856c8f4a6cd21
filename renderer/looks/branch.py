"""The side branch. As in ControlNet its last layer starts at zero, so that untrained it leaves a frame as it is."""

import json
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional

from logic.io.errors import UserError
from logic.io.files import check_version, make_folder
from logic.world.looks import LOOKS
from renderer.backends.numba.kernels.matmul import LANES
from renderer.looks.fused import draw_fused
from renderer.looks.hints import COLOUR, HINTS, LAMPLIGHT, MIRRORED, TINT
from renderer.models.layout import LOOK_BRANCH, SHIPPED
from renderer.models.network import CONFIG, Network
from renderer.models.unet import zeroed

FORMAT_VERSION = 1
TEXT_SIZE, PICTURE_SIZE = 384, 1664
COARSE = 8  # pixels to a cell of the path that sees what is around a pixel
AROUND = 3  # what that path hands to each pixel


class LookBranch(Network):
    """Heads turn a caption's or a picture's embedding into each look's strength, and that code modulates the rest."""

    def __init__(self, width: int = 32, hidden: int = 128, format_version: int = FORMAT_VERSION) -> None:
        super().__init__()
        self.read_text, self.read_picture = (
            nn.Sequential(nn.Linear(size, hidden), nn.SiLU(), nn.Linear(hidden, len(LOOKS)))
            for size in (TEXT_SIZE, PICTURE_SIZE)
        )
        self.register_buffer("picture_scale", torch.ones(2, PICTURE_SIZE))  # each feature's mean and spread
        self.around = nn.Sequential(
            *(nn.Conv2d(3, 12, 3, padding=1), nn.ReLU(), nn.Conv2d(12, 12, 3, padding=1), nn.ReLU()),
            nn.Conv2d(12, AROUND, 3, padding=1),
        )
        self.sizes = (HINTS + AROUND + 1, width), (width + 1, width), (width + 1, 9)  # a last row is the bias
        self.modulate = nn.Sequential(nn.Linear(len(LOOKS), 48), nn.SiLU(), nn.Linear(48, 24), nn.SiLU())
        self.changes = nn.ModuleList(zeroed(nn.Linear(24, rows * columns, bias=False)) for rows, columns in self.sizes)
        self.layers = nn.ParameterList(torch.randn(size) * (2 / size[0]) ** 0.5 for size in self.sizes)
        nn.init.zeros_(self.layers[-1])

    def weights(self, codes: Tensor) -> list[Tensor]:
        """Each code's own per-pixel network."""
        embedding = self.modulate(codes)
        return [
            own + change(embedding).view(-1, *own.shape) for own, change in zip(self.layers, self.changes, strict=True)
        ]

    def forward(self, hints: Tensor, around: Tensor, weights: list[Tensor]) -> Tensor:
        """(batch, pixels, channels) to colours, all in 0..1: a gain, an offset, and how much of two sources to add."""
        first, second, last = weights
        features = torch.baddbmm(first[:, -1:], torch.cat([hints, around], 2), first[:, :-1]).relu_()
        features = torch.baddbmm(second[:, -1:], features, second[:, :-1]).relu_()
        # Channels go first from here on: a loop over three colours is slow, and one over many pixels quick.
        written = torch.baddbmm(last[:, -1:].mT, last[:, :-1].mT, features.mT)
        sources = hints[..., : TINT + 3].mT.contiguous()
        colour = sources[:, COLOUR : COLOUR + 3]
        drawn = (colour + written[:, 3:6]).addcmul(colour, written[:, :3])
        for gate, source in enumerate((MIRRORED, LAMPLIGHT), 6):
            drawn = drawn.addcmul(sources[:, source : source + 3], written[:, gate : gate + 1])
        return drawn.addcmul(sources[:, TINT:], written[:, 8:] * colour.sum(1, keepdim=True)).mT

    @torch.inference_mode()
    def draw(self, hints: Tensor, code: Tensor) -> Tensor:
        """Bytes to bytes: (height, width, HINTS) to (height, width, 3)."""
        around = self.around(coarse_colours(hints[None]))
        around = functional.interpolate(around.contiguous(), scale_factor=COARSE, mode="bilinear")
        weights = self.weights(code[None])
        if hints.is_cpu and self.config.width % LANES == 0:
            return torch.from_numpy(draw_fused(hints.numpy(), around[0].numpy(), [each[0].numpy() for each in weights]))
        colours = self(hints.view(1, -1, HINTS) / 255, around.flatten(2).mT, weights)
        return (colours * 255 + 0.5).clamp(0, 255).byte().reshape(*hints.shape[:2], 3)

    def code_of_picture(self, embedding: Tensor) -> Tensor:
        mean, spread = self.get_buffer("picture_scale")
        return self.read_picture((embedding - mean) / spread)

    def save(self, model: Path) -> None:
        folder = make_folder(model / LOOK_BRANCH)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as partial:
            self.save_pretrained(partial)
            for path in Path(partial).iterdir():
                path.chmod(0o644)  # safetensors writes for its owner alone
                path.replace(folder / path.name)

    @classmethod
    @lru_cache(2)
    def of_model(cls, model: Path | None, device: torch.device) -> Self:
        """The model's own, or else the shipped one, which serves any denoiser: it reads only frames and guides."""
        folder = (model if model and (model / LOOK_BRANCH).exists() else SHIPPED) / LOOK_BRANCH
        try:
            check_version(folder, json.loads((folder / CONFIG).read_bytes())["format_version"], FORMAT_VERSION)
            return cls.from_pretrained(folder).requires_grad_(False).to(device)
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            raise UserError(f"{folder}: is damaged ({error!s:.200}). Copy or train it again.") from error


def coarse_colours(hints: Tensor) -> Tensor:
    """(batch, 3, height / COARSE, width / COARSE), from every other pixel."""
    return functional.avg_pool2d(hints[:, ::2, ::2, COLOUR : COLOUR + 3].permute(0, 3, 1, 2) / 255, COARSE // 2)
