"""A map's fixed geometry, in one shape whether it was written in Doom, Hexen or UDMF format."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from omg.lump import Lump
from omg.udmf import UMapEditor

from logic.io.errors import UserError
from logic.io.limits import MAX_LINES, MAX_SECTORS, MAX_TEXTMAP_BYTES, MAX_THINGS, check_size
from logic.wad.features import code_features, undrawn_features
from logic.wad.stack import Wad, WadStack
from logic.world.decor import Decor, Sizes
from logic.world.edits import read_edit

PLAYER_START, _DEATHMATCH_START = 1, 11
LOCKED_LINES = {"blue": (26, 32, 99, 133), "yellow": (27, 34, 136, 137), "red": (28, 33, 134, 135)}  # Doom's specials
DECOR_LUMP = "HYBDECOR"  # JSON: for each map, the edits that give it its look, materials and lights
LINE = np.dtype(
    [
        ("x1", "f8"),
        ("y1", "f8"),
        ("x2", "f8"),
        ("y2", "f8"),
        ("front", "i4"),  # index of a side
        ("back", "i4"),  # or -1
        ("front_sector", "i4"),
        ("back_sector", "i4"),  # or -1
        ("blocking", "?"),
        ("upper_unpegged", "?"),
        ("lower_unpegged", "?"),
        ("usable", "?"),  # answers the use key
        ("repeats", "?"),
        ("special", "i4"),  # in the numbering of the map's own format
        ("tag", "i4"),
        ("blocks_monsters", "?"),
        ("blocks_sound", "?"),
    ],
    align=True,
)
SIDE = np.dtype([("x", "f8"), ("y", "f8"), ("scroll_x", "f8"), ("scroll_y", "f8"), ("sector", "i4")], align=True)
MAP_SECTOR = np.dtype([("floor", "f8"), ("ceiling", "f8"), ("light", "i4"), ("special", "i4"), ("tag", "i4")])
THING = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("angle", "f8"),
        ("type", "i4"),
        ("skills", "i4"),  # bit n is set if a single player meets it at skill n
        ("ambush", "?"),  # wakes to noise only with the player in sight
    ]
)
# What Hexen and UDMF lines say for themselves, and a Doom line leaves to its special's number.
LINE_ACTION = np.dtype(
    [("arguments", "i4", 5), ("by", "S7"), ("player", "?"), ("monsters", "?"), ("lock", "i4"), ("passes_use", "?")]
)

# Doom-format specials that answer the use key; later formats have a flag for it.
_USE_ONCE = {7, 9, 11, 14, 15, 18, 20, 21, 23, 29, 31, 32, 33, 34, 41, 49, 50, 51, 55, 71}
_USE_ONCE |= {101, 102, 103, 111, 112, 113, 118, 122, 127, 131, 133, 135, 137, 140}
_USE_AGAIN = {1, 26, 27, 28, 42, 43, 45, *range(60, 71), 99, 114, 115, 116, 117, 123, 132, 134, 136, 138, 139}
_USE_ONCE |= {*range(158, 176), 189, 203, 204, 209, 221, 229, 233, 237, 241}  # Boom's
_USE_AGAIN |= {78, *range(176, 189), *range(190, 197), 205, 206, 210, 211, 222, 230, 234, 238, 258, 259}
_GENERALISED = range(0x2F80, 0x8000)  # their lowest bit is for repeating, and the next for the use key
_ACTIVATIONS = {
    "use": ("playeruse", "playerpush", "monsteruse", "monsterpush"),
    "walk": ("playercross", "anycross", "monstercross"),
    "shot": ("impact", "missilecross"),
}
_RECORD_BYTES = {
    "LINEDEFS": (14, 16),
    "SECTORS": (26, 26),
    "THINGS": (10, 20),
    "SIDEDEFS": (30, 30),
    "VERTEXES": (4, 4),
}
_NODES = ("SEGS", "SSECTORS", "NODES")  # nothing of ours reads them, and omgifol is slow to parse them
_MAX_RECORDS = {"LINEDEFS": MAX_LINES, "SECTORS": MAX_SECTORS, "THINGS": MAX_THINGS}
_DOOM_SCROLLERS = {48: (1, 0), 85: (-1, 0)}
_HEXEN_SCROLLERS = {100: (1, 0), 101: (-1, 0), 102: (0, 1), 103: (0, -1)}
_SCROLL_BY_OFFSETS = 255
_NO_SIDE = (-1, 0xFFFF)
_HEXEN_SECTOR_OFFSET = 64
_UDMF_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/|[\w.+-]+', re.DOTALL)


@dataclass(frozen=True, eq=False)
class Level:
    """A map as it is loaded: tables of lines, sides, sectors and things, which play never changes."""

    name: str
    doom_numbering: bool  # whether specials are numbered as in Doom, or as in Hexen and ZDoom
    lines: NDArray[np.void]  # LINE
    sides: NDArray[np.void]  # SIDE
    sectors: NDArray[np.void]  # MAP_SECTOR, as they are when the map is loaded
    things: NDArray[np.void]  # THING
    walls: tuple[tuple[str, str, str], ...]  # each side's upper, lower and middle texture; "-" for none
    flats: tuple[tuple[str, str], ...]  # each sector's floor and ceiling
    sky: str
    line_actions: NDArray[np.void]  # LINE_ACTION
    thing_ids: tuple[int, ...]  # what Hexen's specials know each thing by
    undrawn: tuple[str, ...] = ()  # features such as slopes
    code: tuple[str, ...] = ()  # ACS, DECORATE and the like, which only ViZDoom runs
    borrowed_start: tuple[float, float, float] | None = None  # x, y and angle of a deathmatch start that stands in
    decor: Decor = Decor()  # that it starts with

    @property
    def sizes(self) -> Sizes:
        return len(self.sides), len(self.sectors)

    @property
    def sector_specials(self) -> NDArray[np.int32]:
        """Each sector's light or damage special in Doom's numbering, without the flags that later formats add."""
        special = self.sectors["special"]
        return (
            special & 31 if self.doom_numbering else np.where(special & 255, (special & 255) - _HEXEN_SECTOR_OFFSET, 0)
        )

    @property
    def sector_flags(self) -> NDArray[np.int32]:
        """Two bits of damage, and then one each for a secret, friction and wind."""
        return self.sectors["special"] >> (5 if self.doom_numbering else 8)


def read_level(wads: WadStack, name: str | None) -> Level:
    name, wad = wads.find_map(name)
    lumps = {"_HEADER_": b""} | {lump: data for lump, data in wad.maps[name].items() if lump not in _NODES}
    _check_sizes(f"{wad.path}: {name}", lumps)
    if "TEXTMAP" in lumps:
        text = lumps["TEXTMAP"].decode("utf-8-sig", errors="replace")
        lumps["TEXTMAP"] = _UDMF_TOKEN.sub(_plain_token, text).encode()
    try:
        sky = _sky(name) if name in wads.iwad.maps else "SKY1"  # ViZDoom knows only its own game's names
        level = _convert(name, sky, UMapEditor({lump: Lump(data) for lump, data in lumps.items()}))
        level = replace(level, code=code_features(wads, lumps))
    except Exception as error:  # omgifol raises bare Exceptions
        raise UserError(f"{wad.path}: {name} is damaged: {error}.") from error
    if PLAYER_START not in level.things["type"]:
        raise UserError(f"{wad.path}: {name} has no player start. Add a Player 1 start in a map editor.")
    return replace(level, decor=_read_decor(wad, level))


def _read_decor(wad: Wad, level: Level) -> Decor:
    try:
        edits = json.loads(dict(wad.lumps).get(DECOR_LUMP, b"{}")).get(level.name, [])
        return Decor().after(map(read_edit, edits), level.sizes)
    except (ValueError, AttributeError, TypeError, RecursionError, UserError) as error:
        raise UserError(f"{wad.path}: its {DECOR_LUMP} lump is damaged: {error}") from error


def _check_sizes(where: str, lumps: dict[str, bytes]) -> None:
    """Refuses an oversized map before parsing, which takes a second for each megabyte."""
    text = lumps.get("TEXTMAP", b"")
    check_size(where, "bytes of UDMF", len(text), MAX_TEXTMAP_BYTES)
    for lump, sizes in _RECORD_BYTES.items():
        block = lump[:-2] if lump == "VERTEXES" else lump[:-1]
        count = len(lumps.get(lump, b"")) // sizes["BEHAVIOR" in lumps]
        count += len(re.findall(rb"%b\s*(?://.*\s*)?\{" % block.lower().encode(), text.lower()))
        check_size(where, lump.lower(), count, _MAX_RECORDS.get(lump, 2 * MAX_LINES))


def _plain_token(match: re.Match[str]) -> str:
    """Respells the legal UDMF that omgifol's parser refuses: some comments, `True`, `-0` and `1e-05`."""
    token = match[0]
    if token.startswith("/"):
        return " "
    if re.fullmatch(r"[+-]0+|[+-]?(\d+\.?\d*|\.\d+)[eE][+-]?\d+|[+-]?\.\d+", token):
        return f"{float(token):.8f}"
    return token if token.startswith('"') else token.lower()


