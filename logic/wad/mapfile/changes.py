"""What can be changed in a map, in one shape for every format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

EVERY_SKILL = frozenset(range(1, 6))
MIN_VALUE, MAX_VALUE = -32768, 32767  # of a coordinate or a height: the binary formats give each 16 bits
SECTOR_FIELDS = ("floor", "ceiling", "light", "floor_flat", "ceiling_flat")
SIDE_FIELDS = ("upper", "lower", "middle")

Lumps = dict[str, bytes]


@dataclass(frozen=True)
class MapThing:
    """A thing as it is placed in a map file."""

    x: float
    y: float
    angle: int
    type: int
    skills: frozenset[int] = EVERY_SKILL
    ambush: bool = False
    single: bool = True  # a single player meets it


class Address(NamedTuple):
    """One value of a sector or a side. As text it is the path that an edit would use."""

    table: Literal["sectors", "sides"]
    number: int
    field: str  # of SECTOR_FIELDS or SIDE_FIELDS

    def __str__(self) -> str:
        return f"{self.table}.{self.number}.{self.field}"


@dataclass(frozen=True)
class Changes:
    """The things and values that differ from the map as it was opened."""

    # By place in the map's list: None is deleted, and places past its end are new.
    things: Mapping[int, MapThing | None] = field(default_factory=dict)
    values: Mapping[Address, float | str] = field(default_factory=dict)
