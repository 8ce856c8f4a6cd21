"""`renderer.appearance.memory`, for a batch on the device. Its tables are the same, so a save holds either's.

Where the kernel takes pixels in turn, here the first pixel that wants a place or a cell gets it.
"""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from logic.wad.art import Art
from logic.world.camera import VIEW_HEIGHT
from renderer.appearance.memory import (
    BETTER_LIGHT,
    FILL_SCALES,
    MIXERS,
    SCALES,
    SIDE,
    SIDE_BITS,
    TILES,
    WAYS,
    SurfaceMemory,
)
from renderer.gbuffer.pixels import SHADES, PixelClass
from renderer.gbuffer.tensors import GBuffers, by_game, game_numbers

_CLAIMS = 3  # rounds in which new tiles take places; one that loses them all is written by a later frame
_FIRST_MIXER, _LAST_MIXER = np.array(MIXERS, np.uint64).view(np.int64).tolist()


class Memories:
    """The games' tables lie end to end. One more place, at the very end, takes the writes that are masked off."""

    def __init__(self, art: Art, games: int, device: torch.device) -> None:
        self._sizes = torch.from_numpy(np.stack([art.shapes["width"], art.shapes["height"]], 1)).to(device)
        self._nowhere = games * TILES
        self._keys, self._needed = torch.zeros(2, self._nowhere + 1, dtype=torch.int64, device=device)
        self._cells = torch.zeros(self._nowhere + 1, SIDE * SIDE, 4, dtype=torch.uint8, device=device)
        self._frames = torch.zeros(games, dtype=torch.int64, device=device)
        self._borrowed: list[SurfaceMemory | None] = [None] * games
        self._returners = [partial(self._tables_of, game) for game in range(games)]

    def load(self, game: int, memory: SurfaceMemory) -> None:
        if memory.borrower is not self._returners[game]:
            if before := self._borrowed[game]:
                before.take_back()
            for table, given in zip(self._views(game), memory.lend(self._returners[game]), strict=True):
                table.copy_(torch.from_numpy(given))
            self._borrowed[game] = memory

    def recall(self, gbuffers: GBuffers, wanted: Tensor, relight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Of the view: the scale at which each `wanted` pixel was found, or -1; its lit colour; and its unlit."""
        gbuffers = _view_of(gbuffers)
        wanted, texel = wanted[:, :VIEW_HEIGHT] & (gbuffers.kind != PixelClass.ACTOR), self._texels(gbuffers)
        found_at, found = torch.full_like(gbuffers.shade, -1), self._cells.new_zeros(*wanted.shape, 4)
        for scale in range(SCALES):
            place = self._find(_key(gbuffers, texel, scale))
            cell = self._cells[place, _cell(texel, scale)]
            hits = wanted & (found_at < 0) & (place != self._nowhere) & (cell[..., 3] > 0)
            self._note_need(place, hits)
            found_at, found = found_at.masked_fill(hits, scale), cell.where(hits[..., None], found)
        seen_at = _shade_in(found[..., 3].long())
        gains = relight[seen_at, gbuffers.shade], relight[:, 0][seen_at]
        lit, unlit = ((found[..., :3] * gain[..., None] + 0.5).clamp(max=255).to(torch.uint8) for gain in gains)
        return found_at, lit, unlit

    def remember(self, frames: Tensor, gbuffers: GBuffers, writers: Tensor, wanted: Tensor) -> None:
        """Writes the `wanted` pixels of the games that are `writers`."""
        gbuffers, self._frames[:] = _view_of(gbuffers), self._frames + writers
        texel, finest = self._texels(gbuffers), _scale_seen(gbuffers)
        wanted = by_game(writers) & wanted[:, :VIEW_HEIGHT] & (gbuffers.kind != PixelClass.ACTOR)
        scales = [finest + coarser for coarser in range(FILL_SCALES + 1)]
        key, cell, wanted, colours = (
            torch.stack(each, 3).flatten(2, 3)
            for each in (
                [_key(gbuffers, texel, scale) for scale in scales],
                [_cell(texel, scale) for scale in scales],
                [wanted & (scale < SCALES) for scale in scales],
                [_average(frames, gbuffers, scale, (1 << coarser) - 1) for coarser, scale in enumerate(scales)],
            )
        )
        place = self._claim(key, wanted)
        cells, at = self._cells.view(-1, 4), place * SIDE * SIDE + cell
        tags = cells[:, 3][at]
        is_kept = (tags > 0) & (_shade_in(tags) + 1 < colours[..., 3] + BETTER_LIGHT)
        writes = _is_first(at, wanted & ~is_kept & (place != self._nowhere), len(cells))
        cells[at.where(writes, len(cells) - 1)] = colours

    def _claim(self, key: Tensor, wanted: Tensor) -> Tensor:
        """Each key's place. A new one takes that of the tile that was needed longest ago."""
        before = self._keys.clone()
        for _ in range(_CLAIMS):
            place, ways = self._find(key), _ways(key)
            self._note_need(place, wanted)
            oldest = ways[..., 0] + self._needed[ways].argmin(-1)
            takes = _is_first(oldest, wanted & (place == self._nowhere), len(self._keys))
            self._keys[oldest.where(takes, self._nowhere)] = key
            self._note_need(oldest, takes)
        self._cells *= (self._keys == before)[:, None, None]
        return self._find(key)

    def _find(self, key: Tensor) -> Tensor:
        ways = _ways(key)
        return ways.where(self._keys[ways] == key[..., None], self._nowhere).amin(-1)

    def _note_need(self, place: Tensor, wanted: Tensor) -> None:
        self._needed[place.where(wanted, self._nowhere)] = by_game(self._frames)

    def _texels(self, gbuffers: GBuffers) -> tuple[Tensor, Tensor]:
        width, height = self._sizes[gbuffers.material].long().unbind(-1)
        return gbuffers.u % width, gbuffers.v % height

    def _views(self, game: int) -> list[Tensor]:
        own = slice(game * TILES, (game + 1) * TILES)
        return [self._keys[own], self._needed[own], self._cells[own], self._frames[game : game + 1]]

    def _tables_of(self, game: int) -> list[np.ndarray]:
        self._borrowed[game] = None
        return [table.cpu().numpy() for table in self._views(game)]


def _view_of(gbuffers: GBuffers) -> GBuffers:
    return GBuffers(*(field[:, :VIEW_HEIGHT] for field in gbuffers))


def _shade_in(tags: Tensor) -> Tensor:
    return (tags - 1).where((tags > 0) & (tags <= SHADES), 0)


def _shifted(key: Tensor, bits: int) -> Tensor:
    """To the right, as if it were unsigned."""
    return key >> bits & (1 << 64 - bits) - 1


def _key(gbuffers: GBuffers, texel: tuple[Tensor, Tensor], scale: Tensor | int) -> Tensor:
    key = gbuffers.surface.long() + 2 << 24 | gbuffers.material << 4 | scale
    for coordinate in texel:
        key = (key ^ _shifted(key, 29)) * _FIRST_MIXER + (coordinate >> scale + SIDE_BITS)
    return (key ^ _shifted(key, 31)) * _LAST_MIXER | 1


def _ways(key: Tensor) -> Tensor:
    first = (_shifted(key, 36) * WAYS & TILES - 1) + game_numbers(key) * TILES
    return first[..., None] + torch.arange(WAYS, device=key.device)


def _cell(texel: tuple[Tensor, Tensor], scale: Tensor | int) -> Tensor:
    return (texel[1] >> scale & SIDE - 1) * SIDE + (texel[0] >> scale & SIDE - 1)


def _is_first(target: Tensor, wants: Tensor, targets: int) -> Tensor:
    """Of those that want each target, the one that comes first."""
    turn = torch.arange(target.numel(), dtype=torch.int32, device=target.device).view(target.shape)
    first = turn.new_full((targets,), target.numel())
    first.scatter_reduce_(0, target.flatten(), turn.where(wants, target.numel()).flatten(), "amin")
    return first[target] == turn


def _scale_seen(gbuffers: GBuffers) -> Tensor:
    area = torch.ones_like(gbuffers.shade)
    for axis in (1, 2):
        u, v, surface, kind = (
            field.unflatten(axis, (-1, 2)).flip(axis + 1).flatten(axis, axis + 1)
            for field in (gbuffers.u, gbuffers.v, gbuffers.surface, gbuffers.kind)
        )
        texels = torch.maximum((u - gbuffers.u).abs(), (v - gbuffers.v).abs()).clamp(min=1)
        area = area * texels.where((surface == gbuffers.surface) & (kind == gbuffers.kind), 1)
    return torch.stack([area > 8 << 2 * scale for scale in range(SCALES - 1)]).sum(0)


def _average(frames: Tensor, gbuffers: GBuffers, scale: Tensor, reach: int) -> Tensor:
    """A cell for each pixel: the mean of the pixels within `reach` that show the same cell, and its shade plus one."""

    def around(field: Tensor, outside: int = 0) -> Tensor:
        padded = functional.pad(field, [reach] * 4, value=outside)
        return padded.unfold(1, 2 * reach + 1, 1).unfold(2, 2 * reach + 1, 1)

    u, v, surface, material, bits = (each[..., None, None] for each in (*gbuffers[1:5], scale.int()))
    same = ((around(gbuffers.u) ^ u) | (around(gbuffers.v) ^ v)) >> bits == 0
    same &= (around(gbuffers.material, -1) == material) & (around(gbuffers.surface) == surface)
    sums = [(around(channel) * same).sum((3, 4)) for channel in frames[:, :VIEW_HEIGHT].unbind(-1)]
    means = torch.stack(sums, -1) / same.sum((3, 4))[..., None] + 0.5
    return torch.cat([means, gbuffers.shade[..., None] + 1], -1).to(torch.uint8)
