"""Text over the picture, in the game's own font. It comes from the state, so it is exact at every grounding level."""

import math
import unicodedata
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from logic.wad.catalogue import Catalogue
from logic.wad.pictures import TRANSPARENT
from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from logic.world.state import CORNERS, Gauge, WorldState
from renderer.conditions.history import Frame

_SPACE, _LINE_HEIGHT, _MARGIN = 4, 9, 8  # pixels
_MESSAGE_PLACE = 0.32  # the share of the screen's spare height that is above a message
_EDGE, _BAR_WIDTH, _MAX_GAUGES = 4, 60, 10  # pixels; pixels; in a corner
_MAX_LETTERS = 2000  # more would not fit

Layer = NDArray[np.uint8]  # (rows, columns, 4), with an alpha of 0 or 255


class Hud:
    def __init__(self, catalogue: Catalogue) -> None:
        self._letters: dict[str, Layer] = {" ": np.zeros((_LINE_HEIGHT, _SPACE, 4), np.uint8)}
        for code in range(33, 96):
            if picture := catalogue.graphic(f"STCFN{code:03}"):
                alpha = np.where(picture.indices == TRANSPARENT, 0, 255).astype(np.uint8)
                layer, lowered = (
                    np.dstack([picture.colours(catalogue.palette), alpha]),
                    min(max(-picture.top, 0), _LINE_HEIGHT),
                )
                self._letters[chr(code)] = np.pad(layer, ((lowered, _LINE_HEIGHT), (0, 0), (0, 0)))[:_LINE_HEIGHT, :16]
        self._paragraph = lru_cache(16)(self._lay_out)
        self._gauge = lru_cache(64)(self._draw_gauge)

    def over(self, frame: Frame, state: WorldState) -> Frame:
        """`frame` itself if there is nothing to write. Otherwise it is left as it is, to be the model's history."""
        if not (state.message or state.hud):
            return frame
        frame = frame.copy()
        for corner in CORNERS:
            layers = [self._gauge(each) for each in state.hud if each.corner == corner][:_MAX_GAUGES]
            top = _EDGE if "top" in corner else VIEW_HEIGHT - _EDGE - sum(map(len, layers))
            for layer in layers:
                _paste(frame, layer, top, _EDGE if "left" in corner else WIDTH - _EDGE - layer.shape[1])
                top += len(layer)
        if state.message:
            layer = self._paragraph(state.message)
            _paste(frame, layer, min(int(_MESSAGE_PLACE * (HEIGHT - len(layer))), VIEW_HEIGHT - len(layer)), 0)
        return frame

    def screen(self, frame: Frame, text: str) -> Frame:
        """The text alone, over a darkened frame."""
        layer, frame = _coloured(self._paragraph(text), "white"), frame // 4
        _paste(frame, layer, (VIEW_HEIGHT - len(layer)) // 2, 0)
        return frame

    def _draw_gauge(self, gauge: Gauge) -> Layer:
        parts = [_coloured(self._written(gauge.text.upper()), gauge.colour)]
        if gauge.share is not None:
            bar = np.zeros((_LINE_HEIGHT, _SPACE + _BAR_WIDTH + 2, 4), np.uint8)
            bar[:7, _SPACE:, 3], bar[1:6, _SPACE + 1 : -1, :3] = 255, 48
            bar[1:6, _SPACE + 1 :][:, : math.ceil(gauge.share * _BAR_WIDTH), :3] = ImageColor.getrgb(
                gauge.colour or "red"
            )[:3]
            parts.append(bar)
        return np.pad(np.hstack(parts)[:, : WIDTH - 2 * _EDGE], ((0, 1), (0, 0), (0, 0)))

    def _lay_out(self, text: str) -> Layer:
        """As wide as the screen, with each line in the middle."""
        rows = []
        for line in self._wrapped(text[:_MAX_LETTERS].upper())[: VIEW_HEIGHT // _LINE_HEIGHT]:
            row = self._written(line)[:, :WIDTH]
            spare = WIDTH - row.shape[1]
            rows.append(np.pad(row, ((0, 0), (spare // 2, spare - spare // 2), (0, 0))))
        return np.vstack(rows)

    def _wrapped(self, text: str) -> list[str]:
        lines = []
        for paragraph in text.split("\n"):
            lines.append("")
            for word in paragraph.split():
                if lines[-1] and self._written(f"{lines[-1]} {word}").shape[1] > WIDTH - 2 * _MARGIN:
                    lines.append("")
                lines[-1] = f"{lines[-1]} {word}".lstrip()
        return lines

    def _written(self, line: str) -> Layer:
        """The font has no accents, so a letter that it lacks is shown without them, or else as a question mark."""
        plain = (each for each in unicodedata.normalize("NFKD", line) if not unicodedata.combining(each))
        unknown = self._letters.get("?", self._letters[" "])
        return np.hstack([self._letters[" "][:, :0], *(self._letters.get(each, unknown) for each in plain)])


def can_write(text: str) -> bool:
    """Whether the game's font has all of its letters, if without their accents."""
    return all(each.isascii() or unicodedata.combining(each) for each in unicodedata.normalize("NFKD", text))


def _coloured(layer: Layer, colour: str) -> Layer:
    if not colour:
        return layer
    brightness = layer[..., :3].max(2, keepdims=True) / max(layer[..., :3].max(initial=0), 1)
    return np.dstack([(brightness * ImageColor.getrgb(colour)[:3]).astype(np.uint8), layer[..., 3]])


def _paste(frame: Frame, layer: Layer, top: int, left: int) -> None:
    np.copyto(frame[top : top + len(layer), left : left + layer.shape[1]], layer[..., :3], where=layer[..., 3:] > 0)
