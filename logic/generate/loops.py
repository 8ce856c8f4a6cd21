"""Adds passages between rooms that are already joined by a longer way."""

from dataclasses import replace
from itertools import combinations
from random import Random

import numpy as np

from logic.generate.blueprint import Blueprint
from logic.generate.brief import Brief, fit_passage
from logic.generate.passages import BENDING_WIDTH, Fittings, Passage
from logic.generate.rooms import WAYS, Room, opposite
from logic.generate.spec import LevelSpec
from logic.generate.themes import Theme

_LONGEST, _TRIES = 64, 12  # cells; pairs of ports for each way


def distances_from(start: Room) -> dict[Room, int]:
    """The passages between a room and each of the others."""
    found, queue = {start: 0}, [start]
    for room in queue:
        for other in room.neighbours:
            if other not in found:
                found[other] = found[room] + 1
                queue.append(other)
    return found


def add_loops(
    blueprint: Blueprint, brief: Brief, keys: dict[str, Room], spec: LevelSpec, theme: Theme, random: Random
) -> int:
    """Returns how many there was space for. The last room keeps its one way in, unless that leaves too few."""
    rooms, made = brief.rooms if len(brief.rooms) < 7 else brief.rooms[:-1], 0
    used = set[str | None]()  # a colour has one second door at most, and not near its key
    pairs = sorted(
        combinations(rooms, 2),
        key=lambda pair: np.hypot(*(pair[0].middle - pair[1].middle)) + 30 * (pair[1].zone - pair[0].zone),
    )
    for one, other in pairs[: 6 * len(rooms)]:
        if made == brief.loops:
            break
        fittings = replace(fit_passage(spec, theme, random), rise=other.area.floor - one.area.floor)
        if other.zone != one.zone:  # it takes the key of the later zone, so it opens no way too soon
            fittings = replace(fittings, lock=brief.colours[other.zone - 1])
        key = keys.get(fittings.lock or "")
        if other in one.neighbours or (key and (fittings.lock in used or key in (one, *one.neighbours))):
            continue
        choices = [fittings] * (spec.has_stairs is not False or not fittings.rise)
        choices += [replace(fittings, has_lift=True)] * (spec.lifts is None and abs(fittings.rise) >= 64)
        if fittings.width < BENDING_WIDTH and not spec.passage_width and not spec.is_maze:
            choices += [replace(each, width=BENDING_WIDTH) for each in choices]
        if passage := next(filter(None, (_find(blueprint, one, other, each) for each in choices)), None):
            passage.dig(blueprint, one, other, theme)
            made += 1
            used.add(fittings.lock)
    return made


def _find(blueprint: Blueprint, one: Room, other: Room, fittings: Fittings) -> Passage | None:
    for way in WAYS:
        exits, entries = one.ports(way, fittings.width), other.ports(opposite(way), fittings.width)
        options = [
            Passage(way, port, length, fittings, entry[1] - port[1])
            for port in exits
            for entry in entries
            if fittings.least_length <= (length := 1 - entry[0] - port[0]) <= _LONGEST
            and abs(entry[1] - port[1]) <= fittings.most_drift(length)
        ]
        options.sort(key=lambda each: abs(each.drift))
        for passage in options[:: len(options) // _TRIES + 1]:
            if passage.is_clear(blueprint, one, other):
                return passage
    return None
