"""Each game's appearance on the device, and the look-up of `renderer.appearance.look_up`."""

import numpy as np
import torch
from torch import Tensor

from renderer.appearance.look_up import Appearance
from renderer.appearance.prompts import FADING
from renderer.gbuffer.tensors import GBuffers, game_numbers


class Appearances:
    """The learned texels are shared. After them each game has `room` texels for its prompts, dreams and figures."""

    def __init__(self, learned: Appearance, games: int, room: int, device: torch.device) -> None:
        self._shared, self._room = len(learned.codes), room
        self._codes = torch.from_numpy(np.pad(learned.codes, (0, games * room))).to(device)
        self._residuals = torch.zeros(games * room, 3, dtype=torch.int8, device=device)
        self._shapes = torch.ones(games, len(learned.known), 5, dtype=torch.int32, device=device)
        # The first table is the learned one, and each game has one for its prompts.
        self._colours = torch.tensor(learned.colours, device=device).repeat(1 + games, 1, 1, 1)
        self._fading = torch.tensor(FADING, device=device)
        self._loaded: list[Appearance | None] = [None] * games

    def load(self, game: int, appearance: Appearance) -> None:
        if appearance is not self._loaded[game]:
            shapes, own = appearance.shapes, appearance.codes[self._shared :]
            starts = shapes["start"] + (shapes["start"] >= self._shared) * game * self._room
            prompts, given = appearance.prompts, shapes["start"] - appearance.first_given
            tables = (1 + game) * ((given >= 0) & (given < len(prompts.codes)))
            columns = starts, shapes["width"], shapes["height"], appearance.known, tables
            first = game * self._room + appearance.first_given - self._shared
            self._residuals[first:][: len(prompts.codes)].copy_(torch.from_numpy(prompts.residuals))
            self._colours[1 + game].copy_(torch.from_numpy(prompts.colours))
            self._shapes[game].copy_(torch.from_numpy(np.stack(columns, 1)))
            self._codes[self._shared + game * self._room :][: len(own)].copy_(torch.from_numpy(own))
            self._loaded[game] = appearance

    def look_up(self, gbuffers: GBuffers) -> tuple[Tensor, Tensor, Tensor]:
        """Where the appearance is known; its colour under the light; and at full brightness. Black where it is not."""
        start, width, height, known, table = self._shapes[game_numbers(gbuffers.u), gbuffers.material].unbind(-1)
        at, table = ((start + gbuffers.v % height * width + gbuffers.u % width) * known).long(), table.long()
        code, residual = (
            self._codes[at].long(),
            self._residuals[(at - self._shared).clamp(min=0)] * (table > 0)[..., None],
        )
        lit = self._colours[table, gbuffers.shade, code] + (residual * self._fading[gbuffers.shade, None]).short()
        unlit, is_known = self._colours[:, 0][table, code] + residual.short(), known.bool()
        return (
            is_known,
            lit.clamp(0, 255).byte() * is_known[..., None],
            unlit.clamp(0, 255).byte() * is_known[..., None],
        )
