"""A tiny level for tests: one square room, with the player in the middle facing east."""

import zipfile

from logic.wad.stack import pack_wad

PLAYER, ZOMBIE, IMP, SHOTGUN, BLUE_CARD, BLUE_ARMOR, BACKPACK = 1, 3004, 3001, 2001, 5, 2019, 8
EXIT, DEADLY_FLOOR = 243, 80  # in ZDoom's numbering


def room_text(things=(), wall="STARTAN2", east="BROWN1", floor="FLOOR4_8", special=0, start=True, size=256):
    """`things` are type, x and y. Using the east wall exits the level."""
    corners = [(-size, -size), (-size, size), (size, size), (size, -size)]
    parts = ['namespace = "zdoom";']
    for index, (x, y) in enumerate(corners):
        does = f"special = {EXIT}; playeruse = true;" if index == 2 else ""
        parts += [
            f"vertex {{ x = {x}.0; y = {y}.0; }}",
            f"linedef {{ v1 = {index}; v2 = {(index + 1) % 4}; sidefront = {index}; blocking = true; {does} }}",
            f'sidedef {{ sector = 0; texturemiddle = "{east if index == 2 else wall}"; }}',
        ]
    parts.append(
        f'sector {{ heightfloor = 0; heightceiling = 128; texturefloor = "{floor}"; textureceiling = "CEIL3_5"; '
        f"lightlevel = 192; special = {special}; }}"
    )
    flags = " ".join(f"skill{skill} = true;" for skill in range(1, 6))
    for kind, x, y in [(PLAYER, 0, 0)] * start + list(things):
        angle = 0 if kind == PLAYER else 180
        parts.append(f"thing {{ x = {x}.0; y = {y}.0; angle = {angle}; type = {kind}; single = true; {flags} }}")
    return "\n".join(parts)


def write_rooms(path, *texts, lumps=()):
    maps = [
        lump
        for number, text in enumerate(texts or [room_text()], 1)
        for lump in ((f"MAP{number:02}", b""), ("TEXTMAP", text.encode()), ("ENDMAP", b""))
    ]
    path.write_bytes(pack_wad([*maps, *lumps]))
    return path


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path
