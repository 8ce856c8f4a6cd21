"""What is asked of a level."""

from dataclasses import dataclass

MAX_ROOMS, MAX_MONSTERS, MAX_SECRETS = 64, 500, 12
ANY, BOSS = "", "boss"  # in place of a kind


@dataclass(frozen=True)
class Order:
    """Things of one kind that a sentence names."""

    kind: str
    count: int | None = None
    place: str = ""  # "start", "end" or "secret", if that is said


@dataclass(frozen=True)
class LevelSpec:
    """What a sentence asks of a level. A field that is None is left to the theme and the seed."""

    theme: str | None = None
    rooms: int | None = None
    size: int | None = None  # about how many rooms, where no number is said
    room_scale: float = 1
    great_room: int = 0  # cells from the middle of the largest room to its walls, if one is to stand out
    ends_in_great_room: bool = False
    is_maze: bool = False
    is_arena: bool = False
    is_linear: bool = False
    loops: int | None = None
    passage_width: int | None = None  # cells
    has_long_passages: bool = False
    is_winding: bool = False
    keys: int | None = None
    key_colours: tuple[str, ...] = ()  # that must be among them
    has_skull_keys: bool = False
    doors: float | None = None  # of the passages that are not locked
    lifts: int | None = None
    secrets: int | None = None
    relief: float = 1  # scales each rise
    has_stairs: bool | None = None
    slope: int = 0  # 1 if every rise leads up, and -1 if down
    headroom: int | None = None  # map units
    has_pillars: bool | None = None
    pools: float | None = None  # of the rooms
    liquids: tuple[str, ...] = ()
    banned_liquids: tuple[str, ...] = ()
    light: int = 168
    flickers: bool = False
    sky: float | None = None  # of the rooms
    has_courtyard: bool = False
    look: str = ""
    crowd: float | None = None  # scales the number of monsters
    difficulty: int = 0  # -1 for easy and 1 for hard
    monsters: tuple[Order, ...] = ()
    has_other_monsters: bool = True  # than those that are named
    items: tuple[Order, ...] = ()
    has_other_weapons: bool = True
    ammo: float = 3.2  # the damage that it can do, over the monsters' health. Freedoom 2's early maps have about this.
    health: float = 1  # scales the usual supply
    armor: int | None = None
