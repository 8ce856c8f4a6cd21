"""Turns a path and a direction to face into the movement inputs of one tic."""

import math

import numpy as np
from numpy.typing import NDArray

from logic.engines.native.terrain import heading, turn_between
from logic.engines.native.world import World

Vector = tuple[float, float]
_MAX_TURN = 25.0  # degrees a tic
_LOOK_AHEAD = 20  # places
_STRAY = 5.0  # map units by which a short cut may leave the path
_BRAKING = 1.0  # map units a tic, each tic: a little less than a sidestep's thrust


class Trail:
    """A path, and how far along it the player is."""

    def __init__(self, places: NDArray[np.float64]) -> None:
        self._places, self._passed = places, 0

    def gap(self, x: float, y: float) -> float:
        """Advances along the path to the player, and returns the player's distance from it."""
        gaps = np.hypot(*(self._places[self._passed : self._passed + _LOOK_AHEAD] - (x, y)).T)
        self._passed += int(gaps.argmin())
        return float(gaps.min())

    @property
    def is_at_end(self) -> bool:
        return self._passed == len(self._places) - 1

    def velocity(self, x: float, y: float) -> Vector:
        """The velocity towards the end of the straight stretch ahead, slow enough to stop there."""
        ahead = self._places[min(self._passed + 1, len(self._places) - 1) :][:_LOOK_AHEAD] - (x, y)
        lengths = np.hypot(*ahead.T).clip(1e-6)
        # Row n holds how far each place before the nth lies from the straight line to the nth.
        strays = np.tril(abs(np.outer(ahead[:, 0], ahead[:, 1]) - np.outer(ahead[:, 1], ahead[:, 0]))).max(1) / lengths
        end = int(np.append(strays > _STRAY, True).argmax()) - 1
        east, north = ahead[end] / lengths[end] * min(math.sqrt(2 * _BRAKING * lengths[end]), lengths[end])
        return float(east), float(north)


def turn_towards(world: World, east: float, north: float) -> tuple[float, bool]:
    """Returns this tic's turn, and whether it ends facing that direction."""
    wanted = turn_between(world.player.angle, math.degrees(math.atan2(north, east))) if east or north else 0.0
    return round(max(min(wanted, _MAX_TURN), -_MAX_TURN), 1), abs(wanted) <= _MAX_TURN


def thrust_for(world: World, velocity: Vector, turn: float) -> Vector:
    """The `forward` and `strafe`, running, that come nearest to that velocity after that turn."""
    player, rules = world.player, world.rules.player
    (east, north), unit = heading(player.angle + turn), rules.thrust_unit * rules.speed
    dx, dy = velocity[0] - player.vx, velocity[1] - player.vy
    forward = (dx * east + dy * north) / (rules.forward_thrust[1] * unit)
    strafe = (dx * north - dy * east) / (rules.strafe_thrust[1] * unit)
    most = max(abs(forward), abs(strafe), 1)
    return round(forward / most, 2), round(strafe / most, 2)
