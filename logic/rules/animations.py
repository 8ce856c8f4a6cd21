"""Parses animations such as "EF 8 face, G 6 lit shoot -> chase": letters, tics, flags, an action, and what follows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from logic.io.errors import suggest

FOREVER = -1
NAMES = -1  # in place of a count of numbers: the action takes any count of animation names
ANGLES = -2  # it takes one or more numbers
_STEP = re.compile(
    r"(?:(\w{4}):)?([a-z\[\\\]]+|-) (\d{1,6}|forever)((?: lit| fast)*)(?: ([a-z_]+)((?: [\w.-]+)*))?", re.ASCII
)
_NUMBER = re.compile(r"-?\d{1,5}(\.\d+)?")

ActionSpecs = Mapping[
    str, tuple[int, tuple[str, ...]]
]  # by name: how many numbers it takes, and the keys that it needs


@dataclass(slots=True, eq=False)
class Frame:
    """One frame of an animation, with the action that runs as it begins."""

    animation: str
    index: int
    sprite: str  # such as TROOA; empty when there is nothing to draw
    tics: int
    lit: bool
    fast: bool  # twice as quick at a fast skill
    action: str
    arguments: tuple[Any, ...]
    next: "Frame | None" = field(default=None, repr=False)  # None is the end of the actor


def read_animations(texts: Mapping[str, str], sprite: str, actions: ActionSpecs) -> dict[str, list[Frame]]:
    animations, endings = {}, {}
    for name, text in texts.items():
        steps, _, endings[name] = " ".join(text.lower().split()).partition("->")
        frames: list[Frame] = []
        for step in filter(None, map(str.strip, steps.split(","))):
            frames += _read_step(step, name, len(frames), sprite, actions, texts)
        if not frames:
            raise ValueError(f"has no frames in animations.{name}.")
        animations[name] = frames
    for name, frames in animations.items():
        for frame, following in zip(frames, frames[1:], strict=False):
            frame.next = following
        if ending := endings[name].strip():
            if ending not in animations:
                raise ValueError(f"has no animation {ending!r} to follow animations.{name}.{suggest(ending, texts)}")
            frames[-1].next = animations[ending][0]
    for name, frames in animations.items():
        _check_takes_time(name, frames[0])
    return animations


def _read_step(
    step: str, name: str, index: int, sprite: str, actions: ActionSpecs, texts: Mapping[str, str]
) -> list[Frame]:
    if not (match := _STEP.fullmatch(step)):
        raise ValueError(f'has {step!r:.60} in animations.{name}, which is not a step such as "AB 4 lit chase".')
    own_sprite, letters, tics, marks, action, rest = match.groups("")
    arguments: list[Any] = rest.split()
    if action and action not in actions:
        raise ValueError(f"has the unknown action {action!r} in animations.{name}.{suggest(action, actions)}")
    wanted = actions[action][0] if action else 0
    if wanted == NAMES:
        if unknown := [each for each in arguments if each not in texts]:
            raise ValueError(f"has no animation {unknown[0]!r}, which animations.{name} names.")
    elif all(map(_NUMBER.fullmatch, arguments)) and (arguments if wanted == ANGLES else len(arguments) == wanted):
        arguments = [float(each) for each in arguments]
    else:
        raise ValueError(f"needs {'some' if wanted == ANGLES else wanted} numbers after {action} in animations.{name}.")
    length = FOREVER if tics == "forever" else int(tics)
    pictures = ["" if letter == "-" else f"{own_sprite or sprite}{letter}".upper() for letter in letters]
    return [
        Frame(name, place, picture, length, "lit" in marks, "fast" in marks, action, tuple(arguments))
        for place, picture in enumerate(pictures, index)
    ]


def _check_takes_time(name: str, start: Frame) -> None:
    passed: set[Frame] = set()
    frame: Frame | None = start
    while frame and not frame.tics:
        if frame in passed:
            raise ValueError(f"has a loop in animations.{name} that takes no time.")
        passed.add(frame)
        frame = frame.next
