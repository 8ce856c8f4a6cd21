"""Colours and palette translations, as text lumps spell them."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

_GREEN = 112  # where the sixteen greens of the player's suit begin
_STANDARD = {"0": 96, "1": 64, "2": 32}  # the ramps that Doom puts in their place: grey, brown and red
_LUMA = np.array([77, 143, 37]) / 256
_TRIPLE = r"\[([\d.]{1,9}),([\d.]{1,9}),([\d.]{1,9})\]"
_RANGE = re.compile(rf"(\d{{1,3}}):(\d{{1,3}})=(?:(\d{{1,3}}):(\d{{1,3}})|(%?){_TRIPLE}:{_TRIPLE})", re.ASCII)
# What the named ones make of black and of white.
_RAMPS = {
    "inverse": ((1, 1, 1), (0, 0, 0)),
    "gold": ((0, 0, 0), (1.5, 0.75, 0)),
    "red": ((0, 0, 0), (1.5, 0, 0)),
    "green": ((0, 0, 0), (1.5, 1.5, 1)),
    "blue": ((0, 0, 0), (0, 0, 1.5)),
}

Colours = NDArray[np.uint8]  # (..., 3)


def read_colour(text: str) -> int:
    """ "ff 80 00", "#ff8000", "ff8000" or a name, as 0xRRGGBB. As in ZDoom, anything else is black."""
    text = text.strip().lower()
    if re.fullmatch(r"[0-9a-f]{1,2}( +[0-9a-f]{1,2}){2}", text):
        return int("".join((part * 2)[:2] for part in text.split()), 16)
    name = "#" + text if re.fullmatch("[0-9a-f]{6}", text) else text.replace(" ", "")
    is_known = name in ImageColor.colormap or re.fullmatch("#([0-9a-f]{3}){1,2}", name)
    return int.from_bytes(ImageColor.getrgb(name)[:3]) if is_known else 0


def channels(colour: int) -> NDArray[np.float64]:
    return np.array([colour >> 16 & 255, colour >> 8 & 255, colour & 255], float)


def luma(colours: Colours) -> NDArray[np.float64]:
    return colours @ _LUMA


def is_translation(text: str) -> bool:
    return text.lower() in (*_STANDARD, *_RAMPS) or bool(_RANGE.fullmatch("".join(text.split())))


def translated(palette: Colours, translation: Iterable[str]) -> Colours:
    """The colour that each of the palette's entries is drawn in. What is not a translation changes nothing."""
    result = palette.astype(float)
    for text in ("".join(each.lower().split()) for each in translation):
        if text in _STANDARD:
            text = f"{_GREEN}:{_GREEN + 15}={_STANDARD[text]}:{_STANDARD[text] + 15}"
        elif text in _RAMPS:
            text = "0:255=%" + ":".join(str(list(end)).replace(" ", "") for end in _RAMPS[text])
        if not (match := _RANGE.fullmatch(text)):
            continue
        first, last = (min(int(each), 255) for each in match.groups()[:2])
        entries = np.linspace(first, last, abs(last - first) + 1).round().astype(int)
        if match[3]:
            result[entries] = palette[
                (np.linspace(int(match[3]), int(match[4]), len(entries)) + 1e-6).astype(int) % 256
            ]
            continue
        low, high = np.array([float(re.sub(r"(\..*?)\..*", r"\1", "0" + each)) for each in match.groups()[5:]]).reshape(
            2, 3
        )
        if match[5]:
            result[entries] = 255 * low + luma(palette[entries])[:, None] * (high - low)
        else:
            result[entries] = np.linspace(low, high, len(entries))
    return result.clip(0, 255).astype(np.uint8)
