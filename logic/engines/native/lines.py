"""Lines that do something when they are used, crossed or shot."""

from logic.engines.native.effects import start_effect
from logic.engines.native.teleports import teleport
from logic.engines.native.terrain import Line, Sector, heading
from logic.engines.native.things import PLAYER, Thing
from logic.engines.native.world import World
from logic.rules.machinery import LineSpecial
from logic.rules.schema import PLAYER_KIND

_NEVER = -1


def special_of(world: World, line: Line) -> LineSpecial | None:
    return None if line.index in world.spent_lines else world.specials.get(line.index)


def sectors_of(world: World, line: Line, special: LineSpecial) -> list[Sector]:
    if special.behind or not line.tag:
        return [line.back] if line.back and (special.behind or special.by == "use") else []
    return world.terrain.tagged.get(line.tag, [])


def activate(world: World, line: Line, thing: Thing, by: str, from_front: bool = True) -> bool:
    """Returns whether the line did anything."""
    special = special_of(world, line)
    if special is None or special.by != by:
        return False
    is_player = thing.kind.name == PLAYER_KIND
    effect = world.effects[special.does]
    rides_along = thing.kind.shootable and effect.type == "teleport"  # barrels do
    if not (special.player if is_player else special.monsters and (thing.kind.monster or rides_along)):
        return False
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
    if worked and by != "walk":
        world.switches.setdefault(
            line.index, world.clock + world.rules.world.switch_tics if special.repeats else _NEVER
        )
    return worked


def use_ahead(world: World) -> None:
    player, reach = world.things[PLAYER], world.rules.player.use_range
    east, north = heading(player.angle)
    end = player.x + east * reach, player.y + north * reach
    for _, _, line in world.terrain.crossings((player.x, player.y), end):
        special, (bottom, top) = special_of(world, line), line.opening()
        is_usable = special is not None and special.by == "use" and line.side(player.x, player.y) >= 0
        if is_usable or top <= bottom or line.blocking:
            world.emit("use", line=line.index, sector=_facing(line))
        if is_usable:
            activate(world, line, player, "use")
        if (is_usable and not world.level.line_actions["passes_use"][line.index]) or top <= bottom:
            return


def release_switches(world: World) -> None:
    for index in [index for index, due in world.switches.items() if due == world.clock]:
        del world.switches[index]


def _facing(line: Line) -> int:
    return (line.back or line.front).index
