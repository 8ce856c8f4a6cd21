"""The settings that are compared, and all else that a suite needs to know."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from logic.rules.loader import RulesFile
from logic.wad.art import Art
from logic.wad.stack import WadStack
from renderer.conditions.grounding import Grounding
from renderer.devices import load_model
from renderer.models.guidance import Guidance
from renderer.models.sampling import Sampling
from renderer.models.world_model import find_class
from renderer.pipeline import Pipeline


@dataclass(frozen=True)
class Setting:
    """One row of a comparison: a grounding level with its options, or an external model."""

    grounding: Grounding
    repair: bool = False
    memory: bool = False
    dream: int | None = None
    external: str = ""  # the name of a user's model, which draws in place of ours
    hidden: tuple[str, ...] = ()  # fields of the state that the model is not given

    @property
    def name(self) -> str:
        parts = {"repair": self.repair, "memory": self.memory, "dream": self.dream is not None}
        return self.external or "+".join([self.grounding.label, *(part for part, is_on in parts.items() if is_on)])


DEFAULT = Setting(Grounding.MATERIALS, repair=True, memory=True)
DREAMED = Setting(Grounding.MATERIALS, repair=True, memory=True, dream=1)
# Memory is read only at `geometry`, and at `materials` for a surface that is neither learned nor dreamed. The held-out
# maps have no such surface, so at the other levels a row with memory would repeat the row without.
SETTINGS = (
    *(Setting(level, repair) for level in (Grounding.HISTORY, Grounding.STATE) for repair in (False, True)),
    *(Setting(Grounding.GEOMETRY, repair, memory) for memory in (False, True) for repair in (False, True)),
    Setting(Grounding.MATERIALS),
    DEFAULT,
)


@dataclass(frozen=True)
class EvalConfig:
    """The model, device and options that all suites of a run share."""

    model: Path | None = None
    steps: int = 1
    device: str = "auto"
    settings: tuple[Setting, ...] = SETTINGS
    share: float = 1.0  # of each suite's full length
    features: bool = False  # whether to measure LPIPS and feature distances
    renderer: type[Pipeline] = Pipeline
    rules: RulesFile | None = None  # for `rules`
    wad: Path | None = None  # for `elsewhere`
    iwad: str | Path | None = None
    agent: Path | None = None  # for `agent`
    guidance: Guidance = Guidance()
    hide: tuple[str, ...] = ()  # from every model
    metrics: tuple[str, ...] = ()  # a user's own, each as `file.py:function`
    rollouts: Path | None = None  # where the closed loop's frames are written

    def scaled(self, count: int, least: int = 1) -> int:
        """Shortens `count` by the run's `share`, to no less than `least`."""
        return max(round(count * self.share), least)

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.steps, self.guidance)

    def picture_settings(self, setting: Setting) -> dict[str, Any]:
        """The arguments with which a `Game` draws as this row does."""
        own: dict[str, Any] = {"model": self.model, "grounding": setting.grounding.label}
        if setting.external:
            own = {"model": find_class(setting.external)}
        options = {"repair": setting.repair, "memory": setting.memory, "hide": (*self.hide, *setting.hidden)}
        return own | options | {"steps": self.steps, "guidance": self.guidance, "device": self.device}

    def open(self) -> tuple[WadStack, Pipeline]:
        return _open(self.renderer, self.model, self.device, self.wad, self.iwad)  # type: ignore[arg-type]


@lru_cache(1)
def _open(
    renderer: type[Pipeline], model: Path | None, device: str, wad: Path | None, iwad: str | Path | None
) -> tuple[WadStack, Pipeline]:
    wads, art = _read_art(wad, iwad)
    # ViZDoom's own water and fire stand still, and its frames are the truth here.
    return wads, renderer(load_model(model, device), art, animate=False)


@lru_cache(1)
def _read_art(wad: Path | None, iwad: str | Path | None) -> tuple[WadStack, Art]:
    wads = WadStack(wad, iwad)
    return wads, Art(wads)
