"""A map's fixed geometry, in one shape whether it was written in Doom, Hexen or UDMF format."""

import json
from dataclasses import dataclass, replace
from enum import IntFlag
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from logic.io.errors import UserError
from logic.wad.forces import Forces, read_forces
from logic.wad.mapfile.blocks import Blocks, MapBlocks, read_blocks
from logic.wad.mod.contents import mod_of
from logic.wad.mod.map_info import MapInfo
from logic.wad.stack import Wad, WadStack
from logic.wad.statics import Static, StaticLine, Tags, read_statics
from logic.wad.surfaces import Surfaces, read_contrasts, read_surfaces
from logic.wad.unread import Unread, find_unread
from logic.world.decor import Decor, Sizes
from logic.world.edits import read_edit

PLAYER_START, _DEATHMATCH_START = 1, 11
LOCKED_LINES = {"blue": (26, 32, 99, 133), "yellow": (27, 34, 136, 137), "red": (28, 33, 134, 135)}  # Doom's specials
DECOR_LUMP = "HYBDECOR"  # JSON: for each map, the edits that give it its look, materials and lights


class Stops(IntFlag):
    """What a line between two sectors keeps from passing."""

    PLAYERS = 1
    MONSTERS = 2
    FLOATERS = 4
    PROJECTILES = 8
    HITSCANS = 16
    SIGHT = 32
    USE = 64
    SOUND = 128
    RAILING = 256  # one can pass over it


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
        ("blocking", "?"),  # it stops the player
        ("upper_unpegged", "?"),
        ("lower_unpegged", "?"),
        ("usable", "?"),  # answers the use key
        ("repeats", "?"),
        ("special", "i4"),  # in the numbering of the map's own format
        ("tag", "i4"),
        ("stops", "i4"),  # Stops
        ("contrast", "i4", 2),  # added to the light of its front, and of its back
    ],
    align=True,
)
MAP_SECTOR = np.dtype([("floor", "f8"), ("ceiling", "f8"), ("light", "i4"), ("special", "i4"), ("tag", "i4")])
THING = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("angle", "f8"),
        ("type", "i4"),
        ("skills", "i4"),  # bit n is set if a single player meets it at skill n
        ("ambush", "?"),  # wakes to noise only with the player in sight
        ("height", "f8"),  # above the floor, or below the ceiling if it hangs
        ("id", "i4"),  # what Hexen's specials know it by
    ]
)
# The ways to set a line off, and the flags with which Hexen and UDMF allow each to the player and to monsters.
WAYS = {
    "use": (("playeruse",), ("monsteruse",)),
    "push": (("playerpush",), ("monsterpush",)),
    "walk": (("playercross", "anycross"), ("monstercross", "anycross")),
    "shot": (("impact",), ()),
    "missile": (("missilecross",), ()),
}
# What Hexen and UDMF lines say for themselves, and a Doom line leaves to its special's number.
LINE_ACTION = np.dtype(
    [
        ("arguments", "i4", 5),
        ("player", "?", len(WAYS)),
        ("monsters", "?", len(WAYS)),
        ("lock", "i4"),
        ("passes_use", "?"),
        ("front_only", "?"),
        ("usable_from_behind", "?"),
    ]
)
_STOPPED_BY = {
    "blocking": Stops.PLAYERS | Stops.MONSTERS,
    "blockplayers": Stops.PLAYERS,
    "blockmonsters": Stops.MONSTERS,
    "blockfloaters": Stops.FLOATERS,
    "blockprojectiles": Stops.PROJECTILES,
    "blockhitscan": Stops.HITSCANS,
    "blocksight": Stops.SIGHT,
    "blockuse": Stops.USE,
    "blocksound": Stops.SOUND,
    "jumpover": Stops.RAILING,
    "blockeverything": ~(Stops.SOUND | Stops.RAILING),
}

# Doom-format specials that answer the use key; later formats have a flag for it.
_USE_ONCE = {7, 9, 11, 14, 15, 18, 20, 21, 23, 29, 31, 32, 33, 34, 41, 49, 50, 51, 55, 71}
_USE_ONCE |= {101, 102, 103, 111, 112, 113, 118, 122, 127, 131, 133, 135, 137, 140}
_USE_AGAIN = {1, 26, 27, 28, 42, 43, 45, *range(60, 71), 99, 114, 115, 116, 117, 123, 132, 134, 136, 138, 139}
_USE_ONCE |= {*range(158, 176), 189, 203, 204, 209, 221, 229, 233, 237, 241}  # Boom's
_USE_AGAIN |= {78, *range(176, 189), *range(190, 197), 205, 206, 210, 211, 222, 230, 234, 238, 258, 259}
_GENERALISED = range(0x2F80, 0x8000)  # their lowest bit is for repeating, and the next for the use key
_HEXEN_SECTOR_OFFSET = 64
_FARTHEST = 1 << 20  # of a coordinate; ViZDoom's own limit is 32,768


