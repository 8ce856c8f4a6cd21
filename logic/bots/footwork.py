"""Where to stand in a fight: clear of missiles, gunners and biters, and where a shot will tell."""

import numpy as np
from numpy.typing import NDArray

from logic.bots.steering import Vector
from logic.bots.threats import CHEST, Foe, Lookout
from logic.navigation.atlas import Atlas
from logic.navigation.flood import measure_rooms
from logic.navigation.situation import Situation
from logic.world.state import WorldState

_WAYS = np.array([(np.cos(turn), np.sin(turn)) for turn in np.arange(16) * np.pi / 8])
_STRIDES = np.arange(0.0, 168, 8)  # map units along each way
_STOPS = (3, 7, 12, 20)  # the strides that are weighed
_TICS = np.arange(1, 25.0)  # for which missiles are followed
_MAX_FOES, _SIDESTEP, _CLOSE = 12, 96.0, 170.0
# Costs are in health.
_MISSILE, _IDLE_GUNNER, _SHOT, _EFFORT, _HOT_FLOOR, _DAREST = 1.5, 0.35, 4.0, 0.004, 8.0, 25.0


def best_step(
    atlas: Atlas, state: WorldState, lookout: Lookout, target: Foe | None, is_ready: bool, velocity: Vector
) -> tuple[Vector, float]:
    """An offset from the player, and the harm from missiles that it saves over going on as they are."""
    player, here = state.player, np.array([state.player.x, state.player.y])
    offsets, floors, tolls = _places(atlas, state)
    places, lengths = here + offsets, np.hypot(*offsets.T)
    ways = offsets / lengths.clip(1)[:, None]
    # Under full thrust, from whatever speed there already is along the way.
    covered = np.minimum(np.outer(ways @ velocity, 10 * (1 - 0.9**_TICS)) + 0.45 * _TICS**1.9, lengths[:, None])
    drift = np.array(velocity) - ways * (ways @ velocity)[:, None]
    paths = here + ways[:, None] * covered[..., None] + drift[:, None] * (4 * (1 - 0.75**_TICS))[:, None]
    struck = np.zeros(len(places))
    for x, y, vx, vy, reach, harm in lookout.missiles:
        flight = (x, y) + np.outer(_TICS, (vx, vy))
        struck += _MISSILE * harm * ((reach + 16 - np.hypot(*(paths - flight).T).min(0)) / 24).clip(0, 1)
    costs = struck + _EFFORT * lengths + _HOT_FLOOR * (tolls > 0) - 0.02 * (ways @ velocity)
    foes = sorted((foe for foe in lookout.foes if foe.is_awake or foe.is_exposed), key=lambda foe: foe is not target)
    foes = foes[:1] + sorted(foes[1:], key=lambda foe: foe.gap * (1 if foe.is_exposed else 2))[:_MAX_FOES]
    seen = lookout.sightlines(np.column_stack([places, floors + CHEST]), foes)
    soon = np.minimum(lengths / 200, 0.7)  # the share of the harm here that comes before a place is reached
    for foe, sees in zip(foes, seen.T, strict=True):
        menace, gaps = foe.menace, np.hypot(*(places - foe.place[:2]).T)
        shots = menace.shot_damage(gaps) * sees * (1 if foe.is_attacking else _IDLE_GUNNER)
        costs += shots * (1 - soon) + shots[0] * soon
        if abs(foe.place[2] - CHEST - player.z) < 64:
            passing = np.hypot(*(paths[:, 3::4] - foe.place[:2]).T).min(0) - foe.kind.radius
            nearness = ((_CLOSE - np.minimum(gaps - foe.kind.radius, passing + 40)) / _CLOSE).clip(0, 1)
            costs += (menace.bite + menace.thrown) * nearness * (0.2 + 0.8 * sees) + 10 * (passing < 24) * (lengths > 0)
        if menace.thrown:  # what it has yet to throw will come along the line to where the player is
            along = (foe.place[:2] - here) / max(foe.gap, 1)
            in_line = (1 - abs(offsets @ (along[1], -along[0])) / _SIDESTEP).clip(0, 1)
            costs += menace.thrown * sees * (0.04 + 0.4 * foe.is_attacking * in_line * min(300 / max(foe.gap, 1), 1))
        if foe is target and is_ready:
            costs -= sees * (_SHOT + 1.2 * min(shots[0], _DAREST)) * (1 - lengths / 400)
    best, onward = int(costs.argmin()), int(np.hypot(*(offsets - np.multiply(velocity, 10)).T).argmin())
    return (float(offsets[best, 0]), float(offsets[best, 1])), float(struck[onward] - struck[best])


def _places(atlas: Atlas, state: WorldState) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.uint8]]:
    """Offsets that a straight run reaches and can come back from, with their floors and tolls. The first is to stay."""
    grid, player, sectors = atlas.grid, state.player, state.sectors.columns
    still = Situation(np.column_stack([sectors["floor"], sectors["ceiling"]]), {}, *[frozenset()] * 3)
    rooms = measure_rooms(grid.patches, atlas.planes(still))
    offsets = _WAYS[:, None] * _STRIDES[:, None]
    cells = grid.nearest((offsets + (player.x, player.y)).reshape(-1, 2)).reshape(offsets.shape[:2])
    patches, tolls, wires = grid.patches.of_cell[cells], atlas.tolls[cells], grid.wires.of_cell[cells]
    floors = rooms.low[patches].clip(max=1e9)
    floors[:, 0] = player.z
    fits = (abs(np.diff(floors)) <= atlas.body.step) & (rooms.ceiling[patches] - floors >= atlas.body.height)[:, 1:]
    fits &= ((wires == 0) | (wires == wires[:, :1]))[:, 1:] & (tolls <= tolls[:, :1])[:, 1:]
    ways, stops = np.nonzero(np.logical_and.accumulate(fits, 1)[:, np.subtract(_STOPS, 1)])
    chosen = np.append(0, ways), np.append(0, np.take(_STOPS, stops))
    return offsets[chosen], floors[chosen], tolls[chosen]
