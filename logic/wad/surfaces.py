"""How a map says that its walls, flats and skies are drawn."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from logic.wad.mapfile.blocks import Blocks, MapBlocks
from logic.wad.mod.map_info import MapInfo
from logic.wad.statics import Static, StaticLine, Tags, scroll_of

SKY_FLAT = "F_SKY1"
WHITE = 0xFFFFFF
FAKES_ONLY_THE_FLOOR = 2  # a flag of a sector that takes another's heights
# What a scroller multiplies its speed by: 0 is the clock, 1 + 2n is how far sector n's floor and ceiling have moved
# since the start, and 2 + 2n is the sum of that over all tics.
_SCROLLS = [("scroll", "f8", 2), ("timer", "i4")]
SIDE = np.dtype(
    [
        ("offsets", "f8", (3, 2)),  # across and down, for the upper, lower and middle texture
        ("scales", "f8", (3, 2)),
        *_SCROLLS,
        ("sector", "i4"),
        ("light", "i4"),  # added to the sector's
        ("has_own_light", "?"),  # `light` stands in for the sector's
        ("wraps", "?"),  # a middle texture between two sectors repeats from floor to ceiling
        ("is_additive", "?"),
        ("alpha", "f4"),  # of such a texture
    ],
    align=True,
)
PLANE = np.dtype(
    [
        ("offsets", "f8", 2),
        ("scales", "f8", 2),
        ("angle", "f8"),  # radians
        *_SCROLLS,
        ("light", "i4"),
        ("has_own_light", "?"),
        ("light_from", "i4"),  # the sector whose light it has
    ],
    align=True,
)
ROOM = np.dtype(
    [
        ("colour", "i4"),  # of its light, as 0xRRGGBB
        ("fade", "i4"),  # what it fades to in place of black
        ("desaturation", "f4"),
        ("sky_side", "i4"),  # the side whose upper texture is its sky, or -1
        ("sky_is_flipped", "?"),
        ("heights_from", "i4"),  # the sector whose floor is the surface of its water, or -1
        ("heights_flags", "i4"),
    ],
    align=True,
)
_WALL_SCROLLS = {
    Static.SCROLL_LEFT: (1, 0),
    Static.SCROLL_RIGHT: (-1, 0),
    Static.SCROLL_UP: (0, 1),
    Static.SCROLL_DOWN: (0, -1),
}
_LEAST_SCALE, _MOST_SCALE = 1 / 1024, 1024


@dataclass(frozen=True, eq=False)
class Surfaces:
    sides: NDArray[np.void]  # SIDE
    planes: NDArray[np.void]  # (sectors, 2) PLANE: the floor and the ceiling
    rooms: NDArray[np.void]  # ROOM, by sector


def read_surfaces(
    blocks: MapBlocks, lines: NDArray[np.void], statics: list[StaticLine], tags: Tags, ids: Tags, info: MapInfo
) -> Surfaces:
    rooms = _read_rooms(blocks["sector"], info)
    surfaces = Surfaces(_read_sides(blocks, lines, rooms), _read_planes(blocks["sector"]), rooms)
    for static in statics:
        _follow(static, surfaces, lines, tags[static.arguments[0]], ids[static.arguments[0]])
    return surfaces


def _read_rooms(sectors: Blocks, info: MapInfo) -> NDArray[np.void]:
    rooms = np.zeros(sectors.count, ROOM)
    is_outdoors = np.array(sectors.texts("textureceiling")) == SKY_FLAT
    usual = np.where(is_outdoors, info.fade if info.outdoor_fade is None else info.outdoor_fade, info.fade)
    fade = sectors.integers("fadecolor", -1)
    rooms["colour"], rooms["fade"] = (
        sectors.integers("lightcolor", WHITE) & WHITE,
        np.where(fade < 0, usual, fade & WHITE),
    )
    rooms["desaturation"], rooms["sky_side"], rooms["heights_from"] = sectors.numbers("desaturation").clip(0, 1), -1, -1
    return rooms


def _read_planes(sectors: Blocks) -> NDArray[np.void]:
    planes = np.zeros((sectors.count, 2), PLANE)
    for plane, name in zip(planes.T, ("floor", "ceiling"), strict=True):
        plane["offsets"] = np.stack([sectors.numbers(f"{axis}panning{name}") for axis in "xy"], 1)
        plane["scales"] = np.stack([_scales(sectors, f"{axis}scale{name}") for axis in "xy"], 1)
        plane["angle"], plane["light_from"] = np.radians(sectors.numbers(f"rotation{name}")), range(sectors.count)
        plane["light"], plane["has_own_light"] = _lights(sectors, f"light{name}")
    return planes


def _read_sides(blocks: MapBlocks, lines: NDArray[np.void], rooms: NDArray[np.void]) -> NDArray[np.void]:
    given, linedefs = blocks["sidedef"], blocks["linedef"]
    sides, line_of = np.zeros(given.count, SIDE), np.zeros(given.count, int)
    for face in ("back", "front"):
        line_of[lines[face][lines[face] >= 0]] = np.flatnonzero(lines[face] >= 0)
    sides["sector"] = given.integers("sector", None)
    for part, name in enumerate(("top", "bottom", "mid")):
        for axis, letter in enumerate("xy"):
            sides["offsets"][:, part, axis] = given.numbers(f"offset{letter}") + given.numbers(f"offset{letter}_{name}")
            sides["scales"][:, part, axis] = _scales(given, f"scale{letter}_{name}")
    sides["wraps"] = given.flags("wrapmidtex") | linedefs.flags("wrapmidtex")[line_of]
    alpha = np.where(linedefs.flags("translucent"), 0.75, linedefs.numbers("alpha", 1))
    sides["alpha"] = np.where(linedefs.flags("transparent"), 0.25, alpha).clip(0, 1)[line_of]
    sides["is_additive"] = (np.array(linedefs.texts("renderstyle")) == "ADD")[line_of]
    # In fog a side's light counts only if it is absolute, or asks to.
    is_foggy, (light, sides["has_own_light"]) = rooms["fade"][sides["sector"]] != 0, _lights(given, "light")
    sides["light"] = light * (sides["has_own_light"] | ~is_foggy | given.flags("lightfog"))
    return sides


def read_contrasts(given: Blocks, lines: NDArray[np.void], surfaces: Surfaces, info: MapInfo) -> NDArray[np.int32]:
    """What its direction adds to the light of each line's front and back. Lines can share a side, so it is theirs."""
    (across, along), faces = info.contrast, np.stack([lines["front"], lines["back"]], 1)
    dx, dy = (abs(lines[f"{axis}2"] - lines[f"{axis}1"])[:, None] for axis in "xy")
    usual = np.where(dy == 0, across, np.where(dx == 0, along, 0))
    smooth = (across + np.arctan2(dy, dx) / (math.pi / 2) * (along - across)).round()
    has_none = (surfaces.rooms["fade"][surfaces.sides["sector"]] != 0) | given.flags("nofakecontrast")
    is_smooth = given.flags("smoothlighting") | info.smooth_contrast
    return (np.where(is_smooth[faces], smooth, usual) * ~has_none[faces]).clip(-255, 255).astype(np.int32)


