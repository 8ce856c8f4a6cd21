"""The shapes of a game's materials: sizes, offsets, transparency masks and identities. It holds no colours."""

import hashlib
import re
import struct
import zipfile
import zlib

import numpy as np
from numpy.typing import NDArray

from logic.wad.level import Level
from logic.wad.pictures import FLAT_SIZE, TRANSPARENT, Namespace, Picture, read_palette, read_pictures
from logic.wad.stack import WadStack, bundled_file, lump_name
from logic.world.decor import MAX_MATERIALS

NO_MATERIAL = 0
SKY_FLAT = "F_SKY1"
SHAPE = np.dtype([("start", "i4"), ("width", "i4"), ("height", "i4"), ("left", "i4"), ("top", "i4")])
_PIN = re.compile(r"^\s*(wall|flat)\s+(\S+)\s+([0-9]{1,10})\s*$", re.IGNORECASE | re.MULTILINE)
_STAND_INS = 64  # of each namespace; a name that no WAD defines gets one of these, always the same one


def picture_hash(picture: Picture, palette: NDArray[np.uint8]) -> int:
    """A material's identity: other art under the same name is another material."""
    digest = hashlib.sha256(struct.pack("<2i", *picture.indices.shape) + palette.tobytes())
    digest.update(picture.indices.tobytes())
    return int.from_bytes(digest.digest()[:8], "little", signed=True)


def sprite_keys(names: NDArray[np.bytes_]) -> NDArray[np.int64]:
    """Names such as TROOA as integers, which numpy searches much faster."""
    return np.ascontiguousarray(names, "S8").view(np.int64)


class Art:
    """The index of a WAD stack's walls, flats and sprites, each under a material id."""

    def __init__(self, wads: WadStack) -> None:
        pictures: dict[tuple[Namespace, str], Picture] = {
            ("glyph", "-"): Picture(np.full((1, 1), TRANSPARENT, np.int16))
        }
        pictures |= read_pictures(wads)
        palette = read_palette(wads)
        hashes = [picture_hash(picture, palette) for picture in pictures.values()]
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
        sizes = self.shapes["width"] * self.shapes["height"]
        self.shapes["start"] = np.cumsum(sizes) - sizes
        self.opaque = np.concatenate([picture.indices.ravel() != TRANSPARENT for picture in pictures.values()])
        self.learnable = np.logical_or.reduceat(self.opaque, self.shapes["start"])  # those that show anything
        self.learnable[real:] = False
        self._index_sprites()
        self.animations = self._read_animations(wads)
        listed = "\n".join(data.decode("latin-1") for wad in wads.wads for name, data in wad.lumps if name == "PINNED")
        pins = (((space.lower(), name.upper()), int(seed)) for space, name, seed in _PIN.findall(listed))
        # By material: the seed that the editor's user chose for it, while it had no picture.
        self.pins = {self.ids[key]: seed for key, seed in pins if key in self.ids}

    def surface(self, namespace: Namespace, name: str) -> int:
        """The material of a wall or flat. As in ZDoom, either may borrow the other's pictures."""
        if name in ("-", ""):
            return NO_MATERIAL
        found = self.ids.get((namespace, name)) or self.ids.get(("flat" if namespace == "wall" else "wall", name))
        return found or self.stand_in(namespace, name)

    def missing_from(self, level: Level) -> list[str]:
        """The names of a level's walls and flats that no WAD defines."""
        names = {name for names in (*level.walls, *level.flats) for name in names} - {"-", "", SKY_FLAT}
        return sorted(name for name in names if ("wall", name) not in self.ids and ("flat", name) not in self.ids)

    def stand_in(self, namespace: Namespace, name: str) -> int:
        return self.ids[namespace, f"missing {zlib.crc32(name.encode()) % _STAND_INS}"]

    def mask(self, material: int) -> NDArray[np.bool_]:
        start, width, height, _, _ = self.shapes[material].item()
        return self.opaque[start : start + width * height].reshape(height, width)

    def switched(self, material: int) -> int:
        """A switch's other face; any other material is its own."""
        namespace, name = self.names[material]
        other = {"SW1": "SW2", "SW2": "SW1"}.get(name[:3])
        return self.ids.get((namespace, other + name[3:]), material) if other else material

    def frames(self, sprites: NDArray[np.bytes_]) -> NDArray[np.int64]:
        """Rows of `views` for names such as TROOA. Row 0 draws nothing."""
        keys = sprite_keys(sprites)
        rows = np.searchsorted(self._frame_keys, keys).clip(max=len(self._frame_keys) - 1)
        return np.where(self._frame_keys[rows] == keys, rows, 0)

    def front_view(self, sprite: str) -> int:
        return abs(int(self.views[self.frames(np.array([sprite], "S8"))[0], 0]))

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

    def _read_animations(self, wads: WadStack) -> list[tuple[list[int], int]]:
        """Each cycle of materials, and the tics that a frame of it lasts."""
        with zipfile.ZipFile(bundled_file("vizdoom.pk3")) as archive:
            table = wads.lumps.get("ANIMATED") or archive.read("animated.lmp")
        cycles = []
        for is_wall, last, first, tics in struct.iter_unpack("<B9s9si", table[: len(table) // 23 * 23]):
            namespace: Namespace = "wall" if is_wall & 1 else "flat"
            start, end = (self.ids.get((namespace, lump_name(name))) for name in (first, last))
            if start and end and tics > 0:
                step = 1 if end >= start else -1
                cycles.append((list(range(start, end + step, step)), tics))
        return cycles
