"""A model on disk: diffusers folders and the texel embedding, under a manifest. docs/formats.md has the layout."""

import hashlib
import json
import shutil
import tempfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from logic.io.errors import UserError
from logic.io.files import WRONG_VALUES
from logic.wad.art import Art
from renderer.appearance.embedding import TexelEmbedding
from renderer.conditions.grounding import Grounding
from renderer.forks import check_can_draw
from renderer.models.belief.network import BeliefNetwork
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.model import BlendModel
from renderer.models.dreamer.network import LatentDreamer
from renderer.models.dreamer.pixel import PixelDreamer
from renderer.models.frame_model import FrameModel
from renderer.models.hub import find_model
from renderer.models.latent.autoencoder import Autoencoder
from renderer.models.latent.model import LatentModel
from renderer.models.layout import MANIFEST, TEXELS
from renderer.models.manifest import FORMAT_VERSION, checksum, read_manifest
from renderer.models.own_code import field_name
from renderer.models.painter.model import PainterModel

# Each kind of network that a folder can hold, by its subfolder's name. Of two that can draw a level, the later does.
FRAME_MODELS: dict[str, Any] = {each.name: each for each in (BlendModel, PainterModel, LatentModel)}
AUTOENCODER, BELIEF = "autoencoder", "belief"  # they draw no level by themselves, and are given no conditions


@dataclass
class Model:
    """The networks and the texel embedding of one model folder."""

    embedding: TexelEmbedding
    denoiser: Denoiser
    dreamer: LatentDreamer | PixelDreamer | None = None
    training: dict[str, Any] = field(default_factory=dict)  # how it was made
    checksums: dict[str, str] = field(default_factory=dict)  # of its files, once it has been saved or loaded
    folder: Path | None = None  # that it was loaded from
    others: dict[str, Any] = field(default_factory=dict)  # the networks but for the denoiser and the dreamer, by name
    levels: dict[Grounding, str] | None = None  # which network draws each; None is as `FRAME_MODELS` orders them

    @property
    def networks(self) -> dict[str, Any]:
        return {BlendModel.name: self.denoiser} | self.others

    @property
    def device(self) -> torch.device:
        return self.denoiser.device

    def frame_models(self, art: Art) -> dict[Grounding, FrameModel]:
        """Without any texels, a network that is drawn from them is left out if another can take its place."""
        levels = self.drawn_by()
        if not len(self.embedding.hashes):
            levels = {level: name for level, name in levels.items() if name != BlendModel.name} or levels
        shared = {
            name: FRAME_MODELS[name](self.networks[name], art) for name in {*levels.values()} - {LatentModel.name}
        }
        models = {
            level: shared.get(name)
            or LatentModel(self.networks[name], self.networks[AUTOENCODER], art, level, self.networks.get(BELIEF))
            for level, name in sorted(levels.items())
        }
        for each in models.values():
            each.hidden = frozenset(self.hidden.get(each.name, ()))
        return models

    @property
    def hidden(self) -> dict[str, list[str]]:
        """By network, the fields of the state that it was trained without, and so is never given."""
        return self.training.get("hidden", {})

    @property
    def own_fields(self) -> list[str]:
        network = self.others.get(LatentModel.name)
        return [field_name(name) for name, _ in network.config.own_fields] if network else []

    def drawn_by(self) -> dict[Grounding, str]:
        """The levels that it draws, each with the name of its network."""
        held = [(name, kind) for name, kind in FRAME_MODELS.items() if name in self.networks]
        return self.levels or {level: name for name, kind in held for level in kind.levels_of(self.networks[name])}

    @property
    def identity(self) -> str:
        return hashlib.sha256(json.dumps(self.checksums, sort_keys=True).encode()).hexdigest()[:16]

    def save(self, folder: Path) -> None:
        """Other files in `folder`, such as a model card, are left alone."""
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as name:
            partial = Path(name)
            self.embedding.save(partial / TEXELS)
            for part, network in (*self.networks.items(), ("dreamer", self.dreamer)):
                if network is not None:
                    _save_network(network, partial / part)
            files = sorted(path.relative_to(partial) for path in partial.rglob("*") if path.is_file())
            self.checksums = {path.as_posix(): checksum(partial / path) for path in files}
            manifest = {
                "format_version": FORMAT_VERSION,
                "levels": {level.label: name for level, name in self.drawn_by().items()},
                "conditions": {
                    name: FRAME_MODELS[name].spec_of(each).describe()
                    for name, each in self.networks.items()
                    if name in FRAME_MODELS
                },
                "training": self.training,
                "sha256": self.checksums,
            }
            (partial / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
            for path in (*files, Path(MANIFEST)):
                (folder / path).parent.mkdir(exist_ok=True)
                shutil.copymode(partial / MANIFEST, partial / path)  # safetensors writes for its owner alone
                (partial / path).replace(folder / path)

    @staticmethod
    def load(folder: str | Path | None = None, device: str | torch.device = "cpu") -> "Model":
        """`renderer.devices.load_model` also takes "auto" for the device."""
        check_can_draw()
        folder = find_model(folder)
        manifest, networks = read_manifest(folder), {}
        for name, conditions in manifest.conditions.items():
            if name not in FRAME_MODELS:
                raise UserError(f"{folder}: holds a network called {name!r}, which this release does not know.")
            networks[name] = _load_network(FRAME_MODELS[name].network_class, folder / name, device)
            FRAME_MODELS[name].spec_of(networks[name]).check(conditions, folder / name)
        if LatentModel.name in networks or f"{AUTOENCODER}/config.json" in manifest.checksums:
            networks[AUTOENCODER] = _load_network(Autoencoder, folder / AUTOENCODER, device)
        if f"{BELIEF}/config.json" in manifest.checksums:
            networks[BELIEF] = _load_network(BeliefNetwork, folder / BELIEF, "cpu")
        for level, name in manifest.levels.items():
            if name not in networks or level not in FRAME_MODELS[name].levels_of(networks[name]):
                raise UserError(f"{folder / MANIFEST}: gives {level.label} to {name}, which cannot draw that level.")
        dreamer = _load_dreamer(folder / "dreamer", device) if "dreamer/config.json" in manifest.checksums else None
        embedding, denoiser = TexelEmbedding.load(folder / TEXELS), networks.pop(BlendModel.name)
        about = manifest.training, manifest.checksums, folder
        return Model(embedding, denoiser, dreamer, *about, networks, manifest.levels)


def _load_dreamer(folder: Path, device: str | torch.device) -> LatentDreamer | PixelDreamer:
    is_latent = json.loads((folder / "config.json").read_bytes())["_class_name"] == LatentDreamer.__name__
    return _load_network(LatentDreamer if is_latent else PixelDreamer, folder, device)


def _load_network(kind: Any, folder: Path, device: str | torch.device) -> Any:
    try:
        network = kind.from_pretrained(folder)
    except (OSError, RuntimeError, SafetensorError, zlib.error, *WRONG_VALUES) as error:
        raise UserError(f"{folder}: is damaged ({error!s:.200}). Copy or train the model again.") from error
    return network.requires_grad_(False).to(device, memory_format=torch.channels_last)


def _save_network(network: Any, folder: Path) -> None:
    """A network of diffusers' own kind notes where it was loaded from, which would give away its owner's paths."""
    network.save_pretrained(folder)
    config = json.loads((folder / "config.json").read_bytes())
    config.pop("_name_or_path", None)
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
