"""One room for each way in which a map or a mod can say what is to be drawn."""

import io
import struct
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from logic.wad.art import stock_palette
from logic.wad.catalogue import read_pictures
from logic.wad.pictures import Namespace, Picture
from logic.wad.stack import WadStack, pack_wad
from logic.world.action import Action
from training.evaluation.rules.arenas import Arena, Fields, FreeLine, Room, special
from training.record.gallery import patch_lump

_TAG, _VISITOR, _IMP, _SKY = 5, 15000, 3001, {"textureceiling": "F_SKY1"}
_ON_THE_MOVE = (Action(turn=13), *[Action(forward=0.3, strafe=0.2, turn=0.7)] * 5)
OWN_ART = "all its own art"

Files = Mapping[str, bytes]  # by path in a PK3


@dataclass(frozen=True)
class ModRoom:
    """`plain` is the room without the feature, and `files` are what it needs beside its map."""

    name: str
    arena: Arena
    files: Files = field(default_factory=dict)  # {map} in a text stands for the room's name as a map
    plain: str = "plain"
    actions: Sequence[Action] = _ON_THE_MOVE
    is_alone: bool = False  # its files would change the other rooms


def rooms() -> list[ModRoom]:
    return [*_plain_rooms(), *_surfaces(), *_transfers(), *_pictures(), *_skies(), *_actors(), *_own_art()]


def write_pk3(path: Path, some: Sequence[ModRoom]) -> Path:
    """Its maps are named ROOM0, ROOM1 and so on."""
    files: dict[str, bytes] = {}
    for number, room in enumerate(some):
        lumps = [(f"ROOM{number}", b""), ("TEXTMAP", room.arena.text().encode()), ("ENDMAP", b"")]
        files[f"maps/room{number}.wad"] = pack_wad(lumps)
        for name, data in room.files.items():
            is_text = name.endswith(".txt")
            files[name] = files.get(name, b"") + data.replace(b"{map}", b"ROOM%d" % number) + b"\n" if is_text else data
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def _hall(sector: Fields = {}, side: Fields = {}, wall: str = "STARTAN2", line: Fields = {}, **more: Any) -> Arena:  # noqa: B006
    """The player looks through a window with bars in it, so that all three parts of a side show."""
    first = Room(232, 0, 160, sector, wall=wall, side=side)
    second = Room(256, 24, 104, sector, line, wall, side, middle="MIDBARS3")
    return replace(Arena([first, second], width=320, namespace="zdoom"), **more)  # type: ignore[arg-type]


def _plain_rooms() -> Iterator[ModRoom]:
    yield ModRoom("plain", _hall())
    yield ModRoom("plain, under the sky", _hall(_SKY), plain="plain, under the sky")
    yield ModRoom("plain, with an imp", _hall(things=[(_VISITOR, 110, 30)]), _actor("Plain", ""), "plain, with an imp")


def _surfaces() -> Iterator[ModRoom]:
    def each_part(**values: float) -> dict[str, Any]:
        parts = enumerate(("top", "mid", "bottom"))
        return {f"{key}_{part}": value * (1 + n / 4) for key, value in values.items() for n, part in parts}

    def each_plane(**values: object) -> Fields:
        return {f"{key}{plane}": value for key, value in values.items() for plane in ("floor", "ceiling")}

    for name, side in {
        "offsets for each part": each_part(offsetx=20, offsety=-12),
        "scales for each part": each_part(scalex=1.5, scaley=0.75) | {"offsetx": 9, "offsety": 5},
        "mirrored walls": each_part(scalex=-1, scaley=-1) | {"offsetx": 9, "offsety": 5},
        "a side's light": {"light": -64, "nofakecontrast": True},
        "a side's absolute light": {"light": 120, "lightabsolute": True},
        "a middle texture that wraps": {"wrapmidtex": True, "scaley_mid": 3.0},
    }.items():
        yield ModRoom(name, _hall(side=side))
    unpegged = {"dontpegtop": True, "dontpegbottom": True}
    yield ModRoom("scaled and unpegged", _hall(side=each_part(scaley=1.3), line=unpegged))
    yield ModRoom("a see-through middle texture", _hall(line={"alpha": 0.3}))
    for name, sector in {
        "flats' panning": each_plane(xpanning=16.0, ypanning=-7.0),
        "flats' scale": each_plane(xscale=0.5, yscale=1.5, xpanning=16.0),
        "flats' rotation": each_plane(rotation=30.0, xpanning=16.0, ypanning=5.0, xscale=0.75),
        "flats' light": {"lightfloor": -64, "lightceiling": 250, "lightceilingabsolute": True},
        "lightcolor": {"lightcolor": 0x80C0FF},
        "fadecolor": {"fadecolor": 0x609060, "lightlevel": 150},
        "desaturation": {"desaturation": 0.8, "lightcolor": 0xFFD0A0},
    }.items():
        yield ModRoom(name, _hall(sector))
    yield ModRoom("MAPINFO's fade", _hall(), {"mapinfo.txt": b'map {map} "Fog" { sky1 = "SKY1" fade = "a0 a0 a0" }'})


