"""What can be read and changed about a selection, as plain data for the inspector to lay out."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from hybrid.frontends.editor.draft import FLAT_FIELDS
from hybrid.frontends.editor.dreaming import dream_at, rerolled, seed_of, with_pin
from hybrid.frontends.editor.selection import THE_PLAYER, Selection, actor_of, place_of, revised, type_names
from hybrid.frontends.editor.workspace import Workspace
from logic.engines.native.lines import sectors_of
from logic.engines.native.paths import find
from logic.engines.native.things import Thing
from logic.io.errors import UserError
from logic.wad.mapfile.changes import SIDE_FIELDS, Address
from logic.world.state import AMMO, KEYS, POWERS, WEAPON_SLOTS

_SKILLS = {"easy": {1, 2}, "medium": {3}, "hard": {4, 5}}
_STEPS = {"x": 8, "y": 8, "z": 8, "angle": 45, "floor": 8, "ceiling": 8, "light": 16, "health": 10, "armor": 10}
_STEPS_BY_PATH = {"world.friction": 0.03125, "world.gravity": 0.25, **{f"player.powers.{name}": 350 for name in POWERS}}


@dataclass(frozen=True)
class Field:
    """One row of the inspector: a label, a value and the function that changes it."""

    form: Literal["heading", "text", "number", "flag", "material", "type", "button"]
    label: str
    value: Any = None
    change: Callable[[Any], None] | None = None  # a button's is given None
    step: float = 1
    address: Address | None = None  # of a material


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
    place, actor = place_of(workspace, selection), actor_of(workspace, selection)
    return [*(_thing(workspace, place) if place is not None else ()), *(_actor(workspace, actor) if actor else ())]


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
            *(f"player.ammo.{name}" for name in AMMO),
        ],
        "Counters": [*(f"variables.{name}" for name in workspace.world.variables), "kills", "items", "secrets"],
        "Keys": [f"player.keys.{name}" for name in KEYS],
        "Weapons": [f"player.weapons.{name}" for name in WEAPON_SLOTS],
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


def _thing(workspace: Workspace, place: int) -> Iterator[Field]:
    thing = workspace.draft.thing(place)
    assert thing

    def change(name: str, value: Any) -> None:
        value = round(value) % 360 if name == "angle" else round(value) if name in ("x", "y") else value
        workspace.change(revised(workspace.draft, place, **{name: value}))

    def change_skills(skills: set[int], is_on: bool) -> None:
        now = workspace.draft.thing(place) or thing
        change("skills", now.skills | skills if is_on else now.skills - skills)

    yield Field("heading", "", f"Thing {place}, in the map")
    for name in ("x", "y", "angle"):
        yield Field("number", name, getattr(thing, name), partial(change, name), _STEPS[name])
    for name, skills in _SKILLS.items():
        yield Field("flag", name, bool(skills & thing.skills), partial(change_skills, skills))
    yield Field("type", "type", type_names(workspace).get(thing.type, str(thing.type)), partial(change, "type"))
    yield Field("flag", "ambush", thing.ambush, partial(change, "ambush"))
    yield Field("flag", "single player", thing.single, partial(change, "single"))


def _change_value(workspace: Workspace, address: Address, value: Any) -> None:
    workspace.change(workspace.draft.with_value(address, value))


def _sector(workspace: Workspace, number: int) -> Iterator[Field]:
    now, special = workspace.world.terrain.sectors[number], workspace.draft.level.sectors["special"][number]
    yield Field("heading", "", f"Sector {number}, in the map: tag {max(now.tag, 0)}, special {special}")
    for name in ("floor", "ceiling", "light"):
        address = Address("sectors", number, name)
        yield Field(
            "number", name, workspace.draft.value(address), partial(_change_value, workspace, address), _STEPS[name]
        )
    for name in FLAT_FIELDS:
        yield from _surface(workspace, Address("sectors", number, name), name.replace("_", " "))
    yield Field("heading", "", "In this run")
    yield from (_live(workspace, f"sectors.{number}.{name}") for name in ("floor", "ceiling", "light", "damage"))


def _line(workspace: Workspace, selection: Selection) -> Iterator[Field]:
    world, row = workspace.world, workspace.draft.level.lines[selection.number]
    line = world.terrain.lines[selection.number]
    about = f"Line {line.index}: tag {line.tag}, special {line.special}"
    if special := world.specials.get(line.index):
        targets = " ".join(str(sector.index) for sector in sectors_of(world, line, special))
        about += f". By {special.by}, {special.does}" + f" in sector {targets}" * bool(targets)
    yield Field("heading", "", about)
    picked = selection.surface.number if selection.surface else row["front"]
    for face in sorted(("front", "back"), key=lambda face: row[face] != picked):
        if (side := int(row[face])) >= 0:
            yield Field("heading", "", f"Side {side}, its {face}, in sector {row[f'{face}_sector']}")
            for part in SIDE_FIELDS if row["back"] >= 0 else ("middle",):
                yield from _surface(workspace, Address("sides", side, part), part)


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
