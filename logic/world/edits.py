"""An edit: one change to the world, as data. The API and a rule's trigger use the same."""

from numbers import Integral, Real
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from logic.io.strict import AnyCase, Name, StrictModel, lower_keys, parse

FARTHEST = 1e9
_VERBS = {"set": ("to", "by", "over"), "remove": (), "say": (), "end": ("next",), "play": ()}
_VERBS |= {"spawn": ("x", "y", "z", "angle", "at", "count", "awake")}
_VERBS |= {"define": ("like", "changes"), "light": ("x", "y", "z", "colour", "radius")}


def _value(given: Any) -> Any:
    """A number, true or false, text (a name or an expression), or a pair of these."""
    given = given.tolist() if hasattr(given, "tolist") else given  # from a state's numpy columns
    if isinstance(given, list) and len(given) == 2 and not any(isinstance(each, list) for each in given):
        return [_value(each) for each in given]
    if isinstance(given, str | bool) or (isinstance(given, Real) and -FARTHEST <= given <= FARTHEST):  # type: ignore[operator]
        return given
    raise ValueError(f"is {given!r:.60}, but it should be a number within ±{FARTHEST:.0f}, true, false or text.")


def _actor(given: Any) -> int | str:
    if isinstance(given, str):
        return given.strip().lower()
    if isinstance(given, Integral) and not isinstance(given, bool):
        return int(given)
    raise ValueError(f"is {given!r:.60}, but it should be an actor's id, or a kind.")


Value = Annotated[Any, PlainValidator(_value)]


class Variation(StrictModel):
    """How a new kind differs from the one that it is like. docs/reference/kinds.md explains the keys."""

    scale: Annotated[float, Field(ge=0.125, le=8)] | None = None
    tint: Name | None = None
    style: Annotated[Literal["solid", "translucent", "glowing", "fuzzy"], AnyCase] | None = None
    speed: Annotated[float, Field(ge=0, le=1024)] | None = None
    health: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    eagerness: Annotated[float, Field(ge=0.01, le=100)] | None = None
    flies: bool | None = None
    harmless: bool | None = None


class Edit(StrictModel):
    """One change to the world. docs/reference/rules.md lists the forms that it can take."""

    set: Name | None = None  # a path, such as sectors.12.light
    to: Value = None
    by: Value = None
    over: Annotated[int, Field(ge=1, le=1_000_000)] | None = None  # tics
    spawn: Name | None = None
    x: Value = None
    y: Value = None
    z: Value = None
    angle: Value = None
    at: Annotated[int, Field(ge=1)] | None = None  # an id of things, or a tag of sectors
    count: Value = None
    awake: bool | None = None
    remove: Annotated[int | str | None, PlainValidator(_actor)] = None
    say: Annotated[str, Field(max_length=400)] | None = None
    end: Annotated[Literal["win", "lose"], AnyCase] | None = None
    next: Name | None = None  # the map that follows
    play: Name | None = None  # a sound
    define: Annotated[Name, Field(pattern=r"^[a-z_][a-z0-9_]{0,31}$")] | None = None  # a new kind's name
    like: Name | None = None
    changes: Variation | None = None
    light: Annotated[Name, Field(max_length=80)] | None = None  # its name
    colour: Name | None = None
    radius: Annotated[float, Field(ge=0, le=2048)] | None = None  # 0 takes the light away

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        given = [name for name, value in self if value is not None]
        verbs = [name for name in given if name in _VERBS]
        if len(verbs) != 1:
            raise ValueError(f"needs exactly one of: {', '.join(_VERBS)}.")
        if stray := [name for name in given if name not in (verbs[0], *_VERBS[verbs[0]])]:
            raise ValueError(f"has {stray[0]!r}, which does not go with {verbs[0]!r}.")
        if self.set is not None and (self.to is None) == (self.by is None):
            raise ValueError("needs either `to` or `by`.")
        if self.spawn is not None and [self.x is None, self.y is None] != [self.at is not None] * 2:
            raise ValueError("needs x and y, or else `at`, a tag.")
        if self.next is not None and self.end != "win":
            raise ValueError('has `next`, which goes only with end = "win".')
        if self.define is not None and self.like is None:
            raise ValueError("needs `like`, the kind that it is a variant of.")
        if self.light is not None and self.radius != 0 and None in (self.x, self.y, self.z):
            raise ValueError("needs x, y and z.")
        return self


def read_edit(given: Any) -> Edit:
    return parse(Edit, lower_keys(given), "The edit")
