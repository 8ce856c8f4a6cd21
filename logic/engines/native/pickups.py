"""Taking items."""

from logic.engines.native.things import Thing
from logic.engines.native.weapons import best_weapon, in_hand, switch_to
from logic.engines.native.world import World
from logic.rules.kinds import Gift


def take_items(world: World) -> None:
    player = world.player
    for item in world.thing_index.in_box(player.x, player.y, player.radius):
        gift = item.kind.gives
        if gift and player.z < item.z + item.height and item.z < player.z + player.height and _take(world, item, gift):
            world.status.bonus = world.rules.player.pickup_flash_tics
            world.items += gift.counted
            world.emit("pickup", item)
            world.remove(item)


def give_power(world: World, power: str) -> None:
    """Berserk counts up from the moment that it is taken, and the others down."""
    world.status.powers[power] = getattr(world.rules.powers, power, 1)


def _take(world: World, item: Thing, gift: Gift) -> bool:
    status, player = world.status, world.player
    was = player.health, status.armor, len(status.weapons), len(status.keys), dict(status.ammo), status.backpack
    status.backpack |= gift.backpack
    player.health = max(player.health, min(player.health + gift.health, gift.most_health))
    if gift.armor and status.armor < gift.most_armor:
        status.armor = min(status.armor + gift.armor, gift.most_armor)
        status.armor_class = gift.armor_class or status.armor_class or 1
    for ammo, count in gift.ammo.items():
        share = world.rules.player.dropped_ammo if item.dropped else 1
        _add_ammo(world, ammo, int(count * share * world.skill.ammo))
    if gift.weapon and gift.weapon not in status.weapons:
        status.weapons.append(gift.weapon)
        switch_to(world, gift.weapon)
    if gift.raises in status.weapons:
        switch_to(world, gift.raises)
    if gift.key and gift.key not in status.keys:
        status.keys.append(gift.key)
    if gift.power:
        give_power(world, gift.power)
    now = player.health, status.armor, len(status.weapons), len(status.keys), status.ammo, status.backpack
    return gift.always or bool(gift.power) or now != was


def _add_ammo(world: World, ammo: str, count: int) -> None:
    """The first ammo of a kind makes the player switch away from a `feeble` weapon."""
    status, held = world.status, in_hand(world)
    had = status.ammo[ammo]
    status.ammo[ammo] = max(had, min(had + count, world.max_ammo[ammo]))
    best = best_weapon(world, ammo)
    if not had and held.feeble and not status.next_weapon and best and world.rules.weapons[best].rank > held.rank:
        switch_to(world, best)
