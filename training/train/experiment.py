"""The settings of a training run, from presets and a TOML file. docs/reference/training.md has the keys."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from logic.io.errors import UserError, suggest
from logic.io.files import check_version, read_text
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import CONTEXT, MAX_CONTEXT

FORMAT_VERSION = 1
PRESETS = tomllib.loads(Path(__file__).with_name("presets.toml").read_text(encoding="utf-8"))
_SIZES: dict[str, dict[str, Any]] = {
    "small": {"widths": [32, 48, 96], "depths": [1, 1, 1], "hidden": 96},
    "large": {"widths": [192, 320, 512], "depths": [2, 3, 3], "hidden": 256},
}
_NOT_OF_THE_RECIPE = {"stages", "steps", "dream_steps", "dreamer", "validate_every", "checkpoint_seconds"}

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0)]
PerScale = Annotated[list[PositiveInt], Field(min_length=1, max_length=3)]  # 60 rows of patches halve only twice


class Experiment(BaseModel):
    """docs/reference/training.md describes each key."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    size: Literal["small", "large"] = "small"
    widths: PerScale | None = None
    depths: PerScale | None = None
    hidden: PositiveInt | None = None
    network: str | None = None
    context: Annotated[int, Field(ge=1, le=MAX_CONTEXT)] = CONTEXT
    regressor: bool = False
    init: str | None = None

    levels: dict[Literal["history", "state", "geometry", "materials"], Annotated[float, Field(ge=0)]] = {
        "history": 0.07,
        "state": 0.07,
        "geometry": 0.24,
        "materials": 0.62,
    }
    history_dropout: Share = 0.2
    material_dropout: Share = 0.2
    action_dropout: Share = 0.0
    history_noise: Share = 0.06
    history_noise_share: Share = 0.25
    long_runs: Share = 0.35

    stages: Annotated[list[str], Field(min_length=1)] = ["denoiser", "dreamer"]
    steps: Count = 14_000
    dream_steps: Count = 9_000
    dreamer: Literal["pixel", "latent"] | None = None
    seed: Count = 0
    rate: Annotated[float, Field(gt=0)] = 2e-3
    batch: PositiveInt = 20
    lanes: PositiveInt = 4
    workers: Count = 0
    renew_every: PositiveInt = 1000
    ema: Annotated[float, Field(ge=0, lt=1)] = 0.0
    precision: Literal["float32", "bfloat16"] = "float32"
    validate_every: Count = 1000
    checkpoint_seconds: Count = 60

    def model_post_init(self, _: Any) -> None:
        if self.batch % self.lanes:
            raise UserError(f"batch is {self.batch}, which cannot be shared among {self.lanes} lanes.")
        if not (Grounding.MATERIALS in self.shares or list(self.shares) == [Grounding.HISTORY]):
            raise UserError("levels needs a share for materials, at which play begins, or for history alone.")

    @property
    def shares(self) -> dict[Grounding, float]:
        """The share of each grounding level that is trained. They add up to one."""
        given = {Grounding.named(name): share for name, share in self.levels.items() if share}
        return {level: given[level] / sum(given.values()) for level in sorted(given)}

    @property
    def recipe(self) -> dict[str, Any]:
        """What must stay the same for a run to resume from its checkpoint."""
        return self.model_dump(exclude=_NOT_OF_THE_RECIPE) | {"workers": self.workers > 0}

    def asks_for(self, key: str) -> bool:
        """True if `key` was set, by a preset, a file or a flag, and not to zero."""
        return key in self.model_fields_set and bool(getattr(self, key))

    def changed(self, /, **changes: Any) -> "Experiment":
        try:
            return Experiment(**self.model_dump(exclude_unset=True) | changes)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(str(part) for part in fault["loc"] if part != "[key]")
            if fault["type"] == "extra_forbidden":
                raise UserError(f"{key} is not a setting.{suggest(key, Experiment.model_fields)}") from error
            raise UserError(f"{key} is {fault['input']!r:.60}: {fault['msg']}.") from error

    def architecture(self, start: dict[str, Any] | None = None) -> dict[str, Any]:
        """The denoiser's arguments. What this experiment does not set is as in `start`, another denoiser's."""
        own = {"widths": self.widths, "depths": self.depths, "hidden": self.hidden, "own_network": self.network}
        own |= self.model_dump(include={"context", "regressor"}, exclude_unset=True)
        chosen = {name: value for name, value in (start or {}).items() if not name.startswith("_")}
        chosen |= _SIZES[self.size] if not start or "size" in self.model_fields_set else {}
        chosen |= {name: value for name, value in own.items() if value is not None}
        if len(chosen["widths"]) != len(chosen["depths"]):
            raise UserError(f"widths {chosen['widths']} and depths {chosen['depths']} must be equally long.")
        return chosen | {
            "history_only": Grounding.MATERIALS not in self.shares,
            "drops_actions": self.action_dropout > 0,
        }


def read_experiment(presets: Sequence[str] = (), file: Path | None = None, **flags: Any) -> Experiment:
    """Later ones win: the presets in their order, the file, and the flags that are not None."""
    experiment = Experiment()
    for name in map(str.lower, presets):
        if name not in PRESETS:
            raise UserError(f"There is no preset {name!r}.{suggest(name, PRESETS)}")
        experiment = experiment.changed(**PRESETS[name])
    if file:
        try:
            given = tomllib.loads(read_text(file))
        except ValueError as error:
            raise UserError(f"{file}: is not valid TOML: {error}.") from error
        if isinstance(given.get("format_version"), int):
            check_version(file, given.pop("format_version"), FORMAT_VERSION)
        try:
            experiment = experiment.changed(**given)
        except UserError as error:
            raise UserError(f"{file}: {error}") from error
    return experiment.changed(**{name: value for name, value in flags.items() if value is not None})