@dataclass(frozen=True, eq=False)
class Level:
    """A map as it is loaded: tables of lines, sides, sectors and things, which play never changes."""

    name: str
    info: MapInfo
    doom_numbering: bool  # whether specials are numbered as in Doom, or as in Hexen and ZDoom
    lines: NDArray[np.void]  # LINE
    line_actions: NDArray[np.void]  # LINE_ACTION
    sectors: NDArray[np.void]  # MAP_SECTOR, as they are when the map is loaded
    things: NDArray[np.void]  # THING
    walls: tuple[tuple[str, str, str], ...]  # each side's upper, lower and middle texture; "-" for none
    flats: tuple[tuple[str, str], ...]  # each sector's floor and ceiling
    tags: Tags  # of sectors
    line_ids: Tags
    statics: list[StaticLine]
    surfaces: Surfaces
    forces: Forces
    borrowed_start: tuple[float, float, float] | None  # x, y and angle of a deathmatch start that stands in
    unread: Unread = Unread()
    decor: Decor = Decor()  # that it starts with

    @property
    def title(self) -> str:
        return self.info.title or self.name

    @property
    def sides(self) -> NDArray[np.void]:
        return self.surfaces.sides

    @property
    def sizes(self) -> Sizes:
        return len(self.sides), len(self.sectors)

    @cached_property
    def picture_names(self) -> set[str]:
        """Those of its walls, flats and sky. The side of a line that makes water names colours instead."""
        watery = {self.lines["front"][each.line] for each in self.statics if each.special == Static.HEIGHTS}
        walls = (names for side, names in enumerate(self.walls) if side not in watery)
        return {self.info.sky}.union(*walls, *self.flats)

    @cached_property
    def controls(self) -> list[int]:
        """The sectors whose movement drives a scroller."""
        conveyors = [each.timer for own in self.forces.conveyors.values() for each in own]
        timers = {*self.sides["timer"].tolist(), *self.surfaces.planes["timer"].ravel().tolist(), *conveyors}
        return sorted({(timer - 1) // 2 for timer in timers if timer})

    @property
    def sector_specials(self) -> NDArray[np.int32]:
        """Each sector's light or damage special in Doom's numbering, without the flags that later formats add."""
        special = self.sectors["special"]
        return (
            special & 31 if self.doom_numbering else np.where(special & 255, (special & 255) - _HEXEN_SECTOR_OFFSET, 0)
        )

    @cached_property
    def sector_flags(self) -> NDArray[np.int32]:
        """Two bits of damage, and then one each for a secret, friction and wind."""
        return self.sectors["special"] >> (5 if self.doom_numbering else 8)


def read_level(wads: WadStack, name: str | None) -> Level:
    name, wad = wads.find_map(name)
    info, lumps = mod_of(wads).info(name), wad.maps[name]
    try:
        blocks = read_blocks(f"{wad.path}: {name}", lumps)
        level = _convert(name, info, blocks)
        unread = find_unread(wads, name, blocks, level.statics)
    except ValueError as error:
        raise UserError(f"{wad.path}: {name} is damaged: {error}.") from error
    if PLAYER_START not in level.things["type"]:
        raise UserError(f"{wad.path}: {name} has no player start. Add a Player 1 start in a map editor.")
    return replace(level, unread=unread, decor=_read_decor(wad, level))


def _read_decor(wad: Wad, level: Level) -> Decor:
    try:
        edits = json.loads(dict(wad.namespaces[""]).get(DECOR_LUMP, b"{}")).get(level.name, [])
        return Decor().after(map(read_edit, edits), level.sizes)
    except (ValueError, AttributeError, TypeError, RecursionError, UserError) as error:
        raise UserError(f"{wad.path}: its {DECOR_LUMP} lump is damaged: {error}") from error


def _convert(name: str, info: MapInfo, blocks: MapBlocks) -> Level:
    linedefs, sidedefs, given = blocks["linedef"], blocks["sidedef"], blocks["sector"]
    sectors = np.zeros(given.count, MAP_SECTOR)
    sectors["floor"], sectors["ceiling"] = (_places(given, f"height{plane}") for plane in ("floor", "ceiling"))
    sectors["light"] = given.integers("lightlevel", 160).clip(-32768, 32767)
    sectors["special"], sectors["tag"] = given.integers("special"), given.integers("id")
    actions, things = _read_actions(linedefs), _read_things(blocks["thing"])
    ids = linedefs.integers("id").clip(0)
    if blocks.doom_numbering:
        actions["arguments"][:, 0] = np.where(actions["arguments"][:, 0], actions["arguments"][:, 0], ids)
    lines = _read_lines(blocks, actions)
    tags, line_ids = Tags(sectors["tag"], given.texts("moreids")), Tags(ids, linedefs.texts("moreids"))
    statics = list(read_statics(lines["special"], actions["arguments"], blocks.doom_numbering))
    surfaces = read_surfaces(blocks, lines, statics, tags, line_ids, info)
    lines["contrast"] = read_contrasts(sidedefs, lines, surfaces, info)
    forces, borrowed = read_forces(given, things, lines, statics, tags), None
    if PLAYER_START not in things["type"] and _DEATHMATCH_START in things["type"]:
        first = (things["type"] == _DEATHMATCH_START).argmax()
        things["type"][first], borrowed = PLAYER_START, things[first].item()[:3]
    for table in (lines, actions, sectors, things, *vars(surfaces).values(), forces.sectors):
        table.flags.writeable = False
    walls = tuple(zip(*(sidedefs.texts(f"texture{part}", "-") for part in ("top", "bottom", "middle")), strict=True))
    flats = tuple(zip(given.texts("texturefloor", "-"), given.texts("textureceiling", "-"), strict=True))
    tables = lines, actions, sectors, things, walls, flats
    return Level(name, info, blocks.doom_numbering, *tables, tags, line_ids, statics, surfaces, forces, borrowed)


def _read_actions(linedefs: Blocks) -> NDArray[np.void]:
    actions, by_monsters_too = np.zeros(linedefs.count, LINE_ACTION), linedefs.flags("monsteractivate")
    actions["arguments"] = np.stack([linedefs.integers(f"arg{number}") for number in range(5)], 1)
    for way, flags in enumerate(WAYS.values()):
        for who, names in zip(("player", "monsters"), flags, strict=True):
            actions[who][:, way] = np.any([linedefs.flags(name) for name in names], 0)
        actions["monsters"][:, way] |= actions["player"][:, way] & by_monsters_too
    actions["lock"], actions["passes_use"] = linedefs.integers("locknumber"), linedefs.flags("passuse")
    actions["front_only"], actions["usable_from_behind"] = map(linedefs.flags, ("firstsideonly", "playeruseback"))
    return actions


def _read_lines(blocks: MapBlocks, actions: NDArray[np.void]) -> NDArray[np.void]:
    given, vertices, sector_of = blocks["linedef"], blocks["vertex"], blocks["sidedef"].integers("sector", None)
    if not (given.count and len(sector_of) and 0 <= sector_of.min() <= sector_of.max() < blocks["sector"].count):
        raise ValueError("it has no walls, or a wall names a sector that does not exist")
    lines = np.zeros(given.count, LINE)
    for end in "12":
        if not 0 <= (ends := given.integers(f"v{end}", None)).min() <= ends.max() < vertices.count:
            raise ValueError("a line names a vertex that does not exist")
        lines[f"x{end}"], lines[f"y{end}"] = _places(vertices, "x")[ends], _places(vertices, "y")[ends]
    # A line with no front takes the first side, as under ViZDoom: released maps have such lines.
    front, back = given.integers("sidefront", -1).clip(0), given.integers("sideback", -1).clip(-1)
    if max(front.max(), back.max()) >= len(sector_of):
        raise ValueError("a line names a side that does not exist")
    lines["front"], lines["back"] = front, back
    lines["front_sector"], lines["back_sector"] = sector_of[front], np.where(back >= 0, sector_of[back], -1)
    lines["upper_unpegged"], lines["lower_unpegged"] = given.flags("dontpegtop"), given.flags("dontpegbottom")
    lines["special"], lines["tag"] = (special := given.integers("special")), actions["arguments"][:, 0]
    for flag, stops in _STOPPED_BY.items():
        lines["stops"] |= given.flags(flag) * np.int32(stops)
    lines["blocking"] = lines["stops"] & (Stops.PLAYERS | Stops.RAILING) > 0
    if blocks.doom_numbering:
        is_general = (special >= _GENERALISED.start) & (special < _GENERALISED.stop) & (special & 2 > 0)
        lines["repeats"] = np.isin(special, list(_USE_AGAIN)) | (is_general & (special & 1 > 0))
        lines["usable"] = lines["repeats"] | is_general | np.isin(special, list(_USE_ONCE))
    else:
        lines["usable"], lines["repeats"] = (special != 0) & actions["player"][:, 0], given.flags("repeatspecial")
    return lines


def _read_things(given: Blocks) -> NDArray[np.void]:
    things = np.zeros(given.count, THING)
    for name in ("x", "y", "height"):
        things[name] = _places(given, name)
    things["angle"], things["ambush"] = given.numbers("angle"), given.flags("ambush")
    things["type"], things["id"] = given.integers("type"), given.integers("id")
    things["skills"] = sum(given.flags(f"skill{skill}") << skill for skill in range(1, 6)) * given.flags("single")
    return things


def _places(blocks: Blocks, name: str) -> NDArray[np.float64]:
    if (abs(values := blocks.numbers(name)) > _FARTHEST).any():
        raise ValueError(f"the {name} of a {blocks.kind} is beyond ±{_FARTHEST:,}")
    return values
