"""Where one can walk in the home map, and how high the eye is there. Training surveys it from the recorded walks."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import nn

from renderer.models.belief.marching import Floats

ROOM, HEIGHT = range(2)  # the way to the edge of the walkable ground, which is negative outside it; the eye's height
MAX_ROOM = 12.0
_DIRECTIONS, _RADII = 8, (6.0, 18.0)  # of the probes around a pose
PROBES = 2 * (1 + _DIRECTIONS * len(_RADII))
_SLIDES = tuple(math.radians(each) for each in (0, 10, -10, 25, -25, 45, -45, 65, -65, 80, -80))
_PUSHES = 3
_LEDGE = 36.0  # a step is at most 24 high, and the eye lags behind on stairs


class Ground(nn.Module):
    """A plan of `shape` squares, each `square` map units wide."""

    def __init__(self, origin: Sequence[float], square: float, shape: Sequence[int]) -> None:
        super().__init__()
        self.origin, self.square = np.array(origin), square
        self.values = nn.Parameter(torch.zeros(2, *shape), requires_grad=False)

    def probes(self, poses: NDArray[np.float64]) -> Floats:
        """(poses, PROBES): at each pose and around it, how near the edge is and how far up the ground is."""
        out = np.empty((len(poses), PROBES), np.float32)
        _probe(out, self._array, (poses[:, :2] - self.origin) / self.square, poses.copy(), self.square)
        return out

    def places_of(self, poses: NDArray[np.float64]) -> Floats:
        """(poses, 4): where each is on the plan, from -1 to 1, and the cosine and sine of its heading."""
        shares = (poses[:, :2] - self.origin) / self.square / self.values.shape[1:]
        return np.hstack([2 * shares - 1, np.cos(poses[:, 3:]), np.sin(poses[:, 3:])], dtype="f4")

    def at(self, place: NDArray[np.float64]) -> tuple[float, float]:
        return _look_up(self._array, *(place - self.origin) / self.square)

    def slide(self, eye: NDArray[np.float64], move: NDArray[np.float64]) -> NDArray[np.float64]:
        """The part of a move that stays on the walkable ground, beyond which the field has learned nothing."""
        (room, height), target = self.at(eye[:2]), eye[:2] + move
        least, highest = min(room, 0), max(eye[2], height) + _LEDGE
        for _ in range(_PUSHES):  # out of a wall, which leaves the part of the move that is along it
            if (depth := least - self.at(target)[ROOM]) <= 0:
                break
            slope = np.array(
                [self.at(target + way)[ROOM] - self.at(target - way)[ROOM] for way in self.square * np.eye(2)]
            )
            target = target + slope / (np.hypot(*slope) + 1e-6) * (depth + 0.01)
        east, north = target - eye[:2]
        for angle in _SLIDES:  # along a ledge, or out of a corner
            cos, sin = math.cos(angle), math.sin(angle)
            turned = cos * np.array([cos * east - sin * north, sin * east + cos * north])
            there = self.at(eye[:2] + turned)
            if there[ROOM] >= least and there[HEIGHT] < highest:
                return turned
        return np.zeros(2)

    def places(self, every: int) -> NDArray[np.float64]:
        """(places, 3): in each block of `every` squares a side, the walkable one that is nearest to its middle."""
        squares = np.argwhere(self._array[ROOM] > 0)
        squares = squares[np.square(squares % every - (every - 1) / 2).sum(1).argsort(kind="stable")]
        blocks = squares[:, 0] // every * self.values.shape[2] + squares[:, 1] // every
        squares = squares[np.unique(blocks, return_index=True)[1]]
        return np.column_stack([squares * self.square + self.origin, self._array[HEIGHT, *squares.T]])

    @property
    def _array(self) -> Floats:
        return self.values.cpu().numpy()


@njit(cache=True, fastmath=True)
def _look_up(values: Floats, x: float, y: float) -> tuple[float, float]:
    x, y = min(max(x, 0.0), values.shape[1] - 1.001), min(max(y, 0.0), values.shape[2] - 1.001)
    i, j, room, height = int(x), int(y), 0.0, 0.0
    for a in (i, i + 1):
        for b in (j, j + 1):
            weight = (1 - abs(x - a)) * (1 - abs(y - b))
            room, height = room + weight * values[ROOM, a, b], height + weight * values[HEIGHT, a, b]
    return room, height


@njit(cache=True, fastmath=True)
def _probe(out: Floats, values: Floats, places: NDArray[np.float64], poses: NDArray[np.float64], square: float) -> None:
    for row in range(len(poses)):
        for probe in range(PROBES // 2):
            radius = _RADII[(probe - 1) // _DIRECTIONS] / square if probe else 0.0
            angle = poses[row, 3] + 2 * math.pi * probe / _DIRECTIONS
            x, y = places[row, 0] + radius * math.cos(angle), places[row, 1] + radius * math.sin(angle)
            room, height = _look_up(values, x, y)
            out[row, 2 * probe] = 0.5 - room / (2 * MAX_ROOM)
            out[row, 2 * probe + 1] = math.tanh((height - poses[row, 2]) / _LEDGE)
