"""`Network`: a torch module that remembers its arguments, and is stored as a diffusers folder.

diffusers' own `ModelMixin` does the same, and a researcher's network may use that. Importing it takes twice as long as
importing torch, which every launch would pay.
"""

import inspect
import json
import zlib
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

CONFIG, WEIGHTS = "config.json", "diffusion_pytorch_model.safetensors"
_PACKED, _STEP, _OFFSET = ".packed", ".step", 128


class Config(dict[str, Any]):
    """A network's arguments, by key or as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Network(nn.Module):
    """Its methods have the names and meanings of `ModelMixin`'s."""

    config: Config
    stored_as: ClassVar[torch.dtype] = torch.float32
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

    def packing_steps(self) -> dict[str, float]:
        """By name, the large tables that are stored as deflated multiples of a step, and that step."""
        return {}

    @classmethod
    def from_config(cls, config: Mapping[str, Any], **changes: Any) -> Self:
        return cls(**{name: value for name, value in config.items() if not name.startswith("_")} | changes)

    @classmethod
    def from_pretrained(cls, folder: str | Path) -> Self:
        """Weights that were stored in fewer bits are widened. A missing one raises `RuntimeError`."""
        with torch.random.fork_rng(devices=[]):  # building it draws random weights
            network = cls.from_config(json.loads(Path(folder, CONFIG).read_bytes()))
        tensors = load_file(Path(folder, WEIGHTS))
        for name in [each.removesuffix(_PACKED) for each in tensors if each.endswith(_PACKED)]:
            shape = network.get_parameter(name).shape
            tensors[name] = _unpack(tensors.pop(name + _PACKED), shape).mul_(tensors.pop(name + _STEP))
        network.load_state_dict(tensors)
        return network.eval()

    def save_pretrained(self, folder: str | Path) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        config = json.dumps({"_class_name": type(self).__name__, **self.config}, indent=2, sort_keys=True)
        Path(folder, CONFIG).write_text(config + "\n", encoding="utf-8")
        tensors = {name: each.contiguous() for name, each in self.state_dict().items()}
        for name, step in self.packing_steps().items():
            tensors |= {name + _PACKED: _pack(tensors.pop(name).float() / step), name + _STEP: torch.tensor(step)}
        tensors |= {
            name: each.to(self.stored_as) for name, each in tensors.items() if each.dtype == torch.float32 and each.ndim
        }
        save_file(tensors, Path(folder, WEIGHTS), {"format": "pt"})


def _pack(values: Tensor) -> Tensor:
    """All the low bytes come first. With the offset, most of the high ones are zero."""
    numbers = (values.round() + _OFFSET).clamp(-(1 << 15), (1 << 15) - 1).cpu().numpy().astype("<i2")
    planes = numbers.reshape(-1, 1).view(np.uint8).T.tobytes()
    deflate = zlib.compressobj(strategy=zlib.Z_RLE)  # noise has no matches that are worth their cost
    return torch.frombuffer(bytearray(deflate.compress(planes) + deflate.flush()), dtype=torch.uint8)


def _unpack(packed: Tensor, shape: torch.Size) -> Tensor:
    planes = zlib.decompressobj().decompress(packed.numpy().data, 2 * shape.numel())
    low, high = np.frombuffer(planes, np.uint8).reshape(2, -1)
    numbers = high.view(np.int8).astype(np.int16) << 8 | low
    return torch.from_numpy(numbers.astype(np.float32)).sub_(_OFFSET).view(shape)
