"""`WorldState`: everything that is true of the world in one tic."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields
from enum import IntEnum
from types import MappingProxyType
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from logic.wad.level import Level
from logic.world.decor import Decor

AMMO = ("bullets", "shells", "rockets", "cells")
KEYS = ("bluecard", "yellowcard", "redcard", "blueskull", "yellowskull", "redskull")
POWERS = ("invulnerability", "berserk", "invisibility", "radiationsuit", "lightamp")
WEAPON_SLOTS = {
    "fist": 1,
    "chainsaw": 1,
    "pistol": 2,
    "shotgun": 3,
    "supershotgun": 3,
    "chaingun": 4,
    "rocketlauncher": 5,
    "plasmarifle": 6,
    "bfg9000": 7,
}
SLOT_AMMO = {2: "bullets", 3: "shells", 4: "bullets", 5: "rockets", 6: "cells", 7: "cells"}
CORNERS = ("top right", "top left", "bottom right", "bottom left")
UNKNOWN_HEALTH = np.iinfo(np.int32).min
_WARNING_TICS = 128  # a power-up blinks for this long before it ends
_MAPPINGS = ("variables", "flats", "scales", "walls", "tints", "scrolled")
_PLAYER_MAPPINGS = ("ammo", "max_ammo", "powers", "own_weapons")

Outcome = Literal["died", "exited"]


class Style(IntEnum):
    """What an actor is made of. What that does to the picture is for the denoiser to learn."""

    SOLID = 0
    TRANSLUCENT = 1
    GLOWING = 2
    FUZZY = 3


ACTOR = np.dtype(
    [
        ("id", "i4"),
        ("kind", "S32"),
        ("x", "f8"),
        ("y", "f8"),
        ("z", "f8"),
        ("angle", "f8"),  # degrees, anticlockwise from east
        ("alive", "?"),
        ("health", "i4"),  # or UNKNOWN_HEALTH
        ("monster", "?"),
        ("pickup", "?"),
        ("sector", "i4"),
        ("sprite", "S8"),  # sprite and frame letter, such as TROOA; empty when there is nothing to draw
        ("bright", "?"),  # the frame gives its own light
        ("style", "u1"),
    ]
)
SECTOR = np.dtype([("floor", "f8"), ("ceiling", "f8"), ("light", "i4")])


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return None if value == UNKNOWN_HEALTH else value


class Row:
    """A lazy, read-only view of one row of a table."""

    __slots__ = ("_record",)

    def __init__(self, record: np.void) -> None:
        self._record = record

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in (self._record.dtype.names or ()):
            raise AttributeError(name)
        return _plain(self._record[name].item())

    def __repr__(self) -> str:
        names = self._record.dtype.names or ()
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and self._record.item() == other._record.item()


class Actor(Row):
    """One row of the `ACTOR` table: a monster, item, missile or decoration."""

    __slots__ = ()


class Sector(Row):
    """One row of the `SECTOR` table: a sector's heights and light."""

    __slots__ = ()


RowType = TypeVar("RowType", bound=Row)


class Table(Generic[RowType]):
    """Numpy columns (`columns["x"]`) that also read as a sequence of rows (`table[3].x`)."""

    def __init__(self, columns: NDArray[np.void], row: type[RowType]) -> None:
        columns.flags.writeable = False
        self.columns = columns
        self._row = row

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, index: int) -> RowType:
        return self._row(self.columns[index])

    def __iter__(self) -> Iterator[RowType]:
        return (self._row(record) for record in self.columns)

    def to_dicts(self) -> list[dict[str, Any]]:
        names = self.columns.dtype.names or ()
        return [dict(zip(names, map(_plain, row), strict=True)) for row in self.columns.tolist()]


@dataclass(frozen=True)
class WeaponPose:
    """How the weapon in hand is drawn."""

    sprite: str = ""  # such as PISGA; empty while the weapon is out of sight
    flash: str = ""  # the muzzle flash over it, if any
    x: float = 0.0  # texels right of its resting place
    y: float = 0.0  # texels below its resting place
    light: int = 0  # what the flash adds to every sector's light


@dataclass(frozen=True)
class Guise:
    """How a mod has a kind of actor drawn, apart from its scale and its style."""

    width: float = 1.0  # as a share of what its scale gives
    translation: tuple[str, ...] = ()  # of the palette, as DECORATE spells it
    alpha: float | None = None


@dataclass(frozen=True)
class Gauge:
    """One line of what a game shows over its picture."""

    text: str
    share: float | None = None  # how full its bar is, if it has one
    colour: str = ""
    corner: str = CORNERS[0]


