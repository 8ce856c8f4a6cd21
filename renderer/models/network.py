"""`Network`: a torch module that remembers its arguments, and is stored as a diffusers folder.

diffusers' own `ModelMixin` does the same, and a researcher's network may use that. Importing it takes twice as long as
importing torch, which every launch would pay.
"""

import inspect
import json
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import torch
from safetensors.torch import load_file, save_file
from torch import nn

CONFIG, WEIGHTS = "config.json", "diffusion_pytorch_model.safetensors"


class Config(dict[str, Any]):
    """A network's arguments, by key or as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Network(nn.Module):
    """Its methods have the names and meanings of `ModelMixin`'s."""

    config: Config
    to: Callable[..., Any]  # torch's declaration lacks `memory_format`

    if TYPE_CHECKING:  # torch declares each buffer to be either a tensor or a module

        def __getattr__(self, name: str) -> Any: ...

    def __init_subclass__(cls) -> None:
        if not (build := vars(cls).get("__init__")):
            return

        @wraps(build)
        def build_and_remember(self: Network, *arguments: Any, **keywords: Any) -> None:
            given = inspect.signature(build).bind(self, *arguments, **keywords)
            given.apply_defaults()
            build(*given.args, **given.kwargs)
            self.config = Config(getattr(self, "config", {}) | dict([*given.arguments.items()][1:]))

        cls.__init__ = build_and_remember  # type: ignore[assignment, method-assign]

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @classmethod
    def from_config(cls, config: Mapping[str, Any], **changes: Any) -> Self:
        return cls(**{name: value for name, value in config.items() if not name.startswith("_")} | changes)

    @classmethod
    def from_pretrained(cls, folder: str | Path) -> Self:
        """Weights that were stored in fewer bits are widened. A missing one raises `RuntimeError`."""
        with torch.random.fork_rng(devices=[]):  # building it draws random weights
            network = cls.from_config(json.loads(Path(folder, CONFIG).read_bytes()))
        network.load_state_dict(load_file(Path(folder, WEIGHTS)))
        return network.eval()

    def save_pretrained(self, folder: str | Path) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        config = json.dumps({"_class_name": type(self).__name__, **self.config}, indent=2, sort_keys=True)
        Path(folder, CONFIG).write_text(config + "\n", encoding="utf-8")
        tensors = {name: each.contiguous() for name, each in self.state_dict().items()}
        save_file(tensors, Path(folder, WEIGHTS), {"format": "pt"})
