"""Compares the damage that a level's ammo can do with its monsters' health."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from logic.engines.native.things import Thing
from logic.engines.native.world import World
from logic.rules.dice import mean_roll
from logic.rules.kinds import Weapon


@dataclass(frozen=True)
class Stock:
    """The rounds of one kind of ammo, the best weapon for them, and the damage that they can do."""

    rounds: int
    weapon: str | None  # that gets the most out of them; None if the level offers none
    damage: int  # on average, if every shot hits


@dataclass(frozen=True)
class Balance:
    """The monsters' total health, and the total damage that the ammo can do."""

    monsters: int
    health: int
    damage: int
    ammo: dict[str, Stock]


def weigh_ammo(world: World, lost_items: Collection[Thing]) -> Balance:
    """What the player starts with, can pick up, and gets from the monsters' drops."""
    lost, things = set(lost_items), world.things.values()
    monsters = [thing for thing in things if thing.kind.monster and not thing.dead]
    gifts = [(thing.kind.gives, 1.0) for thing in things if thing not in lost]
    gifts += [(world.kind(m.kind.drops).gives, world.rules.player.dropped_ammo) for m in monsters if m.kind.drops]
    rounds = Counter(world.status.ammo)
    for gift, share in gifts:
        rounds.update(
            {ammo: int(count * share * world.skill.ammo) for ammo, count in gift.ammo.items()} if gift else {}
        )
    weapons = {*world.status.weapons, *(gift.weapon for gift, _ in gifts if gift and gift.weapon)}
    stocks = {}
    for ammo in world.status.ammo:
        yields = [
            (_per_round(world, world.rules.weapons[name]), name)
            for name in weapons
            if world.rules.weapons[name].ammo == ammo
        ]
        each, best = max(yields) if yields else (0.0, None)
        stocks[ammo] = Stock(rounds[ammo], best, round(rounds[ammo] * each))
    damage = sum(stock.damage for stock in stocks.values())
    return Balance(len(monsters), sum(monster.health for monster in monsters), damage, stocks)


def _per_round(world: World, weapon: Weapon) -> float:
    """A missile counts for one target: its hit, and its blast at full strength."""
    missile = world.kind(weapon.missile) if weapon.missile else None
    each = mean_roll(weapon.damage or missile.damage) + missile.blast_damage if missile else mean_roll(weapon.damage)
    return each * weapon.bullets / max(weapon.ammo_per_shot, 1)
