"""Text over the picture, in the game's own font. It comes from the state, so it is exact at every grounding level."""

import unicodedata
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from logic.wad.catalogue import Catalogue
from logic.wad.pictures import TRANSPARENT
from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from logic.world.state import WorldState
from renderer.conditions.history import Frame

_SPACE, _LINE_HEIGHT, _MARGIN = 4, 9, 8  # pixels
_MESSAGE_PLACE = 0.32  # the share of the screen's spare height that is above a message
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

    def over(self, frame: Frame, state: WorldState) -> Frame:
        """`frame` itself if there is nothing to write. Otherwise it is left as it is, to be the model's history."""
        if not state.message:
            return frame
        layer, frame = self._paragraph(state.message), frame.copy()
        top = min(int(_MESSAGE_PLACE * (HEIGHT - len(layer))), VIEW_HEIGHT - len(layer))
        np.copyto(frame[top : top + len(layer)], layer[..., :3], where=layer[..., 3:] > 0)
        return frame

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
