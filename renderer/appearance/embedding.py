"""The learned look of every material: a code for each texel, and each code's colour at each shade."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from logic.io.files import replacing

CODES = 256
Latents = dict[str, dict[int, NDArray[np.int8]]]  # by a painter's identity and a material's hash: (places, LATENT)


@dataclass(frozen=True)
class TexelEmbedding:
    hashes: NDArray[np.int64]  # (materials,), each one's identity
    sizes: NDArray[np.int32]  # (materials,), in texels
    codes: NDArray[np.uint8]  # all materials' texels, row by row
    colours: NDArray[np.uint8]  # (SHADES, CODES, 3)
    latents: Latents = field(default_factory=dict)  # those that `learn` has fitted; only add-ons store them

    @staticmethod
    def of(materials: dict[int, NDArray[np.uint8]], colours: NDArray[np.uint8]) -> "TexelEmbedding":
        sizes = np.array([len(codes) for codes in materials.values()], np.int32)
        codes = np.concatenate([*materials.values(), np.zeros(0, np.uint8)])
        return TexelEmbedding(np.array(list(materials), np.int64), sizes, codes, colours)

    def by_hash(self) -> dict[int, NDArray[np.uint8]]:
        return dict(zip(self.hashes.tolist(), np.split(self.codes, np.cumsum(self.sizes)), strict=False))

    def renamed(self, new_by_old: Mapping[int, int]) -> "TexelEmbedding":
        """With other hashes for some materials, unless it has those already."""
        taken = set(self.hashes.tolist())
        if not (new := {old: each for old, each in new_by_old.items() if old in taken and each not in taken}):
            return self
        latents = {name: {new.get(old, old): grid for old, grid in own.items()} for name, own in self.latents.items()}
        return replace(self, hashes=np.array([new.get(old, old) for old in self.hashes.tolist()]), latents=latents)

    def save(self, path: Path) -> None:
        deflated = np.frombuffer(zlib.compress(self.codes.tobytes(), 9), np.uint8)
        with replacing(path) as temporary:
            save_file(
                {"hashes": self.hashes, "sizes": self.sizes, "codes": deflated, "colours": self.colours}, temporary
            )

    @staticmethod
    def load(path: Path) -> "TexelEmbedding":
        stored = load_file(path)
        codes = np.frombuffer(zlib.decompress(stored["codes"].tobytes()), np.uint8)
        return TexelEmbedding(stored["hashes"], stored["sizes"], codes, stored["colours"])


def nearest_codes(colours: NDArray[np.generic], codebook: NDArray[np.uint8]) -> NDArray[np.uint8]:
    book = codebook.astype(np.float32)
    return ((book**2).sum(1) - 2 * colours.astype(np.float32) @ book.T).argmin(-1).astype(np.uint8)
