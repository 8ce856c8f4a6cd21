"""Saving by declaration: every field of a dataclass is saved, unless it is marked `TRANSIENT`.

A field is saved as it stands, under its own name, so it must hold what JSON can. Any other names a `Codec` in its
metadata. A save that was made before a field existed leaves that field at its default.
"""

import copy
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from functools import cache
from typing import Any, NamedTuple


class Codec(NamedTuple):
    """Converts a field's value to JSON values and back. `key` is its name in a save, if that differs."""

    pack: Callable[[Any], Any] = copy.deepcopy
    unpack: Callable[[Any], Any] = copy.deepcopy
    key: str = ""


def saved_as(pack: Callable[[Any], Any], unpack: Callable[[Any], Any], key: str = "") -> dict[str, Codec]:
    """The metadata of a field that needs converting."""
    return {"codec": Codec(pack, unpack, key)}


TRANSIENT = {"codec": None}  # the metadata of a field that is rebuilt, or that `saving.py` saves by reference
_SCALAR = Codec(lambda value: value, lambda value: value)


@cache
def _codecs(cls: type) -> dict[str, Codec]:
    codecs = {
        each.name: each.metadata.get("codec", _SCALAR if each.type in (int, float, bool, str) else Codec())
        for each in fields(cls)
    }
    return {name: codec._replace(key=codec.key or name) for name, codec in codecs.items() if codec}


def export_fields(owner: Any) -> dict[str, Any]:
    return {codec.key: codec.pack(getattr(owner, name)) for name, codec in _codecs(owner.__class__).items()}


def restore_fields(owner: Any, saved: Mapping[str, Any]) -> None:
    for name, codec in _codecs(owner.__class__).items():
        if codec.key in saved:
            setattr(owner, name, codec.unpack(saved[codec.key]))


def export_columns(cls: type, rows: Collection[Any]) -> dict[str, list[Any]]:
    """A list for each saved field, with one value for each row."""
    return {codec.key: [codec.pack(getattr(row, name)) for row in rows] for name, codec in _codecs(cls).items()}


def read_columns(cls: type, saved: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """The field values of each row that `export_columns` saved."""
    columns = {name: map(codec.unpack, saved[codec.key]) for name, codec in _codecs(cls).items() if codec.key in saved}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
