"""`learn`: places a WAD's new pictures in a gallery, has ViZDoom draw it, and fits their texels to those frames."""

import tempfile
import warnings
from pathlib import Path

from logic.wad.art import Art
from logic.wad.stack import WadStack
from renderer.appearance.embedding import TexelEmbedding
from training.record.episode import open_episodes
from training.record.gallery import distinct_pictures
from training.record.recorder import record_gallery
from training.train.texels import fit_more_texels


def learn(wads: WadStack, known: TexelEmbedding, workers: int | None = None) -> TexelEmbedding:
    """Returns the texels of the pictures of `wads` that `known` lacks, in the codebook of `known`."""
    art = Art(wads)
    wanted = set(art.hashes[art.learnable].tolist()) - set(known.hashes.tolist())
    if not (new := {identity: each for identity, each in distinct_pictures(wads).items() if identity in wanted}):
        return TexelEmbedding.of({}, known.colours)
    with tempfile.TemporaryDirectory(prefix="hybrid-doom-") as folder:
        record_gallery(Path(folder), wads, list(new.values()), workers)
        fitted = fit_more_texels(open_episodes(Path(folder)), known).by_hash()
    if missed := len(new.keys() - fitted.keys()):
        warnings.warn(
            f"ViZDoom did not show {missed} of the {len(new)} new pictures, so those are not learned.", stacklevel=1
        )
    return TexelEmbedding.of({identity: fitted[identity] for identity in new if identity in fitted}, known.colours)
