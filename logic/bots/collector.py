"""Goes out of the way for weapons, ammo, armour and health, while there are monsters to use them on."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from logic.bots.estimate import WorldEstimate
from logic.navigation.goals import Goal, item_goal
from logic.navigation.nav_map import NavMap
from logic.navigation.plan_state import plan_state_of
from logic.navigation.sweep import Leg, Sweep
from logic.rules.kinds import Gift
from logic.world.state import Player, WorldState

_MAX_TRIES, _MAX_ITEMS = 12, 16  # plans spent on one item; items that are compared at once
_PLENTY = {"bullets": 100, "shells": 24, "rockets": 0, "cells": 100}
_SHIELDS = ("invulnerability", "radiationsuit")
_GUNS = ("shotgun", "supershotgun", "chaingun", "plasmarifle")


class ItemCollector:
    """Plans a detour to an item when its worth exceeds the cost of the walk."""

    def __init__(self, estimate: WorldEstimate, spared: Collection[str]) -> None:
        """The `spared` kinds are left, since an instruction names them."""
        self._estimate, self._tries, self._goals = estimate, Counter[int](), dict[tuple, Goal]()
        self._gifts = {
            name: kind.gives for name, kind in estimate.world.rules.actors.items() if kind.gives and name not in spared
        }
        self.item: int | None = None  # the id of what the latest leg is for

    def next_leg(self, nav: NavMap, state: WorldState) -> Leg | None:
        player, actors, world = state.player, state.actors.columns, self._estimate.world
        if not (actors["monster"] & actors["alive"]).any():
            return None
        detours = {name.encode(): _detour(gift, player) for name, gift in self._gifts.items()}
        rows = np.flatnonzero(actors["pickup"])
        worths = np.array([detours.get(name, 0) for name in actors["kind"][rows].tolist()], float)
        shares = worths / (np.hypot(actors["x"][rows] - player.x, actors["y"][rows] - player.y) + 1)
        wanted: dict[Goal, tuple[int, float]] = {}
        for index in np.argsort(-shares, kind="stable"):
            item = state.actors[rows[index]]
            if shares[index] > 1 and self._tries[item.id] < _MAX_TRIES and len(wanted) < _MAX_ITEMS:
                key = item.id, round(item.x), round(item.y)
                goal = self._goals.get(key) or item_goal(nav.grid, self._estimate.stand_in(item))
                wanted[self._goals.setdefault(key, goal)] = item.id, worths[index] * (1 + (item.id == self.item))
        if not wanted or (cell := nav.grid.footing(world, player.x, player.y)) is None:
            return None
        targets, nav.simulator.targets = nav.simulator.targets, [*nav.simulator.targets, *wanted]
        farthest = max(worth for _, worth in wanted.values())
        sweep = Sweep(nav, plan_state_of(world), cell, extra=list(wanted), max_cost=farthest)
        nav.simulator.targets = targets
        found = [each for each in sweep.arrivals.values() if each.goal in wanted and each.cost < wanted[each.goal][1]]
        if not (best := max(found, key=lambda each: wanted[each.goal][1] / (each.cost + 50), default=None)):
            return None
        self.item = wanted[best.goal][0]
        self._tries[self.item] += 1
        return sweep.legs_to(best)[0]


def _detour(gift: Gift, player: Player) -> float:
    """How far it is worth walking for, in map units."""
    has_gun = any(name in player.weapons for name in _GUNS)
    worth = (1500.0 if has_gun else 3000.0) * (gift.weapon in _GUNS and gift.weapon not in player.weapons)
    healed = max(min(gift.health, gift.most_health - player.health), 0)
    worth += healed * (15 + max(100 - player.health, 0) * 1.5) * (2 * healed > gift.health)
    worth += 16 * max(min(gift.armor, gift.most_armor - player.armor), 0) * (player.armor < gift.most_armor / 2)
    used = {player.ammo_of(name) for name in player.weapons}
    for ammo, count in gift.ammo.items():
        if ammo in used and player.ammo[ammo] < _PLENTY.get(ammo, _PLENTY["bullets"]):
            worth += (
                min(count / _PLENTY.get(ammo, _PLENTY["bullets"]), 0.5)
                * 5000
                * (1.1 - player.ammo[ammo] / _PLENTY.get(ammo, _PLENTY["bullets"]))
            )
    return worth + 500 * (gift.power in _SHIELDS and gift.power not in player.powers)
