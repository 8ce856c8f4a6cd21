"""What the painter's grids give with no network, so that its networks' share of the picture can be told."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from logic.wad.art import Art
from renderer.appearance.look_up import Appearance
from renderer.conditions.history import Frame
from renderer.gbuffer.pixels import PIXEL, SHADES, GBuffer, texels_of
from renderer.models.painter.layout import CELL_AT, POSITION, locate
from renderer.models.painter.model import PainterModel
from renderer.models.painter.network import LATENT_LEVELS, POSITIONS

GRID_COLOURS, LINEAR_DECODER = "the painter's grids alone", "the painter's grids, decoded linearly"
_FITTED_TEXELS = 400_000


class PainterBaselines:
    """Neither picture has flashes or translucency."""

    def __init__(self, model: PainterModel, art: Art, learned: Appearance) -> None:
        self._layout, latents = model.own_pictures().layout, model.network.latents.cpu().numpy() / LATENT_LEVELS
        self._latents = np.pad(latents, ((0, 0), (0, 1)), constant_values=1).astype(np.float32)
        self._decoder = self._fit_decoder(art, learned, model.own_pictures().known & learned.known)

    def pictures(self, gbuffer: GBuffer) -> dict[str, Frame]:
        pixels, places = gbuffer.pixels, self._locate(gbuffer.pixels)
        linear = np.einsum("yxl,yxlc->yxc", self._latents[places[..., CELL_AT]], self._decoder[places[..., POSITION]])
        unlit, light = {GRID_COLOURS: self._grid_colours(pixels), LINEAR_DECODER: linear}, 1 - pixels["shade"] / SHADES
        return {row: (each * light[..., None] + 0.5).clip(0, 255).astype(np.uint8) for row, each in unlit.items()}

    def _grid_colours(self, pixels: NDArray[np.void]) -> NDArray[np.float64]:
        """The cells' mean colours, interpolated between their centres."""
        size, total, weights = self._layout.table[pixels["material"], 3], 0.0, 1e-9
        across, down = ((pixels[axis] + 0.5) / size - 0.5 for axis in "uv")
        for right, below in product((0, 1), repeat=2):
            corner = pixels.copy()
            corner["u"], corner["v"] = (np.floor(across) + right) * size, (np.floor(down) + below) * size
            cells = self._locate(corner)[..., CELL_AT]
            weight = (abs(across % 1 - 1 + right) * abs(down % 1 - 1 + below) * (cells > 0))[..., None]
            total, weights = total + weight * 127.5 * (self._latents[cells, :3] + 1), weights + weight
        return np.divide(total, weights)

    def _fit_decoder(self, art: Art, learned: Appearance, known: NDArray[np.bool_]) -> NDArray[np.float32]:
        """For each position in a cell, the least-squares map from a whole latent to the learned texel there."""
        random, texels = np.random.default_rng(0), np.zeros((1, _FITTED_TEXELS), PIXEL)
        texels["material"] = random.choice(np.flatnonzero(known), texels.shape)
        texels["u"], texels["v"] = random.integers(1 << 16, size=(2, *texels.shape))
        places, colours = (
            self._locate(texels)[0],
            learned.colours[0][learned.codes[texels_of(texels, learned.shapes)[0]]],
        )
        is_opaque = art.opaque[texels_of(texels, art.shapes)[0]]
        chosen = [is_opaque & (places[:, POSITION] == position) for position in range(POSITIONS)]
        fits = [np.linalg.lstsq(self._latents[places[at, CELL_AT]], colours[at].astype(np.float32))[0] for at in chosen]
        return np.stack(fits)

    def _locate(self, pixels: NDArray[np.void]) -> NDArray[np.int32]:
        return locate(pixels, pixels, self._layout)