def _boom(number: int, control: Room, sector: Fields = {}, line: tuple = (0, 24), **more: Any) -> Arena:  # noqa: B006
    """The hall, with a control sector behind a closed one."""
    hall = _hall({"id": _TAG, **sector}, namespace="doom", **more)
    control_line = FreeLine((600, 0, 600 + line[0], line[1]), 3, special(number, _TAG), {"texturetop": control.wall})
    return replace(hall, rooms=[*hall.rooms, Room(16, 0, 0), control], lines=[control_line])


def _transfers() -> Iterator[ModRoom]:
    dark = Room(256, sector={"lightlevel": 96})
    yield ModRoom("line 213: a floor's light", _boom(213, dark))
    yield ModRoom("line 261: a ceiling's light", _boom(261, dark))
    yield ModRoom("line 250: a ceiling that scrolls", _boom(250, dark, line=(40, 24)))
    yield ModRoom("line 251: a floor that scrolls", _boom(251, dark, line=(40, 24)))
    scrolling = _boom(254, dark, line=(40, 24))
    window = replace(scrolling.rooms[1], entry={"id": _TAG})
    yield ModRoom(
        "line 254: a wall that scrolls", replace(scrolling, rooms=[scrolling.rooms[0], window, *scrolling.rooms[2:]])
    )
    for name, surface in (("line 242: over deep water", 30), ("line 242: under deep water", 70)):
        pool = Room(256, surface, 160, {"lightlevel": 144, "texturefloor": "FLAT5_7", "textureceiling": "FLAT3"})
        flooded = _boom(242, pool, things=[(30, 120, 40)])
        beyond = replace(flooded.rooms[1], sector={"id": _TAG})
        yield ModRoom(name, replace(flooded, rooms=[flooded.rooms[0], beyond, *flooded.rooms[2:]]))


