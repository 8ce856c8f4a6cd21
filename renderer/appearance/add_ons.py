"""What `learn` writes: texels of more materials, with the colours that their codes stand for."""

import zlib
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from logic.io.errors import UserError
from logic.io.files import check_version, replacing
from logic.io.outputs import check_output_file
from renderer.appearance.embedding import CODES, TexelEmbedding, nearest_codes

FORMAT_VERSION = 1
SUFFIX = ".learned"


def write_add_on(path: Path, learned: TexelEmbedding, overwrite: bool = False) -> None:
    path = check_output_file(path, overwrite)
    deflated = np.frombuffer(zlib.compress(learned.codes.tobytes(), 9), np.uint8)
    tables = {"hashes": learned.hashes, "sizes": learned.sizes, "codes": deflated, "codebook": learned.colours[0]}
    with replacing(path) as temporary:
        mode = temporary.stat().st_mode
        save_file(tables, temporary, {"format_version": str(FORMAT_VERSION)})
        temporary.chmod(mode)  # safetensors writes for its owner alone


def with_add_ons(base: TexelEmbedding, paths: Iterable[Path], sizes: dict[int, int]) -> TexelEmbedding:
    """`sizes` is the texels of each material that is wanted, by hash. What `base` knows is never replaced."""
    wanted = sizes.keys() - set(base.hashes.tolist())
    added: dict[int, NDArray[np.uint8]] = {}
    for path in paths if wanted else ():
        read = _read(path, base, wanted)
        added |= {identity: codes for identity, codes in read.items() if len(codes) == sizes[identity]}
    return TexelEmbedding.of(base.by_hash() | added, base.colours) if added else base


def _read(path: Path, base: TexelEmbedding, wanted: Collection[int]) -> dict[int, np.ndarray]:
    """In `base`'s codes, so that an add-on outlives the weights that it was learned with."""
    try:
        with safe_open(path, "numpy") as file:
            check_version(path, int(file.metadata()["format_version"]), FORMAT_VERSION)
            if not any(identity in wanted for identity in file.get_tensor("hashes").tolist()):
                return {}
            hashes, sizes, deflated, codebook = map(file.get_tensor, ("hashes", "sizes", "codes", "codebook"))
        codes = np.frombuffer(zlib.decompress(deflated.tobytes()), np.uint8)
        if not np.array_equal(codebook, base.colours[0]):
            codes = nearest_codes(codebook.reshape(CODES, 3), base.colours[0])[codes]
    except (OSError, SafetensorError, zlib.error, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path}: is damaged ({error}). Delete it, and run `hybrid-doom learn` again.") from error
    found = TexelEmbedding(hashes, sizes, codes, base.colours).by_hash()
    return {identity: each for identity, each in found.items() if identity in wanted}
