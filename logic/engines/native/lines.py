"""Lines that do something when they are used, crossed or shot."""

from logic.engines.native.effects import start_effect
from logic.engines.native.teleports import teleport
from logic.engines.native.terrain import Line, Sector, heading
from logic.engines.native.things import PLAYER, Thing
from logic.engines.native.world import World
from logic.rules.machinery import LineSpecial
from logic.rules.schema import PLAYER_KIND
from logic.wad.level import WAYS, Stops

_NEVER = -1
_WAYS = {name: way for way, name in enumerate(WAYS)}


def special_of(world: World, line: Line) -> LineSpecial | None:
    return None if line.index in world.spent_lines else world.specials.get(line.index)


def sectors_of(world: World, line: Line, special: LineSpecial) -> list[Sector]:
    if special.behind or not line.tag:
        return [line.back] if line.back and (special.behind or special.by == "use") else []
    return world.terrain.tagged.get(line.tag, [])


def activate(world: World, line: Line, thing: Thing, by: str, from_front: bool = True) -> bool:
    """Returns whether the line did anything."""
    special = special_of(world, line)
    if special is None or not _may_activate(world, line, special, thing, by, from_front):
        return False
    is_player, effect = thing.kind.name == PLAYER_KIND, world.effects[special.does]
    if special.lock and not (is_player and special.opens_with(world.status.keys)):
        if is_player:
            world.emit("locked", line=line.index, sector=_facing(line), text=special.lock)
        return False
    if effect.type == "teleport":
        worked = from_front and teleport(world, thing, line, effect)
    elif special.behind and effect.reverses and line.back and (door := world.movers.get((line.back.index, "ceiling"))):
        worked = door.effect == special.does and (door.leg > 0 and not door.waiting or is_player)
        if worked:
            door.leg, door.waiting = int(door.leg == 0 or door.waiting > 0) % len(door.path), 0
    else:
        worked = start_effect(world, special.does, sectors_of(world, line, special), line)
    if worked:
        world.emit("activate", line=line.index, sector=_facing(line), text=special.does)
    if worked and not special.repeats:
        world.spent_lines.add(line.index)
    if worked and by not in ("walk", "missile"):
        world.switches.setdefault(
            line.index, world.clock + world.rules.world.switch_tics if special.repeats else _NEVER
        )
    return worked


def _may_activate(world: World, line: Line, special: LineSpecial, thing: Thing, by: str, from_front: bool) -> bool:
    own, way = world.level.line_actions[line.index], _WAYS[by]
    if not from_front and (own["front_only"] or (by in ("use", "push") and not own["usable_from_behind"])):
        return False
    has_flags = not world.level.doom_numbering
    if thing.kind.name == PLAYER_KIND or by == "missile":
        is_flagged = has_flags and (own["player"][way] or (by == "use" and not from_front))
        return bool(is_flagged or (special.by == by and special.player))
    rides_along = thing.kind.shootable and world.effects[special.does].type == "teleport"  # barrels do
    is_flagged = (has_flags and own["monsters"][way]) or (special.by == by and special.monsters)
    return bool(is_flagged and (thing.kind.monster or rides_along))


def use_ahead(world: World) -> None:
    player, reach = world.things[PLAYER], world.rules.player.use_range
    east, north = heading(player.angle)
    end = player.x + east * reach, player.y + north * reach
    for _, _, line in world.terrain.crossings((player.x, player.y), end):
        special, (bottom, top) = special_of(world, line), line.opening()
        from_front = line.side(player.x, player.y) >= 0
        is_usable = special is not None and _may_activate(world, line, special, player, "use", from_front)
        if is_usable or top <= bottom or line.blocking:
            world.emit("use", line=line.index, sector=_facing(line))
        if is_usable:
            activate(world, line, player, "use", from_front)
        passes = not is_usable or world.level.line_actions["passes_use"][line.index]
        if not passes or top <= bottom or line.stops & Stops.USE:
            return


def release_switches(world: World) -> None:
    for index in [index for index, due in world.switches.items() if due == world.clock]:
        del world.switches[index]


def _facing(line: Line) -> int:
    return (line.back or line.front).index
