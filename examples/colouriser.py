"""A whole new frame model in one file: it colours each pixel from its light, its nearness, its class and its height.

Running this file is the `hybrid-doom` command with the model registered:

    python examples/colouriser.py train recordings colouriser --preset colouriser
    python examples/colouriser.py play --model colouriser --grounding geometry
    python examples/colouriser.py eval quality --model colouriser --setting geometry
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from diffusers import ConfigMixin, ModelMixin
from diffusers.configuration_utils import register_to_config
from torch import Tensor, nn

from hybrid.cli import main
from logic.wad.art import Art
from renderer.appearance.embedding import TexelEmbedding
from renderer.backends.numba.conditions import build_conditions
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.conditions.pixel_fields import standard_fields
from renderer.conditions.request import Request
from renderer.conditions.spec import Conditions, ConditionSpec, Field
from renderer.models.folder import FRAME_MODELS
from renderer.models.frame_model import FrameModel
from training.train.dataset import RecordingDataset
from training.train.experiment import PRESETS
from training.train.objective import Objective
from training.train.stage import Stage
from training.train.trainer import STAGES


def _rows(request: Request) -> np.ndarray:
    return np.indices(request.tic.gbuffer.pixels.shape)[0, ..., None]


SPEC = ConditionSpec(
    (*standard_fields("light", "nearness", "class"), Field("row", 1, Grounding.GEOMETRY, "gbuffer", _rows))
)


class Colouriser(ModelMixin, ConfigMixin):
    @register_to_config
    def __init__(self, hidden: int = 16) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(SPEC.channels, hidden), nn.SiLU(), nn.Linear(hidden, 3), nn.Sigmoid())

    def forward(self, pixels: np.ndarray) -> Tensor:
        return 255 * self.layers(torch.from_numpy(pixels).to(self.device) / 64 - 2)


class ColouriserModel(FrameModel):
    name, network_class, spec = "colouriser", Colouriser, SPEC

    def __init__(self, network: Colouriser, art: Art | None = None) -> None:
        self.network = network

    @staticmethod
    def spec_of(network: Colouriser) -> ConditionSpec:
        return SPEC

    @staticmethod
    def levels_of(network: Colouriser) -> list[Grounding]:
        return [Grounding.GEOMETRY]

    def predict(self, requests: Sequence[Request], conditions: Sequence[Conditions]) -> Sequence[Frame]:
        return [self.network(each.pixels).byte().cpu().numpy() for each in conditions]


class ColouriserObjective(Objective):
    def __init__(self, network: Colouriser, dataset: RecordingDataset) -> None:
        super().__init__()
        self.network, self._dataset = network, dataset

    def batch(self, step: int) -> tuple[np.ndarray, Frame]:
        """One recorded frame, with the conditions that play would build for it."""
        dataset, random = self._dataset, np.random.default_rng(step)
        episode, index = dataset.pick(random)
        stream = dataset.stream(episode, ColouriserModel(self.network), Grounding.GEOMETRY, random)
        return build_conditions(stream.request(dataset.tic(episode, index))).pixels, episode.frame(index)

    def forward(self, batch: tuple[np.ndarray, Frame]) -> dict[str, Tensor]:
        drawn = self.network(batch[0])
        return {"l1": (drawn - torch.from_numpy(batch[1]).to(drawn)).abs().mean()}


class ColouriserStage(Stage):
    name = ColouriserModel.name

    def objective(self, embedding: TexelEmbedding, networks: Mapping[str, Any]) -> Objective:
        return ColouriserObjective(self.run.new_network(Colouriser), RecordingDataset(self.run.episodes, embedding))


FRAME_MODELS[ColouriserModel.name], STAGES[ColouriserStage.name] = ColouriserModel, ColouriserStage
PRESETS["colouriser"] = {"stages": ["colouriser"], "init": "shipped", "steps": 500, "rate": 0.03}

if __name__ == "__main__":
    main()
