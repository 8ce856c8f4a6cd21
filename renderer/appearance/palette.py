"""Chooses the colour, the contrast and the layout that the dreamer is asked for.

A seed and a material fix them, and the level does not. An edit elsewhere in a map therefore never changes a dream.
"""

from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from renderer.appearance.embedding import TexelEmbedding
from renderer.models.dreamer.network import SIDE, LatentDreamer
from renderer.models.dreamer.painting import learned_grids, paint
from renderer.models.dreamer.tiles import COLOUR, CONTRAST, IS_FLAT, MIN_CONTRAST, STRIPES, TILE, is_plain, split_tiles
from renderer.models.folder import Model
from renderer.models.painter.model import PainterModel

Surface = Literal["wall", "flat", "sky"]
_MUTED = 0.55  # the most saturation for an unknown surface, since a vivid floor reads as a hazard
_BRIGHTNESS = (0.17, 0.45)  # least and most, for an unknown surface
_MAX_CHOICES = 6  # of the exemplars of the nearest colours; one looks wrong in a colour that is far from its own
_OWN_COLOUR = 0.01  # an exemplar this near is probably the material itself, and its dream would change too little
_PAINTED_EXAMPLES = 200
_DRAWS = {False: 2, True: 3}  # for walls and flats


class Palette:
    """A dream keeps the colour of the material that it replaces, so a level keeps the scheme that its author chose.

    Unknown materials take muted colours, near one hue that the seed chooses.
    """

    def __init__(self, hashes: Tensor, colours: Tensor, examples: Tensor, are_exemplars: bool = False) -> None:
        """The learned materials' hashes and mean colours, and the statistics of some of their tiles."""
        self._colours = dict(zip(hashes.tolist(), colours.cpu(), strict=True))
        self._examples, self._are_exemplars = _those(examples, is_plain(examples)).cpu(), are_exemplars

    def statistics(self, seed: int, identity: int, surface: Surface, random: np.random.Generator) -> Tensor:
        """The contrast and the layout are those of some learned texture of a like colour."""
        colour = self._colours[identity] if identity in self._colours else self._muted_colour(seed, random)
        examples = _those(self._examples, self._examples[:, IS_FLAT] == (surface == "flat"))
        if surface == "sky":
            examples = _least(examples, examples[:, STRIPES].sum(1), 0.1)
        examples = _least(examples, (examples[:, COLOUR] - colour).norm(dim=1), 0.3)
        if self._are_exemplars:
            examples = _those(examples, (examples[:, COLOUR] - colour).norm(dim=1) > _OWN_COLOUR)[:_MAX_CHOICES]
        statistics = examples[random.integers(len(examples))].clone()
        statistics[CONTRAST] *= ((colour.norm() + 0.02) / (statistics[COLOUR].norm() + 0.02)).clamp(max=1.5)
        statistics[COLOUR], statistics[IS_FLAT] = colour, surface == "flat"
        return statistics

    def _muted_colour(self, seed: int, random: np.random.Generator) -> Tensor:
        colours = self._examples[:, COLOUR]
        is_muted = colours.amin(1) >= (1 - _MUTED) * colours.amax(1)
        colours = _those(colours, is_muted & (colours.mean(1) == colours.mean(1).clamp(*_BRIGHTNESS)))
        hues = functional.normalize(colours, dim=1)
        colours = _least(colours, (hues - hues[np.random.default_rng(seed).integers(len(hues))]).norm(dim=1), 0.5)
        return colours[random.integers(len(colours))]


class TexelPalette:
    """For a pixel dreamer in a model with no painter: the greyest of a few learned textures, drawn at random."""

    def __init__(self, embedding: TexelEmbedding) -> None:
        # Sprites are seldom a whole number of tiles.
        runs = [codes[: TILE**2] for codes in embedding.by_hash().values() if len(codes) % TILE**2 == 0]
        tiles = torch.from_numpy(embedding.colours[0][np.stack(runs)]).view(-1, TILE, TILE, 3)
        examples = torch.cat([split_tiles(part / 255, torch.zeros(len(part)))[1] for part in tiles.split(64)])
        self._examples = _those(examples, examples[:, CONTRAST] >= MIN_CONTRAST)

    def statistics(self, seed: int, identity: int, surface: Surface, random: np.random.Generator) -> Tensor:
        drawn = self._examples[random.integers(len(self._examples), size=_DRAWS[surface == "flat"])]
        statistics = drawn[(drawn[:, COLOUR].amax(1) - drawn[:, COLOUR].amin(1)).argmin()]
        statistics[IS_FLAT] = surface == "flat"
        return statistics


def palette_of(model: Model) -> Palette | TexelPalette:
    """Only a model that has no painter takes colours from its texels."""
    if isinstance(dreamer := model.dreamer, LatentDreamer):
        return Palette(dreamer.hashes, dreamer.colours, dreamer.examples, dreamer.config.exemplar_count > 0)
    if (painter := model.networks.get(PainterModel.name)) is None:
        return TexelPalette(model.embedding)
    grids = learned_grids(painter)
    colours = torch.stack([(grid[..., COLOUR].mean((0, 1)) + 1) / 2 for grid in grids.values()])
    # Sprites are seldom a whole number of tiles, and a flat is always one.
    whole = [grid for grid in grids.values() if grid.shape[0] % SIDE == grid.shape[1] % SIDE == 0]
    some = whole[:: 1 + len(whole) // _PAINTED_EXAMPLES]
    tiles = torch.stack([paint(painter, grid[:SIDE, :SIDE]) for grid in some])
    is_flat = tiles.new_tensor([grid.shape[:2] == (SIDE, SIDE) for grid in some])
    return Palette(painter.hashes, colours, split_tiles(tiles, is_flat)[1])


def _those(rows: Tensor, wanted: Tensor) -> Tensor:
    """All the rows if none is wanted, as happens in a model that has learned only a room or two."""
    return rows[wanted] if wanted.any() else rows


def _least(rows: Tensor, scores: Tensor, share: float) -> Tensor:
    return rows[scores.argsort(stable=True)[: max(1, round(share * len(rows)))]]
