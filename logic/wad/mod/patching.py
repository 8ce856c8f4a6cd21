"""Applies DEHACKED to the kinds and their frames. ViZDoom's dehsupp.txt says what its numbers mean."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from logic.wad.mod.actors import HIDDEN, Definitions, Kind, Step
from logic.wad.mod.dehacked import Section
from logic.wad.mod.text import as_number, builtin_texts
from logic.wad.stack import typed_name

_THING_LABELS = {
    "initial frame": "spawn",
    "first moving frame": "see",
    "injury frame": "pain",
    "close attack frame": "melee",
    "far attack frame": "missile",
    "death frame": "death",
    "exploding frame": "xdeath",
    "respawn frame": "raise",
}
# DeHackEd has the first two the wrong way round.
_WEAPON_LABELS = {
    "deselect frame": "select",
    "select frame": "deselect",
    "bobbing frame": "ready",
    "shooting frame": "fire",
    "firing frame": "flash",
}
_FRAME_KEYS = ("sprite number", "sprite subnumber", "duration", "next frame")
_FLAG_BITS = {"special": 0, "shootable": 2, "missile": 16, "shadow": 18, "countkill": 22, "translucent": 31}
_FLAG_BITS |= {"translation1": 26, "translation": 26, "translation2": 27}
_BRIGHT, _LAST_LETTER, _BOOM_ALPHA = 0x8000, 28, "0.66"

Lookup = Callable[[str], Kind]


def apply_patches(found: Definitions, kind_named: Lookup, sections: Sequence[Section]) -> None:
    """It follows only what changes an actor's look, or what the player holds. ViZDoom runs the rest."""
    unpatched = {name: dict(kind.labels) for name, kind in found.kinds.items()}

    def step_of(frame: int) -> int:
        """As under ViZDoom, a frame that does not exist is nothing."""
        if not 0 < frame <= len(_frames()):
            return HIDDEN
        name, label, offset = _frames()[frame - 1]
        start = (unpatched.get(name) or kind_named(name).labels).get(label, HIDDEN)
        return min(start + offset, len(found.steps) - 1) if start else HIDDEN

    for section in sections:
        _apply(found, kind_named, step_of, section)
    renames = (pair for section in sections if section.kind == "sprites" for pair in section.values.items())
    names = {old.upper(): typed_name(new) for old, new in renames if len(new) == 4}
    for step in found.steps if names else ():
        step.sprite = names.get(step.sprite[:4], step.sprite[:4]) + step.sprite[4:]


def _apply(found: Definitions, kind_named: Lookup, step_of: Callable[[int], int], section: Section) -> None:
    def number(key: str) -> int:
        digits = re.match(r"[+-]?\d{1,10}", section.values[key])
        if not digits:
            raise section.source.error(section.line, f"its {key} is {section.values[key]!r:.40}, not a number")
        return int(digits[0])

    values = section.values
    if section.kind == "frame" and (step := step_of(section.number)):
        _patch_frame(found.steps[step], {key: number(key) for key in _FRAME_KEYS if key in values}, step_of)
    elif section.kind in ("thing", "weapon"):
        is_thing = section.kind == "thing"
        if name := _entry("InfoNames" if is_thing else "WeaponNames", section.number - is_thing):
            kind, labels = kind_named(name), _THING_LABELS if is_thing else _WEAPON_LABELS
            kind.labels |= {label: step_of(number(key)) for key, label in labels.items() if key in values}
            if is_thing:
                _patch_looks(kind, values)
            elif "ammo type" in values:
                kind.properties["weapon.ammotype"] = _entry("AmmoNames", number("ammo type")).replace("null", "")
    elif section.kind == "codeptr":
        for key, action in values.items():
            if (frame := re.fullmatch(r"frame (\d{1,9})", key)) and (step := step_of(int(frame[1]))):
                found.steps[step].action = "a_" + action.lower().removeprefix("a_")


def _patch_frame(step: Step, numbers: dict[str, int], step_of: Callable[[int], int]) -> None:
    sprite, letter = step.sprite[:4], step.sprite[4:] or "A"
    if "sprite number" in numbers:
        sprite = _entry("OrgSprNames", numbers["sprite number"]).upper() or sprite
    if "sprite subnumber" in numbers:
        letter = chr(ord("A") + min(numbers["sprite subnumber"] & 0x3F, _LAST_LETTER))
        step.bright = bool(numbers["sprite subnumber"] & _BRIGHT)
    step.sprite = sprite + letter if sprite not in ("", "TNT1") else ""
    step.tics = min(max(numbers.get("duration", step.tics), -1), 32767)
    step.next = step_of(numbers["next frame"]) if "next frame" in numbers else step.next


def _patch_looks(kind: Kind, values: dict[str, str]) -> None:
    properties = kind.properties
    if "bits" in values:
        bits = 0
        for word in re.split(r"[\s,+|]+", values["bits"].lower()):
            bits |= int(word) if re.fullmatch(r"-?\d{1,10}", word) else 1 << _FLAG_BITS.get(word, 32)
        flags = {name for name, bit in _FLAG_BITS.items() if bits >> bit & 1}
        for flag in ("shootable", "missile", "countkill"):
            properties.pop(flag, None)
        properties |= dict.fromkeys(flags & {"shootable", "missile", "countkill"}, "")
        kind.translation = (str((bits >> 26 & 3) - 1),) if bits >> 26 & 3 else ()
        if "shadow" in flags or properties.get("renderstyle") == "optfuzzy":
            properties["renderstyle"] = "optfuzzy" if "shadow" in flags else "normal"
        if "translucent" in flags:
            properties["renderstyle"], properties["alpha"], kind.has_own_alpha = "translucent", _BOOM_ALPHA, True
    if "scale" in values:
        properties["xscale"] = properties["yscale"] = values["scale"]
    if "alpha" in values or "translucency" in values:
        alpha = values.get("alpha") or f"{(as_number(values.get('translucency', '')) or 0) / 65536:.3f}"
        properties["renderstyle"], properties["alpha"], kind.has_own_alpha = "translucent", alpha, True
    if "render style" in values:
        properties["renderstyle"], kind.has_own_alpha = values["render style"].lower().removeprefix("style_"), True


@cache
def _table(name: str) -> list[str]:
    listed = re.search(rf"\b{name}\s*\{{([^}}]*)", builtin_texts("dehsupp.txt")[0].text)
    return re.findall(r"\w+", listed[1].lower()) if listed else []


def _entry(table: str, index: int) -> str:
    return _table(table)[index] if 0 <= index < len(_table(table)) else ""


@cache
def _frames() -> list[tuple[str, str, int]]:
    """For each frame from 1 on: its class, a label, and how far after the label it is."""
    words = _table("StateMap")
    runs = zip(words[::3], words[1::3], words[2::3], strict=True)
    return [(name, label, offset) for name, label, count in runs for offset in range(int(count))]
