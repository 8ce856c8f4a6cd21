"""Which frame each animated wall or flat shows at a given time."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from logic.wad.mod.animations import Animation
from logic.wad.pictures import Namespace

Orders = list[tuple[Namespace, list[str]]]
MAX_RANGE = 1024  # frames; a longer range was not meant, and stays still


class Cycles:
    """The cycles lie end to end on one line of time."""

    def __init__(self, animations: list[Animation], orders: Orders, find: Callable[[Namespace, str], int]) -> None:
        frames, ends, by_material = list[int](), [0], dict[int, tuple[int, int, int]]()
        self._frames_of: dict[int, list[int]] = {}
        for animation in {(each.namespace, each.first): each for each in animations}.values():
            if not (first := find(animation.namespace, animation.first)):
                continue
            named = ((find(animation.namespace, name), tics) for name, tics in _frames(animation, orders))
            cycle = [(material, tics) for material, tics in named if material]
            whole, start = cycle + cycle[-2:0:-1] * animation.oscillates, ends[-1]
            materials, times = [each for each, _ in whole], np.cumsum([0, *(tics for _, tics in whole)]).tolist()
            # In a range each frame animates too, from its own place in the cycle.
            animated = zip(materials[: len(cycle)], times, strict=False) if animation.is_range else [(first, 0)]
            for material, phase in animated if cycle else ():
                by_material[material], self._frames_of[material] = (start, times[-1], phase), materials
            frames += materials
            ends += [start + time for time in times[1:]]
        self.materials = np.array(list(by_material), np.int64)
        self._frames, self._ends = np.array(frames, np.int32), np.array(ends[1:], np.int64)
        self._starts, self._periods, self._phases = np.array(list(by_material.values()), np.int64).reshape(-1, 3).T

    def __contains__(self, material: int) -> bool:
        return material in self._frames_of

    def at(self, clock: int) -> NDArray[np.int32]:
        """What each of `materials` shows."""
        return self._frames[np.searchsorted(self._ends, self._starts + (clock + self._phases) % self._periods, "right")]

    def frames_of(self, materials: Iterable[int]) -> set[int]:
        return {frame for material in materials for frame in self._frames_of.get(material, ())}


def _frames(animation: Animation, orders: Orders) -> list[tuple[str, int]]:
    """A range, or a frame's number, follows the order of the last file that lists the pictures."""
    first, preferred = animation.first, sorted(orders, key=lambda each: each[0] == animation.namespace)
    lists = [names for _, names in reversed(preferred) if first in names]
    following = lists[0][lists[0].index(first) :] if lists else []
    frames = [
        (frame if isinstance(frame, str) else following[frame] if 0 <= frame < len(following) else "", tics)
        for frame, tics in animation.frames
    ]
    if not animation.is_range:
        return frames
    last, tics = frames[-1]
    if not (names := next((each for each in lists if last in each), None)):
        return []
    start, end = names.index(first), names.index(last)
    run = names[start : end + 1] or names[end : start + 1][::-1]
    return [(name, tics) for name in run] if len(run) <= MAX_RANGE else []
