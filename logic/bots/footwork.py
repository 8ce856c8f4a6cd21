"""Chooses where to stand in a fight: clear of missiles, bullets and melee, and with a line of fire."""

import numpy as np
from numpy.typing import NDArray

from logic.bots.steering import Vector
from logic.bots.threats import CHEST, Enemy, ThreatTracker
from logic.navigation.flood import measure_clearances
from logic.navigation.nav_map import NavMap
from logic.navigation.plan_state import PlanState
from logic.world.state import WorldState

_WAYS = np.array([(np.cos(turn), np.sin(turn)) for turn in np.arange(16) * np.pi / 8])
_STRIDES = np.arange(0.0, 168, 8)  # map units along each way
_STOPS = (3, 7, 12, 20)  # the strides that are weighed
_TICS = np.arange(1, 25.0)  # for which missiles are followed
_MAX_ENEMIES, _SIDESTEP, _CLOSE = 12, 96.0, 170.0
# Costs are in health.
_MISSILE, _IDLE_GUNNER, _SHOT, _EFFORT, _HOT_FLOOR, _MAX_RISK = 1.5, 0.35, 4.0, 0.004, 8.0, 25.0


def best_step(
    nav: NavMap, state: WorldState, threats: ThreatTracker, target: Enemy | None, is_ready: bool, velocity: Vector
) -> tuple[Vector, float]:
    """An offset from the player, and the harm from missiles that it saves over going on as they are."""
    player, here = state.player, np.array([state.player.x, state.player.y])
    offsets, floors, tolls = _places(nav, state)
    places, lengths = here + offsets, np.hypot(*offsets.T)
    ways = offsets / lengths.clip(1)[:, None]
    # Under full thrust, from whatever speed there already is along the way.
    covered = np.minimum(np.outer(ways @ velocity, 10 * (1 - 0.9**_TICS)) + 0.45 * _TICS**1.9, lengths[:, None])
    drift = np.array(velocity) - ways * (ways @ velocity)[:, None]
    paths = here + ways[:, None] * covered[..., None] + drift[:, None] * (4 * (1 - 0.75**_TICS))[:, None]
    struck = np.zeros(len(places))
    for x, y, vx, vy, reach, harm in threats.missiles:
        flight = (x, y) + np.outer(_TICS, (vx, vy))
        struck += _MISSILE * harm * ((reach + 16 - np.hypot(*(paths - flight).T).min(0)) / 24).clip(0, 1)
    costs = struck + _EFFORT * lengths + _HOT_FLOOR * (tolls > 0) - 0.02 * (ways @ velocity)
    enemies = sorted(
        (enemy for enemy in threats.enemies if enemy.is_awake or enemy.is_exposed),
        key=lambda enemy: enemy is not target,
    )
    enemies = (
        enemies[:1] + sorted(enemies[1:], key=lambda enemy: enemy.gap * (1 if enemy.is_exposed else 2))[:_MAX_ENEMIES]
    )
    seen = threats.sightlines(np.column_stack([places, floors + CHEST]), enemies)
    soon = np.minimum(lengths / 200, 0.7)  # the share of the harm here that comes before a place is reached
    for enemy, sees in zip(enemies, seen.T, strict=True):
        profile, gaps = enemy.profile, np.hypot(*(places - enemy.place[:2]).T)
        shots = profile.shot_damage(gaps) * sees * (1 if enemy.is_attacking else _IDLE_GUNNER)
        costs += shots * (1 - soon) + shots[0] * soon
        if abs(enemy.place[2] - CHEST - player.z) < 64:
            passing = np.hypot(*(paths[:, 3::4] - enemy.place[:2]).T).min(0) - enemy.kind.radius
            nearness = ((_CLOSE - np.minimum(gaps - enemy.kind.radius, passing + 40)) / _CLOSE).clip(0, 1)
            costs += (profile.bite + profile.thrown) * nearness * (0.2 + 0.8 * sees) + 10 * (passing < 24) * (
                lengths > 0
            )
        if profile.thrown:  # what it has yet to throw will come along the line to where the player is
            along = (enemy.place[:2] - here) / max(enemy.gap, 1)
            in_line = (1 - abs(offsets @ (along[1], -along[0])) / _SIDESTEP).clip(0, 1)
            costs += (
                profile.thrown * sees * (0.04 + 0.4 * enemy.is_attacking * in_line * min(300 / max(enemy.gap, 1), 1))
            )
        if enemy is target and is_ready:
            costs -= sees * (_SHOT + 1.2 * min(shots[0], _MAX_RISK)) * (1 - lengths / 400)
    best, onward = int(costs.argmin()), int(np.hypot(*(offsets - np.multiply(velocity, 10)).T).argmin())
    return (float(offsets[best, 0]), float(offsets[best, 1])), float(struck[onward] - struck[best])


def _places(nav: NavMap, state: WorldState) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.uint8]]:
    """Offsets that a straight run reaches and can come back from, with their floors and tolls. The first is to stay."""
    grid, player, sectors = nav.grid, state.player, state.sectors.columns
    still = PlanState(np.column_stack([sectors["floor"], sectors["ceiling"]]), {}, *[frozenset()] * 3)
    clearances = measure_clearances(grid.patches, nav.planes(still))
    offsets = _WAYS[:, None] * _STRIDES[:, None]
    cells = grid.nearest((offsets + (player.x, player.y)).reshape(-1, 2)).reshape(offsets.shape[:2])
    patches, tolls, wires = grid.patches.of_cell[cells], nav.tolls[cells], grid.wires.of_cell[cells]
    floors = clearances.low[patches].clip(max=1e9)
    floors[:, 0] = player.z
    fits = (abs(np.diff(floors)) <= nav.body.step) & (clearances.ceiling[patches] - floors >= nav.body.height)[:, 1:]
    fits &= ((wires == 0) | (wires == wires[:, :1]))[:, 1:] & (tolls <= tolls[:, :1])[:, 1:]
    ways, stops = np.nonzero(np.logical_and.accumulate(fits, 1)[:, np.subtract(_STOPS, 1)])
    chosen = np.append(0, ways), np.append(0, np.take(_STOPS, stops))
    return offsets[chosen], floors[chosen], tolls[chosen]
