"""One clause of a prompt, and what is taken from its words and from the state."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from hybrid.game import engines
from logic.engines.native.world import World
from logic.language.names import find_kinds, numbers_in
from logic.rules.kinds import Kind
from logic.world.materials import colour_named

if TYPE_CHECKING:
    from hybrid.game.game import Game

_PLACES = {"behind": 180, "back": 180, "rear": 180, "left": 90, "right": -90, "front": 0, "ahead": 0, "before": 0}
_SURROUNDING = {"around", "surround", "surrounding", "circle", "ring", "encircle"}


@dataclass
class Request:
    game: "Game"
    text: str  # tidied
    used: set[str] = field(default_factory=set)  # the words that have been given a meaning

    @property
    def world(self) -> World:
        return engines.editable(self.game.engine).world

    @property
    def kinds(self) -> dict[str, Kind]:
        return engines.rules_of(self.game.engine).actors

    @property
    def words(self) -> list[str]:
        """Without the names of things, so that a blue key is not also a colour."""
        return self.skeleton("").split()

    def skeleton(self, stand_in: str | None = None) -> str:
        """With "monster", "item" or "object" for each name, so that it can be compared with the examples."""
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