@dataclass(frozen=True)
class Player:
    x: float
    y: float
    z: float  # of the feet
    angle: float  # degrees, anticlockwise from east
    eye_z: float
    sector: int
    health: int
    armor: int
    armor_class: int  # 0 for none, 1 for green, 2 for blue
    ammo: Mapping[str, int]
    max_ammo: Mapping[str, int]
    weapon: int  # the slot in hand, 1-7
    weapon_kind: str
    weapons: tuple[str, ...]
    keys: tuple[str, ...]
    powers: Mapping[str, int]  # tics left; for berserk, which lasts the level, tics since it was taken
    pose: WeaponPose
    hurt: int  # recent damage, fading by one a tic
    bonus: int  # tics left of the moment after a pickup
    own_weapons: Mapping[str, tuple[int, str]] = field(default_factory=dict)  # slot and ammo, where a mod sets them

    def __post_init__(self) -> None:
        for name in _PLAYER_MAPPINGS:
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    def slot_of(self, weapon: str) -> int:
        return self.own_weapons[weapon][0] if weapon in self.own_weapons else WEAPON_SLOTS[weapon]

    def ammo_of(self, weapon: str) -> str:
        """A key of `ammo`, or nothing."""
        if weapon in self.own_weapons:
            return self.own_weapons[weapon][1]
        return SLOT_AMMO.get(WEAPON_SLOTS.get(weapon, 0), "")

    def shows(self, power: str) -> bool:
        """Whether a timed power-up is on this tic: it blinks as it runs out."""
        left = self.powers.get(power, 0)
        return left > _WARNING_TICS or bool(left & 8)

    def to_dict(self) -> dict[str, Any]:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return values | {name: dict(values[name]) for name in _PLAYER_MAPPINGS} | {"pose": asdict(self.pose)}

    @staticmethod
    def from_dict(values: dict[str, Any]) -> "Player":
        rebuilt: dict[str, Any] = {
            "pose": WeaponPose(**values["pose"]),
            "weapons": tuple(values["weapons"]),
            "keys": tuple(values["keys"]),
            "own_weapons": {
                name: (int(slot), str(ammo)) for name, (slot, ammo) in values.get("own_weapons", {}).items()
            },
        }
        return Player(**(values | rebuilt))


@dataclass(frozen=True)
class Event:
    """Something that happened in one tic. docs/reference/rules.md lists the types, and the fields that each has."""

    type: str
    kind: str | None = None  # of the actor or weapon
    actor: int | None = None
    sector: int | None = None
    line: int | None = None
    amount: int | None = None
    text: str | None = None
    x: float | None = field(default=None, compare=False)  # where its actor was
    y: float | None = field(default=None, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True, eq=False)
class WorldState:
    """An immutable snapshot of the world after one tic, which is all that the renderer is given."""

    level: Level = field(repr=False)  # what never changes
    tic: int  # steps since the start
    clock: int  # tics since the level was loaded, which drive animated and scrolling surfaces
    outcome: Outcome | None
    player: Player
    actors: Table[Actor] = field(repr=False)  # in order of id, without the player
    sectors: Table[Sector] = field(repr=False)  # in WAD order
    switches: tuple[int, ...]  # the lines whose switch shows its other face
    events: tuple[Event, ...] = ()
    kills: int | None = None  # a recording does not keep the tallies
    items: int | None = None
    secrets: int | None = None
    variables: Mapping[str, float] = field(default_factory=dict)  # the designer's own
    flats: Mapping[int, tuple[str, str]] = field(default_factory=dict)  # floor and ceiling, where they have changed
    scales: Mapping[str, float] = field(default_factory=dict)  # by kind, where it is not drawn at its sprite's size
    walls: Mapping[int, tuple[str, str, str]] = field(default_factory=dict)  # by side: upper, lower, middle, if changed
    tints: Mapping[str, str] = field(default_factory=dict)  # by kind: the colour that it is drawn in
    decor: Decor = field(default=Decor(), repr=False)
    guises: Mapping[str, Guise] = field(default_factory=dict)  # by kind, where it is not the usual
    scrolled: Mapping[int, float] = field(default_factory=dict)  # by a scroller's control sector, as scrolling.py says
    message: str = ""  # that a script or a rule has printed, for as long as it is on the screen
    hud: tuple[Gauge, ...] = ()
    hidden: frozenset[str] = frozenset()  # the fields that hold a constant in place of the truth, as hiding.py says

    def __post_init__(self) -> None:
        for name in (*_MAPPINGS, "guises"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    @property
    def map(self) -> str:
        return self.level.name

    @property
    def look(self) -> str:
        return self.decor.look

    def to_json(self) -> str:
        return json.dumps(
            {
                "tic": self.tic,
                "clock": self.clock,
                "map": self.map,
                "outcome": self.outcome,
                "player": self.player.to_dict(),
                "actors": self.actors.to_dicts(),
                "sectors": self.sectors.to_dicts(),
                "switches": self.switches,
                "events": [event.to_dict() for event in self.events],
                "kills": self.kills,
                "items": self.items,
                "secrets": self.secrets,
                **{name: dict(getattr(self, name)) for name in _MAPPINGS},
                "decor": self.decor.to_dict(),
                "guises": {kind: asdict(guise) for kind, guise in self.guises.items()},
                "message": self.message,
                "hud": [asdict(each) for each in self.hud],
                **({"hidden": sorted(self.hidden)} if self.hidden else {}),
            }
        )
