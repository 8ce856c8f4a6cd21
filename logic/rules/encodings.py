"""Line specials that carry their own parameters: Boom's generalised numbers, and Hexen's actions with arguments."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from logic.io.strict import Name, StrictModel, parse
from logic.rules import figures as f
from logic.rules.machinery import Effect, LineSpecial

Keys = dict[str, Any]  # of an effect and of a line special, mixed; `up` and `down` are paths, of which `way` picks one
Choices = Annotated[list[Keys], Field(min_length=1)]
_LEVEL_KEYS = {"height", "up", "down"}


class Generalised(StrictModel):
    """A range of numbers. From the lowest bit up, each field picks one of its choices, and later keys win."""

    first: Annotated[int, Field(ge=0)]
    fields: list[Name]
    keys: Keys = {}


class Argument(StrictModel):
    """A number that gives `key` its value, or picks from `choices`."""

    key: Name = ""
    zero: float = 0
    unit: float = 1
    least: float = 0
    most: float = 32767
    choices: list[Name] = []


class Action(StrictModel):
    """A Hexen action: the keys of its effect, and what its arguments set."""

    name: Annotated[str, Field(max_length=80)]
    arguments: Annotated[list[Name], Field(max_length=5)] = []
    keys: Keys = {}


class Encodings(StrictModel):
    """The tables that turn Boom's and Hexen's special numbers into effects."""

    fields: dict[str, Choices]
    generalised: dict[str, Generalised]
    arguments: dict[str, Argument]
    actions: dict[f.Index, Action]
    locks: dict[f.Index, Name]

    def of_boom(self, number: int) -> Keys | None:
        for each in self.generalised.values():
            keys, rest = self._pick(each.fields, number - each.first)
            if not rest:
                return each.keys | keys
        return None

    def of_hexen(self, number: int, values: Sequence[int]) -> Keys | None:
        if number not in self.actions:
            return None
        keys = dict(self.actions[number].keys)
        for name, value in zip(self.actions[number].arguments, values, strict=False):
            argument = self.arguments[name]
            keys |= self._pick(argument.choices, value)[0]
            if argument.key == "lock":
                keys["lock"] = self.lock(value)
            elif argument.key:
                figure = min(max((value - argument.zero) * argument.unit, argument.least), argument.most)
                keys[argument.key] = figure if argument.key.endswith("speed") else int(figure)
        return keys

    def lock(self, number: int) -> str:
        """As in ZDoom, any key opens a lock that is not known."""
        return self.locks.get(number, "any") if number else ""

    def _pick(self, fields: Sequence[str], number: int) -> tuple[Keys, int]:
        keys: Keys = {}
        for name in fields:
            number, choice = divmod(number, len(self.fields[name]))
            keys |= self.fields[name][choice]
        return keys, number


def split_keys(name: str, keys: Mapping[str, Any]) -> tuple[LineSpecial, Effect]:
    """Splits keys into a line special and the effect, called `name`, that it does."""
    line = {key: value for key, value in keys.items() if key in LineSpecial.model_fields}
    effect = {key: value for key, value in keys.items() if key not in line and key not in _LEVEL_KEYS}
    if (path := keys.get(str(keys.get("way"))) or effect.get("path")) and isinstance(path, list):
        height = int(keys.get("height", 0))
        signed = {"+": f"{height:+}", "-": f"{-height:+}"}
        effect["path"] = [re.sub(r"([+-]) *height", lambda match: signed[match[1]], str(each)) for each in path]
    return parse(LineSpecial, line | {"does": name}, "it"), parse(Effect, effect, "it")