def _lights(blocks: Blocks, name: str) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    return blocks.integers(name).clip(-255, 255), blocks.flags(f"{name}absolute")


def _scales(blocks: Blocks, name: str) -> NDArray[np.float64]:
    scales = blocks.numbers(name, 1)
    return np.where(abs(scales) < _LEAST_SCALE, 1, scales).clip(-_MOST_SCALE, _MOST_SCALE)


def _follow(
    static: StaticLine, surfaces: Surfaces, lines: NDArray[np.void], sectors: list[int], others: list[int]
) -> None:
    """`sectors` and `others` are the sectors and the lines that its first argument names."""
    line, (first, second, third, *_) = lines[static.line], static.arguments
    sides, planes, rooms, side = surfaces.sides, surfaces.planes, surfaces.rooms, surfaces.sides[line["front"]]
    match static.special:
        case special if special in _WALL_SCROLLS:
            side["scroll"] += np.multiply(_WALL_SCROLLS[special], first / 64)
        case Static.SCROLL_OFFSETS:
            side["scroll"] += side["offsets"][2] * (-1, 1)
        case Static.SCROLL_MODEL:
            east, north, timer = scroll_of(static, line)
            for other in lines[[each for each in others if each != static.line]]:
                dx, dy = other["x2"] - other["x1"], other["y2"] - other["y1"]
                speed = -np.array([east * dx + north * dy, east * dy - north * dx]) / (math.hypot(dx, dy) or 1)
                sides["scroll"][other["front"]] += speed
                sides["timer"][other["front"]] = timer
        case Static.SCROLL_FLOOR | Static.SCROLL_CEILING if third != 1:  # 1 carries things and leaves the flat still
            east, north, timer = scroll_of(static, line)
            plane = planes[:, int(static.special == Static.SCROLL_CEILING)]
            plane["scroll"][sectors] += -east, north
            plane["timer"][sectors] = timer
        case Static.FLOOR_LIGHT | Static.CEILING_LIGHT:
            plane = planes[:, int(static.special == Static.CEILING_LIGHT)]
            plane["light_from"][sectors], plane["light"][sectors] = line["front_sector"], 0
            plane["has_own_light"][sectors] = False
        case Static.HEIGHTS:
            rooms["heights_from"][sectors], rooms["heights_flags"][sectors] = line["front_sector"], second
        case Static.INIT:
            rooms["sky_side"][sectors], rooms["sky_is_flipped"][sectors] = line["front"], not third
        case Static.TRANSLUCENT:
            faces = lines[others if first else [static.line]][["front", "back"]].tolist()
            both = [each for pair in faces for each in pair if each >= 0]
            sides["alpha"][both], sides["is_additive"][both] = min(max(second, 0), 255) / 255, third == 1
