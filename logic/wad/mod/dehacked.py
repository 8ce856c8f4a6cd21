"""DEHACKED patches, read into their sections. `patching.py` says what becomes of the things and frames in them."""

import re
from dataclasses import dataclass, field

from logic.wad.mod.text import Text, decoded
from logic.wad.stack import WadStack

_HEADING = re.compile(r"([a-z]+)[ \t]++(\d{1,9})\b(?:[ \t]++(\d{1,9})|[^(]*\(frame[ \t]++(\d{1,9}))?|\[(\w+)\]", re.I)
_NUMBERED = ("thing", "frame", "weapon", "pointer", "ammo", "sound", "sprite", "misc", "cheat")
_SPRITE_LETTERS = 4


@dataclass(frozen=True)
class Section:
    """Such as "Thing 12" or "[STRINGS]", with its lines. Keys are in lower case."""

    kind: str
    number: int
    source: Text
    line: int
    values: dict[str, str] = field(default_factory=dict, compare=False)


def read_patches(wads: WadStack) -> list[Section]:
    """A `Text` section that renames a sprite is given as `[SPRITES]` would have it."""
    return [
        section
        for wad, data in wads.named("DEHACKED")
        for section in _read_patch(Text(f"{wad.path}: DEHACKED", 1, decoded(data), data))
    ]


def _read_patch(source: Text) -> list[Section]:
    sections, text, at, number = [Section("head", 0, source, 1)], source.text + "\n", 0, 0
    while at < len(text):
        end = text.index("\n", at)
        line, at, number = text[at:end].strip(), end + 1, number + 1
        while line.endswith("\\") and sections[-1].kind == "strings" and at < len(text):
            end = text.index("\n", at)
            line, at, number = line[:-1] + text[at:end].strip(), end + 1, number + 1
        if line.startswith("#"):
            continue
        key, has_value, value = line.partition("=")
        heading = _HEADING.match(line)
        if has_value and not (heading and "(" in key):
            sections[-1].values[" ".join(key.lower().split())] = value.strip()
        elif heading and heading[5]:
            sections.append(Section(heading[5].lower(), 0, source, number))
        elif heading and heading[1].lower() in _NUMBERED:
            sections.append(Section(heading[1].lower(), int(heading[4] or heading[2]), source, number))
        elif heading and heading[1].lower() == "text" and heading[3]:
            middle = at + int(heading[2])
            if (end := middle + int(heading[3])) > len(text):
                raise source.error(number, "this text is longer than what is left of the patch")
            old, new = text[at:middle], text[middle:end]
            kind = "sprites" if len(old) == len(new) == _SPRITE_LETTERS else "text"
            sections.append(Section(kind, 0, source, number, {old.lower(): new}))
            at, number = end, number + text.count("\n", at, end)
    return sections
