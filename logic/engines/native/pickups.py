"""Taking items."""

from logic.engines.native.things import Thing
from logic.engines.native.weapons import best_weapon, in_hand, switch_to
from logic.engines.native.world import World
from logic.rules.kinds import Gift


def take_items(world: World) -> None:
    player = world.player
    for item in world.crowd.in_box(player.x, player.y, player.radius):
        gift = item.kind.gives
        if gift and player.z < item.z + item.height and item.z < player.z + player.height and _take(world, item, gift):
            world.marine.bonus = world.rules.player.pickup_flash_tics
            world.items += gift.counted
            world.emit("pickup", item)
            world.remove(item)


def give_power(world: World, power: str) -> None:
    """Berserk counts up from the moment that it is taken, and the others down."""
    world.marine.powers[power] = getattr(world.rules.powers, power, 1)


def _take(world: World, item: Thing, gift: Gift) -> bool:
    marine, player = world.marine, world.player
    was = player.health, marine.armor, len(marine.weapons), len(marine.keys), dict(marine.ammo), marine.backpack
    marine.backpack |= gift.backpack
    player.health = max(player.health, min(player.health + gift.health, gift.most_health))
    if gift.armor and marine.armor < gift.most_armor:
        marine.armor = min(marine.armor + gift.armor, gift.most_armor)
        marine.armor_class = gift.armor_class or marine.armor_class or 1
    for ammo, count in gift.ammo.items():
        share = world.rules.player.dropped_ammo if item.dropped else 1
        _add_ammo(world, ammo, int(count * share * world.skill.ammo))
    if gift.weapon and gift.weapon not in marine.weapons:
        marine.weapons.append(gift.weapon)
        switch_to(world, gift.weapon)
    if gift.raises in marine.weapons:
        switch_to(world, gift.raises)
    if gift.key and gift.key not in marine.keys:
        marine.keys.append(gift.key)
    if gift.power:
        give_power(world, gift.power)
    now = player.health, marine.armor, len(marine.weapons), len(marine.keys), marine.ammo, marine.backpack
    return gift.always or bool(gift.power) or now != was


def _add_ammo(world: World, ammo: str, count: int) -> None:
    """The first ammo of a kind makes the player switch away from a `feeble` weapon."""
    marine, held = world.marine, in_hand(world)
    had = marine.ammo[ammo]
    marine.ammo[ammo] = max(had, min(had + count, world.max_ammo[ammo]))
    best = best_weapon(world, ammo)
    if not had and held.feeble and not marine.next_weapon and best and world.rules.weapons[best].rank > held.rank:
        switch_to(world, best)
