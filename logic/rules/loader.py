"""Reads a designer's file over the defaults. It changes only what it names."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from logic.io.errors import UserError, suggest
from logic.io.limits import check_size
from logic.io.strict import lower_keys, lowered, parse
from logic.rules.kinds import KIND_KEYS
from logic.rules.schema import Rules
from logic.world.state import AMMO, SLOT_AMMO, WEAPON_SLOTS

FORMAT_VERSION = 1
_MAX_FILE_BYTES = 1 << 20
_MAX_KINDS = 1000
_ONE_OF = {"actors": "an actor", "weapons": "a weapon"}
_DEFAULTS = Path(__file__).with_name("defaults")

Table = dict[str, Any]


@dataclass(frozen=True)
class RulesFile:
    """The name and text of a rules file. A save keeps the text, so that it opens after the file has changed or gone."""

    name: str = "the default rules"
    text: str = ""

    @property
    def path(self) -> Path | None:
        """Where it was read from, if that file is still there."""
        path = Path(self.name)
        return path if path.is_absolute() and path.is_file() else None

    @staticmethod
    def unpacked(place: Path, data: bytes) -> "RulesFile":
        """From inside a PK3."""
        check_size(place, "bytes", len(data), _MAX_FILE_BYTES)
        try:
            return RulesFile(str(place), data.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise UserError(f"{place}: is not UTF-8 text. Save it as UTF-8.") from error

    @staticmethod
    def read(path: str | Path) -> "RulesFile":
        if not isinstance(path, str | Path):
            raise UserError(f"rules must be the path of a TOML file, not {path!r:.60}.")
        path = Path(path).expanduser()
        try:
            with path.open(encoding="utf-8-sig") as file:
                text = file.read(_MAX_FILE_BYTES + 1)
        except OSError as error:
            raise UserError(f"{path}: cannot read these rules: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise UserError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from error
        if len(text) > _MAX_FILE_BYTES:
            raise UserError(f"{path}: is larger than the 1 MiB that a rules file may be.")
        return RulesFile(str(path.absolute()), text)  # so that a save finds it again from any folder


@lru_cache(8)
def load_rules(file: RulesFile) -> Rules:
    try:
        given = lower_keys(tomllib.loads(file.text))
        version = given.pop("format_version", FORMAT_VERSION)
        if type(version) is not int:
            raise UserError(f"format_version is {version!r:.60}, but it should be a whole number.")
        if version > FORMAT_VERSION:
            raise UserError(f"has format version {version}, and this release reads up to {FORMAT_VERSION}. Upgrade it.")
        return _override(given)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{file.name}: is not valid TOML: {error}.") from error
    except UserError as error:
        raise UserError(f"{file.name}: {error}") from None


def _override(given: Table) -> Rules:
    defaults, templates = _defaults()
    own = given.pop("actors", {})
    if not isinstance(own, dict) or len(own) > _MAX_KINDS:
        raise UserError(f"actors should be a table of at most {_MAX_KINDS} kinds, such as [actors.zombieman].")
    weapons, ammo = given.pop("weapons", {}), given.get("ammo", {})
    if not (isinstance(weapons, dict) and isinstance(ammo, dict)) or len(weapons) > _MAX_KINDS:
        raise UserError("weapons and ammo should be tables, such as [weapons.pistol] and [ammo.nails].")
    table = _merged(defaults, given) | {"actors": _inherit(own, defaults["actors"], templates)}
    table["weapons"] = defaults["weapons"] | _inherit(weapons, defaults["weapons"], {}, "weapons")
    for group in ("actors", "weapons"):
        if isinstance(table[group], dict):
            table[group] = {name: _merged({"name": name}, each) for name, each in table[group].items()}
    rules = parse(Rules, table, "the file")
    for group, named in (("actors", rules.actors), ("weapons", rules.weapons)):
        if renamed := [name for name, each in named.items() if each.name != name]:
            raise UserError(f"{group}.{renamed[0]} has no key 'name'. Its heading names it.")
    for key, name, known, what in _references(rules):
        if name and name not in known:
            raise UserError(f"{key} names {name!r}, which is not {what}.{suggest(name, known)}")
    return rules


@cache
def _defaults() -> tuple[Table, Table]:
    table: Table = {}
    for path in sorted(_DEFAULTS.glob("*.toml")):
        table = _merged(table, tomllib.loads(path.read_text(encoding="utf-8")))
    templates = _inherit(table.pop("templates"), {}, {})
    # Their `like` is settled first, so that changing the demon leaves the spectre alone.
    actors = _inherit(table["actors"], {}, templates)
    for name, slot in WEAPON_SLOTS.items():
        table["weapons"][name] |= {"slot": slot, "ammo": SLOT_AMMO.get(slot, ""), "resembles": name}
    return table | {"actors": {name: kind | {"resembles": name} for name, kind in actors.items()}}, templates


def _merged(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: _merged(base.get(key), value) for key, value in over.items()}


def _inherit(own: Table, existing: Table, templates: Table, group: str = "actors") -> Table:
    """Returns the `existing` and `own` kinds with inherited keys filled in. `own` come last, so their numbers win."""
    kinds = {name: kind for name, kind in existing.items() if name not in own}
    for start in own:
        chain: list[str] = []
        name = start
        while name in own and name not in kinds:
            if name in chain:
                raise UserError(f"{group}.{name}.like goes round in a circle: {' -> '.join([*chain, name])}.")
            if not isinstance(own[name], dict):
                raise UserError(f"{group}.{name} is {own[name]!r:.60}, but it should be a table.")
            chain.append(name)
            name = lowered(own[name].get("like"))
            if name is not None and not (isinstance(name, str) and (name in own or name in kinds or name in templates)):
                hint = suggest(str(name), [*existing, *own, *templates])
                raise UserError(f"{group}.{chain[-1]}.like names {name!r:.60}, which is not {_ONE_OF[group]}.{hint}")
        for child in reversed(chain):
            kinds[child] = _kind(child, own[child], kinds.get(name) or templates.get(name), existing, group)
            name = child
    return kinds


def _kind(name: str, given: Table, parent: Table | None, existing: Table, group: str) -> Table:
    if parent is None:
        if existing and name not in existing:
            raise UserError(
                f"[{group}.{name}] is not {_ONE_OF[group]}.{suggest(name, existing)} A new kind needs `like`."
            )
        base = existing.get(name, {})
    else:
        # A thing number places one kind only, so it is never inherited.
        base = parent | ({"number": existing.get(name, {}).get("number")} if group == "actors" else {})
    gives = given.get("gives")
    if isinstance(gives, dict) and isinstance(gives.get("ammo"), dict) and gives["ammo"].keys() - {*AMMO}:
        base = _merged(base, {"gives": {"ammo": None}})  # a box of nails that is like one of bullets holds no bullets
    return _merged(base, {key: value for key, value in given.items() if key != "like"})


def _references(rules: Rules) -> Iterator[tuple[str, str, Iterable[str], str]]:
    """Yields each key that names something else, with that name, the valid names, and what they are names of."""
    kinds = [(f"world.{key}", getattr(rules.world, key)) for key in ("blood", "puff", "gibs")]
    kinds += [(f"teleports.{key}", getattr(rules.teleports, key)) for key in ("destination", "fog")]
    kinds += [(f"weapons.{name}.missile", weapon.missile) for name, weapon in rules.weapons.items()]
    for name, kind in rules.actors.items():
        kinds += [(f"actors.{name}.{key}", getattr(kind, key)) for key in KIND_KEYS]
        kinds += [(f"actors.{name}.hatches", each) for each in kind.hatches]
    effects = [(f"lines.{number}.does", line.does) for number, line in rules.lines.items()]
    for key in ("also", "otherwise"):
        effects += [(f"effects.{name}.{key}", getattr(effect, key)) for name, effect in rules.effects.items()]
    effects += [(f"sector_specials.{number}.does", each.does) for number, each in rules.sector_specials.items()]
    for map_name, bosses in rules.bosses.items():
        kinds += [(f"bosses.{map_name}", name) for name in bosses]
        effects += [(f"bosses.{map_name}.{name}.does", death.does) for name, death in bosses.items()]
    lights = [(f"sector_specials.{number}.light", each.light) for number, each in rules.sector_specials.items()]
    lights += [(f"effects.{name}.pattern", effect.pattern) for name, effect in rules.effects.items()]
    yield from ((key, name, rules.actors, "an actor") for key, name in kinds)
    yield from ((key, name, rules.effects, "an effect") for key, name in effects)
    yield from ((key, name, rules.lights, "a light") for key, name in lights)
    gifts = {f"actors.{name}.gives": kind.gives for name, kind in rules.actors.items() if kind.gives}
    weapons = [("player.weapons", name) for name in rules.player.weapons]
    weapons += [
        (f"{key}.{part}", getattr(gift, part) or "") for key, gift in gifts.items() for part in ("weapon", "raises")
    ]
    ammo = [("player.ammo", name) for name in rules.player.ammo]
    ammo += [(f"{key}.ammo", name) for key, gift in gifts.items() for name in gift.ammo]
    ammo += [(f"weapons.{name}.ammo", weapon.ammo) for name, weapon in rules.weapons.items()]
    yield from ((key, name, rules.weapons, "a weapon") for key, name in weapons)
    yield from ((key, name, rules.ammo_limits[0], "a kind of ammo") for key, name in ammo)
    yield from (("game.lasting", name, rules.variables, "a variable") for name in rules.game.lasting)
    codes = rules.encodings
    fields = [
        (f"generalised.{name}.fields", field) for name, each in codes.generalised.items() for field in each.fields
    ]
    fields += [(f"arguments.{name}.choices", field) for name, each in codes.arguments.items() for field in each.choices]
    yield from ((f"encodings.{key}", name, codes.fields, "a field") for key, name in fields)
    for number, action in codes.actions.items():
        key = f"encodings.actions.{number}.arguments"
        yield from ((key, name, codes.arguments, "an argument") for name in action.arguments)
