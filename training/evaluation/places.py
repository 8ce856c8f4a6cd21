"""Finds places to stand in a level, from its geometry alone."""

import math
from typing import NamedTuple

import numpy as np

from logic.world.rays import crossings, walk
from logic.world.state import WorldState

_STANDING_ROOM, _OPEN_VIEW = 24.0, 128.0
_HEADINGS = range(0, 360, 30)


class Pose(NamedTuple):
    """A position in map units, and an angle in degrees."""

    x: float
    y: float
    angle: float

    def moved(self, heading: float, distance: float) -> "Pose":
        radians = math.radians(heading)
        x, y = self.x + distance * math.cos(radians), self.y + distance * math.sin(radians)
        return Pose(round(x), round(y), self.angle)  # the console warps to whole numbers


def pose_of(state: WorldState) -> Pose:
    return Pose(state.player.x, state.player.y, state.player.angle)


def clearance(state: WorldState, pose: Pose, heading: float, reach: float = 1024.0) -> float:
    return walk(state.level.lines, state.sectors.columns, float(pose.x), float(pose.y), float(heading), reach)[0]


def step_aside(state: WorldState, pose: Pose, distance: float) -> Pose | None:
    """A pose `distance` away on about the same floor, with room to stand. It faces the way that it was reached."""
    lines, floors, actors = state.level.lines, state.sectors.columns["floor"], state.actors.columns
    for heading in (pose.angle + 90 + turn for turn in _HEADINGS):
        aside = pose.moved(heading, distance)._replace(angle=heading % 360)
        reach = distance + _STANDING_ROOM
        is_taken = np.hypot(actors["x"] - aside.x, actors["y"] - aside.y).min() < 2 * _STANDING_ROOM
        if is_taken or clearance(state, pose, heading, reach) < reach:
            continue
        crossed = lines[[line for _, line, _ in crossings(lines, float(pose.x), float(pose.y), float(heading), reach)]]
        is_level = (abs(floors[crossed["front_sector"]] - floors[crossed["back_sector"]]) <= 16).all()
        if is_level and all(clearance(state, aside, each, _STANDING_ROOM) == _STANDING_ROOM for each in _HEADINGS):
            return aside
    return None


def far_apart(state: WorldState, count: int, sidestep: float, turn: float) -> list[tuple[Pose, Pose]]:
    """Picks monsters' places that are far from the player and from each other, each facing its longest view.

    Each comes with a second pose, aside and turned, that is not up against a wall either.
    """
    actors, pairs = state.actors.columns, []
    for actor in actors[actors["monster"]]:
        spot = Pose(round(actor["x"]), round(actor["y"]), 0)
        pose = spot._replace(angle=_HEADINGS[np.argmax([clearance(state, spot, each) for each in _HEADINGS])])
        if aside := step_aside(state, pose, sidestep):
            pair = pose, aside._replace(angle=pose.angle + turn)
            if all(clearance(state, each, each.angle) > _OPEN_VIEW for each in pair):
                pairs.append(pair)
    taken, chosen = [pose_of(state)], []
    for _ in range(count):
        chosen.append(max(pairs, key=lambda pair: min(math.dist(pair[0][:2], other[:2]) for other in taken)))
        taken.append(chosen[-1][0])
    return chosen
