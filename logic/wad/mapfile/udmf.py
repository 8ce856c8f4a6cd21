"""Maps in UDMF: text, in which only the values that changed are replaced."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from logic.wad.mapfile.blocks import DOOM_NAMESPACES
from logic.wad.mapfile.changes import ACTIVATIONS, EVERY_SKILL, Address, Changes, Lumps, MapThing

_TOKEN = re.compile(rb'//[^\n]*|/\*.*?\*/|("(?:[^"\\]|\\.)*"|[\w.+-]+|[{}=;])', re.DOTALL)
_BLOCKS = {"sectors": "sector", "sides": "sidedef", "lines": "linedef"}
_KEYS = {
    "floor": "heightfloor",
    "ceiling": "heightceiling",
    "light": "lightlevel",
    "floor_flat": "texturefloor",
    "ceiling_flat": "textureceiling",
    "upper": "texturetop",
    "lower": "texturebottom",
    "middle": "texturemiddle",
    "tag": "id",
    "repeats": "repeatspecial",
}
_PLACE = ("x", "y", "angle", "type")  # a new thing's other fields are left out when they have their defaults
_WITHOUT_CLASSES = (b'"doom"', b'"heretic"', b'"strife"')  # namespaces

Value = bool | int | float | str
Splice = tuple[int, int, bytes]  # the start and end of what goes, and what comes in its place


@dataclass
class _Block:
    """Where one block and its values lie in the text."""

    start: int
    brace: int = 0  # where it closes
    values: dict[str, tuple[int, int]] = field(default_factory=dict)  # where each is spelled


class TextMap:
    """Reads and patches the text of a UDMF map."""

    format = "UDMF"

    def __init__(self, lumps: Lumps) -> None:
        self._text = text = lumps["TEXTMAP"]
        self._newline = b"\r\n" if b"\r\n" in text else b"\n"
        self._blocks: dict[str, list[_Block]] = defaultdict(list)
        self._head, self._end = _Block(0), 0
        self._find_blocks()
        self.things = [self._read_thing(block) for block in self._blocks["thing"]]
        namespace = self._spelling(self._head, "namespace").strip(b'"').decode("latin-1") or "doom"
        # UDMF has a Doom line's tag twice: as the argument of its special, and as its own id.
        self._tag_keys = ["arg0", "id"] if namespace in DOOM_NAMESPACES else ["arg0"]

    def line_value(self, address: Address) -> int | str:
        """The activation is the first of the line's flags, or "" if it has none."""
        block, name = self._blocks["linedef"][address.number], address.field
        if name == "activation":
            return next((flag for flag in ACTIVATIONS if self._spelling(block, flag) == b"true"), "")
        if name == "repeats":
            return self._spelling(block, _KEYS[name]) == b"true"
        number = int(_number(self._spelling(block, "arg0" if name == "tag" else name)))
        if name == "tag" and "id" in self._tag_keys:
            return number or max(int(_number(self._spelling(block, "id"))), 0)
        return number

    def patched(self, changes: Changes) -> Lumps:
        """The lumps that `changes` touch."""
        splices: list[Splice] = []
        for address, value in changes.values.items():
            block = self._blocks[_BLOCKS[address.table]][address.number]
            splices += self._set(block, self._as_fields(block, address, value))
        for place, thing in sorted(changes.things.items()):
            splices += self._change_thing(place, thing)
        parts, done = [], 0
        for start, end, spelling in sorted(splices, key=lambda splice: splice[0]):
            parts += [self._text[done:start], spelling]
            done = end
        return {"TEXTMAP": b"".join([*parts, self._text[done:]])} if splices else {}

    def _as_fields(self, block: _Block, address: Address, value: float | str) -> Mapping[str, Value]:
        if address.field == "activation":
            return {flag: flag == value for flag in ACTIVATIONS if flag == value or flag in block.values}
        is_line_tag = (address.table, address.field) == ("lines", "tag")
        keys = self._tag_keys if is_line_tag else [_KEYS.get(address.field, address.field)]
        return dict.fromkeys(keys, value if isinstance(value, str | bool) else round(value))

    def _find_blocks(self) -> None:
        tokens = [match for match in _TOKEN.finditer(self._text) if match[1]]
        block = self._head
        for before, token, after in zip(tokens, tokens[1:], [*tokens[2:], tokens[-1]], strict=False):
            if token[1] == b"=":
                block.values[before[1].decode("latin-1").lower()] = after.span()
            elif token[1] == b"{":
                block = _Block(before.start())
                self._blocks[before[1].decode("latin-1").lower()].append(block)
            elif token[1] == b"}":
                block.brace, block = token.start(), self._head
        # New things go before any padding, and before a last comment that has no newline to end it.
        self._end = tokens[-1].end()

    def _spelling(self, block: _Block, key: str) -> bytes:
        start, end = block.values.get(key, (0, 0))
        return self._text[start:end].lower()

    def _read_thing(self, block: _Block) -> MapThing:
        x, y, angle, number, id = (_number(self._spelling(block, key)) for key in ("x", "y", "angle", "type", "id"))
        true = {key for key in block.values if self._spelling(block, key) == b"true"}
        skills = frozenset(skill for skill in EVERY_SKILL if f"skill{skill}" in true)
        return MapThing(x, y, round(angle), int(number), skills, "ambush" in true, "single" in true, int(id))

    def _change_thing(self, place: int, thing: MapThing | None) -> Iterator[Splice]:
        if place < len(self.things):
            block, old = self._blocks["thing"][place], _fields(self.things[place])
            if thing is None:
                yield block.start, block.brace + 1, b""
            else:
                yield from self._set(block, {key: value for key, value in _fields(thing).items() if value != old[key]})
        elif thing is not None:
            has_classes = self._spelling(self._head, "namespace") not in _WITHOUT_CLASSES
            everyone = ["coop", "dm", *["class1", "class2", "class3"] * has_classes]
            fields = _fields(thing) | dict.fromkeys(everyone, True)
            lines = [_assignment(key, value) for key, value in fields.items() if value or key in _PLACE]
            yield self._end, self._end, self._newline.join([b"", b"", b"thing", b"{", *lines, b"}"])

    def _set(self, block: _Block, fields: Mapping[str, Value]) -> Iterator[Splice]:
        gap = self._newline if b"\n" in self._text[block.start : block.brace] else b" "
        for key, value in fields.items():
            if key in block.values:
                yield *block.values[key], _spell(value)
            else:
                yield block.brace, block.brace, _assignment(key, value) + gap


def _fields(thing: MapThing) -> dict[str, Value]:
    place: dict[str, Value] = {"x": float(thing.x), "y": float(thing.y), "angle": thing.angle, "type": thing.type}
    skills = {f"skill{skill}": skill in thing.skills for skill in sorted(EVERY_SKILL)}
    return place | skills | {"ambush": thing.ambush, "single": thing.single, "id": thing.id}


def _number(spelling: bytes) -> float:
    if re.fullmatch(rb"[+-]?0x[0-9a-f]+", spelling):
        return int(spelling, 16)
    if re.fullmatch(rb"0[0-7]+", spelling):
        return int(spelling, 8)
    try:
        return float(spelling)
    except ValueError:
        return 0.0


def _assignment(key: str, value: Value) -> bytes:
    return key.encode() + b" = " + _spell(value) + b";"


def _spell(value: Value) -> bytes:
    if isinstance(value, str):
        return b'"' + re.sub(r'["\\]', r"\\\g<0>", value).encode() + b'"'
    return (f"{value:.3f}" if isinstance(value, float) else str(value).lower()).encode()
