"""Each game's appearance on the device, and the look-up of `renderer.appearance.look_up`."""

import numpy as np
import torch
from torch import Tensor

from renderer.appearance.look_up import Appearance
from renderer.gbuffer.tensors import GBuffers, game_numbers


class Appearances:
    """The learned texels are shared. After them each game has `room` texels for its own dreams and figures."""

    def __init__(self, learned: Appearance, games: int, room: int, device: torch.device) -> None:
        self._shared, self._room = len(learned.codes), room
        self._codes = torch.from_numpy(np.pad(learned.codes, (0, games * room))).to(device)
        self._shapes = torch.ones(games, len(learned.known), 4, dtype=torch.int32, device=device)
        self._colours = torch.tensor(learned.colours, device=device)
        self._loaded: list[Appearance | None] = [None] * games

    def load(self, game: int, appearance: Appearance) -> None:
        if appearance is not self._loaded[game]:
            shapes, own = appearance.shapes, appearance.codes[self._shared :]
            starts = shapes["start"] + (shapes["start"] >= self._shared) * game * self._room
            columns = starts, shapes["width"], shapes["height"], appearance.known
            self._shapes[game].copy_(torch.from_numpy(np.stack(columns, 1)))
            self._codes[self._shared + game * self._room :][: len(own)].copy_(torch.from_numpy(own))
            self._loaded[game] = appearance

    def look_up(self, gbuffers: GBuffers) -> tuple[Tensor, Tensor, Tensor]:
        """Where the appearance is known; its colour under the light; and at full brightness. Black where it is not."""
        start, width, height, known = self._shapes[game_numbers(gbuffers.u), gbuffers.material].unbind(-1)
        code = self._codes[((start + gbuffers.v % height * width + gbuffers.u % width) * known).long()].long()
        is_known = known.bool()
        return (
            is_known,
            self._colours[gbuffers.shade, code] * is_known[..., None],
            self._colours[0][code] * is_known[..., None],
        )
