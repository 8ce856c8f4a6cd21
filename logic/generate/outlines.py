"""The borders between the labels of a grid, as few straight lines."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Point = tuple[int, int]
Border = tuple[Point, Point, int, int]  # from, to, and the labels on its right and its left


def outlines(cells: NDArray[np.int32], rank: Callable[[int], tuple], slack: float) -> Iterator[Border]:
    """Rows run north. The label of higher `rank` is on the right. A line strays at most `slack` cells from the grid."""
    padded, edges = np.pad(cells, 1), dict[tuple[Point, Point], tuple[int, int]]()
    for (east, north), left, right in (
        ((0, 1), padded[1:-1, :-1], padded[1:-1, 1:]),
        ((1, 0), padded[1:, 1:-1], padded[:-1, 1:-1]),
    ):
        for y, x in np.argwhere(left != right).tolist():
            ends, sides = ((x, y), (x + east, y + north)), (int(right[y, x]), int(left[y, x]))
            way = 1 if rank(sides[0]) > rank(sides[1]) else -1
            edges[ends[::way]] = sides[::way]  # type: ignore[index, assignment]
    degrees, onward = Counter(point for ends in edges for point in ends), dict(edges.keys())
    # Chains run from junction to junction. What is left is loops, each of which is begun at a corner.
    for first in sorted(edges, key=lambda ends: (degrees[ends[0]] == 2, ends)):
        if first in edges:
            chain, sides = list(first), edges.pop(first)
            while degrees[chain[-1]] == 2 and (step := (chain[-1], onward[chain[-1]])) in edges:
                del edges[step]
                chain.append(onward[chain[-1]])
            yield from ((start, end, *sides) for start, end in pairwise(_straighten(chain, slack)))


def _straighten(chain: list[Point], slack: float) -> list[Point]:
    """Douglas and Peucker's way: keep the point that strays most, and do the same on each side of it."""
    points = np.array(chain) - chain[0]
    length = np.hypot(*points[-1])
    strays = abs(points @ (points[-1, 1], -points[-1, 0])) / length if length else np.hypot(*points.T)
    if strays[worst := int(strays.argmax())] <= slack:
        return [chain[0], chain[-1]]
    return _straighten(chain[: worst + 1], slack)[:-1] + _straighten(chain[worst:], slack)
