"""Scripts for the specials that carry their own figures: a sample of Boom's generalised ones, and all Hexen actions."""

from collections.abc import Iterator
from math import prod
from random import Random

from logic.rules.encodings import Keys
from logic.rules.loader import RulesFile, load_rules
from training.evaluation.rules.arenas import special
from training.evaluation.rules.scripts import PAD_ID, TAG, Script, machine

_OF_EACH_RANGE = 12
_USUAL = {"speed": 16, "return_speed": 8, "wait": 50, "eighths_of_a_second": 12, "height": 20, "eights": 3, "rise": 12}
_USUAL |= {"height_from_128": 136, "crush": 10, "level": 100, "lock": 129, "to_id": PAD_ID, "tag": TAG}
_FLAGS = {"use": "playeruse", "walk": "playercross", "shot": "impact"}


def generalised() -> Iterator[Script]:
    encodings, random = load_rules(RulesFile()).encodings, Random(0)
    for name, each in encodings.generalised.items():
        count = prod(len(encodings.fields[field]) for field in each.fields)
        for number in sorted(random.sample(range(each.first, each.first + count), _OF_EACH_RANGE)):
            keys = encodings.of_boom(number)
            if keys and not _starts_at_random(keys):
                behind = keys.get("behind", False)
                fields = special(number, 0 if behind else TAG)
                yield machine(f"Boom {name} {number:#x}", fields, keys["by"], behind, _is_shut(keys))


def actions() -> Iterator[Script]:
    encodings, random = load_rules(RulesFile()).encodings, Random(0)
    for number, action in encodings.actions.items():
        choices = [encodings.arguments[name].choices for name in action.arguments]
        for _ in range(6 if any(choices) else 1):
            values = [
                _USUAL.get(name, random.randrange(prod(len(encodings.fields[field]) for field in fields)))
                for name, fields in zip(action.arguments, choices, strict=True)
            ]
            keys, by = encodings.of_hexen(number, values), random.choice(list(_FLAGS))
            if not keys or keys["type"] == "nothing" or _starts_at_random(keys) or action.name == "Teleport_NewMap":
                continue
            if behind := action.name.startswith("Door") and by == "use":
                values[0] = 0
            line = {"special": number, _FLAGS[by]: True, **{f"arg{n}": value for n, value in enumerate(values)}}
            name = f"{action.name}({', '.join(map(str, values))}) by {by}"
            yield machine(name, line, by, behind, _is_shut(keys), "zdoom")


def _starts_at_random(keys: Keys) -> bool:
    return keys["type"] == "floor" and keys.get("loops", False)


def _is_shut(keys: Keys) -> bool:
    return keys.get("path", [""])[0] == "lowest_ceiling - 4"
