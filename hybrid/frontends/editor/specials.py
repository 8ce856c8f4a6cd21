"""The line specials that the rules know, and what setting one does to the rest of the line."""

import re

from hybrid.frontends.editor.draft import Draft
from logic.rules.schema import Rules
from logic.wad.mapfile.changes import ACTIVATIONS, ARGUMENTS, Address

ACTIVATION_NAMES = dict(zip(ACTIVATIONS, ("walk", "use", "monster walk", "shot", "push", "missile"), strict=True))
_USUAL_ARGUMENTS = {"speed": 16, "return_speed": 16, "wait": 150, "crush": 10}  # those of Doom's doors and crushers


def known_specials(draft: Draft, rules: Rules) -> dict[int, str]:
    """Each number in the map's own numbering, with a few words on what it does."""
    if draft.level.doom_numbering:
        names = {
            number: f"{each.does}, by {each.by}{', repeats' * each.repeats}{f', {each.lock} key' * bool(each.lock)}"
            for number, each in rules.lines.items()
        }
    else:
        names = {
            number: re.sub("(?<=[a-z])(?=[A-Z])", " ", each.name) for number, each in rules.encodings.actions.items()
        }
    return {0: "nothing"} | {number: names[number].replace("_", " ").lower() for number in sorted(names)}


def argument_names(rules: Rules, special: int) -> dict[str, str]:
    """By field, what each argument of a Hexen special means."""
    action = rules.encodings.actions.get(special)
    if special and not action:
        return {field: field for field in ARGUMENTS}
    return dict(zip(ARGUMENTS, action.arguments if action else ["tag"], strict=False))


def with_special(draft: Draft, rules: Rules, line: int, special: float) -> Draft:
    """A Hexen special does nothing without an activation and a speed, so it is given those that the line lacks."""

    def at(field: str) -> Address:
        return Address("lines", line, field)

    old, changed = draft.value(at("special")), draft.with_value(at("special"), special)
    new = changed.value(at("special"))
    if draft.level.doom_numbering or new in (0, old):
        return changed
    activation, is_wall = draft.value(at("activation")), draft.level.lines["back"][line] < 0
    if not old and (not activation or (is_wall and activation == "playercross")):
        changed = changed.with_value(at("activation"), "playeruse" if is_wall else "playercross")
    if new in rules.encodings.actions:
        kept = {name: draft.value(at(field)) for field, name in argument_names(rules, old).items()}
        names = argument_names(rules, new)
        for field in ARGUMENTS:
            name = names.get(field, "")
            changed = changed.with_value(at(field), kept.get(name) or _USUAL_ARGUMENTS.get(name, 0))
    return changed
