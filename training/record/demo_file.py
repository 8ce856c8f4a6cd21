"""What a ViZDoom demo (.lmp) says of itself. It names its map and holds the player's input, but it names no WAD."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

from logic.io.errors import UserError
from logic.io.limits import check_size

MAX_DEMO_BYTES = 16 << 20  # a tic takes a few bytes
_HEADER = struct.Struct(">4sI8s4x4x")  # the map's name follows the chunk's length and two versions
_CHUNK = struct.Struct(">4sI")
_INPUT, _SAME_INPUT, _USE_ITEM, _PITCH_LIMITS = 1, 2, 19, 63  # the byte that begins a command
_ARGUMENT_BYTES = {_SAME_INPUT: 0, _USE_ITEM: 4, _PITCH_LIMITS: 2}


@dataclass(frozen=True)
class Demo:
    """What can be read from a demo without playing it."""

    map: str
    tics: int  # at least: counting stops at a command that is not known here, such as a cheat
    weapon_requests: list[int]  # the tics at which another weapon was asked for


def read_demo(path: Path) -> Demo:
    """ViZDoom hangs or dies on what is not a whole demo, so that is found out here."""
    try:
        check_size(path, "bytes", path.stat().st_size, MAX_DEMO_BYTES)
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    form, length, kind = _HEADER.unpack_from(data.ljust(_HEADER.size))
    if (form, kind) != (b"FORM", b"ZDEMZDHD"):
        raise UserError(f"{path}: is not a ViZDoom demo. Those of Doom itself and of other ports cannot be played.")
    if len(data) < length + 8:
        raise UserError(f"{path}: this demo is cut off after {len(data)} bytes. Copy or record it again.")
    try:
        chunks = _chunks(data[12 : length + 8])
        body = chunks[b"BODY"]
        if any(chunks.get(b"COMP", b"")):
            body = zlib.decompressobj().decompress(body, MAX_DEMO_BYTES)
        tics, requests = _scan(body)
    except (LookupError, zlib.error) as error:
        raise UserError(f"{path}: this demo is damaged. Copy or record it again.") from error
    name = data[_HEADER.size :].split(b"\0")[0].decode("latin-1")
    return Demo(name, 0 if b"NETD" in chunks else tics, [] if b"NETD" in chunks else requests)  # players take turns


def _chunks(data: bytes) -> dict[bytes, bytes]:
    chunks, at = {}, 0
    while at + _CHUNK.size <= len(data):
        name, length = _CHUNK.unpack_from(data, at)
        at += _CHUNK.size
        chunks[name], at = data[at : at + length], at + length + length % 2
    return chunks


def _scan(body: bytes) -> tuple[int, list[int]]:
    tics, requests, at = 0, [], 0
    while at < len(body) and ((command := body[at]) == _INPUT or command in _ARGUMENT_BYTES):
        at += 1 + (_input_bytes(body, at + 1) if command == _INPUT else _ARGUMENT_BYTES[command])
        requests += [tics] * (command == _USE_ITEM)
        tics += command in (_INPUT, _SAME_INPUT)
    return tics, requests


def _input_bytes(body: bytes, at: int) -> int:
    """A byte of flags; if its lowest bit is set, up to four bytes of buttons; and two bytes for each other bit."""
    buttons = body[at] & 1
    while 0 < buttons < 4 and body[at + buttons] & 0x80:
        buttons += 1
    return 1 + buttons + 2 * (body[at] >> 1).bit_count()
