"""Finds a stack's walls, flats, sprites and glyphs, by ZDoom's rules for which picture a name means."""

import re
from typing import Any

import numpy as np

from logic.wad.composing import compose
from logic.wad.mod.contents import mod_of
from logic.wad.mod.textures import Patch, Texture, read_tables
from logic.wad.pictures import LARGEST_SIDE, Decoder, Namespace, Picture
from logic.wad.stack import WadStack, lump_name, typed_name

Key = tuple[Namespace, str]
_GLYPH_PREFIXES = ("STBAR", "STARMS", "STTNUM", "STTPRCNT", "STYSNUM", "STGNUM", "STKEYS", "STF")
_DEFINED_AS: dict[str, Namespace] = {"texture": "wall", "walltexture": "wall", "flat": "flat", "sprite": "sprite"}
# The namespaces that each type of patch is looked for in first. Those of one group count as one.
_SEARCH = {"patch": ("patches", ""), "graphic": ("graphics", ""), "sprite": ("sprites",)}
_ANYWHERE = (("patches", "", "graphics"), ("textures",), ("sprites",), ("flats",))
_TEXTURE_FIELD = re.compile(rb'(?i)\btexture\w*+\s*+=\s*+"([^"]*)"')
_NAMES_IN = {
    "SIDEDEFS": np.dtype([("_", "V4"), ("names", "S8", 3), ("__", "V2")]),
    "SECTORS": np.dtype([("_", "V4"), ("names", "S8", 2), ("__", "V6")]),
}


