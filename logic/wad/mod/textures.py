"""Pictures that are put together from patches, as TEXTURE1, TEXTURE2 and TEXTURES define them."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from logic.io.errors import UserError
from logic.wad.mod.text import Text, Words
from logic.wad.stack import Wad, lump_name

_TYPES = ("texture", "walltexture", "flat", "sprite", "graphic")
_WORLD_PANNING = 0x8000
_SCALE_UNIT = 8
_HARMLESS = ("nodecals", "notrim", "offset2")


@dataclass
class Patch:
    name: str
    x: int
    y: int
    type: str = "patch"  # where it is looked for first: patch, graphic or sprite
    flip_x: bool = False
    flip_y: bool = False
    quarter_turns: int = 0  # clockwise
    use_offsets: bool = False
    translation: tuple[str, ...] = ()
    blend: tuple[str, ...] = ()  # a colour, and perhaps how much of it
    alpha: float = 1.0
    style: str = "copy"


@dataclass
class Texture:
    type: str  # of _TYPES; a "texture" serves walls and flats alike
    name: str
    width: int
    height: int
    patches: list[Patch] = field(default_factory=list)
    scale: tuple[float, float] = 1.0, 1.0  # texels to a map unit
    offset: tuple[int, int] = 0, 0
    world_panning: bool = False  # a map gives its offsets in map units, and not in texels
    is_optional: bool = False  # it exists only if its patches do
    is_null: bool = False  # it is never drawn


def read_tables(wad: Wad, names: bytes) -> Iterator[Texture]:
    """TEXTURE2 and TEXTURE1, from last to first since of two with one name the first counts. `names` is PNAMES."""
    own = dict(wad.namespaces[""])
    try:
        for table in filter(None, (own.get("TEXTURE2"), own.get("TEXTURE1"))):
            for start in reversed(struct.unpack_from(f"<{struct.unpack_from('<I', table)[0]}i", table, 4)):
                name, flags, across, down, width, height, count = struct.unpack_from("<8sH2Bhh4xh", table, start)
                patches = [
                    Patch(lump_name(names[4 + 8 * number : 12 + 8 * number]), x, y)
                    for x, y, number in struct.iter_unpack("<hhH4x", table[start + 22 : start + 22 + 10 * count])
                ]
                scale, panning = (across / _SCALE_UNIT or 1.0, down / _SCALE_UNIT or 1.0), bool(flags & _WORLD_PANNING)
                yield Texture("walltexture", lump_name(name), width, height, patches, scale, world_panning=panning)
    except (struct.error, IndexError) as error:
        raise UserError(f"{wad.path}: its list of textures (TEXTURE1, PNAMES) is damaged.") from error


def read_textures(text: Text, unread: set[str]) -> Iterator[Texture]:
    """From TEXTURES. It adds the keywords that it does not know to `unread`."""
    words = Words(text)
    while words:
        if (key := words.key()) not in _TYPES:
            unread.add(key)
            words.rest_of_line()
            words.skip_block()
            continue
        is_optional = words.accept("optional")
        texture = Texture(key, words.name(), int(words.number()), int(words.number()), is_optional=is_optional)
        if words.accept("{"):
            while words.in_block():
                _read_property(words, texture, unread)
        yield texture


def _read_property(words: Words, texture: Texture, unread: set[str]) -> None:
    match key := words.key():
        case "xscale":
            texture.scale = _scale(words), texture.scale[1]
        case "yscale":
            texture.scale = texture.scale[0], _scale(words)
        case "offset":
            texture.offset = int(words.number()), int(words.number())
        case "worldpanning":
            texture.world_panning = True
        case "nulltexture":
            texture.is_null = True
        case "patch" | "graphic" | "sprite":
            texture.patches.append(patch := Patch(words.name(), int(words.number()), int(words.number()), key))
            if words.accept("{"):
                while words.in_block():
                    _read_patch_property(words, patch, unread)
        case _:
            unread.update({key} - set(_HARMLESS))
            if key != "nodecals":
                words.rest_of_line()


def _read_patch_property(words: Words, patch: Patch, unread: set[str]) -> None:
    match key := words.key():
        case "flipx":
            patch.flip_x = True
        case "flipy":
            patch.flip_y = True
        case "useoffsets":
            patch.use_offsets = True
        case "rotate":
            patch.quarter_turns = int(words.number()) // 90 % 4
        case "alpha":
            patch.alpha = min(max(words.number(), 0), 1)
        case "style":
            patch.style = words.key()
        case "translation":
            patch.translation = tuple(words.listed())
        case "blend":
            patch.blend = tuple(words.listed())
        case _:
            unread.add(key)
            words.rest_of_line()


def _scale(words: Words) -> float:
    if not (scale := words.number()):
        raise words.error("a scale cannot be 0")
    return scale
