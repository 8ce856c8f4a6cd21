"""What can be changed in a map, in one shape for every format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

EVERY_SKILL = frozenset(range(1, 6))
MIN_VALUE, MAX_VALUE = -32768, 32767  # of a coordinate or a height: the binary formats give each 16 bits
SECTOR_FIELDS = ("floor", "ceiling", "light", "floor_flat", "ceiling_flat", "tag")
SIDE_FIELDS = ("upper", "lower", "middle")
ARGUMENTS = ("tag", "arg1", "arg2", "arg3", "arg4")  # of a line's special. In Doom's numbering it has only the first
LINE_FIELDS = ("special", *ARGUMENTS, "activation", "repeats")
# What sets a line off: UDMF's flags, in the order of Hexen's numbers for them.
ACTIVATIONS = ("playercross", "playeruse", "monstercross", "impact", "playerpush", "missilecross")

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
    id: int = 0  # what specials and rules know it by. Doom's binary format has no place for it


class Address(NamedTuple):
    """One value of a sector, a side or a line. As text it is the path that an edit would use, if an edit can set it."""

    table: Literal["sectors", "sides", "lines"]
    number: int
    field: str  # of SECTOR_FIELDS, SIDE_FIELDS or LINE_FIELDS

    @property
    def is_wiring(self) -> bool:
        """True for specials and tags, which are fixed in a `Level`, so that no edit can set them."""
        return self.table == "lines" or self.field == "tag"

    def __str__(self) -> str:
        return f"{self.table}.{self.number}.{self.field}"


@dataclass(frozen=True)
class Changes:
    """The things and values that differ from the map as it was opened."""

    # By place in the map's list: None is deleted, and places past its end are new.
    things: Mapping[int, MapThing | None] = field(default_factory=dict)
    values: Mapping[Address, float | str] = field(default_factory=dict)
