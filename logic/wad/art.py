"""The shapes of a game's materials: sizes, offsets, transparency masks and identities. It holds no colours."""

import hashlib
import re
import struct
import zlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

from logic.wad.catalogue import Catalogue, Key, names_in_use
from logic.wad.cycles import Cycles
from logic.wad.level import Level
from logic.wad.mod.contents import mod_of
from logic.wad.pictures import FLAT_SIZE, TRANSPARENT, Namespace, Picture, read_palette
from logic.wad.stack import WadStack
from logic.wad.surfaces import SKY_FLAT
from logic.world.decor import MAX_MATERIALS

NO_MATERIAL = 0
SHAPE = np.dtype([("start", "i4"), ("width", "i4"), ("height", "i4"), ("left", "i4"), ("top", "i4")])
_PIN = re.compile(r"^\s*(wall|flat)\s+(\S+)\s+([0-9]{1,10})\s*$", re.IGNORECASE | re.MULTILINE)
_STAND_INS = 64  # of each namespace; a name that no WAD defines gets one of these, always the same one


def picture_hash(picture: Picture, palette: NDArray[np.uint8]) -> int:
    """A material's identity: other art under the same name is another material.

    A change to Freedoom's palette makes no other material of a picture that does not use the entries that changed.
    """
    if (changed := (palette != stock_palette()).any(1)).any() and not np.append(changed, False)[picture.indices].any():
        palette = stock_palette()
    return hash_with_palette(picture, palette)


def hash_with_palette(picture: Picture, palette: NDArray[np.uint8]) -> int:
    digest = hashlib.sha256(struct.pack("<2i", *picture.indices.shape) + palette.tobytes())
    digest.update(picture.indices.tobytes())
    return int.from_bytes(digest.digest()[:8], "little", signed=True)


@cache
def stock_palette() -> NDArray[np.uint8]:
    return read_palette(WadStack())


def sprite_keys(names: NDArray[np.bytes_]) -> NDArray[np.int64]:
    """Names such as TROOA as integers, which numpy searches much faster."""
    return np.ascontiguousarray(names, "S8").view(np.int64)


