"""What coloured light, fog, a translation and an alpha make of each pixel's colour."""

from functools import lru_cache

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from logic.wad.art import stock_palette
from logic.wad.mod.colours import channels, luma, translated
from logic.world.camera import VIEW_HEIGHT, WIDTH
from logic.world.state import Style
from renderer.appearance.look_up import BEHIND, LIT, Appearance, Texels, quantise
from renderer.appearance.prompts import FADING
from renderer.conditions.history import Frame
from renderer.gbuffer.pixels import PLAIN, SHADES, GBuffer, Tint, Tints, texel_of
from renderer.threads import follow_torch


def tint_appearance(out: NDArray[np.uint8], gbuffer: GBuffer, appearance: Appearance) -> None:
    """Changes the appearance channels of `out`, which hold the plain colours."""
    if not (tints := gbuffer.tints):
        return
    learned, given = appearance.colours.tobytes(), appearance.prompts.colours.tobytes()
    has_prompts = len(appearance.prompts.codes) > 0
    tables = [
        (own := _table(tint, learned, False), _table(tint, given, True) if has_prompts else own)
        for tint in tints.listed
    ]
    alphas = np.array([-1 if tint.alpha is None else tint.alpha for tint in tints.listed], np.float32)
    follow_torch()
    layers = gbuffer.pixels, gbuffer.behind, tints.pixels, tints.behind
    _tint_rows(out, *layers, appearance.texels, np.array(tables), _gains(tints), alphas)


def tint_frame(frame: Frame, gbuffer: GBuffer) -> Frame:
    """Coloured light and fog, for a model that is told of neither. It leaves `frame` as it is."""
    if not (tints := gbuffer.tints):
        return frame
    fogs = np.array([channels(tint.fade) * channels(tint.colour) / 255 for tint in tints.listed], np.float32)
    greying, tinted = np.array([tint.desaturation for tint in tints.listed], np.float32), frame.copy()
    _tint_colours(tinted, gbuffer.pixels, tints.pixels, _gains(tints), fogs, greying)
    return tinted


def _gains(tints: Tints) -> NDArray[np.float32]:
    return np.array([channels(tint.colour) / 255 for tint in tints.listed], np.float32)


@lru_cache(1024)
def _table(tint: Tint, plain: bytes, is_palette: bool) -> NDArray[np.uint8]:
    """Each code's colour at each shade. As ViZDoom does, it takes the nearest of the 256 that there are."""
    table = np.frombuffer(plain, np.uint8).reshape(SHADES, -1, 3).copy()
    book = table[0].copy()
    if tint._replace(translation=(), alpha=None) != PLAIN:
        greyed = book + tint.desaturation * (luma(book)[:, None] - book)
        faded = channels(tint.fade) + FADING[:, None, None] * (greyed - channels(tint.fade))
        lit = (faded * channels(tint.colour) / 255).astype(np.uint8)
        table = book[quantise(lit.reshape(-1, 3), book)].reshape(table.shape)
    if not tint.translation:
        return table
    # A translation goes by places in the palette, and the learned codes are in an order of their own.
    order = book if is_palette else stock_palette().copy()
    codes = quantise(translated(book[quantise(order, book)], tint.translation), book)
    return table[:, codes if is_palette else codes[quantise(book, order)]]


@njit(cache=True, parallel=True)
def _tint_rows(
    out: NDArray[np.uint8],
    pixels: NDArray[np.void],
    behind: NDArray[np.void],
    tints: NDArray[np.int32],
    tints_behind: NDArray[np.int32],
    texels: Texels,
    tables: NDArray[np.uint8],
    gains: NDArray[np.float32],
    alphas: NDArray[np.float32],
) -> None:
    for y in prange(VIEW_HEIGHT):
        for x in range(WIDTH):
            tint, far = tints[y, x], tints_behind[y, x]
            if far:
                _write(out[y, x], BEHIND, behind[y, x], texels, tables[far], gains[far])
            if tint:
                _write(out[y, x], LIT, pixels[y, x], texels, tables[tint], gains[tint])
                if alphas[tint] >= 0:
                    _mix(out[y, x], pixels[y, x]["style"], alphas[tint])


@njit(cache=True, inline="always")
def _write(
    out: NDArray[np.uint8],
    first: int,
    pixel: np.void,
    texels: Texels,
    tables: NDArray[np.uint8],
    gain: NDArray[np.float32],
) -> None:
    if texels.known[pixel["material"]]:
        at, shade = texel_of(texels.shapes[pixel["material"]], pixel["u"], pixel["v"]), pixel["shade"]
        given = at - texels.first_given
        is_given = 0 <= given < len(texels.residuals)
        for channel in range(3):
            added = texels.residuals[given, channel] * gain[channel] * FADING[shade] if is_given else 0
            out[first + channel] = min(max(tables[int(is_given), shade, texels.codes[at], channel] + added, 0), 255)


@njit(cache=True, inline="always")
def _mix(out: NDArray[np.uint8], style: int, alpha: float) -> None:
    """The denoiser has learned one mixture for each style, so any other is made for it in both of its sources."""
    for channel in range(3):
        near, far = float(out[LIT + channel]), float(out[BEHIND + channel])
        if style == Style.TRANSLUCENT:
            out[LIT + channel] = out[BEHIND + channel] = far + alpha * (near - far) + 0.5
        elif style == Style.GLOWING:
            out[LIT + channel] = alpha * near + 0.5


@njit(cache=True, fastmath=True)
def _tint_colours(
    frame: Frame,
    pixels: NDArray[np.void],
    tints: NDArray[np.int32],
    gains: NDArray[np.float32],
    fogs: NDArray[np.float32],
    greying: NDArray[np.float32],
) -> None:
    for y in range(VIEW_HEIGHT):
        for x in range(WIDTH):
            tint = tints[y, x]
            if tint:
                colour, haze = frame[y, x], 1 - FADING[pixels[y, x]["shade"]]
                grey = 0.3 * colour[0] + 0.56 * colour[1] + 0.14 * colour[2]
                for channel in range(3):
                    greyed = colour[channel] + greying[tint] * (grey - colour[channel])
                    colour[channel] = min(greyed * gains[tint, channel] + haze * fogs[tint, channel], 255)
