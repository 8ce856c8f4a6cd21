"""Puts a texture together from its patches."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.wad.mod.colours import channels, luma, read_colour, translated
from logic.wad.mod.text import as_number
from logic.wad.mod.textures import Patch, Texture
from logic.wad.pictures import TRANSPARENT, Decoder, Picture

Floats = NDArray[np.float64]
# From what is there, the patch and its alpha. Any other style copies the patch.
_STYLES: dict[str, Callable[[Floats, Floats, float], Floats]] = {
    "translucent": lambda under, over, alpha: under + alpha * (over - under),
    "copynewalpha": lambda under, over, alpha: under + alpha * (over - under),
    "add": lambda under, over, alpha: under + alpha * over,
    "subtract": lambda under, over, alpha: under - alpha * over,
    "reversesubtract": lambda under, over, alpha: alpha * over - under,
    "modulate": lambda under, over, alpha: under * over / 255,
}
_MOST_DESATURATED = 31


def compose(texture: Texture, parts: list[tuple[Patch, Picture]], decoder: Decoder) -> Picture:
    indices = decoder.canvas(texture.width, texture.height)
    colours = None
    for patch, picture in parts:
        if patch.use_offsets:
            patch = replace(patch, x=patch.x - picture.left, y=patch.y - picture.top)
        is_recoloured = patch.translation or patch.blend or patch.style in _STYLES
        if colours is None and (is_recoloured or picture.true_colours is not None):
            colours = decoder.palette[indices.clip(0)]
        decoder.count(min(picture.indices.size, indices.size) // 8)  # a small list can name a large patch often
        if colours is not None:
            _paint(colours, patch, picture, decoder)
        _paste(indices, np.ascontiguousarray(_turned(picture.indices, patch)), patch.x, patch.y)
    whole = Picture(indices) if colours is None else decoder.from_colours(colours, indices != TRANSPARENT)
    left, top = texture.offset
    return replace(whole, left=left, top=top, scale=texture.scale, world_panning=texture.world_panning)


def _turned(texels: NDArray, patch: Patch) -> NDArray:
    flipped = texels[:: -1 if patch.flip_y else 1, :: -1 if patch.flip_x else 1]
    return np.rot90(flipped, -patch.quarter_turns) if patch.quarter_turns else flipped


def _paint(canvas: NDArray[np.uint8], patch: Patch, picture: Picture, decoder: Decoder) -> None:
    own = picture.colours(decoder.palette)
    if patch.translation:
        gaps = translated(decoder.palette, patch.translation)[:, None].astype(int) - decoder.palette
        own = decoder.palette[np.square(gaps).sum(2).argmin(1)][picture.indices.clip(0)]  # it maps entry to entry
    shown = np.s_[
        max(-patch.y, 0) : max(len(canvas) - patch.y, 0), max(-patch.x, 0) : max(canvas.shape[1] - patch.x, 0)
    ]
    over, opaque = _turned(own, patch)[shown], _turned(picture.indices, patch)[shown] != TRANSPARENT
    decoder.count(opaque.size)
    under = canvas[max(patch.y, 0) :, max(patch.x, 0) :][: over.shape[0], : over.shape[1]]
    if patch.translation or patch.blend or patch.style in _STYLES:
        mixed = _blended(over, patch)
        mixed = _STYLES[patch.style](under.astype(float), mixed, patch.alpha) if patch.style in _STYLES else mixed
        over = mixed.clip(0, 255).astype(np.uint8)
    np.copyto(under, over, where=opaque[..., None])


def _blended(colours: NDArray[np.uint8], patch: Patch) -> Floats:
    """With no amount, a blend multiplies by its colour."""
    if patch.translation and patch.translation[0].lower() == "desaturate":
        share = min(max(as_number(patch.translation[-1]) or 0, 0) / _MOST_DESATURATED, 1)
        return colours + share * (luma(colours)[..., None] - colours)
    if not patch.blend:
        return colours.astype(float)
    numbers = [as_number(each) or 0 for each in patch.blend]
    has_channels = len(numbers) >= 3
    colour = np.array(numbers[:3]) if has_channels else channels(read_colour(patch.blend[0]))
    amount = numbers[3 if has_channels else 1 :]
    return colours + amount[0] * (colour - colours) if amount else colours * (colour / 255)


@njit(cache=True)
def _paste(canvas: NDArray[np.int16], patch: NDArray[np.int16], left: int, top: int) -> None:
    for y in range(max(0, -top), min(patch.shape[0], canvas.shape[0] - top)):
        for x in range(max(0, -left), min(patch.shape[1], canvas.shape[1] - left)):
            if patch[y, x] != TRANSPARENT:
                canvas[top + y, left + x] = patch[y, x]