def _pictures() -> Iterator[ModRoom]:
    wall, flat = _stock("wall", "STARTAN2"), _stock("flat", "FLOOR4_8")

    def defined(name: str, text: str, **files: bytes) -> ModRoom:
        texture = text.split()[1].strip('",')
        patch = {"patches/ownpatch.lmp": patch_lump(Picture(_turned(wall)))}
        return ModRoom(f"TEXTURES: {name}", _hall(wall=texture), {"textures.txt": text.encode(), **patch, **files})

    yield defined("patches", 'WallTexture "TWO", 96, 128 { Patch OWNPATCH, 0, 0 Patch "OWNPATCH", 40, 30 }')
    yield defined("flips and turns", "Texture TURNS, 128, 128 { Patch OWNPATCH, 0, 0 { FlipX Rotate 90 } }")
    yield defined("scale", "Texture SCALED, 128, 128 { XScale 0.5 YScale 1.5 WorldPanning Patch OWNPATCH, 0, 0 }")
    translation = '{ Translation "0:255=%[0,0,0]:[0.6,1.2,0.6]" }'
    yield defined("a translation", f"Texture GREEN, 128, 128 {{ Patch OWNPATCH, 0, 0 {translation} }}")
    mixed = "Patch OWNPATCH, 0, 0 Patch OWNPATCH, 13, 7 { Style Translucent Alpha 0.5 }"
    yield defined("a see-through patch", f"Texture MIXED, 128, 128 {{ {mixed} }}")
    yield ModRoom("a name with a plus", _hall(wall="WALL+1"), {"textures/wall+1.png": _png(_turned(wall))})
    yield ModRoom(
        "a texture's full path", _hall(wall="art/a long name.png"), {"art/a long name.png": _png(_turned(wall))}
    )
    yield ModRoom("a patch on a wall", _hall(wall="LOOSE"), {"patches/loose.png": _png(_turned(wall))})
    for side in (32, 128, 256):
        texels = np.kron(_turned(flat), np.ones((4, 4), np.int16))[:: 256 // max(side, 64), :: 256 // max(side, 64)]
        raw = texels[:side, :side].astype(np.uint8).tobytes()
        yield ModRoom(f"a flat of {side}", _hall({"texturefloor": f"FLAT{side}"}), {f"flats/flat{side}.lmp": raw})
    sharp = {"hires/startan3.png": _png(np.kron(_turned(wall), np.ones((2, 2), np.int16)))}
    yield ModRoom("a picture in hires", _hall(wall="STARTAN3"), sharp)
    patches = struct.unpack_from("<8s", WadStack().lumps["PNAMES"], 4 + 8 * _first_patch("STARTAN2"))[0].rstrip(b"\0")
    yield ModRoom(
        "a flat named like a patch", _hall(), {f"flats/{patches.decode()}.lmp": flat.astype(np.uint8).tobytes()}
    )
    switch = Arena([Room(112, wall="STARTAN2"), Room(16, 0, 0, entry=special(138, 9), wall="STARG3")], width=320)
    press = (*_ON_THE_MOVE, Action(use=True), Action(), Action())
    yield ModRoom(
        "a switch in ANIMDEFS", switch, {"animdefs.txt": b"switch STARG3 on pic STARGR1 tics 0"}, actions=press
    )


def _skies() -> Iterator[ModRoom]:
    plain, sky = "plain, under the sky", _stock("wall", "SKY3")
    yield ModRoom("MAPINFO's sky", _hall(_SKY), {"mapinfo.txt": b'map {map} "Yard" { sky1 = "SKY3" }'}, plain)
    for rows in (100, 200, 240):
        files = {"mapinfo.txt": b'map {map} "Yard" { sky1 = "SKY%d" }' % rows}
        files[f"textures/sky{rows}.lmp"] = patch_lump(Picture(np.tile(sky, (2, 1))[:rows]))
        yield ModRoom(f"a sky of {rows} rows", _hall(_SKY), files, plain)
    for number in (271, 272):
        yield ModRoom(f"line {number}: a sky", _boom(number, Room(256, wall="SKY3"), _SKY), plain=plain)


def _actor(name: str, properties: str, number: int = _VISITOR) -> Files:
    return {"decorate.txt": f"actor {name} : DoomImp {number} {{ Speed 0 ReactionTime 99 {properties} }}".encode()}


def _actors() -> Iterator[ModRoom]:
    looks = {
        "scale": "Scale 1.6",
        "two scales": "XScale 2.0 YScale 0.6",
        "a translation": 'Translation "48:79=112:127", "128:151=192:207", "16:47=[0,0,255]:[0,0,40]"',
        "alpha": "RenderStyle Translucent Alpha 0.25",
        "an additive style": "RenderStyle Add Alpha 0.6",
        "a stencil": 'RenderStyle Stencil StencilColor "ff ff 00"',
    }
    for number, (name, properties) in enumerate(looks.items(), _VISITOR + 1):
        files = _actor(f"Visitor{number}", properties, number)
        yield ModRoom(f"DECORATE: {name}", _hall(things=[(number, 110, 30)]), files, "plain, with an imp")
    patch = b"Patch File for DeHackEd v3.0\n\nThing 12 (Imp)\nInitial frame = 502\nFirst moving frame = 502\n"
    patch += b"Bits = SOLID+SHOOTABLE+COUNTKILL+TRANSLATION1\n\nFrame 502\nSprite number = 28\nDuration = -1\n"
    arena = _hall(things=[(_IMP, 110, 30)])
    yield ModRoom("DEHACKED: frames and sprites", arena, {"dehacked.txt": patch}, "plain, with an imp", is_alone=True)


def _own_art() -> Iterator[ModRoom]:
    """In the first, every wall, flat, sprite and glyph in view is one that the model has never seen."""
    arena, files = _hall(things=[(_VISITOR, 110, 30)]), dict(_actor("Plain", ""))
    for (namespace, name), picture in _pictures_of_the_game().items():
        if namespace == "glyph" or (namespace == "sprite" and name.startswith(("TROO", "PISG"))):
            own = replace(picture, indices=np.where(picture.indices < 0, -1, picture.indices ^ 1))
            files[f"{'sprites' if namespace == 'sprite' else 'graphics'}/{name}.lmp"] = patch_lump(own)
        elif name in ("STARTAN2", "MIDBARS3", "FLOOR4_8", "CEIL3_5"):
            files[f"textures/{name}.png"] = _png(_turned(picture.indices))
    yield ModRoom(OWN_ART, arena, files, "plain, with an imp", is_alone=True)
    teal = stock_palette().copy()
    teal[48:80] = teal[48:80, ::-1]
    files = {"playpal.lmp": teal.tobytes() * 14, **_actor("Plain", "")}
    yield ModRoom("a palette of its own", arena, files, "plain, with an imp", is_alone=True)


@cache
def _pictures_of_the_game() -> dict[tuple[Namespace, str], Picture]:
    return read_pictures(WadStack())


def _stock(namespace: Namespace, name: str) -> np.ndarray:
    return _pictures_of_the_game()[namespace, name].indices


def _first_patch(texture: str) -> int:
    table = WadStack().lumps["TEXTURE1"]
    return struct.unpack_from("<H", table, table.index(texture.encode()) + 26)[0]


def _turned(texels: np.ndarray) -> np.ndarray:
    """As detailed as the art that it is made from, and yet new to the model."""
    return np.ascontiguousarray(texels[::-1, ::-1])


def _png(texels: np.ndarray) -> bytes:
    pixels = np.dstack([stock_palette()[texels.clip(0)], 255 * (texels >= 0).astype(np.uint8)])
    Image.fromarray(pixels).save(file := io.BytesIO(), "png")
    return file.getvalue()
