"""Reads an instruction such as "pick up the shotgun, then find the exit" as steps."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from logic.io.errors import UserError
from logic.language.names import KEY_COLOURS, find_kinds, numbers_in, tidy
from logic.rules.kinds import Kind
from logic.world.action import TICS_PER_SECOND
from logic.world.state import AMMO, WEAPON_SLOTS

_MAX_STEPS = 20
_STRIDE, _USUAL_WALK = 32, 128  # map units
_THE = r"(?:(?:the|an?|that|this|some|any|your|another|nearest|closest|next|nearby) )*"
_GO = r"(?:go|walk|run|move|head|get|travel|navigate|proceed|make your way|take me|lead me)"
_WAYS = {"forward": 0, "forwards": 0, "ahead": 0, "straight": 0, "left": 90, "right": -90}
_WAYS |= dict.fromkeys(("back", "backward", "backwards"), 180)
_COMPASS = {"east": 0, "north": 90, "west": 180, "south": 270}
_UNITS = "degrees?|units?|steps?|paces?|seconds?|s|times?|shots?"
_AMOUNT = rf"(?: (?:by |for |about |a )*\d+(?:\.\d+)?(?: (?:of )?(?:{_UNITS}))?)?"
_FORMS = {
    "exit": rf"(?:(?:find|reach|use|take|{_GO}(?: over)? (?:to|for)) {_THE})?(?:exit|way out)(?: the (?:level|map))?"
    r"|(?:finish|complete|leave|escape|beat|get out of)(?: (?:the|this) (?:level|map)| here)?|get out",
    "turn": rf"(?:turn|rotate|spin|look|face)(?: yourself)?{_AMOUNT}(?: to)?(?: (?:the|your))?"
    rf"(?: (?:left|right|around|round|back|behind you|other way|{'|'.join(_COMPASS)}))?{_AMOUNT}|about (?:face|turn)",
    "walk": rf"(?:{_GO}|step|strafe|sidestep|take){_AMOUNT}(?: to)?(?: (?:the|your))?"
    rf"(?: (?:{'|'.join(_WAYS)}))+{_AMOUNT}|back (?:up|off){_AMOUNT}",
    "wait": rf"(?:wait|pause|stand still|stay|hold still)(?: here)?{_AMOUNT}",
    "fire": rf"(?:fire|shoot)(?: {_THE}(?:gun|weapon|shot))?{_AMOUNT}",
    "open": rf"(?:open|unlock|open up) {_THE}(?:locked )?(?:(?:{'|'.join(KEY_COLOURS)}) )?"
    r"(?:locked |key )?(?:door|gate)",
    "press": rf"(?:press|push|flip|hit|use|activate|throw) {_THE}(?:switch|button|lever)",
    "wield": rf"(?:switch to|change to|select|equip|wield|draw|take out|pull out|use|ready) {_THE}(?P<what>.+)",
    "face": rf"(?:face|look at|turn to|turn towards?|aim at) {_THE}(?P<what>.+)",
    "kill": rf"(?:kill|shoot|attack|destroy|fight|slay|hunt|hunt down|blow up|take down|defeat) "
    rf"(?:\d+ )?{_THE}(?P<what>.+)",
    "go": rf"(?:{_GO}(?: over| up)? (?:to|towards?|near)|approach|reach|stand (?:by|next to|near)) {_THE}(?P<what>.+)",
    "take": rf"(?:pick up|pickup|get|grab|take|collect|fetch|find|retrieve) (?:\d+ )?{_THE}(?P<what>.+)",
}
_HINT = 'Try "open the blue door", "turn around" or "pick up the shotgun, then find the exit".'


@dataclass(frozen=True)
class Step:
    """One clause of an instruction: a verb, the words as typed, and their parsed arguments."""

    verb: str
    said: str
    amount: float = 1  # degrees, map units, tics or times
    way: float | None = None  # degrees: for a walk from straight ahead, and for a turn from east
    kinds: tuple[str, ...] = ()
    colour: str = ""


def read_instruction(text: str, kinds: Mapping[str, Kind]) -> list[Step]:
    tidied = re.sub(
        r"\b(?:please|(?:can|could|would|will) you|now|first|finally|for me)\b", "", tidy(text, "An instruction")
    )
    clauses = [" ".join(each.split()) for each in re.split(r",|\b(?:and|then|after that|afterwards)\b", tidied)]
    clauses = [each for each in clauses if each not in ("", "go")]
    if not 0 < len(clauses) <= _MAX_STEPS:
        raise UserError(f"An instruction has from 1 to {_MAX_STEPS} steps. {_HINT}")
    steps: list[Step] = []
    for clause in clauses:
        # "Get the shotgun and the armour" says its verb once.
        again = f"{steps[-1].verb.replace('go', 'go to')} {clause}" if steps else ""
        if not (step := _read(clause, kinds) or _read(again, kinds)):
            raise UserError(f'"{clause}" is not something that the agent can do. {_HINT}')
        steps.append(step)
    return steps


def _read(clause: str, kinds: Mapping[str, Kind]) -> Step | None:
    for verb, form in _FORMS.items():
        if not (found := re.fullmatch(form, clause)):
            continue
        if "what" not in found.groupdict():
            if step := _plain_step(verb, clause):
                return step
        elif named := _kinds_for(verb, found["what"], kinds):
            count = numbers_in(clause[: found.start("what")]) or [1]
            return Step(verb, clause, _limited(count[0], 50, clause), kinds=named)
        elif verb == "take" and (named := _kinds_for("go", found["what"], kinds)) and clause.startswith("find"):
            return Step("go", clause, kinds=named)
    return None


def _plain_step(verb: str, clause: str) -> Step | None:
    words, number = clause.split(), next(iter(numbers_in(clause)), None)
    way = next((_WAYS[word] for word in reversed(words) if word in _WAYS), None)
    match verb:
        case "turn" if point := set(words) & set(_COMPASS):
            return Step(verb, clause, way=_COMPASS[point.pop()])
        case "turn" if len(words) > 1:
            degrees = _limited(number, 3600, clause) if number is not None else 90 if way in (90, -90) else 180
            return Step(verb, clause, -degrees if way == -90 else degrees)
        case "turn":
            return None
        case "walk":
            far = _USUAL_WALK if number is None else number * (1 if "unit" in clause else _STRIDE)
            return Step(verb, clause, _limited(far, 8192, clause), way)
        case "wait":
            return Step(verb, clause, _limited(number or 1, 600, clause) * TICS_PER_SECOND)
    colour = next((word for word in words if word in KEY_COLOURS), "")
    return Step(verb, clause, _limited(number or 1, 100, clause), colour=colour)


def _limited(number: float, most: int, clause: str) -> float:
    if not 0 < number <= most:
        raise UserError(f'"{clause}" asks for {number:g}, and it must be above 0 and at most {most:,}.')
    return number


def _kinds_for(verb: str, what: str, kinds: Mapping[str, Kind]) -> tuple[str, ...]:
    """Returns the kinds that the words name and that the verb applies to."""
    gifts = {name: kind.gives for name, kind in kinds.items() if kind.gives}
    groups = {
        "monsters?|enemy|enemies": [name for name, kind in kinds.items() if kind.monster],
        "keys?|keycards?": [name for name, gift in gifts.items() if gift.key],
        "weapons?|guns?": [name for name, gift in gifts.items() if gift.weapon],
        "armor": [name for name, gift in gifts.items() if gift.armor_class],
        "health": [name for name, gift in gifts.items() if gift.health],
        "ammo": [name for name, gift in gifts.items() if gift.ammo and not gift.weapon],
        "items?": list(gifts),
        **{f"{hue} key": [f"{hue}card", f"{hue}skull"] for hue in KEY_COLOURS},
        **{ammo: [n for n, gift in gifts.items() if set(gift.ammo) == {ammo} and not gift.weapon] for ammo in AMMO},
    }
    if verb == "wield" and what in ("fist", "fists"):
        return ("fist",)
    named = next((own for form, own in groups.items() if re.fullmatch(form, what)), None)
    named = named or [name for name, found in find_kinds(what, kinds) if found[0] == what]
    weapons = {*WEAPON_SLOTS, *(name for name, kind in kinds.items() if kind.gives and kind.gives.weapon == name)}
    fits = {"take": gifts.__contains__, "kill": lambda name: kinds[name].shootable, "wield": weapons.__contains__}
    return tuple(filter(fits.get(verb, bool), named))
