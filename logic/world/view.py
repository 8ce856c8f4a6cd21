"""A camera other than the player's level gaze."""

import math
from dataclasses import dataclass, replace

import numpy as np

from logic.world.camera import Camera
from logic.world.decor import FIRST_PERSON, THIRD_PERSON
from logic.world.rays import BODY_HEIGHT, crossings, walk
from logic.world.state import ACTOR, UNKNOWN_HEALTH, Actor, Style, Table, WorldState

BODY_ID = 2**31 - 1  # after every actor's
_CLEARANCE = 8.0  # between a camera that follows the player and the wall behind it
_ISOMETRIC_PITCH = -math.degrees(math.atan(math.sqrt(0.5)))
_SHOULDER = 104.0, 26.0, 58.0  # behind the player, to the right, and above the feet
_HALF_BODY = 12.0
_STRIDE_TICS = 4


@dataclass(frozen=True)
class View:
    """A camera with its pitch and projection."""

    camera: Camera
    pitch: float = 0.0  # degrees; positive is up
    parallel: float = 0.0  # if set, there is no perspective: all is as large as it would be from this far
    shows_weapon: bool = False
    cut: float = 0.0  # with perspective, all that is nearer is cut away; without, a hole of this radius is cut

    @staticmethod
    def of(state: WorldState) -> "View":
        """Returns the view that the state's decor asks for."""
        if state.decor.camera == FIRST_PERSON:
            return View.first_person(state)
        if state.decor.camera == THIRD_PERSON:
            return View.over_the_shoulder(state)
        return replace(View.isometric(state, 240.0), cut=64.0)

    @staticmethod
    def first_person(state: WorldState, pitch: float = 0.0) -> "View":
        return View(Camera.of(state.player), pitch, shows_weapon=True)

    @staticmethod
    def third_person(state: WorldState, distance: float = 96.0, pitch: float = -10.0) -> "View":
        """A view from behind the player, which moves nearer where a wall is in the way."""
        player, eye = state.player, Camera.of(state.player)
        free, _ = walk(
            state.level.lines, state.sectors.columns, eye.x, eye.y, player.angle + 180, distance + _CLEARANCE
        )
        back = max(free - _CLEARANCE, 0.0)
        return View(eye._replace(x=eye.x - back * eye.cos, y=eye.y - back * eye.sin), pitch)

    @staticmethod
    def over_the_shoulder(state: WorldState) -> "View":
        """A level view at a fixed distance. Whatever comes between it and the player is cut away."""
        player, eye, (back, right, up) = state.player, Camera.of(state.player), _SHOULDER
        z = min(player.z + up, state.sectors[player.sector].ceiling - 2)
        x, y = eye.x - back * eye.cos + right * eye.sin, eye.y - back * eye.sin - right * eye.cos
        camera = eye._replace(x=x, y=y, z=float(z))
        depth = max(_hidden_up_to(state, camera, side) for side in (-_HALF_BODY, 0.0, _HALF_BODY))
        return View(camera, cut=min(depth * back + 1, back - _HALF_BODY) if depth else 0.0)

    @staticmethod
    def isometric(state: WorldState, distance: float = 480.0, heading: float = 45.0) -> "View":
        """A view from above the level, whose ceilings and nearer outer walls face away and so do not show."""
        player, angle = state.player, math.radians(heading)
        camera = Camera(float(player.x), float(player.y), float(player.eye_z), angle, math.cos(angle), math.sin(angle))
        return View(camera, _ISOMETRIC_PITCH, distance)


def with_body(state: WorldState) -> WorldState:
    """The state as its camera sees it: from outside, the player is one more actor."""
    if state.decor.camera == FIRST_PERSON:
        return state
    player, pose = state.player, state.player.pose
    is_walking = math.hypot(pose.x, pose.y) > 1  # the weapon sways with the player's speed
    frame = "N" if player.health <= 0 else "F" if pose.flash else "ABCD"[is_walking * state.clock // _STRIDE_TICS % 4]
    style = Style.FUZZY if player.shows("invisibility") else Style.SOLID
    place, nature = (player.x, player.y, player.z, player.angle), (player.health > 0, UNKNOWN_HEALTH, False, False)
    body = np.array(
        [(BODY_ID, "doomplayer", *place, *nature, player.sector, f"PLAY{frame}", frame == "F", style)], ACTOR
    )
    return replace(state, actors=Table(np.concatenate([state.actors.columns, body]), Actor))


def _hidden_up_to(state: WorldState, camera: Camera, side: float) -> float:
    """The share of the way from the camera to one side of the body at which the last line hides it. 0 if none does."""
    player, lines, sectors = state.player, state.level.lines, state.sectors.columns
    x, y = player.x + side * camera.sin, player.y - side * camera.cos
    reach, bearing = math.hypot(camera.x - x, camera.y - y), math.degrees(math.atan2(camera.y - y, camera.x - x))
    for distance, index, _ in crossings(lines, x, y, bearing, reach):
        share, line = distance / reach, lines[index]
        both = sectors[[line["front_sector"], line["back_sector"]]]
        knee, head = (z + (camera.z - z) * share for z in (player.z + BODY_HEIGHT / 3, player.z + BODY_HEIGHT))
        if line["back"] < 0 or both["floor"].max() > knee or both["ceiling"].min() < head:
            return max(1 - share, 1e-3)
    return 0.0
