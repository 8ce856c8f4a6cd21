"""Carries the player over into a fresh start of the level, after its map or rules have been changed."""

import copy

from logic.engines.native.collision import allows, probe, put_down
from logic.engines.native.world import World

# What is held keeps its place in the hand. Animations may have changed, so they start afresh.
_HELD = ("armor", "armor_class", "ammo", "weapons", "keys", "weapon", "backpack", "powers")


def carry_over(old: World, new: World) -> None:
    """Copies the player to the new world, except for values that the new rules change and a place that is gone."""
    before, player = old.player, new.player
    changed = {name for name, value in new.rules.player if value != getattr(old.rules.player, name)}
    changed |= {"armor_class"} if "armor" in changed else set()
    changed |= {"weapon"} if "weapons" in changed else set()
    for name in (name for name in _HELD if name not in changed):
        setattr(new.status, name, copy.copy(getattr(old.status, name)))
    status, rules = new.status, new.rules
    status.ammo = {name: status.ammo.get(name, 0) for name in rules.ammo_limits[0]}
    status.weapons = [name for name in status.weapons if name in rules.weapons] or list(rules.player.weapons)
    status.weapon = status.weapon if status.weapon in status.weapons else status.weapons[0]
    if "health" not in changed:
        player.health = before.health
    new.status.gun, new.status.is_ready = ["ready", 0, 1], False
    if not new.terrain.sector_at(before.x, before.y):
        return
    start = player.x, player.y
    put_down(new, player, before.x, before.y)
    _reopen(old, new)
    fit = probe(new, player, player.x, player.y)
    fit.walled, fit.bumped = False, None  # the player can walk out of those
    if allows(new, player, fit):
        player.angle = before.angle
    else:
        put_down(new, player, *start)


def _reopen(old: World, new: World) -> None:
    """A door or lift that the player stands in stays as it is, unless the map's own heights for it have changed."""
    for was in old.player.touching:
        for sector in (each for each in new.player.touching if each.index == was.index):
            if old.level.sectors[was.index].item()[:2] == new.level.sectors[was.index].item()[:2]:
                sector.floor, sector.ceiling = was.floor, was.ceiling
                new.terrain.publish(sector)
                for key, mover in old.movers.items():
                    if mover.sector == was.index and mover.effect in new.effects:
                        new.movers[key] = copy.deepcopy(mover)
    put_down(new, new.player, new.player.x, new.player.y)
