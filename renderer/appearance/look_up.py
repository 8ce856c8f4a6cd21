"""Looks up each pixel's appearance by material, u and v."""

import copy
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.wad.art import Art
from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from logic.world.state import Style
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.prompts import FADING, NO_PROMPTS, PicturePrompts
from renderer.conditions.pixel_fields import STANDARD
from renderer.conditions.spec import ON
from renderer.gbuffer.pixels import SHADES, GBuffer, PixelClass, texel_of

LIT, UNLIT, BEHIND, BAR, KNOWN, BAR_KNOWN = STANDARD.starts("lit", "unlit", "behind", "bar", "known", "bar_known")
_MAX_GAIN = 6.0  # a near-black pixel says little of how it would look in the light


def relight_table(brightness: NDArray[np.float32]) -> NDArray[np.float32]:
    """From each shade's brightness to a table whose [a, b] is how much brighter shade b is than shade a."""
    return np.minimum(brightness / brightness[:, None], np.float32(_MAX_GAIN))


LINEAR_RELIGHT = relight_table(np.arange(SHADES, 0, -1, dtype=np.float32) + np.float32(0.5))


class Texels(NamedTuple):
    """What a kernel needs of an `Appearance`."""

    shapes: NDArray[np.void]
    known: NDArray[np.bool_]
    codes: NDArray[np.uint8]
    colours: NDArray[np.uint8]  # (2, SHADES, CODES, 3): for learned texels, and for those of picture prompts
    first_given: int  # of the codes
    residuals: NDArray[np.int8]  # one for each texel of the prompts


class Appearance:
    """An embedding laid out for one game's art. It never changes: `hiding` and the `with_` methods give new ones."""

    def __init__(self, art: Art, embedding: TexelEmbedding) -> None:
        learned, hashes = embedding.by_hash(), art.hashes.tolist()
        starts = dict(zip(learned, (np.cumsum(embedding.sizes) - embedding.sizes).tolist(), strict=True))
        self.pictures: dict[int, NDArray[np.uint8]] = {}  # by material, in RGB: the tiles that cover some
        self.known = np.array([identity in learned for identity in hashes])
        self.shapes = art.shapes.copy()
        self.shapes["start"] = [starts.get(identity, 0) for identity in hashes]
        self.codes, self.colours = np.array(embedding.codes), embedding.colours
        self.latents, self.prompts, self.first_given = embedding.latents, NO_PROMPTS, len(self.codes)
        self._both_colours = np.stack([self.colours, NO_PROMPTS.colours])
        self.relight = relight_table(self.colours.mean((1, 2), dtype=np.float32) + 1)

    def look_up(self, gbuffer: GBuffer, out: NDArray[np.uint8]) -> bool:
        """Fills the appearance channels of `out`, and returns whether any wall, flat or sky is unknown."""
        return _look_up(out, gbuffer.pixels, gbuffer.behind, self.texels)

    @property
    def texels(self) -> Texels:
        return Texels(self.shapes, self.known, self.codes, self._both_colours, self.first_given, self.prompts.residuals)

    def picture(self, material: int) -> NDArray[np.uint8]:
        """A known material at full brightness."""
        if material in self.pictures:
            return self.pictures[material]
        start, width, height, _, _ = self.shapes[material].item()
        codes, given = self.codes[start : start + width * height], start - self.first_given
        if not 0 <= given < len(self.prompts.codes):
            return self.colours[0][codes.reshape(height, width)]
        true = self.prompts.colours[0][codes].astype(np.int16) + self.prompts.residuals[given : given + len(codes)]
        return true.clip(0, 255).astype(np.uint8).reshape(height, width, 3)

    def hiding(self, hidden: NDArray[np.bool_]) -> "Appearance":
        other = copy.copy(self)
        other.known = self.known & ~hidden
        return other

    def with_prompts(self, prompts: PicturePrompts) -> "Appearance":
        """They take the place of whatever an add-on has learned of the same pictures."""
        other, own = copy.copy(self), self.shapes[prompts.materials]
        other.known, other.shapes, other.prompts = self.known.copy(), self.shapes.copy(), prompts
        other.first_given, other.codes = len(self.codes), np.concatenate([self.codes, prompts.codes])
        sizes = own["width"] * own["height"]
        other.known[prompts.materials] = True
        other.shapes["start"][prompts.materials] = other.first_given + np.cumsum(sizes) - sizes
        other._both_colours = np.stack([self.colours, prompts.colours])
        return other

    def with_tiles(self, tiles: dict[int, NDArray[np.uint8]]) -> "Appearance":
        """Covers materials with RGB tiles, which repeat at their own size and so leave no seam.

        The painter reads them from `pictures`. For `materials` they also get codes, so that light acts on them.
        """
        other, start = copy.copy(self), len(self.codes)
        other.known, other.shapes = self.known.copy(), self.shapes.copy()
        other.codes = np.concatenate(
            [self.codes, *(quantise(tile.reshape(-1, 3), self.colours[0]) for tile in tiles.values())]
        )
        other.pictures = self.pictures | tiles
        for material, tile in tiles.items():
            other.known[material], other.shapes[material] = True, (start, tile.shape[1], tile.shape[0], 0, 0)
            start += tile.shape[0] * tile.shape[1]
        return other


