"""Carries the difference between two drafts into a running world, and leaves the rest of that world alone."""

from hybrid.frontends.editor.draft import Draft
from hybrid.game.game import Game
from logic.engines.native.collision import put_down, refit
from logic.engines.native.lights import start_lamp
from logic.engines.native.paths import find
from logic.engines.native.things import NOBODY, Thing
from logic.engines.native.world import World
from logic.wad.mapfile.changes import Address, MapThing


def actors_by_place(world: World) -> dict[int, Thing]:
    return {thing.placed: thing for thing in world.things.values() if thing.placed != NOBODY}


def mirror(game: Game, old: Draft, new: Draft) -> None:
    """A draft may hold what an edit would refuse, such as a texture still to be dreamed, so this writes directly."""
    world = game.engine.editable_world()
    addresses = sorted(
        each for each in {*old.changes.values, *new.changes.values} if old.value(each) != new.value(each)
    )
    for line in {each.number for each in addresses if each.table == "lines"}:
        world.spent_lines.discard(line)  # so that the designer can try it again
        world.switches.pop(line, None)
    addresses = [each for each in addresses if not each.is_wiring]  # those come with the level
    # A floor stops at its ceiling, so where both moved, one of them needs a second go.
    for address in addresses + [each for each in addresses if each.field in ("floor", "ceiling")]:
        _set(world, address, new.value(address))
    places = sorted(each for each in {*old.changes.things, *new.changes.things} if old.thing(each) != new.thing(each))
    actors = actors_by_place(world)
    for place in places:
        _put(world, game.engine.skill, place, actors.get(place), old.thing(place), new.thing(place))
    before, after = old.start, new.start
    if before and after and before != after and _stands_on(world.player, before):
        _move(world, world.player, after)
    game.edit()  # brings the state up to date


def _set(world: World, address: Address, value: float | str) -> None:
    (slot,) = find(world, str(address))
    assert slot.set
    slot.set(slot.type(value))
    if address.field == "light":
        sector = world.terrain.sectors[address.number]
        if (special := world.rules.sector_specials.get(sector.special)) and special.light:
            start_lamp(world, sector, special.light)  # setting a light stops its blinking, which the map still has


def _put(world: World, skill: int, place: int, actor: Thing | None, old: MapThing | None, new: MapThing | None) -> None:
    kinds = {kind.number: name for name, kind in world.rules.actors.items()}
    name = kinds.get(new.type) if new and new.single and skill in new.skills else None
    if actor and (actor.dead or actor.kind.name != name):
        world.remove(actor)
    if not (new and name):
        return
    if not actor or actor.gone:
        actor = world.spawn(name, new.x, new.y, None, new.angle, world.terrain.sectors[0])
    elif not old or (old.x, old.y, old.angle) != (new.x, new.y, new.angle):
        _move(world, actor, new)
    actor.ambush, actor.home, actor.placed = new.ambush, (new.x, new.y, new.angle), place


def _move(world: World, actor: Thing, to: MapThing) -> None:
    put_down(world, actor, float(to.x), float(to.y))
    refit(world, actor)
    actor.angle = float(to.angle % 360)


def _stands_on(actor: Thing, thing: MapThing) -> bool:
    return (actor.x, actor.y) == (thing.x, thing.y)
