"""`learn`: places a WAD's new pictures in a gallery, has ViZDoom draw it, and fits their texels and latents."""

import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

from logic.wad.art import Art
from logic.wad.stack import WadStack
from renderer.appearance.embedding import TexelEmbedding
from renderer.models.folder import Model
from renderer.models.painter.model import PainterModel
from training.record.episode import open_episodes
from training.record.gallery import distinct_pictures
from training.record.recorder import record_gallery
from training.train.latents import fit_latents
from training.train.texels import fit_more_texels


def learn(wads: WadStack, model: Model, workers: int | None = None) -> TexelEmbedding:
    """Returns the texels of the pictures of `wads` that `model` lacks, in its codebook, and its painter's latents."""
    art, known = Art(wads), model.embedding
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
    learned = TexelEmbedding.of({identity: fitted[identity] for identity in new if identity in fitted}, known.colours)
    if (painter := model.networks.get(PainterModel.name)) is None:
        return learned
    return replace(learned, latents={painter.identity: fit_latents(painter, art, learned)})
