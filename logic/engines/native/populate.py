"""Fills a fresh world from its map, and names what in the map the rules do not know."""

import numpy as np

from logic.engines.native.collision import put_down
from logic.engines.native.effects import start_effect
from logic.engines.native.lights import start_lamp
from logic.engines.native.weapons import best_weapon
from logic.engines.native.world import PlayerStatus, World
from logic.rules.schema import PLAYER_KIND
from logic.wad.forces import HAS_PUSH, PULLER, PUSHER
from logic.wad.level import PLAYER_START
from logic.world.state import Player

_NOT_IN_PLAY = {0, 2, 3, 4, 11, 32000}  # starts for more players and for deathmatch, and map editors' cameras
_MAP_SPOT = 9001
_OTHER_THINGS = {PLAYER_START, PUSHER, PULLER, _MAP_SPOT}  # they need no kind
_DAMAGE_BITS, _SECRET_BIT = 3, 4


def populate(world: World, skill: int, carried: Player | None) -> None:
    rules, terrain, first = world.rules, world.terrain, world.terrain.sectors[0]
    for sector in terrain.sectors:
        if special := rules.sector_specials.get(sector.special):
            sector.damage, sector.is_secret = special.damage, special.secret
            if special.light:
                start_lamp(world, sector, special.light)
            if special.does and start_effect(world, special.does, [sector]):
                for mover in (each for each in world.movers.values() if each.sector == sector.index):
                    mover.waiting = special.after
    amounts = world.level.forces.sectors["damage"].tolist()
    for sector, flags, amount in zip(terrain.sectors, world.level.sector_flags.tolist(), amounts, strict=True):
        sector.damage = amount or sector.damage or [0, *rules.floors.flagged_damage][flags & _DAMAGE_BITS]
        sector.is_secret |= bool(flags & _SECRET_BIT)
    things = world.level.things.tolist()
    # The last start is the player's. Earlier ones are dummies, with which maps drive machinery.
    starts = [thing for thing in things if thing[3] == PLAYER_START]
    for x, y, angle, *_ in reversed(starts):
        put_down(world, world.spawn(PLAYER_KIND, x, y, None, angle, first), x, y)
    _equip(world, carried)
    kinds = {kind.number: name for name, kind in rules.actors.items()}
    for placed, (x, y, angle, number, skills, ambush, height, _) in enumerate(things):
        if number in kinds and skills >> skill & 1:
            thing = world.spawn(kinds[number], x, y, None, angle, first)
            thing.ambush, thing.home, thing.placed = ambush, (x, y, angle), placed
            thing.z += -height if thing.kind.hangs else height
            if thing.tics > 0:  # or a row of torches would flicker in step
                thing.tics = 1 + int(world.random.random() * thing.tics)


def unsupported(world: World) -> list[str]:
    level, rules = world.level, world.rules
    known = {*world.specials, *(static.line for static in level.statics)}
    lines = {line.special for line in world.terrain.lines if line.index not in known} - {0, *level.unread.lines}
    is_known = np.isin(level.sector_specials, [0, *rules.sector_specials]) & (level.sector_flags < 2 * HAS_PUSH)
    sectors = set(level.sectors["special"][~is_known].tolist())
    things = set(level.things["type"].tolist()) - {kind.number for kind in rules.actors.values()}
    found = {"line special": lines, "sector special": sectors, "thing type": things - _NOT_IN_PLAY - _OTHER_THINGS}
    numbered = [f"{what} {', '.join(map(str, sorted(numbers)))}" for what, numbers in found.items() if numbers]
    return [*level.unread.undrawn, *level.unread.unplayed, *numbered]


def _equip(world: World, carried: Player | None) -> None:
    """Keys and power-ups stay behind at an exit."""
    rules = world.rules.player
    have = carried or rules
    ammo, weapons = (
        {name: have.ammo.get(name, 0) for name in world.rules.ammo_limits[0]},
        list(dict.fromkeys(have.weapons)),
    )
    armor_class = carried.armor_class if carried else int(rules.armor > 0)
    view = world.rules.view
    status = world.status = PlayerStatus(have.armor, armor_class, ammo, weapons, list(rules.keys), "", view.eye_height)
    status.weapon = carried.weapon_kind if carried else best_weapon(world) or weapons[0]
    status.backpack = bool(carried and carried.max_ammo != world.rules.ammo_limits[0])
    status.lowered, status.gun = view.weapon_drop - view.weapon_speed, ["ready", 0, 1]
    world.player.health = have.health
