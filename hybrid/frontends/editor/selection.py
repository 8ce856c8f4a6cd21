"""What the designer can point at, and what a click or a key does to it."""

from collections.abc import Hashable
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


THE_PLAYER = Selection("actor", PLAYER)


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


def exists(workspace: Workspace, selection: Selection) -> bool:
    is_fixed = selection.what in ("sector", "line")
    return is_fixed or bool(actor_of(workspace, selection)) or place_of(workspace, selection) is not None


def select_actor(workspace: Workspace, actor: Thing) -> Selection:
    """One that stands where the map has it is selected as that thing, so that moving it changes the map."""
    thing = workspace.draft.thing(actor.placed) if actor.placed != NOBODY else None
    is_home = thing and (thing.x, thing.y) == (actor.x, actor.y)
    return Selection("thing", actor.placed) if is_home else Selection("actor", actor.id)


def revised(draft: Draft, place: int, **fields: object) -> Draft:
    thing = draft.thing(place)
    assert thing
    return draft.with_thing(place, replace(thing, **fields))  # type: ignore[arg-type]


def place_thing(workspace: Workspace, type: int, x: float, y: float) -> Selection:
    """A second player start would turn the first into a dummy, so that one is moved instead."""
    _check_inside(workspace, x, y)
    draft = workspace.draft
    starts = [place for place, thing in draft.things() if thing.type == type == PLAYER_START]
    place = starts[-1] if starts else draft.free_place
    workspace.change(revised(draft, place, x=x, y=y) if starts else draft.with_thing(place, MapThing(x, y, 0, type)))
    return Selection("thing", place)


def move(workspace: Workspace, selection: Selection, x: float, y: float, gesture: Hashable = None) -> None:
    _check_inside(workspace, x, y)
    if selection.what == "thing":
        workspace.change(revised(workspace.draft, selection.number, x=x, y=y), gesture)
    elif selection == THE_PLAYER:
        workspace.look_from(position=[x, y])
    else:
        workspace.edit({"set": f"actors.{selection.number}.position", "to": [x, y]}, gesture=gesture)


def delete(workspace: Workspace, selection: Selection) -> None:
    if selection.what == "thing":
        workspace.change(workspace.draft.with_thing(selection.number, None))
    elif selection.what == "actor":
        workspace.edit({"remove": selection.number})
    else:
        raise UserError("Only things can be deleted here. Lines and sectors are for a map editor.")


def nudge(workspace: Workspace, selection: Selection, steps: int) -> None:
    """Turns a thing, or moves a sector's floor, or its ceiling if that was picked."""
    draft = workspace.draft
    if selection.what == "thing" and (thing := draft.thing(selection.number)):
        workspace.change(revised(draft, selection.number, angle=(thing.angle + steps * _TURN_STEP) % 360))
    elif selection.what == "actor":
        workspace.edit({"set": f"actors.{selection.number}.angle", "by": steps * _TURN_STEP})
    elif selection.what == "sector":
        plane = "ceiling" if selection.surface and selection.surface.field == "ceiling_flat" else "floor"
        address = Address("sectors", selection.number, plane)
        workspace.change(draft.with_value(address, draft.value(address) + steps * _HEIGHT_STEP))


def _check_inside(workspace: Workspace, x: float, y: float) -> None:
    if not workspace.world.terrain.sector_at(x, y):
        raise UserError(f"({x:g}, {y:g}) is outside {workspace.draft.level.name}.")
