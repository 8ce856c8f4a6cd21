"""What can be read and changed about a selection, as plain data for the inspector to lay out."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from hybrid.frontends.editor.draft import FLAT_FIELDS
from hybrid.frontends.editor.dreaming import dream_at, rerolled, seed_of, with_pin
from hybrid.frontends.editor.selection import THE_PLAYER, Selection, actor_of, places_of, revised, shifted, type_names
from hybrid.frontends.editor.specials import ACTIVATION_NAMES, argument_names, known_specials, with_special
from hybrid.frontends.editor.workspace import Workspace
from logic.engines.native.lines import sectors_of
from logic.engines.native.paths import find
from logic.engines.native.things import Thing
from logic.io.errors import UserError
from logic.wad.mapfile.changes import SIDE_FIELDS, Address, MapThing
from logic.world.state import KEYS, POWERS

_SKILLS = {"easy": {1, 2}, "medium": {3}, "hard": {4, 5}}
_STEPS = {"x": 8, "y": 8, "z": 8, "angle": 45, "floor": 8, "ceiling": 8, "light": 16, "health": 10, "armor": 10}
_STEPS_BY_PATH = {"world.friction": 0.03125, "world.gravity": 0.25, **{f"player.powers.{name}": 350 for name in POWERS}}


@dataclass(frozen=True)
class Field:
    """One row of the inspector: a label, a value and the function that changes it."""

    form: Literal["heading", "text", "number", "flag", "material", "choice", "button"]
    label: str
    value: Any = None
    change: Callable[[Any], None] | None = None  # a button's is given None
    step: float = 1
    address: Address | None = None  # of a material
    options: Callable[[], Mapping[Any, str]] | None = None  # of a choice, with a few words on each; None for things
    is_mixed: bool = False  # the selected things differ in it


def read_number(label: str, text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise UserError(f"{label} should be a number, not {text!r}.")
    return int(number) if number.is_integer() else number


def fields_of(workspace: Workspace, selection: Selection) -> list[Field]:
    if selection == THE_PLAYER:
        return list(_player(workspace))
    if selection.what == "sector":
        return list(_sector(workspace, selection.number))
    if selection.what == "line":
        return list(_line(workspace, selection))
    places, actor = places_of(workspace, selection), None if selection.others else actor_of(workspace, selection)
    return [*(_things(workspace, places) if places else ()), *(_actor(workspace, actor) if actor else ())]


def _live(workspace: Workspace, path: str, label: str = "") -> Field:
    """A value of the running game, by the path that an edit would use."""
    (slot,), name = find(workspace.world, path), path.rpartition(".")[2]
    if not slot.set:
        return Field("text", label or name, slot.get())
    form: Literal["flag", "number"] = "flag" if slot.type is bool else "number"
    step = _STEPS_BY_PATH.get(path) or _STEPS.get(name, 1)
    return Field(form, label or name, slot.get(), lambda value: workspace.edit({"set": path, "to": value}), step)


def _player(workspace: Workspace) -> Iterator[Field]:
    groups = {
        "The player, in this run": [
            *(f"player.{name}" for name in ("health", "armor", "weapon", "x", "y", "angle")),
            *(f"player.ammo.{name}" for name in workspace.game.state.player.ammo),
        ],
        "Counters": [*(f"variables.{name}" for name in workspace.world.variables), "kills", "items", "secrets"],
        "Keys": [f"player.keys.{name}" for name in KEYS],
        "Weapons": [f"player.weapons.{name}" for name in workspace.world.rules.weapons],
        "Power-ups, in tics": [f"player.powers.{name}" for name in POWERS],
        "The world": ["world.gravity", "world.friction"],
    }
    for heading, paths in groups.items():
        yield Field("heading", "", heading)
        yield from (_live(workspace, path) for path in paths)


def _actor(workspace: Workspace, actor: Thing) -> Iterator[Field]:
    yield Field("heading", "", f"Actor {actor.id}, {actor.kind.name}, in this run")
    names = ("x", "y", "z", "angle", "health", "flies", "alive", "sector")
    yield from (_live(workspace, f"actors.{actor.id}.{name}") for name in names)
    yield Field("text", "doing", actor.frame.animation)


def _things(workspace: Workspace, places: Sequence[int]) -> Iterator[Field]:
    """`x` and `y` are the first thing's, and move them all. Every other field gives them all one value."""
    things = [thing for place in places if (thing := workspace.draft.thing(place))]
    first, names = things[0], type_names(workspace)

    def shift(name: str, value: float) -> None:
        by = round(value) - getattr(workspace.draft.thing(places[0]), name)
        workspace.change(shifted(workspace.draft, places, by * (name == "x"), by * (name == "y")))

    def change(name: str, value: Any) -> None:
        value = round(value) % 360 if name == "angle" else round(value) if name == "id" else value
        workspace.change(revised(workspace.draft, places, lambda thing: replace(thing, **{name: value})))

    def change_skills(skills: set[int], is_on: bool) -> None:
        def revise(thing: MapThing) -> MapThing:
            return replace(thing, skills=thing.skills | skills if is_on else thing.skills - skills)

        workspace.change(revised(workspace.draft, places, revise))

    def shared(form: Any, label: str, values: list[Any], change: Callable[[Any], None]) -> Field:
        value = all(values) if form == "flag" else values[0]
        return Field(form, label, value, change, _STEPS.get(label, 1), is_mixed=len(set(values)) > 1)

    def own(form: str, label: str, name: str) -> Field:
        return shared(form, label, [getattr(thing, name) for thing in things], partial(change, name))

    about = f"{len(things)} things, in the map. x and y move them together" if places[1:] else ""
    yield Field("heading", "", about or f"Thing {places[0]}, in the map")
    yield from (Field("number", name, getattr(first, name), partial(shift, name), _STEPS[name]) for name in "xy")
    yield own("number", "angle", "angle")
    for name, skills in _SKILLS.items():
        yield shared("flag", name, [bool(skills & thing.skills) for thing in things], partial(change_skills, skills))
    yield shared("choice", "type", [names.get(each.type, str(each.type)) for each in things], partial(change, "type"))
    yield own("flag", "ambush", "ambush")
    yield own("flag", "single player", "single")
    yield own("number", "id", "id")


