"""The themes of generated levels: how each is laid out, and what it is made of."""

from dataclasses import dataclass
from typing import Literal

from logic.generate.shapes import Shape, apse, bay, blob, cross, ell, octagon, oval, shard, tee, turrets


@dataclass(frozen=True)
class Style:
    """How a theme's rooms and passages are laid out. Lengths are in cells."""

    growth: Literal["packed", "ring", "spine", "sprawl"]
    shapes: tuple[Shape, ...]  # the first is also that of an arena
    reach: tuple[int, int]  # from a room's middle to its walls: the least and the most
    passage: tuple[int, int]  # length, beyond what its door, stairs or lift need
    widths: tuple[int, ...]  # of passages
    course: Literal["axial", "straight", "slanting", "winding"]  # an axial passage leaves by the middle of a wall
    doors: float  # of the passages that are not locked
    lifts: float  # of the passages
    sky: float  # of the rooms
    interiors: tuple[str, ...]
    slack: float = 0.75  # how far a wall may stray from the grid. More smooths a curve, and skews a square corner.


@dataclass(frozen=True)
class Theme:
    """A style, and textures that go together, all of which both Freedoom games have."""

    style: Style
    walls: tuple[str, ...]
    floors: tuple[str, ...]
    ceilings: tuple[str, ...]
    doors: tuple[str, str]  # 64 wide and 128 wide
    lamp: str
    liquid: str


THEMES = {
    "base": Theme(
        Style(
            "packed",
            (octagon, ell, tee, cross),
            (10, 18),
            (3, 12),
            (4, 8, 8),
            "slanting",
            0.5,
            0.25,
            0.15,
            ("pillars", "pit", "dais", "vault"),
        ),
        ("STARTAN3", "STARGR2", "STARG3", "TEKGREN2"),
        ("FLOOR4_8", "FLOOR0_3", "FLOOR5_1"),
        ("CEIL3_5", "FLAT20"),
        ("DOOR3", "BIGDOOR2"),
        "column",
        "slime",
    ),
    "castle": Theme(
        Style(
            "ring",
            (turrets, turrets, oval, octagon),
            (11, 18),
            (8, 16),
            (4, 4, 8),
            "straight",
            0.4,
            0.1,
            0.3,
            ("pillars", "dais", "vault"),
        ),
        ("BRICK7", "STONE2", "BSTONE1", "BRICK10"),
        ("FLAT5_7", "RROCK13", "FLAT1_1"),
        ("FLAT5_2", "RROCK10"),
        ("WOOD4", "BIGDOOR5"),
        "candelabra",
        "slime",
    ),
    "temple": Theme(
        Style(
            "spine",
            (oval, apse, apse, cross),
            (11, 20),
            (2, 6),
            (8,),
            "axial",
            0.25,
            0.1,
            0.15,
            ("pillars", "pillars", "dais", "vault"),
        ),
        ("MARBLE1", "GSTONE1", "MARBLE3"),
        ("DEM1_5", "DEM1_6", "FLAT1"),
        ("DEM1_5", "FLAT1"),
        ("WOOD4", "BIGDOOR7"),
        "greentorch",
        "blood",
    ),
    "hell": Theme(
        Style("sprawl", (shard,), (13, 23), (2, 10), (6, 8), "slanting", 0.1, 0.2, 0.45, ("pool", "dais", "pit"), 0.9),
        ("SP_HOT1", "SKIN2", "SKULWALL", "ROCK4"),
        ("RROCK04", "FLAT5_3", "FLAT5_6"),
        ("FLOOR6_1", "FLOOR6_2"),
        ("WOOD4", "BIGDOOR7"),
        "redtorch",
        "lava",
    ),
    "cave": Theme(
        Style("sprawl", (blob,), (11, 22), (10, 20), (6,), "winding", 0, 0.1, 0.1, ("pit", "dais", "boulders"), 0.9),
        ("ROCK4", "ROCK2", "TANROCK7", "ASHWALL2"),
        ("RROCK16", "FLAT10", "RROCK19"),
        ("RROCK11", "GRNROCK"),
        ("WOOD4", "BIGDOOR5"),
        "shortredtorch",
        "slime",
    ),
    "mansion": Theme(
        Style("packed", (bay, bay, ell, tee), (9, 15), (0, 0), (4,), "straight", 0.8, 0.1, 0.08, ("vault", "pillars")),
        ("WOOD1", "PANEL6", "WOOD9", "PANEL8"),
        ("FLAT5_1", "FLAT5_2", "FLOOR1_6"),
        ("CEIL1_1", "FLAT5_2"),
        ("WOOD4", "BIGDOOR5"),
        "candelabra",
        "blood",
    ),
}
LIQUIDS = {"slime": "NUKAGE1", "lava": "LAVA1", "blood": "BLOOD1", "water": "FWATER1"}
