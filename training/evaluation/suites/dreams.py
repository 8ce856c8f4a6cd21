"""`dreams`: whether dreamed tiles are seamless, new, and like real textures."""

import numpy as np
import torch
from numpy.typing import NDArray

from logic.world.camera import HEIGHT, WIDTH
from renderer.appearance.roles import is_scenery
from renderer.models.dreamer import TILE
from training.evaluation import features
from training.evaluation.clips import as_clip, sheet
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig
from training.train.textures import learned_textures

DREAMS, EACH_TILE = "dreams", "dreams: each tile"
_MATERIALS = 48
_GRID = 16  # texels; Doom's bricks and panels end on such a grid, and so do the tile's own edges

Tiles = NDArray[np.uint8]  # (count, TILE, TILE, 3)


def run(config: EvalConfig, episode: str) -> Scores:
    scores, (_, pipeline), random = Scores(episode), config.open(), np.random.default_rng(0)
    art, embedding = pipeline.art, pipeline.model.embedding
    scenery = [material for material in range(len(art.names)) if is_scenery(art, material)]
    materials = random.choice(scenery, config.scaled(_MATERIALS, least=4), replace=False).tolist()
    dreamed, again = (
        embedding.colours[0][np.stack([pipeline.dreams.tile(seed, material) for material in materials])]
        for seed in (1, 2)
    )
    real = np.stack(
        [
            picture[top : top + TILE, left : left + TILE]
            for picture, _ in learned_textures([art], embedding)
            for top in range(0, len(picture) - TILE + 1, TILE)
            for left in range(0, picture.shape[1] - TILE + 1, TILE)
        ]
    )
    means, spreads = dreamed.mean((1, 2), keepdims=True), dreamed.std((1, 2), keepdims=True)
    noise = means + spreads * random.standard_normal((len(dreamed), TILE, TILE, 1))
    rows = {
        "dreamed": dreamed,
        "flat colour": np.broadcast_to(means, dreamed.shape).astype(np.uint8),
        "coloured noise": noise.clip(0, 255).astype(np.uint8),
    }
    spectra = _spectra(real)
    for material, tile, other in zip(materials, dreamed, again, strict=True):
        name, (at_edge, on_grid, anywhere) = " ".join(art.names[material]), _steps(tile)
        likeness, nearest = _nearest(tile, spectra)
        for measure, value in {
            "step across the edge": at_edge,
            "step across grid lines": on_grid,
            "step anywhere": anywhere,
            "% that differ by seed": 100 * (_nearest(tile, _spectra(other[None]))[0] < 0.99),
            "correlation with the other seed's": _nearest(tile, _spectra(other[None]))[0],
            "correlation with the nearest training tile": likeness,
        }.items():
            scores.add(DREAMS, "dreamed", measure, value)
        scores.add(EACH_TILE, name, "correlation with the nearest training tile", likeness)
    if config.features:
        known = features.texture_signatures(real)
        for row, tiles in rows.items():
            for distance in torch.cdist(features.texture_signatures(tiles), known).amin(1).tolist():
                scores.add(DREAMS, row, "feature distance to the nearest real tile", distance)
    pages = [
        {"dreamed, repeated": _repeated(tile), "the nearest training tile": _repeated(real[_nearest(tile, spectra)[1]])}
        for tile in dreamed[:12]
    ]
    scores.clips["dreams: tiles"] = as_clip([sheet(page) for page in pages], 50)
    return scores


def _steps(tile: NDArray[np.uint8]) -> tuple[float, float, float]:
    """The mean difference between neighbouring texels: where the tile wraps, on the grid inside it, and anywhere."""
    wide = tile.astype(np.float32)
    steps = sum(abs(each - np.roll(each, 1, 0)).mean((1, 2)) for each in (wide, wide.swapaxes(0, 1))) / 2
    assert isinstance(steps, np.ndarray)
    return steps[0], steps[_GRID::_GRID].mean(), steps[1:].mean()


def _spectra(tiles: Tiles) -> torch.Tensor:
    grey = torch.tensor(tiles).float().mean(3)
    grey -= grey.mean((1, 2), keepdim=True)
    return torch.fft.rfft2(grey / (grey.norm(dim=(1, 2), keepdim=True) + 1e-6))


def _nearest(tile: NDArray[np.uint8], spectra: torch.Tensor) -> tuple[float, int]:
    """The highest correlation under any shift or mirroring, which is 1 for a recoloured copy, and with which tile."""
    own = _spectra(np.stack([tile, tile[:, ::-1]]))
    likeness = torch.fft.irfft2(spectra[:, None] * own.conj()).amax((1, 2, 3))
    return float(likeness.max()), int(likeness.argmax())


def _repeated(tile: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.tile(tile.repeat(2, 0).repeat(2, 1), (2, 3, 1))[:HEIGHT, :WIDTH]
