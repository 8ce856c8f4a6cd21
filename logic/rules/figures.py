"""The types of number that rules hold, each limited to the range that the engine can play."""

from typing import Annotated, Any

from pydantic import Field, PlainValidator

from logic.io.errors import suggest
from logic.io.strict import AnyCase, lowered
from logic.world.state import AMMO, KEYS, POWERS

MAX_COUNTED = 999  # the status bar has three digits
MAX_HEALTH = 1_000_000
FASTEST = 1024.0


def one_of(*names: str) -> PlainValidator:
    def check(given: Any) -> str:
        if (name := lowered(given)) not in names:
            raise ValueError(f"cannot be {given!r:.60}.{suggest(str(name), names)}")
        return name

    return PlainValidator(check)


def _index(given: Any) -> int:
    """TOML's keys are always text."""
    if not (str(given).isdecimal() and len(str(given)) < 10):
        raise ValueError("is not a number, as the keys of this table are.")
    return int(given)


Two = Field(min_length=2, max_length=2)
Share = Annotated[float, Field(ge=0, le=1)]
Factor = Annotated[float, Field(ge=0, le=100)]
Distance = Annotated[float, Field(ge=0, le=32768)]
Size = Annotated[float, Field(ge=1, le=512)]
Speed = Annotated[float, Field(ge=0, le=FASTEST)]
Pace = Annotated[float, Field(ge=0.001, le=FASTEST)]  # a speed that gets somewhere
Degrees = Annotated[float, Field(ge=0, le=180)]
Mass = Annotated[float, Field(ge=0.01, le=1e9)]
Tics = Annotated[int, Field(ge=0, le=1_000_000)]
Period = Annotated[int, Field(ge=1, le=1_000_000)]
Counter = Annotated[int, Field(ge=0, le=MAX_COUNTED)]
Damage = Annotated[int, Field(ge=0, le=MAX_HEALTH)]
Count = Annotated[int, Field(ge=1, le=100)]
Light = Annotated[int, Field(ge=0, le=255)]
Sprite = Annotated[str, Field(pattern=r"^([A-Za-z0-9]{4})?$")]
Index = Annotated[int, PlainValidator(_index)]
UsualAmmo = Annotated[str, one_of(*AMMO)]
# Rules may add their own of these two, so the loader checks them.
AmmoName = Annotated[str, AnyCase]
WeaponName = Annotated[str, AnyCase]
KeyName = Annotated[str, one_of(*KEYS)]
PowerName = Annotated[str, one_of(*POWERS)]