@njit(cache=True)
def quantise(colours: NDArray[np.uint8], codebook: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """`nearest_codes` for bytes. It is quick enough to run over all of a level's tiles whenever one changes."""
    codes, book = np.empty(len(colours), np.uint8), codebook.T.astype(np.int32).copy()
    for index in range(len(colours)):
        best = np.int32(2**30)
        for code in range(len(codebook)):
            distance = np.int32(0)
            for channel in range(3):
                step = np.int32(book[channel, code] - colours[index, channel])
                distance = np.int32(distance + step * step)
            best = min(best, np.int32(distance << 8 | code))
        codes[index] = best & 255
    return codes


@njit(cache=True)
def _look_up(out: NDArray[np.uint8], pixels: NDArray[np.void], behind: NDArray[np.void], texels: Texels) -> bool:
    any_unknown = False
    for y in range(HEIGHT):
        any_unknown |= look_up_row(out[y], pixels[y], behind[y], y, texels)
    return any_unknown


@njit(cache=True)
def look_up_row(
    out: NDArray[np.uint8], row: NDArray[np.void], behind: NDArray[np.void], y: int, texels: Texels
) -> bool:
    """The arrays are taken out of their tuple once, since numba counts a reference each time that one is."""
    shapes, known, codes, colours, first_given, residuals = texels
    any_unknown, in_view = False, y < VIEW_HEIGHT
    lit, known_at = (LIT, KNOWN) if in_view else (BAR, BAR_KNOWN)
    for x in range(WIDTH):
        pixel = row[x]
        material = np.uintp(pixel["material"])
        if not known[material]:
            any_unknown |= pixel["kind"] < PixelClass.ACTOR
            continue
        at, shade = texel_of(shapes[material], pixel["u"], pixel["v"]), np.uintp(pixel["shade"] * in_view)
        out[x, np.uintp(known_at)], code, given = ON, codes[np.uintp(at)], np.uintp(at - first_given)
        for channel in range(3):
            if given < np.uintp(len(residuals)):
                colour = _prompted(colours[1, shade, code, channel], residuals[given, channel], shade)
                unlit = _prompted(colours[1, 0, code, channel], residuals[given, channel], np.uintp(0))
            else:
                colour, unlit = colours[0, shade, code, channel], colours[0, 0, code, channel]
            out[x, np.uintp(lit + channel)], out[x, UNLIT + channel] = colour, unlit * in_view
    for x in range(WIDTH):
        if row[x]["style"] != Style.SOLID and known[behind[x]["material"]]:
            far = behind[x]
            at = texel_of(shapes[far["material"]], far["u"], far["v"])
            for channel in range(3):
                out[x, BEHIND + channel] = colour_of(texels, at, far["shade"], channel)
    return any_unknown


@njit(cache=True)
def colour_of(texels: Texels, at: int, shade: int, channel: int) -> int:
    code, given = texels.codes[np.uintp(at)], np.uintp(at - texels.first_given)
    if given >= np.uintp(len(texels.residuals)):
        return int(texels.colours[0, shade, code, channel])
    return int(_prompted(texels.colours[1, shade, code, channel], texels.residuals[given, channel], np.uintp(shade)))


@njit(cache=True)
def _prompted(colour: np.uint8, residual: np.int8, shade: np.uintp) -> np.uint8:
    return np.uint8(min(max(np.intp(colour) + int(residual * FADING[shade]), 0), 255))  # type: ignore[arg-type]
