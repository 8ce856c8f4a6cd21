"""Which of a WAD's tunes goes with a map, as a file that a mixer can play."""

import struct
from collections.abc import Iterator

from logic.wad.level import Level
from logic.wad.stack import WadStack
from logic.world.state import WorldState

TITLE, TALLY = ("D_READ_M", "D_INTRO"), ("D_DM2INT", "D_INTER")
# MIDI's controller for each of MUS's. The first stands for a change of instrument.
_CONTROLLERS = (0, 0, 1, 7, 10, 11, 91, 93, 64, 67, 120, 123, 126, 127, 121)
_DRUMS_IN_MUS, _DRUMS_IN_MIDI = 15, 9
_BEAT = 70  # MUS counts 140 ticks a second, and MIDI's default beat is half a second


def tunes_for(level: Level) -> tuple[str, ...]:
    """Returns the names of the lumps that could hold the map's music, the best first."""
    return level.info.music, f"D_{level.name}", "D_RUNNIN", "D_E1M1"


def tunes_at(state: WorldState) -> tuple[str, ...]:
    return TALLY if state.outcome == "exited" else tunes_for(state.level)


def read_tune(wads: WadStack, names: tuple[str, ...]) -> bytes:
    """Returns the music, or nothing if there is none. MUS is converted to MIDI, and other formats stay as they are."""
    lump = next(filter(None, map(wads.file, names)), b"")
    if not lump.startswith(b"MUS\x1a"):
        return lump
    track = b"".join(_events(iter(lump[int.from_bytes(lump[6:8], "little") :]))) + b"\x00\xff\x2f\x00"
    return struct.pack(">4sI3H4sI", b"MThd", 6, 0, 1, _BEAT, b"MTrk", len(track)) + track


def _events(score: Iterator[int]) -> Iterator[bytes]:
    """A score that is cut off plays as far as it goes."""
    volumes, wait = [127] * 16, b"\x00"
    for head in score:
        kind, own, first = head >> 4 & 7, head & 15, 0
        channel = _DRUMS_IN_MIDI if own == _DRUMS_IN_MUS else own + (own >= _DRUMS_IN_MIDI)
        if kind == 6:
            return
        if kind != 5:
            first = next(score, 0)
        second = next(score, 0) & 127 if kind == 4 or (kind == 1 and first & 128) else None
        volumes[own] = second if kind == 1 and second is not None else volumes[own]
        if kind < 2:
            event = [(0x90 if kind else 0x80) | channel, first & 127, volumes[own]]
        elif kind == 2:
            event = [0xE0 | channel, first << 6 & 127, first >> 1]
        elif kind == 4 and first == 0:
            event = [0xC0 | channel, second or 0]
        elif kind < 5 and first < len(_CONTROLLERS):
            event = [0xB0 | channel, _CONTROLLERS[first], second or 0]
        else:
            event = [0xFF, 0x01, 0]  # an empty text, which keeps the time
        yield wait + bytes(event)
        wait = b""
        while head & 128 and len(wait) < 3:  # both formats write a wait in the same way
            wait += bytes([head := next(score, 0)])
        wait += b"\x00" * (not wait or wait[-1] > 127)
