"""Finds free floor for things."""

import math
from random import Random

import numpy as np
from scipy import ndimage

from logic.generate.blueprint import ALL_SKILLS, CELL, VOID, Thing
from logic.generate.layout import Layout
from logic.rules.loader import RulesFile, load_rules

Place = tuple[int, int]  # x and y of a corner of cells
_WAY_PAST = 3  # cells beside an obstacle


class Placer:
    """Places things on the free cells of a layout, and keeps track of which those are."""

    def __init__(self, layout: Layout, random: Random) -> None:
        self.rules, self._layout, self._random = load_rules(RulesFile()), layout, random
        cells = layout.blueprint.cells
        self._boxes = ndimage.find_objects(cells)
        # A straightened wall can cut into the cell beside it.
        self._free = np.where(ndimage.minimum_filter(cells, 3) == VOID, VOID, cells)

    def find(self, room: int, clearance: int, taken: int, away_from: Place | None = None) -> Place | None:
        """A place with so many free cells all round. The nearest `taken` of them are then no longer free."""
        found = []
        for label in (room, *self._layout.platforms.get(room, ())):
            if box := self._boxes[label - 1]:
                fits = ndimage.minimum_filter(self._free[box] == label, 2 * clearance, mode="constant")
                found.append(np.argwhere(fits)[:, ::-1] + (box[1].start, box[0].start))
        if not len(places := np.concatenate(found)):
            return None
        index = np.hypot(*(places - away_from).T).argmax() if away_from else self._random.randrange(len(places))
        x, y = places[index].tolist()
        self.reserve((x, y), taken)
        return x, y

    def reserve(self, place: Place, reach: int) -> None:
        x, y = place
        self._free[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach] = VOID

    def put(self, name: str, rooms: list[int], skills: range = ALL_SKILLS) -> int | None:
        """Places a thing in the first of `rooms` that has space, and returns that room."""
        kind = self.rules.actors[name]
        own = math.ceil((kind.radius + 1) / CELL) if kind.solid else 1
        clearance = own + (_WAY_PAST - 1) * (kind.solid and not kind.monster)
        for room in rooms:
            if place := self.find(room, clearance, own):
                angle, waits = 45 * self._random.randrange(8), kind.monster and self._random.random() < 0.5
                thing = Thing(kind.number or 0, place[0] * CELL, place[1] * CELL, angle, skills, waits)
                self._layout.blueprint.things.append(thing)
                return room
        return None
