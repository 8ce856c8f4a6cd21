"""A model on disk: diffusers folders and the texel embedding, under a manifest. docs/formats.md has the layout."""

import hashlib
import json
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from logic.io.errors import UserError
from logic.io.files import check_version
from renderer.appearance.embedding import TexelEmbedding
from renderer.forks import check_can_draw
from renderer.models.blend.denoiser import Denoiser
from renderer.models.dreamer import Dreamer
from renderer.models.layout import MANIFEST, SHIPPED, TEXELS

FORMAT_VERSION = 2


@dataclass
class Model:
    embedding: TexelEmbedding
    denoiser: Denoiser
    dreamer: Dreamer | None = None
    training: dict[str, Any] = field(default_factory=dict)  # how it was made
    checksums: dict[str, str] = field(default_factory=dict)  # of its files, once it has been saved or loaded
    folder: Path | None = None  # that it was loaded from

    @property
    def identity(self) -> str:
        return hashlib.sha256(json.dumps(self.checksums, sort_keys=True).encode()).hexdigest()[:16]

    def save(self, folder: Path) -> None:
        """Other files in `folder`, such as a model card, are left alone."""
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as name:
            partial = Path(name)
            self.embedding.save(partial / TEXELS)
            for part, network in (("denoiser", self.denoiser), ("dreamer", self.dreamer)):
                if network is not None:
                    _save_network(network, partial / part)
            files = sorted(path.relative_to(partial) for path in partial.rglob("*") if path.is_file())
            self.checksums = {path.as_posix(): _checksum(partial / path) for path in files}
            manifest = {"format_version": FORMAT_VERSION, "training": self.training, "sha256": self.checksums}
            (partial / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
            for path in (*files, Path(MANIFEST)):
                (folder / path).parent.mkdir(exist_ok=True)
                shutil.copymode(partial / MANIFEST, partial / path)  # safetensors writes for its owner alone
                (partial / path).replace(folder / path)

    @staticmethod
    def load(folder: str | Path | None = None, device: str = "auto") -> "Model":
        check_can_draw()
        folder = Path(folder or SHIPPED).expanduser()
        place = choose_device(device, folder)
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            check_version(folder, manifest["format_version"], FORMAT_VERSION)
            checksums, training = manifest["sha256"], manifest["training"]
            damaged = [name for name, checksum in checksums.items() if _checksum(folder / name) != checksum]
        except OSError as error:
            raise UserError(f"{folder}: is not a whole model: {error.filename}: {error.strerror}.") from error
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{folder / MANIFEST}: is damaged ({error}). Copy or train the model again.") from error
        if damaged:
            raise UserError(f"{folder / damaged[0]}: is damaged: its checksum is wrong. Copy or train the model again.")
        denoiser = Denoiser.from_pretrained(folder / "denoiser", low_cpu_mem_usage=False)
        has_dreamer = "dreamer/config.json" in checksums
        dreamer = Dreamer.from_pretrained(folder / "dreamer", low_cpu_mem_usage=False) if has_dreamer else None
        for network in filter(None, (denoiser, dreamer)):
            network.requires_grad_(False).to(place, memory_format=torch.channels_last)
        return Model(TexelEmbedding.load(folder / TEXELS), denoiser, dreamer, training, checksums, folder)


def choose_device(name: str, model: Path = SHIPPED) -> torch.device:
    """With "auto", an accelerator is chosen only if `model` draws on it as it does on the CPU."""
    name = str(name).strip().lower()
    available = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    available += ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()
    if name == "auto":
        best = next(each for each in ("cuda", "mps", "cpu") if each in available)
        if best == "cpu":
            return torch.device(best)

        from renderer.device_trial import passes_trial  # which loads models itself

        return torch.device(best if passes_trial(best, model.absolute()) else "cpu")
    if name not in available:
        raise UserError(f"There is no device {name!r} here. Choose from: auto, {', '.join(available)}.")
    return torch.device(name)


def _save_network(network: Denoiser | Dreamer, folder: Path) -> None:
    """diffusers notes where a network was loaded from, which would put its owner's paths in a shared model."""
    network.save_pretrained(folder)
    config = json.loads((folder / "config.json").read_bytes())
    config.pop("_name_or_path", None)
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


def _checksum(path: Path) -> str:
    data = path.read_bytes()
    # Git may change a text file's line ends when it checks one out.
    return hashlib.sha256(data.replace(b"\r\n", b"\n") if path.suffix == ".json" else data).hexdigest()
