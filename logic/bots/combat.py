"""The pilot's choice of target, weapon and items. It reads the engine's world directly, unlike `targeting.py`."""

from logic.engines.native.sight import aim
from logic.engines.native.things import PLAYER, Thing
from logic.engines.native.weapons import in_hand, is_loaded
from logic.engines.native.world import World

_MAX_RANGE, _MAX_SLEEPER_RANGE = 800, 400


def choose_enemy(world: World) -> Thing | None:
    """The nearest monster that a shot would hit."""
    player, weapon = world.player, in_hand(world)
    farthest = weapon.range if weapon.melee else _MAX_RANGE
    near = [
        thing
        for thing in world.thing_index.in_box(player.x, player.y, farthest)
        if thing.kind.monster and not thing.dead
    ]
    for thing in sorted(near, key=player.distance):
        is_threat = thing.target == PLAYER or player.distance(thing) < _MAX_SLEEPER_RANGE
        if is_threat and aim(world, player, player.bearing(thing), farthest)[1] is thing:
            return thing
    return None


def choose_slot(world: World) -> int:
    """The slot of the best weapon with no blast, or 0 if that weapon is in hand or being raised."""
    status = world.status
    weapons = [world.rules.weapons[name] for name in status.weapons if is_loaded(world, name)]
    safe = [weapon for weapon in weapons if not (weapon.missile and world.kind(weapon.missile).blast_radius)]
    best = max(safe, key=lambda weapon: weapon.rank, default=in_hand(world)).name
    return 0 if best == status.weapon or status.next_weapon else world.rules.weapons[best].slot


def is_wanted(world: World, item: Thing) -> bool:
    """Whether the player could use all that the item gives."""
    gift, status = item.kind.gives, world.status
    if gift is None or gift.key:
        return False
    return bool(
        (gift.weapon and gift.weapon not in status.weapons)
        or (gift.health and not gift.always and world.player.health + gift.health <= gift.most_health)
        or (gift.armor_class and status.armor < gift.most_armor / 2)
        or any(status.ammo[ammo] < world.max_ammo[ammo] / 2 for ammo in gift.ammo)
    )
