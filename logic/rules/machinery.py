"""What a rules file may say of a map's machinery: lines, sectors, lights, and the effects that they set off."""

import re
from collections.abc import Collection
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, model_validator

from logic.io.errors import suggest
from logic.io.strict import Name, StrictModel
from logic.rules import figures as f
from logic.rules.dice import Dice, Roll
from logic.world.state import KEYS

HEIGHTS = (
    *("floor", "lowest_floor", "highest_floor", "top_floor", "next_floor", "floor_below", "under_ceilings"),
    *("ceiling", "lowest_ceiling", "highest_ceiling", "headroom", "next_ceiling", "ceiling_below", "zero"),
    *("floor_and_texture", "floor_less_texture", "ceiling_and_texture", "ceiling_less_texture"),
    *("front_floor", "floor_or_ceiling"),
)
_COLOURS = ("blue", "yellow", "red")
# Each lock needs, for every group here, a key whose name begins with one in the group.
_LOCKS: dict[str, list[tuple[str, ...]]] = {
    "": [],
    **{name: [(name,)] for name in (*_COLOURS, *KEYS)},
    "any": [_COLOURS],
    "three": [(colour,) for colour in _COLOURS],
    "all": [(key,) for key in KEYS],
}
_EFFECTS = (
    *("floor", "ceiling", "stop_floor", "stop_ceiling", "elevator", "stairs", "donut"),
    *("light", "light_brightest", "light_darkest", "teleport", "exit", "secret_exit", "nothing"),
)


def _height(given: Any) -> tuple[str, float]:
    match = re.fullmatch(r"([a-z_]+)([+-]\d{1,5}(\.\d+)?)?", "".join(str(given).lower().split()))
    if not match or match[1] not in HEIGHTS:
        raise ValueError(f'is {given!r:.60}, not a height such as "lowest_ceiling - 4".{suggest(str(given), HEIGHTS)}')
    return match[1], float(match[2] or 0)


class Effect(StrictModel):
    """What a special sets off, such as a door's movement or a teleport."""

    type: Annotated[str, f.one_of(*_EFFECTS)]
    path: list[Annotated[tuple[str, float], PlainValidator(_height)]] = []
    speed: f.Pace = 1
    return_speed: f.Speed = 0
    return_share: Annotated[float, Field(ge=0.01, le=100)] = 1
    way: Annotated[str, f.one_of("any", "up", "down")] = "any"
    wait: f.Tics = 0
    stays_unless_timed: bool = False
    reverses: bool = False
    loops: bool = False
    crush: f.Damage = 0
    crush_speed: f.Speed = 0
    takes: Annotated[str, f.one_of("", "front", "front_look", "front_harmless", "neighbour")] = ""
    from_neighbour: bool = False
    rise: f.Distance = 0
    any_flat: bool = False
    silent: bool = False
    to_line: bool = False
    reversed: bool = False
    to_id: int = 0
    to_tag: int | None = None
    level: f.Light = 0
    pattern: Name = ""
    also: Name = ""
    otherwise: Name = ""

    @model_validator(mode="after")
    def _check_path(self) -> Self:
        if self.type in ("floor", "ceiling", "elevator") and not self.path:
            raise ValueError("needs a path.")
        return self


class LineSpecial(StrictModel):
    """What a line's special number means: its effect, and who can activate it and how."""

    does: Name
    by: Annotated[str, f.one_of("use", "walk", "shot", "nothing")]
    repeats: bool = False
    behind: bool = False
    player: bool = True
    monsters: bool = False
    lock: Annotated[str, f.one_of(*_LOCKS)] = ""

    def opens_with(self, keys: Collection[str]) -> bool:
        return all(any(key.startswith(group) for key in keys) for group in _LOCKS[self.lock])


class SectorSpecial(StrictModel):
    """What a sector's special number means: light, damage, a secret or a timed effect."""

    light: Name = ""
    damage: f.Damage = 0
    leak: f.Share = 0
    exit_at_health: f.Counter = 0
    secret: bool = False
    does: Name = ""
    after: f.Tics = 0


class LightPattern(StrictModel):
    """How a sector's light changes over time."""

    type: Annotated[str, f.one_of("blink", "strobe", "glow", "fire")]
    bright: Roll = Dice(1)
    dark: Roll = Dice(1)
    first: Roll = Dice(1)
    dip: Roll = Dice(0)
    step: f.Light = 0


class BossDeath(StrictModel):
    """The effect that runs when the last boss of a kind dies."""

    does: Name
    tag: int = 0
