"""One clause of a prompt, and what is taken from its words and from the state."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from logic.engines.engine import Engine
from logic.engines.native.world import World
from logic.language.names import find_kinds, numbers_in
from logic.rules.kinds import Kind
from logic.world.action import TICS_PER_SECOND
from logic.world.materials import colour_named
from logic.world.state import WorldState
from renderer.looks.stylist import Stylist

_PLACES = {"behind": 180, "back": 180, "rear": 180, "left": 90, "right": -90, "front": 0, "ahead": 0, "before": 0}
_MULTIPLES = {"double": 2.0, "triple": 3.0, "quadruple": 4.0, "quad": 4.0, "half": 0.5, "halve": 0.5, "quarter": 0.25}
_FACTOR = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?) (x|times|percent|as|the|my|their|its)\b|\bx (\d+(?:\.\d+)?)\b")
_SURROUNDING = {"around", "surround", "surrounding", "circle", "ring", "encircle"}


@dataclass(frozen=True)
class Scene:
    """What a prompt is read against: the running world, and the model that matches words and pictures to looks."""

    engine: Engine
    stylist: Stylist


@dataclass
class Request:
    """One clause of a prompt, which keeps track of the words that have been given a meaning."""

    scene: Scene
    text: str  # tidied
    used: set[str] = field(default_factory=set)
    spent: list[float] = field(default_factory=list)  # the numbers that have been given a meaning

    def part(self, text: str) -> "Request":
        """Some of its words. What is used of them is used of the whole."""
        return Request(self.scene, text, self.used, self.spent)

    @property
    def numbers(self) -> list[float]:
        """Without the one in the BFG's name."""
        return numbers_in(self.text.replace("bfg 9000", "bfg"))

    @property
    def unspent(self) -> list[float]:
        """A 1 is seldom a number, as in "the nearest one" and "at once"."""
        return [each for each in Counter(self.numbers) - Counter(self.spent) if each != 1]

    @property
    def state(self) -> WorldState:
        return self.scene.engine.state

    @property
    def world(self) -> World:
        return self.scene.engine.editable_world()

    @property
    def kinds(self) -> dict[str, Kind]:
        return self.scene.engine.rules.actors

    @property
    def words(self) -> list[str]:
        """The words without the names of things, so that a blue key is not also a colour."""
        return self.skeleton("").split()

    def skeleton(self, stand_in: str | None = None) -> str:
        """The text with "monster", "item" or "object" for each name, so that it can be compared with the examples."""
        text, kinds = self.text, self.kinds
        for name, found in reversed(find_kinds(text, kinds)):
            sort = "monster" if kinds[name].monster else "item" if kinds[name].gives else "object"
            text = text[: found.start()] + (sort if stand_in is None else stand_in) + text[found.end() :]
        return " ".join(re.sub(r"(?<![\w#])-?\d+(\.\d+)?\b", "5", text).replace(",", " ").split())

    def named(self) -> list[tuple[str, re.Match[str]]]:
        self.used |= {"monster", "item", "object"}
        return find_kinds(self.text, self.kinds)

    def take(self, words: Collection[str]) -> list[str]:
        found = [word for word in self.words if word in words]
        self.used.update(found)
        return found

    def number(self) -> float | None:
        self.used.add("5")
        number = next(iter(Counter(self.numbers) - Counter(self.spent)), next(iter(self.numbers), None))
        self.spent += [] if number is None else [number]
        return number

    def factor(self) -> float | None:
        """As in "twice as fast", "3 x the size", "50 percent more" and "half"."""
        if found := _FACTOR.search(self.text):
            self.used |= {"5", "x", "times", "percent"}
            self.spent.append(number := float(found[1] or found[3]))
            if found[2] == "percent":
                way = 1 if re.match(r" (?:\w+er|more)\b", self.text[found.end() :]) else 0
                return way + number / 100 if number > 0 else None
            return number if number > 0 else None
        return next((_MULTIPLES[word] for word in self.take(_MULTIPLES)), None)

    def tics(self) -> int | None:
        """As in "for 30 seconds"."""
        if not (found := re.search(r"\b(\d+|an?) (s|secs?|seconds?|mins?|minutes?)\b", self.text)):
            return None
        self.used |= {"5", found[2]}
        self.spent.append(count := float(found[1]) if found[1].isdecimal() else 1)
        return round(count * TICS_PER_SECOND * (60 if found[2].startswith("m") else 1))

    def colour(self) -> str:
        return next(iter(self.take([word for word in self.words if colour_named(word)])), "")

    def direction(self) -> float | None:
        """In degrees from straight ahead. NaN is all round, and None wherever there is room."""
        is_all_round, places = self.take(_SURROUNDING), [word for word in self.words if word in _PLACES]
        if re.search(r"\bright (?:here|now|away|next|at|beside|by|there|on top|in|behind|before|ahead)\b", self.text):
            places.remove("right")  # which is then no direction
        ways = {_PLACES[word] for word in places}
        if len(ways) > 1 or not places:  # the words of two directions stay unexplained
            return np.nan if is_all_round else None
        self.take(places)
        return ways.pop()
