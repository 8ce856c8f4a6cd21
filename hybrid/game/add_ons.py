"""Finds the add-ons that `learn` has written, and names the art that neither they nor the model know."""

import shlex
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError

from hybrid.home import data_folder
from logic.io.errors import UserError
from logic.wad.art import Art
from logic.wad.level import Level
from logic.wad.stack import WadStack
from renderer.appearance.add_ons import SUFFIX, with_add_ons
from renderer.appearance.embedding import TexelEmbedding
from renderer.models.layout import SHIPPED, TEXELS

_MAX_NAMED = 8


def add_on_folder() -> Path:
    return data_folder() / "learned"


def all_learned(embedding: TexelEmbedding, wads: WadStack, art: Art) -> TexelEmbedding:
    """A material is known by its picture, so an add-on serves whichever WAD holds that picture."""
    beside = (path.resolve().with_suffix(SUFFIX) if path.is_dir() else path.with_suffix(SUFFIX) for path in wads.files)
    paths = [*sorted(add_on_folder().glob(f"[!.]*{SUFFIX}")), *(path for path in beside if path.is_file())]
    sizes = dict(zip(art.hashes.tolist(), (art.shapes["width"] * art.shapes["height"]).tolist(), strict=True))
    sizes |= {older: sizes[identity] for older, identity in art.by_older_hash.items()}
    return with_add_ons(embedding, paths, sizes).renamed(art.by_older_hash)


def read_embedding(model: str | Path | None) -> TexelEmbedding:
    folder = Path(model or SHIPPED).expanduser()
    try:
        return TexelEmbedding.load(folder / TEXELS)
    except (OSError, SafetensorError) as error:
        raise UserError(f"{folder}: is not a whole model: {error}.") from error


def unlearned_art(wads: WadStack, art: Art, level: Level, model: str | Path | None = None) -> list[str]:
    return unlearned_in(art, level, np.isin(art.hashes, all_learned(read_embedding(model), wads, art).hashes))


def unlearned_in(art: Art, level: Level, known: NDArray[np.bool_]) -> list[str]:
    """The level's own walls and flats, and any sprite by its four letters, since a script can bring any in."""
    used = {art.surface("wall", name) for name in {level.info.sky}.union(*level.walls)}
    used |= {art.surface("flat", name) for name in set().union(*level.flats)}
    unknown = [(material, *art.names[material]) for material in np.flatnonzero(art.learnable & ~known).tolist()]
    surfaces = {name for material, _, name in unknown if material in used and material not in art.pins}
    return [*sorted(surfaces), *sorted({name[:4] for _, namespace, name in unknown if namespace == "sprite"})]


def how_to_learn(wads: WadStack, names: list[str]) -> str:
    listed = ", ".join(names[:_MAX_NAMED]) + (f" and {more} more" if (more := len(names[_MAX_NAMED:])) else "")
    iwad = [] if wads.portable_paths[0] == "freedoom2.wad" else ["--iwad", str(wads.portable_paths[0])]
    command = shlex.join(["hybrid-doom", "learn", *map(str, wads.files[1:]), *iwad])
    return f"The painter has not learned {listed}, so it dreams walls and leaves sprites plain. To teach it: {command}"
