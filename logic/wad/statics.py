"""Line specials that nothing activates: they say how some surface looks or moves, from the start of the level."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Static(IntEnum):
    """In Hexen's and ZDoom's numbering."""

    SCROLL_LEFT = 100
    SCROLL_RIGHT = 101
    SCROLL_UP = 102
    SCROLL_DOWN = 103
    INIT = 190
    TRANSLUCENT = 208
    HEIGHTS = 209
    FLOOR_LIGHT = 210
    CEILING_LIGHT = 211
    WIND = 218
    FRICTION = 219
    CURRENT = 220
    SCROLL_MODEL = 222
    SCROLL_FLOOR = 223
    SCROLL_CEILING = 224
    SCROLL_OFFSETS = 225
    POINT_PUSH = 227


SKY = 255  # what `Static.INIT` sets; its other uses are not followed
DISPLACES, ACCELERATES, BY_LINE = 1, 2, 4  # a scroller's flags
# A floor's scroller moves the flat, carries things, or does both.
_SCROLLERS = ((Static.SCROLL_CEILING, 0), *((Static.SCROLL_FLOOR, way) for way in range(3)), (Static.SCROLL_MODEL, 0))
# Doom's and Boom's numbers as ZDoom's, with the arguments after the tag.
_FROM_DOOM: dict[int, tuple[int, ...]] = {
    48: (Static.SCROLL_LEFT,),
    85: (Static.SCROLL_RIGHT,),
    213: (Static.FLOOR_LIGHT,),
    223: (Static.FRICTION,),
    224: (Static.WIND, 0, 0, 1),
    225: (Static.CURRENT, 0, 0, 1),
    226: (Static.POINT_PUSH, 0, 0, 1),
    242: (Static.HEIGHTS,),
    255: (Static.SCROLL_OFFSETS,),
    260: (Static.TRANSLUCENT, 168),
    261: (Static.CEILING_LIGHT,),
    271: (Static.INIT, SKY, 0),
    272: (Static.INIT, SKY, 1),
    **{
        first + place: (special, flags | BY_LINE, method)
        for first, flags in ((250, 0), (245, DISPLACES), (214, ACCELERATES))
        for place, (special, method) in enumerate(_SCROLLERS)
    },
}
_DOOM_WALL_SPEED = 64
_ARGUMENTS = 5


class StaticLine(NamedTuple):
    line: int
    special: Static
    arguments: tuple[int, ...]  # the first is usually a tag


def read_statics(specials: NDArray, arguments: NDArray, doom_numbering: bool) -> Iterator[StaticLine]:
    """`arguments` has five for each line. In Doom's numbering the first is the tag."""
    for line in np.flatnonzero(specials).tolist():
        number, own = int(specials[line]), arguments[line].tolist()
        if doom_numbering:
            number, *rest = _FROM_DOOM.get(number, (0,))
            is_wall = number in (Static.SCROLL_LEFT, Static.SCROLL_RIGHT)
            own = [_DOOM_WALL_SPEED if is_wall else own[0], *rest, 0, 0, 0, 0][:_ARGUMENTS]
        if number in set(Static) and (number != Static.INIT or own[1] == SKY):
            yield StaticLine(line, Static(number), tuple(own))


class Tags:
    """Which sectors have each tag, or which lines have each id."""

    def __init__(self, first: NDArray, more: list[str]) -> None:
        self.by_tag: dict[int, list[int]] = {}
        for number, (tag, others) in enumerate(zip(first.tolist(), more, strict=True)):
            for each in dict.fromkeys([tag, *(int(word) for word in others.split() if word.isdecimal())]):
                self.by_tag.setdefault(each, []).append(number)

    def __getitem__(self, tag: int) -> list[int]:
        return self.by_tag.get(tag, [])


def scroll_of(static: StaticLine, line: np.void) -> tuple[float, float, int]:
    """A scroller's speed east and north, and the `timer` that it goes by."""
    _, flags, _, east, north = static.arguments
    by_line = flags & BY_LINE or static.special == Static.SCROLL_MODEL
    dx, dy = (line["x2"] - line["x1"], line["y2"] - line["y1"]) if by_line else (east - 128, north - 128)
    timer = 1 + 2 * int(line["front_sector"]) + bool(flags & ACCELERATES) if flags & (DISPLACES | ACCELERATES) else 0
    return float(dx) / 32, float(dy) / 32, timer
