"""`dreams`: whether dreamed tiles are seamless, new, and like real textures."""

import numpy as np
import torch
from numpy.typing import NDArray

from logic.world.camera import HEIGHT, WIDTH
from renderer.appearance.embedding import nearest_codes
from renderer.appearance.roles import is_scenery
from renderer.models.dreamer.copies import nearest_tile, spectra_of
from renderer.models.dreamer.painting import encode, paint
from renderer.models.dreamer.tiles import TILE, to_picture
from renderer.models.painter.model import PainterModel
from renderer.models.painter.network import Painter
from training.evaluation import features
from training.evaluation.clips import as_clip, sheet
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig
from training.train.textures import learned_textures, split_textures

DREAMS, EACH_TILE, HELD_BACK = "dreams", "dreams: each tile", "held-back real"
_MATERIALS = 48
_NEAR_COPY = 0.8  # a correlation; Freedoom builds many textures from the same patches
_GRID = 16  # texels; Doom's bricks and panels end on such a grid, and so do the tile's own edges

Tiles = NDArray[np.uint8]  # (count, TILE, TILE, 3)


def run(config: EvalConfig, episode: str) -> Scores:
    scores, (_, pipeline), random = Scores(episode), config.open(), np.random.default_rng(0)
    art, embedding = pipeline.art, pipeline.model.embedding
    scenery = [material for material in range(len(art.names)) if is_scenery(art, material)]
    materials = random.choice(scenery, config.scaled(_MATERIALS, least=4), replace=False).tolist()
    sampled, again = (np.stack([pipeline.dreams.tile(seed, material) for material in materials]) for seed in (1, 2))
    # As `materials` shows them, in the palette that the real ones are in.
    dreamed, again = (embedding.colours[0][nearest_codes(each, embedding.colours[0])] for each in (sampled, again))
    trained, held_back = split_textures(learned_textures([art], embedding))
    real = np.concatenate([each.tiles for each in trained])
    means, spreads = dreamed.mean((1, 2), keepdims=True), dreamed.std((1, 2), keepdims=True)
    noise = means + spreads * random.standard_normal((len(dreamed), TILE, TILE, 1))
    rows = {
        "dreamed": dreamed,
        "flat colour": np.broadcast_to(means, dreamed.shape).astype(np.uint8),
        "coloured noise": noise.clip(0, 255).astype(np.uint8),
    }
    spectra = spectra_of(real)
    for material, tile, other in zip(materials, dreamed, again, strict=True):
        name, (at_edge, on_grid, anywhere) = " ".join(art.names[material]), _steps(tile)
        likeness, nearest = nearest_tile(tile, spectra)
        for measure, value in {
            "step across the edge": at_edge,
            "step across grid lines": on_grid,
            "step anywhere": anywhere,
            "% that differ by seed": 100 * (nearest_tile(tile, spectra_of(other[None]))[0] < 0.99),
            "correlation with the other seed's": nearest_tile(tile, spectra_of(other[None]))[0],
            "correlation with the nearest training tile": likeness,
            "% that are near copies": 100 * (likeness >= _NEAR_COPY),
        }.items():
            scores.add(DREAMS, "dreamed", measure, value)
        scores.add(EACH_TILE, name, "correlation with the nearest training tile", likeness)
    held_back = held_back[: config.scaled(len(held_back))]
    unseen = np.array([each.tiles[random.integers(len(each.tiles))] for each in held_back])
    likenesses = np.array([nearest_tile(tile, spectra)[0] for tile in unseen])
    for likeness in likenesses.tolist():
        scores.add(DREAMS, HELD_BACK, "correlation with the nearest training tile", likeness)
        scores.add(DREAMS, HELD_BACK, "% that are near copies", 100 * (likeness >= _NEAR_COPY))
    if config.features:
        real_rows = {HELD_BACK: unseen, f"{HELD_BACK}, no near copies": unseen[likenesses < _NEAR_COPY]}
        if (painter := pipeline.model.networks.get(PainterModel.name)) is not None:
            rows["dreamed, at geometry"] = _painted(painter, sampled)
            real_rows[f"{HELD_BACK}, at geometry"] = _painted(painter, unseen)
        _add_distances(scores, rows, real_rows, real)
    pages = [
        {
            "dreamed, repeated": _repeated(tile),
            "the nearest training tile": _repeated(real[nearest_tile(tile, spectra)[1]]),
        }
        for tile in dreamed[:12]
    ]
    scores.clips["dreams: tiles"] = as_clip([sheet(page) for page in pages], 50)
    return scores


def _add_distances(scores: Scores, made: dict[str, Tiles], unseen: dict[str, Tiles], trained: Tiles) -> None:
    """One dull tile can be near a real one. To be near every held-back texture takes tiles of every kind."""
    known = features.texture_signatures(trained)
    signatures = {row: features.texture_signatures(tiles) for row, tiles in (made | unseen).items() if len(tiles)}
    for row, own in signatures.items():
        for distance in torch.cdist(own, known).amin(1).tolist():
            scores.add(DREAMS, row, "feature distance to the nearest real tile", distance)
        if row in made and HELD_BACK in signatures:
            for distance in torch.cdist(signatures[HELD_BACK], own).amin(1).tolist():
                scores.add(DREAMS, row, "feature distance from a held-back tile to the nearest of these", distance)


def _painted(painter: Painter, tiles: Tiles) -> Tiles:
    grids = (encode(painter, torch.tensor(tile, device=painter.device)[None] / 255)[0] for tile in tiles)
    return np.array([to_picture(paint(painter, grid)) for grid in grids])


def _steps(tile: NDArray[np.uint8]) -> tuple[float, float, float]:
    """The mean difference between neighbouring texels: where the tile wraps, on the grid inside it, and anywhere."""
    wide = tile.astype(np.float32)
    steps = sum(abs(each - np.roll(each, 1, 0)).mean((1, 2)) for each in (wide, wide.swapaxes(0, 1))) / 2
    assert isinstance(steps, np.ndarray)
    return steps[0], steps[_GRID::_GRID].mean(), steps[1:].mean()


def _repeated(tile: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.tile(tile.repeat(2, 0).repeat(2, 1), (2, 3, 1))[:HEIGHT, :WIDTH]
