"""A map's things, lines, sides, sectors and vertices under UDMF's names, whichever format it was written in.

Each field notes when it is read, so that those which nothing has read can be named.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logic.io.limits import MAX_LINES, MAX_SECTORS, MAX_TEXTMAP_BYTES, MAX_THINGS, check_size
from logic.wad.mapfile.changes import ACTIVATIONS
from logic.wad.mod.text import STRING, decoded, without_comments
from logic.wad.stack import lump_name, typed_name

_MOST = {"thing": MAX_THINGS, "linedef": MAX_LINES, "sidedef": 2 * MAX_LINES, "sector": MAX_SECTORS}
_MOST["vertex"] = 2 * MAX_LINES
_LARGEST = 2**31 - 1
_STATEMENT = re.compile(rf"(\w++)\s*+(?:=\s*+({STRING}|[^;\s]++)\s*+;|(\{{))|(\}})|\S")
DOOM_NAMESPACES, _EXTENDED_NAMESPACES = ("doom", "zdoomtranslated"), ("zdoom", "zdoomtranslated", "vavoom")
_ARGUMENTS = " arg0 arg1 arg2 arg3 arg4"
_LINE_FLAGS = "blocking blockmonsters twosided dontpegtop dontpegbottom secret blocksound dontdraw mapped"
_ACTIVATIONS = (*ACTIVATIONS, "playeruse")
_USE_THROUGH, _NO_SIDE = 6, 0xFFFF
# All that ViZDoom reads in a namespace without ZDoom's extensions.
_STANDARD = f"""x y height angle type id special{_ARGUMENTS} skill1 skill2 skill3 skill4 skill5 ambush single dm coop
dormant class1 class2 class3 friend comment v1 v2 sidefront sideback {_LINE_FLAGS} passuse {" ".join(_ACTIVATIONS)}
monsteruse monsterpush monsteractivate repeatspecial offsetx offsety texturetop texturebottom texturemiddle sector
heightfloor heightceiling texturefloor textureceiling lightlevel"""


def _record(*parts: tuple[str, str]) -> np.dtype:
    return np.dtype([(name, format) for names, format in parts for name in names.split()])


_SHARED = {
    "vertex": ("VERTEXES", _record(("x y", "<i2"))),
    "sidedef": (
        "SIDEDEFS",
        _record(("offsetx offsety", "<i2"), ("texturetop texturebottom texturemiddle", "S8"), ("sector", "<u2")),
    ),
    "sector": (
        "SECTORS",
        _record(
            ("heightfloor heightceiling", "<i2"),
            ("texturefloor textureceiling", "S8"),
            ("lightlevel", "<i2"),
            ("special id", "<u2"),
        ),
    ),
}
_DOOM = {
    "thing": ("THINGS", _record(("x y angle", "<i2"), ("type flags", "<u2"))),
    "linedef": ("LINEDEFS", _record(("v1 v2 flags special id sidefront sideback", "<u2"))),
}
_HEXEN = {
    "thing": (
        "THINGS",
        _record(("id x y height angle", "<i2"), ("type flags", "<u2"), ("special" + _ARGUMENTS, "u1")),
    ),
    "linedef": (
        "LINEDEFS",
        _record(("v1 v2 flags", "<u2"), ("special" + _ARGUMENTS, "u1"), ("sidefront sideback", "<u2")),
    ),
}
# Each flag's bit, from the lowest. A dash is a bit that means nothing.
_DOOM_FLAGS = {"thing": "easy skill3 hard ambush not_single - - friend", "linedef": f"{_LINE_FLAGS} passuse midtex3d"}
_HEXEN_FLAGS = {
    "thing": "easy skill3 hard ambush dormant - - - single - - translucent invisible friend standing",
    "linedef": f"{_LINE_FLAGS} repeatspecial - - - monsteractivate blockplayers blockeverything",
}
_MORE_FLAGS = "zoneboundary jumpover blockfloaters clipmidtex wrapmidtex midtex3d checkswitchrange firstsideonly"
_SET_ID, _TRANSLUCENT_LINE = 121, 208
_ID_ARGUMENT = {1: 3, 5: 4, 181: 2, _TRANSLUCENT_LINE: 0, 215: 0, 222: 0}  # Hexen's lines have no field for an id
_BOOM_RESERVED_LINE, _BOOM_RESERVED_THING = 1 << 11, 1 << 8  # old editors set every spare bit, and these with them


class Blocks:
    """All of a map's blocks of one kind. Each column maps a block's number to its value."""

    def __init__(self, kind: str) -> None:
        self.kind, self.count, self._read = kind, 0, set[str]()
        self.columns: dict[str, dict[int, Any]] = defaultdict(dict)

    def numbers(self, name: str, default: float | None = 0.0) -> NDArray[np.float64]:
        """With no `default`, every block must have one."""
        column, values = self._column(name), np.full(self.count, np.nan if default is None else default, float)
        if any(isinstance(value, str) for value in column.values()) or (default is None and len(column) < self.count):
            raise ValueError(f"a {self.kind} has no number for its {name}")
        values[list(column)] = list(column.values())
        return values

    def integers(self, name: str, default: int | None = 0) -> NDArray[np.int64]:
        return self.numbers(name, default).astype(np.int64)

    def flags(self, name: str) -> NDArray[np.bool_]:
        return self.numbers(name) != 0

    def texts(self, name: str, default: str = "") -> list[str]:
        column = self._column(name)
        return [typed_name(str(column.get(number, default))) for number in range(self.count)]

    def unread(self) -> list[str]:
        """The fields that are set somewhere, and that nothing has asked for."""
        return [name for name, column in self.columns.items() if name not in self._read and any(column.values())]

    def _column(self, name: str) -> dict[int, Any]:
        self._read.add(name)
        return self.columns.get(name, {})


@dataclass(frozen=True)
class MapBlocks:
    doom_numbering: bool  # whether specials are numbered as in Doom, or as in Hexen and ZDoom
    by_kind: Mapping[str, Blocks]

    def __getitem__(self, kind: str) -> Blocks:
        return self.by_kind[kind]


def read_blocks(where: str, lumps: Mapping[str, bytes]) -> MapBlocks:
    """It raises `ValueError` for a damaged map."""
    blocks = {kind: Blocks(kind) for kind in _MOST}
    if "TEXTMAP" not in lumps:
        _read_records(where, lumps, blocks)
        return MapBlocks("BEHAVIOR" not in lumps, blocks)
    check_size(where, "bytes of UDMF", len(lumps["TEXTMAP"]), MAX_TEXTMAP_BYTES)
    namespace = _read_text(where, without_comments(decoded(lumps["TEXTMAP"])), blocks)
    for each in blocks.values() if namespace not in _EXTENDED_NAMESPACES else ():
        for name in each.columns.keys() - _STANDARD.split():
            each.columns[f'{name} outside the namespace "zdoom"'] = each.columns.pop(name)
    return MapBlocks(namespace in DOOM_NAMESPACES, blocks)


def _read_text(where: str, text: str, blocks: dict[str, Blocks]) -> str:
    """Returns the namespace."""
    head = block = Blocks("map")
    values: dict[str, Any] = {"true": True, "false": False}
    for match in _STATEMENT.finditer(text):
        key, spelled, opens, closes = match.groups()
        if spelled:
            if spelled not in values:
                values[spelled] = _value(spelled)
            block.columns[key.lower()][block.count] = values[spelled]
        elif opens and block is head:
            block = blocks.get(key.lower()) or blocks.setdefault(key.lower(), Blocks(key.lower()))
            check_size(where, f"{block.kind}s or more", block.count + 1, _MOST.get(block.kind, MAX_LINES))
        elif closes and block is not head:
            block.count, block = block.count + 1, head
        else:
            line = text.count("\n", 0, match.start()) + 1
            raise ValueError(f"line {line} of its TEXTMAP has {text[match.start() :][:30].splitlines()[0]!r}")
    if block is not head:
        raise ValueError(f"its last {block.kind} has no closing brace")
    return str(head.columns["namespace"].get(0, "doom")).lower()


def _value(spelled: str) -> str | float | bool:
    if spelled.startswith('"'):
        return re.sub(r'\\(["\\])', r"\1", spelled[1:-1])
    if (word := spelled.lower()) in ("true", "false"):
        return word == "true"
    is_octal = re.fullmatch("0[0-7]+", word)
    try:
        number = int(word, 8 if is_octal else 16) if is_octal or "x" in word else float(word)
    except ValueError:
        raise ValueError(f"its TEXTMAP has the value {spelled!r:.30}") from None
    if not abs(number) <= 2 * _LARGEST + 1:  # a colour can have an alpha byte
        raise ValueError(f"its TEXTMAP has the number {spelled:.30}, which is out of range")
    return number


def _read_records(where: str, lumps: Mapping[str, bytes], blocks: dict[str, Blocks]) -> None:
    is_hexen = "BEHAVIOR" in lumps
    for kind, (lump, record) in (_SHARED | (_HEXEN if is_hexen else _DOOM)).items():
        if lump not in lumps:
            raise ValueError(f"it has no {lump}")
        count = blocks[kind].count = len(lumps[lump]) // record.itemsize
        check_size(where, f"{kind}s", count, _MOST[kind])
        records = np.frombuffer(lumps[lump], record, count)
        columns = {name: records[name] for name in record.names or ()}
        if kind in ("thing", "linedef"):
            columns = _expanded(kind, {name: each.astype(np.int64) for name, each in columns.items()}, is_hexen)
        for name, column in columns.items():
            if column.dtype.kind == "S":
                distinct, which = np.unique(column, return_inverse=True)
                names = [*map(lump_name, distinct)]
                blocks[kind].columns[name] = {number: names[each] for number, each in enumerate(which.tolist())}
            else:
                numbers = np.flatnonzero(column) if column.dtype == bool else np.arange(count)
                blocks[kind].columns[name] = dict(zip(numbers.tolist(), column[numbers].tolist(), strict=True))


def _expanded(kind: str, columns: dict[str, Any], is_hexen: bool) -> dict[str, Any]:
    """With a field for each flag."""
    flags = columns.pop("flags")
    if not is_hexen:
        reserved, usual = (_BOOM_RESERVED_THING, 0x1F) if kind == "thing" else (_BOOM_RESERVED_LINE, 0x1FF)
        flags = np.where(flags & reserved, flags & usual, flags)
    columns |= _bits(flags, (_HEXEN_FLAGS if is_hexen else _DOOM_FLAGS)[kind])
    if kind == "thing":
        columns["skill1"] = columns["skill2"] = columns.pop("easy")
        columns["skill4"] = columns["skill5"] = columns.pop("hard")
        return columns if is_hexen else {"single": ~columns.pop("not_single"), **columns}
    for side in ("sidefront", "sideback"):
        columns[side][columns[side] == _NO_SIDE] = -1
    if not is_hexen:
        return columns
    special, activation, ids = columns["special"], flags >> 10 & 7, np.zeros_like(flags)
    for number, name in enumerate(_ACTIVATIONS):
        columns[name] = columns.get(name, False) | (activation == number) & (special != 0)
    for number, argument in _ID_ARGUMENT.items():
        ids = np.where(special == number, columns[f"arg{argument}"], ids)
    sets_id = special == _SET_ID
    more = np.where(sets_id, columns["arg1"], np.where(special == _TRANSLUCENT_LINE, columns["arg3"], 0))
    columns["id"] = np.where(sets_id, columns["arg0"] + 256 * columns["arg4"], ids)
    special[sets_id] = columns["arg0"][sets_id] = 0
    return columns | _bits(more, _MORE_FLAGS) | {"passuse": activation == _USE_THROUGH}


def _bits(flags: NDArray[np.int64], names: str) -> dict[str, NDArray[np.bool_]]:
    return {name: flags >> bit & 1 > 0 for bit, name in enumerate(names.split()) if name != "-"}
