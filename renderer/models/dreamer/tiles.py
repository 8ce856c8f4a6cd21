"""Splits a tile into its statistics, which the dreamer is given, and its pattern, which the dreamer samples.

Tiles are (count, 64, 64, 3), from 0 to 1. A pattern is a tile that has been made grey and given a standard contrast.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

TILE = 64
# The columns of a tile's statistics: its mean colour, its contrast, and whether it is a flat. Then its layout: the
# share of its contrast that whole columns and whole rows have, and its correlation with itself under each shift.
COLOUR, CONTRAST, IS_FLAT, LAYOUT, STATISTICS = slice(3), 3, 4, slice(5, 13), 13
STRIPES, GRAIN, REPEATS = slice(5, 7), slice(7, 9), slice(9, 13)
_SHIFTS = (1, 16, 32)  # texels, down and across
_GREY, _CONTRAST = 0.38, 0.09  # of every pattern; they are usual in Doom, so the painter draws them well
_NO_CONTRAST = 0.004
MIN_CONTRAST = 0.03  # of a tile that has a pattern to speak of
_MAX_RELATIVE_CONTRAST = 0.5  # as a share of the brightness; signs and lamps have more
_MAX_SMOOTHNESS = 0.85  # the correlation between neighbouring texels; gradients and paintings have more


def split_tiles(tiles: Tensor, is_flat: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the patterns and the statistics."""
    colours = tiles.mean((1, 2))
    detail, hues = tiles - colours[:, None, None], _hues(colours)
    contrast = _spread(detail).clamp(min=_NO_CONTRAST)
    shading = (detail * hues).mean(3, keepdim=True)
    patterns = _GREY + (detail + shading * (1 - hues)) * _CONTRAST / contrast
    unit = shading / _spread(shading).clamp(min=_NO_CONTRAST)
    layout = [_spread(unit.mean(axis, keepdim=True)).flatten() for axis in (1, 2)]
    layout += [(unit * unit.roll(shift, axis)).mean((1, 2, 3)) for shift in _SHIFTS for axis in (1, 2)]
    return patterns.clamp(0, 1), torch.column_stack([colours, contrast.flatten(), is_flat, *layout])


def patterns_of(tiles: Tensor) -> Tensor:
    return split_tiles(tiles, tiles.new_zeros(len(tiles)))[0]


def join_tiles(patterns: Tensor, statistics: Tensor, stray_colour: float = 1) -> Tensor:
    """Gives patterns a colour and a contrast. `stray_colour` is the share of their other hues that is kept."""
    detail, colours = patterns - patterns.mean((1, 2), keepdim=True), statistics[:, COLOUR]
    shading = detail.mean(3, keepdim=True)
    detail = shading * _hues(colours) + stray_colour * (detail - shading)
    gain = statistics[:, CONTRAST, None, None, None] / _spread(detail).clamp(min=_NO_CONTRAST)
    return (colours[:, None, None] + gain * detail).clamp(0, 1)


def to_picture(tile: Tensor) -> NDArray[np.uint8]:
    return (255 * tile).round().clamp(0, 255).to("cpu", torch.uint8).contiguous().numpy()


def is_plain(statistics: Tensor) -> Tensor:
    """True for tiles that could cover a whole room, as brick, metal, wood and stone can."""
    contrast, most = statistics[:, CONTRAST], _MAX_RELATIVE_CONTRAST * statistics[:, COLOUR].mean(1)
    return (contrast >= MIN_CONTRAST) & (contrast <= most) & (statistics[:, GRAIN].mean(1) <= _MAX_SMOOTHNESS)


def _hues(colours: Tensor) -> Tensor:
    """Grey's is (1, 1, 1)."""
    return 3**0.5 * functional.normalize(colours + 0.004, dim=1)[:, None, None]


def _spread(detail: Tensor) -> Tensor:
    return detail.square().mean((1, 2, 3), keepdim=True).sqrt()