class Art:
    """The index of a WAD stack's walls, flats and sprites, each under a material id."""

    def __init__(self, wads: WadStack, catalogue: Catalogue | None = None) -> None:
        catalogue = catalogue or Catalogue(wads)
        pictures: dict[Key, Picture] = {("glyph", "-"): Picture(np.full((1, 1), TRANSPARENT, np.int16))}
        pictures |= catalogue.pictures
        hashes = [picture_hash(picture, catalogue.palette) for picture in pictures.values()]
        # Older models and add-ons know a picture by all of its WAD's palette. This has the identity for each such hash.
        self.by_older_hash: dict[int, int] = {}
        if (catalogue.palette != stock_palette()).any():
            older = (hash_with_palette(picture, catalogue.palette) for picture in pictures.values())
            self.by_older_hash = dict(zip(older, hashes, strict=True))
        blank = Picture(np.zeros((FLAT_SIZE, FLAT_SIZE), np.int16))
        real = len(pictures)
        stand_ins: tuple[Namespace, ...] = ("wall", "flat")
        for namespace in stand_ins:
            for number in range(_STAND_INS):
                pictures[namespace, f"missing {number}"] = blank
                hashes.append(zlib.crc32(f"{namespace} {number}".encode()))
        # Each stands for one of a state's materials from words or pictures.
        self.spares = range(len(pictures), len(pictures) + MAX_MATERIALS)
        for number in range(MAX_MATERIALS):
            pictures["wall", f"spare {number}"] = blank
            hashes.append(zlib.crc32(f"spare {number}".encode()))

        self.names = list(pictures)
        self.ids = {key: material for material, key in enumerate(self.names)}
        self.hashes = np.array(hashes, np.int64)
        self.shapes = np.array([(0, *p.indices.shape[::-1], p.left, p.top) for p in pictures.values()], SHAPE)
        # Texels to a map unit across and down, and 1 if a map gives offsets in map units.
        self.scales = np.array([(*picture.scale, picture.world_panning) for picture in pictures.values()], np.float64)
        sizes = self.shapes["width"] * self.shapes["height"]
        self.shapes["start"] = np.cumsum(sizes) - sizes
        self.opaque = np.concatenate([picture.indices.ravel() != TRANSPARENT for picture in pictures.values()])
        self.learnable = np.logical_or.reduceat(self.opaque, self.shapes["start"])  # those that show anything
        self.learnable[real:] = False
        self.unreadable, self._never_drawn = sorted(catalogue.unreadable), {"-", "", *catalogue.never_drawn}
        self._index_sprites()
        animations = mod_of(wads).animations
        self.cycles = Cycles(animations.cycles, catalogue.orders, self._find)
        pairs = ((self._find("wall", name) for name in pair) for pair in animations.switches.items())
        self._switches = {one: other for one, other in pairs if one and other}
        listed = "\n".join(data.decode("latin-1") for _, data in wads.named("PINNED"))
        pins = (((space.lower(), name.upper()), int(seed)) for space, name, seed in _PIN.findall(listed))
        # By material: the seed that the editor's user chose for it, while it had no picture.
        self.pins = {self.ids[key]: seed for key, seed in pins if key in self.ids}

    def surface(self, namespace: Namespace, name: str) -> int:
        """The material of a wall or flat. As in ZDoom, either may borrow the other's pictures."""
        if name in self._never_drawn:
            return NO_MATERIAL
        return self._find(namespace, name) or self.stand_in(namespace, name)

    def missing_from(self, level: Level) -> list[str]:
        """The names of a level's walls, flats and skies that no WAD defines."""
        return sorted(name for name in level.picture_names - {"-", "", SKY_FLAT} if not self._find("wall", name))

    def lacks_loose_pictures(self, wads: WadStack) -> bool:
        """Whether changed maps now put a patch or a sprite on a wall, which takes a new `Art`."""
        absent = (name for name in names_in_use(wads) if not self._find("wall", name))
        return any(("sprite", name) in self.ids or wads.file(name) for name in absent)

    def stand_in(self, namespace: Namespace, name: str) -> int:
        return self.ids[namespace, f"missing {zlib.crc32(name.encode()) % _STAND_INS}"]

    def mask(self, material: int) -> NDArray[np.bool_]:
        start, width, height, _, _ = self.shapes[material].item()
        return self.opaque[start : start + width * height].reshape(height, width)

    def switched(self, material: int) -> int:
        """A switch's other face; any other material is its own."""
        return self._switches.get(material, material)

    def frames(self, sprites: NDArray[np.bytes_]) -> NDArray[np.int64]:
        """Rows of `views` for names such as TROOA. Row 0 draws nothing."""
        keys = sprite_keys(sprites)
        rows = np.searchsorted(self._frame_keys, keys).clip(max=len(self._frame_keys) - 1)
        return np.where(self._frame_keys[rows] == keys, rows, 0)

    @property
    def frame_names(self) -> NDArray[np.bytes_]:
        """Those of the rows of `views`."""
        return self._frame_keys.view("S8")

    def front_view(self, sprite: str) -> int:
        return abs(int(self.views[self.frames(np.array([sprite], "S8"))[0], 0]))

    def _find(self, namespace: Namespace, name: str) -> int:
        return self.ids.get((namespace, name)) or self.ids.get(("flat" if namespace == "wall" else "wall", name), 0)

    def _index_sprites(self) -> None:
        views: dict[str, list[int]] = {"": [NO_MATERIAL] * 8}
        for material, (namespace, name) in enumerate(self.names):
            if namespace != "sprite":
                continue
            # TROOA2A8 is frame A from side 2 and, mirrored, from side 8. Side 0 is every side.
            for part, sign in ((name[4:6], 1), (name[6:8], -1)):
                if len(part) == 2 and part[1] in "012345678":
                    sides = views.setdefault(name[:4] + part[0], [sign * material] * 8)
                    for side in range(8) if part[1] == "0" else [int(part[1]) - 1]:
                        sides[side] = sign * material
        keys = sprite_keys(np.array([name.encode("latin-1") for name in views], "S8"))
        order = np.argsort(keys)
        self._frame_keys = keys[order]
        self.views = np.array(list(views.values()), np.int32)[order]  # (frames, 8) materials, negative if mirrored
