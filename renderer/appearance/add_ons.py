"""What `learn` writes: texels of more materials, the colours of their codes, and their latents for a painter."""

import zlib
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from logic.io.errors import UserError
from logic.io.files import check_version, replacing
from logic.io.outputs import check_output_file
from renderer.appearance.embedding import CODES, Latents, TexelEmbedding, nearest_codes

FORMAT_VERSION = 2  # the first had no latents
SUFFIX = ".learned"
_LATENT = 16  # the painter's; checking a map reads add-ons, and must not wait for torch


def write_add_on(path: Path, learned: TexelEmbedding, overwrite: bool = False) -> None:
    path = check_output_file(path, overwrite)
    deflated = np.frombuffer(zlib.compress(learned.codes.tobytes(), 9), np.uint8)
    tables = {"hashes": learned.hashes, "sizes": learned.sizes, "codes": deflated, "codebook": learned.colours[0]}
    for painter, by_hash in learned.latents.items():
        tables |= {f"latents/{painter}/{identity}": each for identity, each in by_hash.items()}
    with replacing(path) as temporary:
        mode = temporary.stat().st_mode
        save_file(tables, temporary, {"format_version": str(FORMAT_VERSION)})
        temporary.chmod(mode)  # safetensors writes for its owner alone


def with_add_ons(base: TexelEmbedding, paths: Iterable[Path], sizes: dict[int, int]) -> TexelEmbedding:
    """`sizes` is the texels of each material that is wanted, by hash. What `base` knows is never replaced."""
    wanted = sizes.keys() - set(base.hashes.tolist())
    added: dict[int, NDArray[np.uint8]] = {}
    latents: Latents = {}
    for path in paths if wanted else ():
        read = _read(path, base, wanted, latents)
        added |= {identity: codes for identity, codes in read.items() if len(codes) == sizes[identity]}
    return replace(TexelEmbedding.of(base.by_hash() | added, base.colours), latents=latents) if added else base


def _read(path: Path, base: TexelEmbedding, wanted: Collection[int], latents: Latents) -> dict[int, np.ndarray]:
    """In `base`'s codes, so that an add-on outlives the weights that it was learned with. It adds to `latents`."""
    try:
        with safe_open(path, "numpy") as file:
            check_version(path, int(file.metadata()["format_version"]), FORMAT_VERSION)
            if not any(identity in wanted for identity in file.get_tensor("hashes").tolist()):
                return {}
            hashes, sizes, deflated, codebook = map(file.get_tensor, ("hashes", "sizes", "codes", "codebook"))
            for _, painter, identity in (key.split("/") for key in file.keys() if "/" in key):  # noqa: SIM118
                if int(identity) in wanted:
                    grid = file.get_tensor(f"latents/{painter}/{identity}")
                    latents.setdefault(painter, {})[int(identity)] = grid.astype(np.int8).reshape(-1, _LATENT)
        codes = np.frombuffer(zlib.decompress(deflated.tobytes()), np.uint8)
        if not np.array_equal(codebook, base.colours[0]):
            codes = nearest_codes(codebook.reshape(CODES, 3), base.colours[0])[codes]
    except (OSError, SafetensorError, zlib.error, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path}: is damaged ({error}). Delete it, and run `hybrid-doom learn` again.") from error
    found = TexelEmbedding(hashes, sizes, codes, base.colours).by_hash()
    return {identity: each for identity, each in found.items() if identity in wanted}
