"""What the designer can point at, and what a click or a key does to it."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from hybrid.frontends.editor.draft import Draft
from hybrid.frontends.editor.mirror import actors_by_place
from hybrid.frontends.editor.workspace import Workspace
from logic.engines.native.things import NOBODY, PLAYER, Thing
from logic.io.errors import UserError
from logic.wad.level import PLAYER_START
from logic.wad.mapfile.changes import Address, MapThing

_OTHER_TYPES = {
    1: "player start",
    2: "player 2 start",
    3: "player 3 start",
    4: "player 4 start",
    11: "deathmatch start",
}
_HEIGHT_STEP, _TURN_STEP = 8, 45


@dataclass(frozen=True)
class Selection:
    """A thing is an entry of the map, by its place there. An actor lives in the game, by its id."""

    what: Literal["thing", "actor", "sector", "line"]
    number: int
    surface: Address | None = None  # of a sector or a line, if it was picked in the view
    others: tuple[int, ...] = ()  # the places of more things, which go wherever this one goes

    @property
    def places(self) -> tuple[int, ...]:
        return (self.number, *self.others) if self.what == "thing" else ()


THE_PLAYER = Selection("actor", PLAYER)


def select_things(places: Iterable[int]) -> Selection:
    """The first of them leads. With none, the player is selected."""
    distinct = tuple(dict.fromkeys(places))
    return Selection("thing", distinct[0], others=distinct[1:]) if distinct else THE_PLAYER


def type_names(workspace: Workspace) -> dict[int, str]:
    return _OTHER_TYPES | {kind.number: name for name, kind in workspace.world.rules.actors.items() if kind.number}


def actor_of(workspace: Workspace, selection: Selection) -> Thing | None:
    if selection.what == "thing":
        return actors_by_place(workspace.world).get(selection.number)
    return workspace.world.things.get(selection.number) if selection.what == "actor" else None


def place_of(workspace: Workspace, selection: Selection) -> int | None:
    actor = actor_of(workspace, selection)
    place = selection.number if selection.what == "thing" else actor.placed if actor else NOBODY
    return place if place != NOBODY and workspace.draft.thing(place) else None


def places_of(workspace: Workspace, selection: Selection) -> tuple[int, ...]:
    """The selection's things in the map. An actor that has walked away stands for the thing that it came from."""
    place = place_of(workspace, selection) if selection.what == "actor" else None
    return selection.places if place is None else (place,)


def actors_of(workspace: Workspace, selection: Selection) -> list[Thing]:
    if not selection.others:
        return [actor] if (actor := actor_of(workspace, selection)) else []
    actors = actors_by_place(workspace.world)
    return [actors[place] for place in selection.places if place in actors]


def remaining(workspace: Workspace, selection: Selection) -> Selection:
    """The selection without what has been deleted, undone or removed in play."""
    if selection.what == "thing":
        return select_things(place for place in selection.places if workspace.draft.thing(place))
    return selection if selection.what != "actor" or actor_of(workspace, selection) else THE_PLAYER


def toggled(workspace: Workspace, selection: Selection, picked: Selection) -> Selection:
    """Adds a thing to the selection, or takes it out."""
    places, own = places_of(workspace, selection), places_of(workspace, picked)
    if not own:
        raise UserError("Only things that the map has can be selected together.")
    return select_things(place for place in (*places, *own) if (place in places) != (place in own))


def select_actor(workspace: Workspace, actor: Thing) -> Selection:
    """One that stands where the map has it is selected as that thing, so that moving it changes the map."""
    thing = workspace.draft.thing(actor.placed) if actor.placed != NOBODY else None
    is_home = thing and (thing.x, thing.y) == (actor.x, actor.y)
    return Selection("thing", actor.placed) if is_home else Selection("actor", actor.id)


def revised(draft: Draft, places: Iterable[int], revise: Callable[[MapThing], MapThing]) -> Draft:
    return draft.with_things({place: revise(thing) for place in places if (thing := draft.thing(place))})


def shifted(draft: Draft, places: Iterable[int], east: float, north: float) -> Draft:
    return revised(draft, places, lambda thing: replace(thing, x=thing.x + east, y=thing.y + north))


def place_thing(workspace: Workspace, type: int, x: float, y: float) -> Selection:
    """A second player start would turn the first into a dummy, so that one is moved instead."""
    _check_inside(workspace, x, y)
    draft = workspace.draft
    starts = [place for place, thing in draft.things() if thing.type == type == PLAYER_START]
    place = starts[-1] if starts else draft.free_place
    workspace.change(draft.with_things({place: replace(draft.thing(place) or MapThing(x, y, 0, type), x=x, y=y)}))
    return Selection("thing", place)


def move(workspace: Workspace, selection: Selection, x: float, y: float, gesture: Hashable = None) -> None:
    """Of several things, the first goes to that place, and the others keep their distance from it."""
    _check_inside(workspace, x, y)
    if selection.what == "thing":
        first, *others = filter(None, map(workspace.draft.thing, selection.places))
        east, north = x - first.x, y - first.y
        for thing in others:
            if workspace.world.terrain.sector_at(thing.x, thing.y):  # one that is outside already holds up no others
                _check_inside(workspace, thing.x + east, thing.y + north)
        workspace.change(shifted(workspace.draft, selection.places, east, north), gesture)
    elif selection == THE_PLAYER:
        workspace.look_from(position=[x, y])
    else:
        workspace.edit({"set": f"actors.{selection.number}.position", "to": [x, y]}, gesture=gesture)


def delete(workspace: Workspace, selection: Selection) -> None:
    if selection.what == "thing":
        workspace.change(workspace.draft.with_things(dict.fromkeys(selection.places)))
    elif selection.what == "actor":
        workspace.edit({"remove": selection.number})
    else:
        raise UserError("Only things can be deleted here. Lines and sectors are for a map editor.")


def nudge(workspace: Workspace, selection: Selection, steps: int) -> None:
    """Turns things, or moves a sector's floor, or its ceiling if that was picked."""
    draft = workspace.draft
    if selection.what == "thing":
        turn = steps * _TURN_STEP
        workspace.change(
            revised(draft, selection.places, lambda thing: replace(thing, angle=(thing.angle + turn) % 360))
        )
    elif selection.what == "actor":
        workspace.edit({"set": f"actors.{selection.number}.angle", "by": steps * _TURN_STEP})
    elif selection.what == "sector":
        plane = "ceiling" if selection.surface and selection.surface.field == "ceiling_flat" else "floor"
        address = Address("sectors", selection.number, plane)
        workspace.change(draft.with_value(address, draft.value(address) + steps * _HEIGHT_STEP))


def _check_inside(workspace: Workspace, x: float, y: float) -> None:
    if not workspace.world.terrain.sector_at(x, y):
        raise UserError(f"({x:g}, {y:g}) is outside {workspace.draft.level.name}.")
