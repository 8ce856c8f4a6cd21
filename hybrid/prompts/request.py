"""One clause of a prompt, and what is taken from its words and from the state."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from logic.engines.engine import Engine
from logic.engines.native.world import World
from logic.language.names import find_kinds, numbers_in
from logic.rules.kinds import Kind
from logic.world.materials import colour_named
from logic.world.state import WorldState
from renderer.looks.stylist import Stylist

_PLACES = {"behind": 180, "back": 180, "rear": 180, "left": 90, "right": -90, "front": 0, "ahead": 0, "before": 0}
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
        return next(iter(numbers_in(self.text)), None)

    def colour(self) -> str:
        return next(iter(self.take([word for word in self.words if colour_named(word)])), "")

    def direction(self) -> float | None:
        """In degrees from straight ahead. NaN is all round, and None wherever there is room."""
        is_all_round = self.take(_SURROUNDING)
        # In "right behind me", "right" is no direction.
        places = sorted(self.take(_PLACES), key=lambda word: word == "right")
        return _PLACES[places[0]] if places else np.nan if is_all_round else None
