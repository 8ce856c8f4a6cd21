"""Names what a map uses that we cannot draw, or that the native engine cannot run."""

from collections.abc import Mapping
from typing import Any

from logic.wad.stack import WadStack

# In Hexen's numbering.
_LINES = {"slopes": {118, 181}, "3D floors": {160}, "polyobjects": {1, 5}, "portals": {57, 156}, "mirrors": {182}}
_SLOPE_THINGS = {1500, 1501, 1504, 1505, 9500, 9501, 9502, 9503, 9510, 9511}
_CODE_LUMPS = ("DECORATE", "DEHACKED", "ZSCRIPT")
_EMPTY_BEHAVIOR = 32  # bytes at most: editors write one for a map with no scripts
SHAPING_SPECIALS = frozenset().union(*_LINES.values())


def undrawn_features(source: Any, doom_numbering: bool) -> tuple[str, ...]:
    """Names the features of a map, as omgifol has read it, that are not drawn."""
    specials = set() if doom_numbering else {line.special for line in source.linedefs}
    found = {name: bool(numbers & specials) for name, numbers in _LINES.items()}
    found["slopes"] |= (
        any(thing.type in _SLOPE_THINGS for thing in source.things)
        or any(vertex.zfloor is not None or vertex.zceiling is not None for vertex in source.vertexes)
        or any(each.floorplane_c or each.ceilingplane_c for each in source.sectors)
    )
    return tuple(name for name, is_used in found.items() if is_used)


def code_features(wads: WadStack, map_lumps: Mapping[str, bytes]) -> tuple[str, ...]:
    """Names the scripts and patches in use. The IWAD's own DEHACKED is left out: the default rules include it."""
    names = {name for wad in wads.wads[1:] for name, data in wad.lumps if data}
    has_scripts = len(map_lumps.get("BEHAVIOR", b"")) > _EMPTY_BEHAVIOR or "LOADACS" in names
    return ("ACS",) * has_scripts + tuple(name for name in _CODE_LUMPS if name in names)
