"""Maps in Doom and Hexen format: tables of fixed-size records."""

import numpy as np
from numpy.typing import NDArray

from logic.io.errors import UserError
from logic.wad.mapfile.changes import ACTIVATIONS, ARGUMENTS, Address, Changes, Lumps, MapThing

_DOOM_THING = np.dtype([(name, "<i2") for name in ("x", "y", "angle")] + [("type", "<u2"), ("flags", "<u2")])
_HEXEN_THING = np.dtype(
    [(name, "<i2") for name in ("id", "x", "y", "z", "angle")] + [("type", "<u2"), ("flags", "<u2"), ("special", "V6")]
)
_SECTOR = np.dtype(
    [("floor", "<i2"), ("ceiling", "<i2"), ("floor_flat", "S8"), ("ceiling_flat", "S8"), ("light", "<i2")]
    + [("special", "V2"), ("tag", "<u2")]
)
_DOOM_LINE = np.dtype([("ends", "V4"), ("flags", "<u2"), ("special", "<u2"), ("tag", "<u2"), ("sides", "V4")])
_HEXEN_LINE = np.dtype(
    [("ends", "V4"), ("flags", "<u2"), *((name, "u1") for name in ("special", *ARGUMENTS)), ("sides", "V4")]
)
_SIDE = np.dtype([("offsets", "V4"), ("upper", "S8"), ("lower", "S8"), ("middle", "S8"), ("sector", "V2")])
_TABLES = {"sectors": ("SECTORS", _SECTOR), "sides": ("SIDEDEFS", _SIDE)}
_REPEATS, _ACTIVATION_SHIFT, _ACTIVATION_BITS = 0x200, 10, 0x1C00  # of a Hexen line's flags
_SKILL_BITS = {1: 1, 2: 1, 3: 2, 4: 4, 5: 4}
_ANY_SKILL, _AMBUSH = 7, 8
_DOOM_NOT_SINGLE, _HEXEN_SINGLE = 0x10, 0x100
_HEXEN_EVERYONE = 0x7E0  # three classes of player, and three kinds of game
_NAME_LENGTH = 8


class BinaryMap:
    """Reads and patches the lumps of a map in Doom or Hexen format."""

    def __init__(self, lumps: Lumps) -> None:
        self._lumps, self._is_hexen = lumps, "BEHAVIOR" in lumps
        self.format = "Hexen" if self._is_hexen else "Doom"
        self._shape = _HEXEN_THING if self._is_hexen else _DOOM_THING
        self._tables = _TABLES | {"lines": ("LINEDEFS", _HEXEN_LINE if self._is_hexen else _DOOM_LINE)}
        self.things = [self._read_thing(record) for record in _records(lumps["THINGS"], self._shape)]

    def line_value(self, address: Address) -> int | str:
        name, shape = self._tables["lines"]
        (record,) = np.frombuffer(self._lumps[name], shape, 1, address.number * shape.itemsize)
        if address.field == "activation":
            number = (int(record["flags"]) & _ACTIVATION_BITS) >> _ACTIVATION_SHIFT
            return ACTIVATIONS[number] if number < len(ACTIVATIONS) else "playeruse"  # which also passes the use on
        return bool(record["flags"] & _REPEATS) if address.field == "repeats" else int(record[address.field])

    def patched(self, changes: Changes) -> Lumps:
        """The lumps that `changes` touch."""
        lumps = {"THINGS": self._patch_things(changes)} if changes.things else {}
        for table, (name, shape) in self._tables.items():
            if values := {address: value for address, value in changes.values.items() if address.table == table}:
                records = _records(self._lumps[name], shape)
                for address, value in values.items():
                    self._store(records[address.number], address.field, value)
                lumps[name] = records.tobytes() + self._lumps[name][records.nbytes :]
        return lumps

    def _store(self, record: np.void, field: str, value: float | str) -> None:
        if field == "activation":
            record["flags"] = int(record["flags"]) & ~_ACTIVATION_BITS | ACTIVATIONS.index(value) << _ACTIVATION_SHIFT
        elif field == "repeats":
            record["flags"] = int(record["flags"]) & ~_REPEATS | _REPEATS * bool(value)
        else:
            record[field] = self._stored(value)

    def _stored(self, value: float | str) -> int | bytes:
        if not isinstance(value, str):
            return round(value)
        if len(value) > _NAME_LENGTH or max(map(ord, value), default=0) > 255:
            raise UserError(f"A map in {self.format} format cannot name the texture {value!r}: eight letters at most.")
        return value.encode("latin-1")

    def _read_thing(self, record: np.void) -> MapThing:
        x, y, angle, number, flags = (int(record[name]) for name in ("x", "y", "angle", "type", "flags"))
        skills = frozenset(skill for skill, bit in _SKILL_BITS.items() if flags & bit)
        single = bool(flags & _HEXEN_SINGLE) if self._is_hexen else not flags & _DOOM_NOT_SINGLE
        id = int(record["id"]) if self._is_hexen else 0
        return MapThing(x, y, angle, number, skills, bool(flags & _AMBUSH), single, id)

    def _patch_things(self, changes: Changes) -> bytes:
        records = _records(self._lumps["THINGS"], self._shape)
        packed = {place: record.tobytes() for place, record in enumerate(records)}
        for place, thing in sorted(changes.things.items()):
            if thing is None:
                packed.pop(place, None)
                continue
            record = records[place] if place < len(records) else self._blank_thing()
            record["x"], record["y"], record["angle"] = round(thing.x), round(thing.y), thing.angle
            record["type"], record["flags"] = thing.type, self._flags(thing, int(record["flags"]))
            if self._is_hexen:
                record["id"] = thing.id
            packed[place] = record.tobytes()
        return b"".join(packed.values()) + self._lumps["THINGS"][records.nbytes :]

    def _blank_thing(self) -> np.void:
        record = np.zeros(1, self._shape)[0]
        record["flags"] = _HEXEN_EVERYONE * self._is_hexen
        return record

    def _flags(self, thing: MapThing, old: int) -> int:
        single_bit = _HEXEN_SINGLE if self._is_hexen else _DOOM_NOT_SINGLE
        kept = old & ~(_ANY_SKILL | _AMBUSH | single_bit)
        skills = sum({_SKILL_BITS[skill] for skill in thing.skills})
        return kept | skills | _AMBUSH * thing.ambush | single_bit * (thing.single == self._is_hexen)


def _records(lump: bytes, shape: np.dtype) -> NDArray[np.void]:
    return np.frombuffer(lump, shape, len(lump) // shape.itemsize).copy()
