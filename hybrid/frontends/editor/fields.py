"""What can be read and changed about a selection, as plain data for the inspector to lay out."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from hybrid.frontends.editor.draft import FLAT_FIELDS
from hybrid.frontends.editor.dreaming import dream_at, rerolled, seed_of, with_pin
from hybrid.frontends.editor.selection import THE_PLAYER, Selection, actor_of, place_of, revised, type_names
from hybrid.frontends.editor.session import Session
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


def fields_of(session: Session, selection: Selection) -> list[Field]:
    if selection == THE_PLAYER:
        return list(_player(session))
    if selection.what == "sector":
        return list(_sector(session, selection.number))
    if selection.what == "line":
        return list(_line(session, selection))
    place, actor = place_of(session, selection), actor_of(session, selection)
    return [*(_thing(session, place) if place is not None else ()), *(_actor(session, actor) if actor else ())]


def _live(session: Session, path: str, label: str = "") -> Field:
    """A value of the running game, by the path that an edit would use."""
    (slot,), name = find(session.world, path), path.rpartition(".")[2]
    if not slot.set:
        return Field("text", label or name, slot.get())
    form: Literal["flag", "number"] = "flag" if slot.type is bool else "number"
    step = _STEPS_BY_PATH.get(path) or _STEPS.get(name, 1)
    return Field(form, label or name, slot.get(), lambda value: session.edit({"set": path, "to": value}), step)


def _player(session: Session) -> Iterator[Field]:
    groups = {
        "The player, in this run": [
            *(f"player.{name}" for name in ("health", "armor", "weapon", "x", "y", "angle")),
            *(f"player.ammo.{name}" for name in AMMO),
        ],
        "Counters": [*(f"variables.{name}" for name in session.world.variables), "kills", "items", "secrets"],
        "Keys": [f"player.keys.{name}" for name in KEYS],
        "Weapons": [f"player.weapons.{name}" for name in WEAPON_SLOTS],
        "Power-ups, in tics": [f"player.powers.{name}" for name in POWERS],
        "The world": ["world.gravity", "world.friction"],
    }
    for heading, paths in groups.items():
        yield Field("heading", "", heading)
        yield from (_live(session, path) for path in paths)


def _actor(session: Session, actor: Thing) -> Iterator[Field]:
    yield Field("heading", "", f"Actor {actor.id}, {actor.kind.name}, in this run")
    names = ("x", "y", "z", "angle", "health", "flies", "alive", "sector")
    yield from (_live(session, f"actors.{actor.id}.{name}") for name in names)
    yield Field("text", "doing", actor.frame.animation)


def _thing(session: Session, place: int) -> Iterator[Field]:
    thing = session.draft.thing(place)
    assert thing

    def change(name: str, value: Any) -> None:
        value = round(value) % 360 if name == "angle" else round(value) if name in ("x", "y") else value
        session.change(revised(session.draft, place, **{name: value}))

    def change_skills(skills: set[int], is_on: bool) -> None:
        now = session.draft.thing(place) or thing
        change("skills", now.skills | skills if is_on else now.skills - skills)

    yield Field("heading", "", f"Thing {place}, in the map")
    for name in ("x", "y", "angle"):
        yield Field("number", name, getattr(thing, name), partial(change, name), _STEPS[name])
    for name, skills in _SKILLS.items():
        yield Field("flag", name, bool(skills & thing.skills), partial(change_skills, skills))
    yield Field("type", "type", type_names(session).get(thing.type, str(thing.type)), partial(change, "type"))
    yield Field("flag", "ambush", thing.ambush, partial(change, "ambush"))
    yield Field("flag", "single player", thing.single, partial(change, "single"))


def _change_value(session: Session, address: Address, value: Any) -> None:
    session.change(session.draft.with_value(address, value))


def _sector(session: Session, number: int) -> Iterator[Field]:
    now, special = session.world.terrain.sectors[number], session.draft.level.sectors["special"][number]
    yield Field("heading", "", f"Sector {number}, in the map: tag {max(now.tag, 0)}, special {special}")
    for name in ("floor", "ceiling", "light"):
        address = Address("sectors", number, name)
        yield Field(
            "number", name, session.draft.value(address), partial(_change_value, session, address), _STEPS[name]
        )
    for name in FLAT_FIELDS:
        yield from _surface(session, Address("sectors", number, name), name.replace("_", " "))
    yield Field("heading", "", "In this run")
    yield from (_live(session, f"sectors.{number}.{name}") for name in ("floor", "ceiling", "light", "damage"))


def _line(session: Session, selection: Selection) -> Iterator[Field]:
    world, row = session.world, session.draft.level.lines[selection.number]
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
                yield from _surface(session, Address("sides", side, part), part)


def _surface(session: Session, address: Address, label: str) -> Iterator[Field]:
    game, draft = session.game, session.draft
    yield Field("material", label, draft.value(address), partial(_change_value, session, address), address=address)
    if dream := dream_at(game.pipeline.art, draft, address):

        def reroll(_: None) -> None:
            session.change(rerolled(game, session.draft, dream))

        yield Field("button", f"dream {seed_of(game, draft, dream)}", "Reroll", reroll)
        yield Field(
            "flag", "pinned", dream in draft.pinned, lambda on: session.change(with_pin(session.draft, dream, on))
        )