def _change_value(workspace: Workspace, address: Address, value: Any) -> None:
    workspace.change(workspace.draft.with_value(address, value))


def _number(workspace: Workspace, address: Address, label: str) -> Field:
    change = partial(_change_value, workspace, address)
    return Field("number", label, workspace.draft.value(address), change, _STEPS.get(label, 1))


def _sector(workspace: Workspace, number: int) -> Iterator[Field]:
    special = workspace.draft.level.sectors["special"][number]
    yield Field("heading", "", f"Sector {number}, in the map: special {special}")
    for name in ("floor", "ceiling", "light", "tag"):
        yield _number(workspace, Address("sectors", number, name), name)
    for name in FLAT_FIELDS:
        yield from _surface(workspace, Address("sectors", number, name), name.replace("_", " "))
    yield Field("heading", "", "In this run")
    yield from (_live(workspace, f"sectors.{number}.{name}") for name in ("floor", "ceiling", "light", "damage"))


def _line(workspace: Workspace, selection: Selection) -> Iterator[Field]:
    world, row = workspace.world, workspace.draft.level.lines[selection.number]
    line = world.terrain.lines[selection.number]
    about = f"Line {line.index}, in the map"
    if special := world.specials.get(line.index):
        targets = " ".join(str(sector.index) for sector in sectors_of(world, line, special))
        about += f". By {special.by}, {special.does}" + f" in sector {targets}" * bool(targets)
    elif line.special and all(each.line != line.index for each in world.level.statics):
        about += f". The rules do not know special {line.special}"
    yield Field("heading", "", about)
    yield from _special(workspace, line.index)
    picked = selection.surface.number if selection.surface else row["front"]
    for face in sorted(("front", "back"), key=lambda face: row[face] != picked):
        if (side := int(row[face])) >= 0:
            yield Field("heading", "", f"Side {side}, its {face}, in sector {row[f'{face}_sector']}")
            for part in SIDE_FIELDS if row["back"] >= 0 else ("middle",):
                yield from _surface(workspace, Address("sides", side, part), part)


def _special(workspace: Workspace, line: int) -> Iterator[Field]:
    draft, rules, at = workspace.draft, workspace.world.rules, partial(Address, "lines", line)
    special = draft.value(at("special"))

    def change(number: float) -> None:
        workspace.change(with_special(workspace.draft, rules, line, number))

    yield Field("number", "special", special, change)
    yield Field("choice", "specials", "Choose", change, options=partial(known_specials, draft, rules))
    for field, name in ({"tag": "tag"} if draft.level.doom_numbering else argument_names(rules, special)).items():
        if name != "unused":
            yield _number(workspace, at(field), name.replace("_", " "))
    if special and not draft.level.doom_numbering:
        activation, repeats = at("activation"), at("repeats")
        shown, activate = (
            ACTIVATION_NAMES.get(draft.value(activation), "none"),
            partial(_change_value, workspace, activation),
        )
        yield Field("choice", "activation", shown, activate, options=ACTIVATION_NAMES.copy)
        yield Field("flag", "repeats", draft.value(repeats), partial(_change_value, workspace, repeats))


def _surface(workspace: Workspace, address: Address, label: str) -> Iterator[Field]:
    game, draft = workspace.game, workspace.draft
    yield Field("material", label, draft.value(address), partial(_change_value, workspace, address), address=address)
    if dream := dream_at(game.stream.art, draft, address):

        def reroll(_: None) -> None:
            workspace.change(rerolled(game, workspace.draft, dream))

        yield Field("button", f"dream {seed_of(game, draft, dream)}", "Reroll", reroll)
        yield Field(
            "flag", "pinned", dream in draft.pinned, lambda on: workspace.change(with_pin(workspace.draft, dream, on))
        )
