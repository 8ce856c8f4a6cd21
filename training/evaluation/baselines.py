"""The pictures that stand beside ours in every table."""

import numpy as np
from numpy.typing import NDArray

from logic.wad.art import Art
from logic.wad.catalogue import read_pictures
from logic.wad.pictures import read_palette
from logic.wad.stack import WadStack
from logic.world.camera import HEIGHT, WIDTH
from renderer.gbuffer.pixels import GBuffer, texels_of

COPY_LAST, MOSAIC = "oracle: the last true frame", "oracle: 8x8 mosaic"
APPEARANCE, WAD_TEXTURES = "appearance image", "G-buffer with the WAD's textures"
GREY, FROZEN = "constant grey", "the first frame, frozen"
GREY_FRAME = np.full((HEIGHT, WIDTH, 3), 64, np.uint8)  # Doom is dark, so mid-grey would be too easy to beat
_MOSAIC = 8


class WadTexturer:
    """Textures a G-buffer from the WAD's own art and light table, which is what a perfect embedding would give."""

    def __init__(self, wads: WadStack, art: Art) -> None:
        self._art = art
        self._indices = np.zeros(len(art.opaque), np.uint8)
        for key, picture in read_pictures(wads).items():
            start = art.shapes["start"][art.ids[key]]
            self._indices[start : start + picture.indices.size] = picture.indices.ravel().clip(0)
        self._lit = read_palette(wads)[np.frombuffer(wads.lumps["COLORMAP"], np.uint8)]

    def paint(self, gbuffer: GBuffer) -> NDArray[np.uint8]:
        indices = self._indices.take(texels_of(gbuffer.pixels, self._art.shapes))
        return self._lit.take(gbuffer.pixels["shade"].astype(np.int32) * 256 + indices, axis=0)


def mosaic(frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The true frame in 8x8 blocks. Doom is dark and noisy, so a blur scores well."""
    height, width, _ = frame.shape
    rows = frame.reshape(height // _MOSAIC, _MOSAIC, width, 3).sum(1, dtype=np.uint16)
    means = rows.reshape(height // _MOSAIC, width // _MOSAIC, _MOSAIC, 3).sum(2) / _MOSAIC**2
    return means.round().astype(np.uint8).repeat(_MOSAIC, 1).repeat(_MOSAIC, 0)