def _convert(name: str, sky: str, source: Any) -> Level:
    doom_numbering = (source.namespace or "doom").lower() in ("doom", "zdoomtranslated")
    sides = np.array([(side.offsetx, side.offsety, 0, 0, side.sector) for side in source.sidedefs], SIDE)
    if not len(sides) or not 0 <= sides["sector"].min() <= sides["sector"].max() < len(source.sectors):
        raise ValueError("it has no walls, or a wall names a sector that does not exist")
    for line in source.linedefs:
        if line.sidefront in _NO_SIDE:
            line.sidefront = 0  # as ViZDoom does: released maps have such lines
    lines = np.array([_line(source, line, doom_numbering) for line in source.linedefs], LINE)
    for line in source.linedefs:
        if line.special:
            _set_scrolling(sides[line.sidefront], line, doom_numbering)
    sectors = np.array(
        [(s.heightfloor, s.heightceiling, s.lightlevel, s.special, s.id) for s in source.sectors], MAP_SECTOR
    )
    things = np.array([_thing(thing) for thing in source.things], THING)
    borrowed = None
    if PLAYER_START not in things["type"] and _DEATHMATCH_START in things["type"]:
        first = (things["type"] == _DEATHMATCH_START).argmax()
        things["type"][first], borrowed = PLAYER_START, things[first].item()[:3]
    actions = np.array([_line_action(line) for line in source.linedefs], LINE_ACTION)
    for table in (lines, sides, sectors, things, actions):
        table.flags.writeable = False
    walls = tuple((s.texturetop.upper(), s.texturebottom.upper(), s.texturemiddle.upper()) for s in source.sidedefs)
    flats = tuple((sector.texturefloor.upper(), sector.textureceiling.upper()) for sector in source.sectors)
    ids, undrawn = tuple(thing.id for thing in source.things), undrawn_features(source, doom_numbering)
    tables = lines, sides, sectors, things
    return Level(name, doom_numbering, *tables, walls, flats, sky, actions, ids, undrawn, (), borrowed)