class Catalogue:
    """`pictures` holds their colours, which only a picture prompt, a gallery or a baseline may use."""

    def __init__(self, wads: WadStack) -> None:
        self._wads, self._decoder, mod = wads, Decoder(wads), mod_of(wads)
        self._lumps = {
            group: {name: data for wad in wads.wads for space in group for name, data in wad.namespaces[space]}
            for group in (*_SEARCH.values(), *_ANYWHERE)
        }
        self._patches: dict[tuple[str, str], Picture | None] = {}
        self._graphics: dict[str, Picture] = {}  # those that TEXTURES defines
        self.unreadable: set[str] = set()  # the names of pictures and patches that are damaged, too large or absent
        self.never_drawn: set[str] = set()
        self.orders: list[tuple[Namespace, list[str]]] = []  # each file's lists, which animated ranges run through
        names, tables = b"", []
        for wad in wads.wads:
            names = dict(wad.namespaces[""]).get("PNAMES", names)
            tables.append(list(read_tables(wad, names)))
        # Saves name a material by its place, and the walls of all tables come first.
        found: dict[Key, Any] = dict.fromkeys(("wall", each.name) for table in tables for each in table)
        self.pictures: dict[Key, Picture] = found
        for wad, table, defined in zip(wads.wads, tables, mod.textures, strict=True):
            self._add_defined(table[::-1], first_wins=True)
            self._add_lumps("flat", wad.namespaces["flats"])
            self._add_lumps("sprite", wad.namespaces["sprites"])
            self._add_lumps("wall", wad.namespaces["textures"])
            self._add_defined(defined)
        self.pictures = {key: picture for key, picture in found.items() if picture}
        for name in (*wads.lumps, *self._graphics):
            if name.startswith(_GLYPH_PREFIXES) and (glyph := self.graphic(name)):
                self.pictures["glyph", name] = glyph
        for name in sorted(names_in_use(wads)):
            is_defined = ("wall", name) in self.pictures or ("flat", name) in self.pictures
            if not is_defined and (loose := self._patch(name, "patch")):
                self.pictures["wall", name] = loose
        for name, data in (lump for wad in wads.wads for lump in wad.namespaces["hires"]):
            self._sharpen(name, data)

    @property
    def palette(self) -> np.ndarray:
        return self._decoder.palette

    def graphic(self, name: str) -> Picture | None:
        found = self._graphics.get(name) or self._decoder.patch(self._wads.lumps.get(name, b""))
        return found.at_unit_scale() if found else None

    def _add_lumps(self, namespace: Namespace, lumps: list[tuple[str, bytes]]) -> None:
        self.orders.append((namespace, [name for name, _ in lumps]))
        for name, data in lumps:
            if picture := self._decoder.flat(data) if namespace == "flat" else self._decoder.patch(data):
                self._add(namespace, name, picture, is_for_flats_too=namespace == "wall")
            else:
                self.unreadable.add(name)

    def _add_defined(self, textures: list[Texture], first_wins: bool = False) -> None:
        for namespace in ("wall", "flat"):
            self.orders.append((namespace, [each.name for each in textures if _DEFINED_AS.get(each.type) == namespace]))
        for texture in textures[::-1] if first_wins else textures:
            parts = [(patch, self._patch(patch.name, patch.type)) for patch in texture.patches]
            present: list[tuple[Patch, Picture]] = [(patch, picture) for patch, picture in parts if picture]
            if texture.is_optional and len(present) < len(parts):
                continue
            if not (0 < texture.width <= LARGEST_SIDE and 0 < texture.height <= LARGEST_SIDE):
                self.unreadable.add(texture.name)
                continue
            picture = compose(texture, present, self._decoder)
            if texture.type == "graphic":
                self._graphics[texture.name] = picture
            else:
                self._add(_DEFINED_AS[texture.type], texture.name, picture, texture.type == "texture")
            if texture.is_null:
                self.never_drawn.add(texture.name)
            elif not first_wins:  # a texture pack's table often lists the textures of a game that is not loaded
                self.unreadable.update(patch.name for patch, picture in parts if not picture)

    def _add(self, namespace: Namespace, name: str, picture: Picture, is_for_flats_too: bool) -> None:
        self.pictures[namespace, name] = picture
        if is_for_flats_too and ("flat", name) in self.pictures:
            self.pictures["flat", name] = picture

    def _patch(self, name: str, type: str) -> Picture | None:
        if (name, type) not in self._patches:
            found = None
            for group in (_SEARCH[type], *_ANYWHERE):
                if not found and (data := self._lumps[group].get(name)):
                    found = self._decoder.flat(data) if group == ("flats",) else self._decoder.patch(data)
            self._patches[name, type] = found or self._decoder.patch(self._wads.file(name) or b"")
        defined = (self.pictures.get((namespace, name)) for namespace in ("wall", "flat", "sprite"))
        return self._patches[name, type] or self._graphics.get(name) or next(filter(None, defined), None)

    def _sharpen(self, name: str, data: bytes) -> None:
        """A picture in `hires` takes the place, and the size on the map, of all that have its name."""
        if not (sharp := self._decoder.patch(data)):
            self.unreadable.add(name)
            return
        for namespace in ("wall", "flat", "sprite", "glyph"):
            if old := self.pictures.get((namespace, name)):
                down, across = np.divide(sharp.indices.shape, old.indices.shape).tolist()
                origin, scale = (
                    (int(old.left * across), int(old.top * down)),
                    (old.scale[0] * across, old.scale[1] * down),
                )
                new = Picture(sharp.indices, *origin, scale, True, sharp.true_colours)
                self.pictures[namespace, name] = new.at_unit_scale() if namespace == "glyph" else new


def read_pictures(wads: WadStack) -> dict[Key, Picture]:
    return Catalogue(wads).pictures


def names_in_use(wads: WadStack) -> set[str]:
    """The pictures that the add-ons' maps and text lumps name. As in ZDoom, any picture can be put on a wall."""
    mod, names = mod_of(wads), set[str]()
    for lumps in (lumps for wad in wads.wads[1:] for lumps in wad.maps.values()):
        names.update(
            typed_name(name.decode("latin-1")) for name in set(_TEXTURE_FIELD.findall(lumps.get("TEXTMAP", b"")))
        )
        for lump, record in _NAMES_IN.items():
            data = lumps.get(lump, b"")
            names.update(map(lump_name, np.unique(np.frombuffer(data, record, len(data) // record.itemsize)["names"])))
    names.update(info.sky for info in mod.described_maps.values())
    for cycle in mod.animations.cycles:
        names.update(frame for frame, _ in cycle.frames if cycle.first in names and isinstance(frame, str))
    return names | {other for name, other in mod.animations.switches.items() if name in names}
