"""`Draft`: the map as the designer has it now. It never changes, so undo is an earlier one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from logic.io.errors import UserError
from logic.wad.level import PLAYER_START, Level
from logic.wad.mapfile.changes import MAX_VALUE, MIN_VALUE, SIDE_FIELDS, Address, Changes, MapThing
from logic.wad.mapfile.document import Document
from logic.wad.pictures import Namespace

DEATHMATCH_START = 11
FLAT_FIELDS = ("floor_flat", "ceiling_flat")
_RANGES = {"floor": (MIN_VALUE, MAX_VALUE), "ceiling": (MIN_VALUE, MAX_VALUE), "light": (0, 255)}
_MAX_BYTE = 255

MaterialName = tuple[Namespace, str]  # an entry of `Art.names`


@dataclass(frozen=True)
class Draft:
    """The map as it was opened, with the designer's changes and dream seeds on top."""

    document: Document = field(compare=False)
    level: Level = field(compare=False)  # as it was opened
    changes: Changes = field(default_factory=Changes)
    seeds: Mapping[MaterialName, int] = field(default_factory=dict)  # of the dreams that were rerolled
    pinned: frozenset[MaterialName] = frozenset()

    def value(self, address: Address) -> Any:
        return self.changes.values[address] if address in self.changes.values else self._opened(address)

    def thing(self, place: int) -> MapThing | None:
        return self.changes.things.get(place, self._opened_thing(place))

    def things(self) -> Iterator[tuple[int, MapThing]]:
        things = dict(enumerate(self.document.things)) | dict(self.changes.things)
        return ((place, thing) for place, thing in things.items() if thing)

    @property
    def wiring(self) -> dict[Address, Any]:
        """The specials and tags that have changed."""
        return {address: value for address, value in self.changes.values.items() if address.is_wiring}

    @property
    def free_place(self) -> int:
        return max([len(self.document.things) - 1, *self.changes.things]) + 1

    @property
    def start(self) -> MapThing | None:
        """The last player start, since earlier ones are dummies; or else the first for deathmatch."""
        things = [thing for _, thing in self.things()]
        starts = [thing for thing in reversed(things) if thing.type == PLAYER_START]
        return next(iter(starts or (thing for thing in things if thing.type == DEATHMATCH_START)), None)

    def with_value(self, address: Address, value: Any) -> Self:
        if limits := self._range_of(address):
            _check_range(address.field, value := round(value), *limits)
        values = {**self.changes.values, address: value}
        if value == self._opened(address):
            del values[address]
        changed = replace(self, changes=replace(self.changes, values=values))
        if address.field in ("floor", "ceiling") and changed._headroom(address) < min(self._headroom(address), 0):
            raise UserError(f"The floor of sector {address.number} cannot be above its ceiling.")
        return changed

    def with_things(self, by_place: Mapping[int, MapThing | None]) -> Self:
        """Returns a draft with these things at those places in the map's list. None deletes a thing."""
        things = {**self.changes.things, **by_place}
        for place, thing in by_place.items():
            if thing == self._opened_thing(place):
                del things[place]
            elif thing:
                self._check_thing(thing)
        changed = replace(self, changes=replace(self.changes, things=things))
        before, after = self.start, changed.start
        if not after or (before and before.type == PLAYER_START != after.type):
            raise UserError("A map needs a start for its player, and this is the last one.")
        return changed

    def _check_thing(self, thing: MapThing) -> None:
        _check_range("x", thing.x, MIN_VALUE, MAX_VALUE)
        _check_range("y", thing.y, MIN_VALUE, MAX_VALUE)
        _check_range("id", thing.id, MIN_VALUE, MAX_VALUE)
        if thing.id and self.document.format == "Doom":
            raise UserError("A map in Doom format cannot give a thing an id. Tag its sector, or convert it to UDMF.")

    def _range_of(self, address: Address) -> tuple[int, int] | None:
        if not address.is_wiring or address.field in ("activation", "repeats"):
            return _RANGES.get(address.field)
        if address.table == "lines" and self.document.format == "Hexen":
            return 0, _MAX_BYTE
        return MIN_VALUE if address.field.startswith("arg") else 0, MAX_VALUE

    def _headroom(self, address: Address) -> float:
        return self.value(address._replace(field="ceiling")) - self.value(address._replace(field="floor"))

    def _opened_thing(self, place: int) -> MapThing | None:
        return self.document.things[place] if place < len(self.document.things) else None

    def _opened(self, address: Address) -> Any:
        table, number, name = address
        if table == "lines":
            return self.document.line_value(address)
        if table == "sides":
            return self.level.walls[number][SIDE_FIELDS.index(name)]
        if name in FLAT_FIELDS:
            return self.level.flats[number][FLAT_FIELDS.index(name)]
        return self.level.sectors[name][number].item()


def namespace_of(address: Address) -> Namespace:
    return "wall" if address.table == "sides" else "flat"


def _check_range(name: str, value: float, least: int, most: int) -> None:
    if not least <= value <= most:
        raise UserError(f"{name} should be from {least} to {most}, not {value:g}.")
