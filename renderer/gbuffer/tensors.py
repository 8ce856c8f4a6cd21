"""A batch of guides on the device."""

from typing import NamedTuple

import torch
from torch import Tensor

from renderer.gbuffer.pixels import PIXEL

WORDS = PIXEL.itemsize // 4


class GBuffers(NamedTuple):
    """The fields of `PIXEL`, each (games, rows, columns). Those that index tables are int64."""

    depth: Tensor
    u: Tensor
    v: Tensor
    surface: Tensor
    material: Tensor
    shade: Tensor
    kind: Tensor
    style: Tensor
    normal_x: Tensor
    normal_y: Tensor
    normal_z: Tensor

    @staticmethod
    def of(words: Tensor) -> "GBuffers":
        """From the pixels' bytes, as (games, rows, columns, WORDS) int32."""
        small = words.view(torch.int8)[..., PIXEL.fields["shade"][1] :]  # type: ignore[index]
        material, shade = words.view(torch.int16)[..., 8].long(), small[..., 0].long()
        return GBuffers(
            words.view(torch.float32)[..., 0], *words.unbind(-1)[1:4], material, shade, *small.unbind(-1)[1:]
        )  # type: ignore[call-arg]


def by_game(values: Tensor) -> Tensor:
    """One value a game, shaped to go with a field."""
    return values[:, None, None]


def game_numbers(like: Tensor) -> Tensor:
    return by_game(torch.arange(len(like), device=like.device))
