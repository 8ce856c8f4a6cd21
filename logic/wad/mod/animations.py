"""Which walls and flats animate, and what a switch turns into, as ANIMATED, SWITCHES and ANIMDEFS say."""

import struct
from dataclasses import dataclass, field

from logic.wad.mod.text import Text, Words, as_number, builtin_file, builtin_texts
from logic.wad.pictures import Namespace
from logic.wad.stack import WadStack, lump_name, typed_name

_NAMESPACES: dict[str, Namespace] = {"flat": "flat", "texture": "wall"}
_GAMES = ("doom", "heretic", "hexen", "strife", "any")
_END_OF_ANIMATED = 255
_HARMLESS = ("allowdecals",)


@dataclass
class Animation:
    """A `range` runs through all pictures up to its one frame, and animates each. Otherwise only `first` animates."""

    namespace: Namespace
    first: str
    frames: list[tuple[str | int, int]] = field(default_factory=list)  # a name or a place from `first` on; tics
    is_range: bool = False
    oscillates: bool = False


@dataclass
class Animations:
    cycles: list[Animation] = field(default_factory=list)  # later ones win
    switches: dict[str, str] = field(default_factory=dict)  # what each shows once it has been pressed


def read_animations(wads: WadStack, texts: list[Text], unread: set[str]) -> Animations:
    """`texts` are the ANIMDEFS. It adds the keywords that it does not follow to `unread`."""
    found, table = Animations(), wads.lumps.get("ANIMATED") or builtin_file("animated.lmp") or b""
    for kind, last, first, tics in struct.iter_unpack("<B9s9si", table[: len(table) // 23 * 23]):
        if kind == _END_OF_ANIMATED:
            break
        frames: list[tuple[str | int, int]] = [(lump_name(last), max(tics, 1))]
        found.cycles.append(Animation("wall" if kind & 1 else "flat", lump_name(first), frames, is_range=True))
    for text in builtin_texts("animdefs.txt"):
        _read_animdefs(Words(text), found, set())
    for text in texts:
        _read_animdefs(Words(text), found, unread)
    table = wads.lumps.get("SWITCHES", b"")
    for one, other, game in struct.iter_unpack("<9s9sh", table[: len(table) // 20 * 20]):
        if not game:
            break
        found.switches |= {lump_name(one): lump_name(other), lump_name(other): lump_name(one)}
    return found


def _read_animdefs(words: Words, found: Animations, unread: set[str]) -> None:
    while words:
        if (key := words.key()) in _NAMESPACES:
            words.accept("optional")
            found.cycles.append(_read_cycle(words, Animation(_NAMESPACES[key], words.name())))
        elif key == "switch":
            _read_switch(words, found.switches)
        else:
            unread.update({key} - {*_HARMLESS, "pic", "opensound", "closesound"})  # the last three follow another key
            words.rest_of_line()


def _read_cycle(words: Words, cycle: Animation) -> Animation:
    while True:
        if words.next in ("pic", "range"):
            cycle.is_range, frame = words.key() == "range", words.take("a picture")
            place = as_number(frame)
            cycle.frames.append((typed_name(frame) if place is None else int(place) - 1, _tics(words)))
        elif words.accept("oscillate"):
            cycle.oscillates = True
        elif not words.accept(*_HARMLESS):
            return cycle


def _read_switch(words: Words, switches: dict[str, str]) -> None:
    """A switch that runs through several pictures is shown at its last."""
    if words.accept(*_GAMES) and as_number(words.next) is not None:
        words.number()
    name, ends = words.name(), dict[str, str]()
    words.accept("quest")
    while words.next in ("on", "off"):
        side = words.key()
        while words.next in ("pic", "sound"):
            if words.key() == "sound":
                words.take("a sound")
            else:
                ends[side] = words.name()
                _tics(words)
    if "on" in ends:
        switches |= {ends["on"]: ends.get("off", name), name: ends["on"]}


def _tics(words: Words) -> int:
    """A time that is drawn at random is taken at its mean, so that a state always gives the same picture."""
    if words.accept("rand"):
        return max(int(words.number() + words.number()) // 2, 1)
    if not words.accept("tics"):
        raise words.error('expected "tics" or "rand"')
    return max(int(words.number()), 1)
