"""A run of `train` is a list of stages, each of which trains one network of the model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import torch

from logic.io.errors import UserError
from renderer.appearance.embedding import TexelEmbedding
from renderer.models.blend.sampler import Sampler
from renderer.models.folder import Model
from training.record.episode import Episode
from training.record.recorder import GALLERY
from training.train.checkpoint import Recipe
from training.train.experiment import Experiment
from training.train.objective import Objective, Schedule


@dataclass(frozen=True)
class Run:
    """The inputs that all the stages of a run share."""

    experiment: Experiment
    device: torch.device
    episodes: list[Episode]
    validation: list[Episode]
    init: Model | None
    teacher: Sampler | None
    digests: dict[str, Any]  # of the four inputs above, under the keys recordings, validation, init and teacher

    @property
    def play(self) -> list[Episode]:
        """The episodes that are not galleries."""
        return [each for each in self.episodes if each.policy != GALLERY]

    def new_network(self, build: Callable[..., Any], **config: Any) -> Any:
        """An untrained network on the run's device, whose weights depend only on the seed."""
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.experiment.seed)
            return build(**config).to(self.device, memory_format=torch.channels_last)


class Stage:
    """Every stage is built before anything is written, so its constructor is where bad settings are refused."""

    name: ClassVar[str]  # its entry in an experiment's `stages`
    steps_key: ClassVar[str] = "steps"  # the experiment's key that gives this stage its steps
    own_keys: ClassVar[tuple[str, ...]] = ()  # other keys that it obeys, which a run with no use for them refuses

    def __init__(self, run: Run) -> None:
        """By default a stage obeys the experiment's settings, and resumes only if they and all inputs are the same."""
        self.run = run
        settings = run.experiment.model_dump(
            include={"rate", "seed", "ema", "precision", "validate_every", "checkpoint_seconds"}
        )
        self.schedule = Schedule(run.experiment.steps_of(self.steps_key), **settings)
        self.recipe: Recipe = run.experiment.recipe | run.digests

    @property
    def network_name(self) -> str:
        """The network that it trains, by its folder in a model."""
        return self.name

    def objective(self, embedding: TexelEmbedding, networks: Mapping[str, Any]) -> Objective | None:
        """None if there is nothing to train. `networks` has what earlier stages trained, over the initial model's."""
        raise NotImplementedError


def check_has_autoencoder(run: Run, stage: str) -> None:
    earlier = run.experiment.stages[: run.experiment.stages.index(stage)]
    if "autoencoder" not in earlier and not (run.init and "autoencoder" in run.init.networks):
        raise UserError(f"stages must have autoencoder before {stage}, since the initial model has none.")
