"""Adds walls and flats to a WAD's lumps, in the forms that the original game reads, and so every port and editor."""

import itertools
import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from logic.io.errors import UserError
from logic.wad.pictures import END_OF_COLUMN, Namespace
from logic.wad.stack import lump_name

PINS = "PINNED"  # a text lump, with a line for each texture that was a dream: namespace, name and seed
_TEXTURE = struct.Struct("<8s4xhh4xhhhHhh")  # name, size, and one patch with its place and number
_LUMP_NAME = re.compile(r"[A-Z0-9_][A-Z0-9_-]{0,7}")

Entries = list[tuple[bytes, bytes]]  # a WAD's lumps in order, with each name as the file spells it


@dataclass(frozen=True, eq=False)
class Texture:
    """A new wall or flat to add to a WAD."""

    namespace: Namespace
    name: str
    colours: NDArray[np.uint8]  # (64, 64, 3)
    seed: int  # that it was dreamed from


def is_lump_name(name: str) -> bool:
    return bool(_LUMP_NAME.fullmatch(name))


def with_textures(entries: Entries, textures: Sequence[Texture], loaded: Mapping[str, bytes]) -> Entries:
    """`loaded` holds the lumps of every WAD in play, from which the palette and the lists to extend are taken."""
    entries, palette = list(entries), np.frombuffer(loaded["PLAYPAL"], np.uint8, 768).reshape(256, 3)
    for texture in textures:
        distances = (texture.colours[:, :, None].astype(np.int32) - palette) ** 2
        indices = distances.sum(-1).argmin(-1).astype(np.uint8)
        if texture.namespace == "flat":
            _insert_marked(entries, texture.name, indices.tobytes(), "F")
        else:
            _add_wall(entries, texture.name, indices, loaded)
        pin = f"{texture.namespace} {texture.name} {texture.seed}\n"
        _put(entries, PINS, _by_name(entries).get(PINS, b"") + pin.encode())
    return entries


def _add_wall(entries: Entries, name: str, indices: NDArray[np.uint8], loaded: Mapping[str, bytes]) -> None:
    own = _by_name(entries)
    lumps = {**loaded, **own}
    # Patches share a namespace with maps and sounds, so the wall's own name might hide something.
    patch = next(each for number in itertools.count(1) if (each := f"DRMP{number:04}") not in lumps)
    # A list replaces the IWAD's list of that name. TEXTURE2 leaves the IWAD's main one in force, whichever IWAD it is.
    table = "TEXTURE1" if "TEXTURE1" in own else "TEXTURE2"
    try:
        (count,) = struct.unpack_from("<I", lumps["PNAMES"])
        (listed,) = struct.unpack_from(f"{8 * count}s", lumps["PNAMES"], 4)
        definition = _TEXTURE.pack(name.encode(), *indices.shape[::-1], 1, 0, 0, count, 1, 0)
        _put(entries, table, _extend_table(lumps.get(table) or bytes(4), definition))
    except struct.error as error:
        raise UserError(f"{name} cannot be added: the list of textures ({table}, PNAMES) is damaged.") from error
    _put(entries, "PNAMES", struct.pack("<I", count + 1) + listed + patch.encode())
    _insert_marked(entries, patch, _as_patch(indices), "P")


def _extend_table(table: bytes, definition: bytes) -> bytes:
    (count,) = struct.unpack_from("<I", table)
    starts = [start + 4 for start in (*struct.unpack_from(f"<{count}i", table, 4), len(table))]
    return struct.pack(f"<I{count + 1}i", count + 1, *starts) + table[4 + 4 * count :] + definition


def _as_patch(indices: NDArray[np.uint8]) -> bytes:
    """Each column is one run: first row, length, a spare byte, the texels, a spare byte."""
    height, width = indices.shape
    columns = [bytes([0, height, 0]) + column.tobytes() + bytes([0, END_OF_COLUMN]) for column in indices.T]
    starts = [8 + 4 * width + x * len(columns[0]) for x in range(width)]
    return struct.pack(f"<4h{width}I", width, height, 0, 0, *starts) + b"".join(columns)


def _insert_marked(entries: Entries, name: str, data: bytes, letter: str) -> None:
    ends = _places(entries, f"{letter}_END", f"{letter * 2}_END")
    if ends and _places(entries[: ends[-1]], f"{letter}_START", f"{letter * 2}_START"):
        entries.insert(ends[-1], (name.encode(), data))
        return
    end = "F_END" if letter == "F" else f"{letter * 2}_END"  # the original game knows no other end to its flats
    entries += [(f"{letter * 2}_START".encode(), b""), (name.encode(), data), (end.encode(), b"")]


def _put(entries: Entries, name: str, data: bytes) -> None:
    if places := _places(entries, name):
        entries[places[-1]] = entries[places[-1]][0], data
    else:
        entries.append((name.encode(), data))


def _places(entries: Entries, *names: str) -> list[int]:
    return [place for place, (name, _) in enumerate(entries) if lump_name(name) in names]


def _by_name(entries: Entries) -> dict[str, bytes]:
    return {lump_name(name): data for name, data in entries}
