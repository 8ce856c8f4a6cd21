"""A camera other than the player's level gaze."""

import math
from dataclasses import dataclass

from logic.world.camera import Camera
from logic.world.rays import walk
from logic.world.state import WorldState

_CLEARANCE = 8.0  # between a camera that follows the player and the wall behind it
_ISOMETRIC_PITCH = -math.degrees(math.atan(math.sqrt(0.5)))


@dataclass(frozen=True)
class View:
    camera: Camera
    pitch: float = 0.0  # degrees; positive is up
    parallel: float = 0.0  # if set, there is no perspective: all is as large as it would be from this far
    shows_weapon: bool = False

    @staticmethod
    def first_person(state: WorldState, pitch: float = 0.0) -> "View":
        return View(Camera.of(state.player), pitch, shows_weapon=True)

    @staticmethod
    def third_person(state: WorldState, distance: float = 96.0, pitch: float = -10.0) -> "View":
        """From behind the player, and nearer where a wall is in the way."""
        player, eye = state.player, Camera.of(state.player)
        free, _ = walk(
            state.level.lines, state.sectors.columns, eye.x, eye.y, player.angle + 180, distance + _CLEARANCE
        )
        back = max(free - _CLEARANCE, 0.0)
        return View(eye._replace(x=eye.x - back * eye.cos, y=eye.y - back * eye.sin), pitch)

    @staticmethod
    def isometric(state: WorldState, distance: float = 480.0, heading: float = 45.0) -> "View":
        """From above the level, whose ceilings and nearer outer walls face away and so do not show."""
        player, angle = state.player, math.radians(heading)
        camera = Camera(float(player.x), float(player.y), float(player.eye_z), angle, math.cos(angle), math.sin(angle))
        return View(camera, _ISOMETRIC_PITCH, distance)
