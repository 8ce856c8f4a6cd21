"""The settings of a training run, from presets and a TOML file. docs/reference/training.md has the keys."""

import math
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from logic.io.errors import UserError, suggest
from logic.io.files import check_version, read_text
from logic.world.hiding import read_fields
from renderer.conditions.history import CONTEXT, MAX_CONTEXT

FORMAT_VERSION = 1
PRESETS = tomllib.loads(Path(__file__).with_name("presets.toml").read_text(encoding="utf-8"))
_SIZES: dict[str, dict[str, Any]] = {
    "small": {"widths": [32, 48, 96], "depths": [1, 1, 1], "hidden": 96},
    "large": {"widths": [192, 320, 512], "depths": [2, 3, 3], "hidden": 256},
}
_STAGES_BY_LEVEL = {
    "materials": ("denoiser", "dreamer"),
    "geometry": ("painter",),
    "state": ("autoencoder", "belief", "transformer", "decoder"),
    "history": ("autoencoder", "transformer", "decoder"),  # by itself it is told no pose, which a belief learns from
}
_NOT_OF_THE_RECIPE = {
    *("stages", "steps", "dream_steps", "autoencoder_steps", "belief_steps", "decoder_steps"),
    *("validate_every", "checkpoint_seconds"),
}

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0)]
PerScale = Annotated[list[PositiveInt], Field(min_length=1, max_length=3)]  # 60 rows of patches halve only twice


class TransformerShape(BaseModel):
    """The latent transformer's size. What is not given is as in the shipped one."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    width: Annotated[int, Field(ge=64, multiple_of=64)] = 128
    layers: PositiveInt = 3
    cell_width: Annotated[int, Field(ge=2)] = 64
    context: Annotated[int, Field(ge=2, le=MAX_CONTEXT)] = 4
    table_size: Annotated[int, Field(ge=8, le=1 << 28)] = 3 << 18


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
    transformer: TransformerShape = TransformerShape()

    levels: dict[Literal["history", "state", "geometry", "materials"], Annotated[float, Field(ge=0)]] = {
        "history": 0.55,
        "state": 0.45,
    }
    hide: list[str] = []
    fields: list[Annotated[str, Field(pattern=r"^[\w.]+:\w+$")]] = []
    history_dropout: Share = 0.2
    material_dropout: Share = 0.2
    action_dropout: Share = 0.0
    history_noise: Share = 0.06
    history_noise_share: Share = 0.25
    long_runs: Share = 0.5

    stages: Annotated[list[str], Field(min_length=1)] = ["denoiser", "dreamer"]
    steps: Count = 14_000
    dream_steps: Count = 6_000
    autoencoder_steps: Count | None = None
    belief_steps: Count | None = None
    decoder_steps: Count | None = None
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
        if not any(self.levels.values()):
            raise UserError("levels needs a share for at least one level.")
        read_fields(self.hide)

    @property
    def hidden_fields(self) -> frozenset[str]:
        return read_fields(self.hide)

    @property
    def state_share(self) -> float:
        """How often the transformer is given the state, where a recording has it."""
        history, state = self.levels.get("history", 0), self.levels.get("state", 0)
        return state / (history + state) if state else 0.0

    def with_stages_for_levels(self) -> "Experiment":
        """If `levels` is set and `stages` is not, the stages are those of the networks that draw those levels."""
        if "stages" in self.model_fields_set or "levels" not in self.model_fields_set:
            return self
        asked = {str(level) for level, share in self.levels.items() if share}
        stages = [stage for level, own in _STAGES_BY_LEVEL.items() if level in asked for stage in own]
        needs_init = "denoiser" not in stages and not self.init
        return self.changed(stages=list(dict.fromkeys(stages)), **{"init": "shipped"} if needs_init else {})

    def steps_of(self, key: str) -> int:
        """Unless set, the latent model's other stages go by the transformer's. Two of them need fewer steps."""
        usual = math.ceil(self.steps / 4) if key in ("belief_steps", "decoder_steps") else self.steps
        return usual if (steps := getattr(self, key)) is None else steps

    @property
    def recipe(self) -> dict[str, Any]:
        """What must stay the same for a run to resume from its checkpoint."""
        unused = {key for key in ("hide", "fields") if not getattr(self, key)}
        return self.model_dump(exclude=_NOT_OF_THE_RECIPE | unused) | {"workers": self.workers > 0}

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
        return chosen | {"history_only": False, "materials_only": True, "drops_actions": self.action_dropout > 0}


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
