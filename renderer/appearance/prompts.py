"""Picture prompts: the art that the denoiser has not learned, taken from the WAD. Only `materials` is given any."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from logic.wad.art import Art, stock_palette
from logic.wad.catalogue import Catalogue
from logic.wad.stack import WadStack
from renderer.gbuffer.pixels import SHADES

_MAX_LIGHT_CHANGE = 6  # grey levels on average; tools that rebuild a COLORMAP change it by less
FADING = np.arange(SHADES, 0, -1, dtype=np.float32) / SHADES  # what each shade leaves of a colour


@dataclass(frozen=True)
class PicturePrompts:
    """A texel is an entry of the palette, which the WAD's COLORMAP lights, and what its true colour adds to that."""

    materials: NDArray[np.int64]
    codes: NDArray[np.uint8]  # their texels, one material after another
    residuals: NDArray[np.int8]  # (texels, 3)
    colours: NDArray[np.uint8]  # (SHADES, 256, 3)

    @staticmethod
    def of(wads: WadStack, catalogue: Catalogue, art: Art, learned: NDArray[np.bool_]) -> "PicturePrompts":
        """`learned` is by material. Under a COLORMAP of another kind, no picture looks as it was learned."""
        palette, colours = catalogue.palette, _lit_palette(wads, catalogue.palette)
        kept = (palette == stock_palette()).all(1)
        change = abs(colours.astype(int) - _lit_palette(WadStack(), stock_palette()))[:, kept]
        is_relit = change.size and change.mean() > _MAX_LIGHT_CHANGE
        materials = np.flatnonzero(art.learnable & (~learned | bool(is_relit)))
        pictures = [catalogue.pictures[art.names[material]] for material in materials]
        codes = [picture.indices.clip(0).astype(np.uint8).ravel() for picture in pictures]
        residuals, start = np.zeros((sum(map(len, codes)), 3), np.int8), 0
        for picture, own in zip(pictures, codes, strict=True):
            if picture.true_colours is not None:
                opaque, true = picture.indices.reshape(-1, 1) >= 0, picture.true_colours.reshape(-1, 3)
                residuals[start : start + len(own)] = (true - palette.astype(np.int16).take(own, 0)).clip(
                    -127, 127
                ) * opaque
            start += len(own)
        return PicturePrompts(materials, np.concatenate([np.zeros(0, np.uint8), *codes]), residuals, colours)


NO_PROMPTS = PicturePrompts(
    np.zeros(0, np.int64), np.zeros(0, np.uint8), np.zeros((0, 3), np.int8), np.zeros((SHADES, 256, 3), np.uint8)
)


def _lit_palette(wads: WadStack, palette: NDArray[np.uint8]) -> NDArray[np.uint8]:
    if len(table := wads.lumps.get("COLORMAP", b"")) < SHADES * 256:
        return (FADING[:, None, None] * palette).astype(np.uint8)
    return palette[np.frombuffer(table, np.uint8, SHADES * 256).reshape(SHADES, 256)]
