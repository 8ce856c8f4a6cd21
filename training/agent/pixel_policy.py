"""An agent that is given nothing but the view, so that its score says whether a picture can be played by."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor, nn

from logic.world.camera import VIEW_HEIGHT, WIDTH
from renderer.conditions.history import Frame

SCENARIOS = ("basic", "health_gathering")
TICS_PER_STEP = 4
_SHRINK, _WIDTH = 4, 64
VIEW_SHAPE = 3, VIEW_HEIGHT // _SHRINK, WIDTH // _SHRINK


def small_view(frame: Frame) -> NDArray[np.uint8]:
    """The status bar is left out, since it is drawn from the state and would tell the agent its health."""
    return np.asarray(Image.fromarray(frame[:VIEW_HEIGHT]).reduce(_SHRINK)).transpose(2, 0, 1).copy()


def shipped_file(scenario: str) -> Path:
    return Path(__file__).with_name(f"{scenario}.safetensors")


class Eye(nn.Module):
    features_dim = _WIDTH  # stable-baselines3 asks for it

    def __init__(self, *_: object) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, 16, 4, 4), nn.ReLU(), nn.Conv2d(16, 16, 3, 2), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(16 * 6 * 9, _WIDTH), nn.ReLU()),
        )

    def forward(self, views: Tensor) -> Tensor:
        """`views` are from 0 to 1. Doom is dark, so they are brightened."""
        return self.layers(4 * views.sqrt() - 2)


class PixelPolicy(nn.Module):
    def __init__(self, eye: nn.Module, choice: nn.Module) -> None:
        super().__init__()
        self.eye, self.choice = eye, choice

    @torch.inference_mode()
    def choose(self, frame: Frame, random: np.random.Generator) -> int:
        logits = self.choice(self.eye(torch.from_numpy(small_view(frame))[None] / 255))[0].numpy()
        return int((logits + random.gumbel(size=len(logits))).argmax())

    @staticmethod
    def load(path: Path) -> "PixelPolicy":
        weights = load_file(path)
        policy = PixelPolicy(Eye(), nn.Linear(_WIDTH, len(weights["choice.bias"])))
        policy.load_state_dict(weights)
        return policy