def _line_action(line: Any) -> tuple[Any, ...]:
    given = vars(line)
    flags = [(by, flag) for by, flags in _ACTIVATIONS.items() for flag in flags if line.special and given.get(flag)]
    by = min(flags, key=lambda each: each[1].startswith("monster"), default=("nothing", ""))[0]
    own = [flag for each, flag in flags if each == by]
    player = any(not flag.startswith("monster") for flag in own)
    monsters = bool(line.monsteractivate) or any(flag.startswith(("monster", "any")) for flag in own)
    arguments = [line.arg0, line.arg1, line.arg2, line.arg3, line.arg4]
    return arguments, by, player, monsters, line.locknumber or 0, bool(line.passuse)


def _line(source: Any, line: Any, doom_numbering: bool) -> tuple[Any, ...]:
    start, end = source.vertexes[line.v1], source.vertexes[line.v2]
    front, back = line.sidefront, max(line.sideback, -1)
    sectors = source.sidedefs[front].sector, source.sidedefs[back].sector if back >= 0 else -1
    if doom_numbering:
        is_general = line.special in _GENERALISED and bool(line.special & 2)
        repeats = line.special in _USE_AGAIN or (is_general and bool(line.special & 1))
        usable = repeats or is_general or line.special in _USE_ONCE
    else:
        usable, repeats = bool(line.special and line.playeruse), bool(line.repeatspecial)
    flags = bool(line.blocking), bool(line.dontpegtop), bool(line.dontpegbottom), usable, repeats
    tag = line.arg0 or (max(line.id, 0) if doom_numbering else 0)
    blocks = bool(line.blockmonsters), bool(line.blocksound)
    return start.x, start.y, end.x, end.y, front, back, *sectors, *flags, line.special, tag, *blocks


def _thing(thing: Any) -> tuple[Any, ...]:
    skills = sum(1 << skill for skill in range(1, 6) if thing.single and getattr(thing, f"skill{skill}"))
    return thing.x, thing.y, thing.angle, thing.type, skills, bool(thing.ambush)


def _set_scrolling(side: np.void, line: Any, doom_numbering: bool) -> None:
    if doom_numbering and line.special == _SCROLL_BY_OFFSETS:
        side["scroll_x"], side["scroll_y"] = -side["x"], side["y"]
    elif direction := (_DOOM_SCROLLERS if doom_numbering else _HEXEN_SCROLLERS).get(line.special):
        speed = 1 if doom_numbering else line.arg0 / 64
        side["scroll_x"], side["scroll_y"] = direction[0] * speed, direction[1] * speed


def _sky(name: str) -> str:
    if episode := re.fullmatch(r"E([1-4])M\d", name):
        return f"SKY{episode[1]}"
    number = int(name[3:]) if re.fullmatch(r"MAP\d\d", name) else 1
    return "SKY1" if number < 12 else "SKY2" if number < 21 else "SKY3"
