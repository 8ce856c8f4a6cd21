"""The agent's policy network and its file. Playing needs no stable-baselines3, whose own files are pickles."""

from pathlib import Path

import numpy as np
import torch
from gymnasium.spaces import flatdim
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from logic.bots.moves import MOVES
from logic.io.errors import UserError
from logic.io.files import check_version, replacing
from training.agent.observations import OBSERVATION_SPACE, Observation

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("agent.safetensors")
ACTION_COUNT = list(MOVES).index("wait")  # it takes each new weapon as it finds it, and has no cause to wait
WIDTH = 128


class FeatureExtractor(nn.Module):
    """Encodes an observation: a small CNN reads the frame, and a linear layer joins it to the rays and counters."""

    features_dim = WIDTH  # stable-baselines3 asks for it

    def __init__(self, *_: object) -> None:
        super().__init__()
        self.eye = nn.Sequential(
            *(nn.Conv2d(3, 16, 4, 4), nn.ReLU(), nn.Conv2d(16, 16, 3, 2), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(16 * 6 * 9, 32), nn.ReLU()),
        )
        numbers = flatdim(OBSERVATION_SPACE["map"]) + flatdim(OBSERVATION_SPACE["state"])
        self.join = nn.Sequential(nn.Linear(32 + numbers, WIDTH), nn.Tanh())

    def forward(self, observation: dict[str, Tensor]) -> Tensor:
        """The frame is from 0 to 1. Doom is dark, so it is brightened."""
        seen = self.eye(2 * observation["frame"].sqrt() - 0.8)
        return self.join(torch.cat([seen, 4 * observation["map"] - 1, observation["state"]], 1))


class Policy(nn.Module):
    """The policy: a feature extractor, and a linear layer that gives each move's logit."""

    def __init__(self, perception: nn.Module | None = None, choice: nn.Module | None = None) -> None:
        super().__init__()
        self.perception, self.choice = perception or FeatureExtractor(), choice or nn.Linear(WIDTH, ACTION_COUNT)

    @torch.inference_mode()
    def choose(self, observation: Observation, random: np.random.Generator) -> int:
        batch = {name: torch.from_numpy(each)[None].float() for name, each in observation.items()}
        logits = self.choice(self.perception(batch | {"frame": batch["frame"] / 255}))[0].numpy()
        return int((logits + random.gumbel(size=ACTION_COUNT)).argmax())

    def save(self, path: Path, steps: int) -> None:
        tensors = {name: each.detach().cpu().contiguous() for name, each in self.state_dict().items()}
        with replacing(path) as temporary:
            save_file(tensors, temporary, {"format_version": str(FORMAT_VERSION), "steps": str(steps)})

    @staticmethod
    def load(path: Path | None = None) -> "Policy":
        path, policy = path or SHIPPED, Policy()
        try:
            with safe_open(path, "pt") as file:
                check_version(path, int(file.metadata()["format_version"]), FORMAT_VERSION)
            policy.load_state_dict(load_file(path))
        except (OSError, SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
            raise UserError(
                f"{path}: is missing, damaged, or not an agent that `record --train-steps` wrote."
            ) from error
        return policy
