"""What the keys do to the player and the weapon, as a recurrent network, and what weapon a frame shows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from renderer.models.belief.ground import PROBES
from renderer.models.belief.marching import Floats

KEYS, WIDTH = 14, 96
_MARKS, _SPRITE_WIDTH = 2, 16
_SEEN = KEYS + PROBES + 3 * _MARKS + 3 + _SPRITE_WIDTH
_STEP_UNIT, _OFFSET_UNIT = 8.0, 16.0  # map units; pixels
_AROUND_WEAPON = np.s_[:, 24:, 20:60]  # of a shrunk frame


def keys_of(actions: Floats) -> Floats:
    """(..., KEYS), from the `action` field of the conditions. Turning is left out, since it moves nothing."""
    forward, strafe, _, attack, use, run, slot = np.moveaxis(actions, -1, 0)
    slots = [np.rint(7 * slot) == each for each in range(1, 8)]
    return np.stack([forward, strafe, forward * run, strafe * run, run, attack, use, *slots], -1, dtype=np.float32)


def turned(steps: NDArray[np.float64], turns: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """Steps, which are ahead, to the right and up, as they are seen after turning left by so many radians."""
    (ahead, aside, rise), cos, sin = np.moveaxis(steps, -1, 0), np.cos(turns), np.sin(turns)
    return np.stack([ahead * cos - aside * sin, ahead * sin + aside * cos, rise], -1)


class Inputs(NamedTuple):
    """Each is (batch, tics, ...). All but the first two are of the tic before, as it is seen from after the turn."""

    keys: Tensor
    turn: Tensor  # radians
    probes: Tensor
    place: Tensor  # as `Ground.places_of` gives it
    offset: Tensor  # the weapon's, right and down
    step: Tensor
    sprite: Tensor  # the weapon's, by its number among the model's


class Dynamics(nn.Module):
    """`momentum` is the linear part of a step, which is all of it where nothing is in the way.

    `marks` is a plan of `shape` in which it notes what the ground does not say, such as where a door is mostly shut.
    """

    def __init__(self, sprites: int, shape: Sequence[int]) -> None:
        super().__init__()
        self.marks, self.sprites = nn.Parameter(torch.zeros(3 * _MARKS, *shape)), nn.Embedding(sprites, _SPRITE_WIDTH)
        self.read, self.gru = nn.Linear(_SEEN + 3, WIDTH), nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.write = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, 6 + sprites))
        self.guess = nn.Sequential(nn.Linear(_SEEN + 1, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU())
        self.guess.append(nn.Linear(WIDTH, 3))
        self.momentum = nn.Linear(3 + 4, 3, bias=False).requires_grad_(False)

    def forward(self, inputs: Inputs, memory: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The step, the logits of the sprite, the weapon's offset, and the memory after the last tic."""
        read = functional.silu(self.read(torch.cat([*self._seen(inputs), inputs.step / _STEP_UNIT], 2)))
        hidden, memory = self.gru(read, memory)
        written = self.write(torch.cat([hidden, read], 2))
        step, gate, offset, logits = written.split([3, 1, 2, self.sprites.num_embeddings], 2)
        # A bias of a twentieth of a unit a tic would be 20 units in a second, so the rest can be shut off.
        rest = _STEP_UNIT * step * (4 * gate).sigmoid()
        return self.momentum(self.linear_inputs(inputs)) + rest, 4 * logits, inputs.offset + 4 * offset, memory

    def guess_step(self, inputs: Inputs) -> Tensor:
        """`inputs.step`, from the rest. A frame shows no speed, but the keys and the weapon's bob hint at it."""
        return _STEP_UNIT * self.guess(torch.cat([*self._seen(inputs), (10 * inputs.turn).clamp(-3, 3)], 2))

    @staticmethod
    def linear_inputs(inputs: Inputs) -> Tensor:
        return torch.cat([inputs.step, inputs.keys[..., :4]], 2)

    def _seen(self, inputs: Inputs) -> list[Tensor]:
        """Two thirds of the marks are arrows, which turn with the player."""
        found = functional.grid_sample(self.marks[None], inputs.place[None, ..., :2].flip(3), align_corners=False)
        (east, north, plain), (cos, sin) = found[0].permute(1, 2, 0).chunk(3, 2), inputs.place[..., 2:].chunk(2, 2)
        marks, offset = [east * cos + north * sin, east * sin - north * cos, plain], inputs.offset / _OFFSET_UNIT
        bob = offset.norm(dim=2, keepdim=True).clamp(max=2).sqrt()
        return [inputs.keys, inputs.probes, *marks, offset, bob, self.sprites(inputs.sprite)]


class WeaponReader(nn.Module):
    def __init__(self, sprites: int) -> None:
        super().__init__()
        layers = nn.Conv2d(3, 16, 4, 2), nn.SiLU(), nn.Conv2d(16, 32, 3, 2), nn.SiLU(), nn.Conv2d(32, 32, 3, 1)
        self.layers = nn.Sequential(*layers, nn.SiLU(), nn.Flatten(), nn.Linear(32 * 4 * 7, sprites + 2))

    def forward(self, colours: Tensor) -> tuple[Tensor, Tensor]:
        """From the colours of shrunk frames to the logits of the sprite, and its offset."""
        written = self.layers(6 * colours[_AROUND_WEAPON].permute(0, 3, 1, 2) - 2.5)
        return written[:, 2:], _OFFSET_UNIT * written[:, :2]
