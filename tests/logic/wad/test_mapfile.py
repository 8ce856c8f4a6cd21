import struct
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import omg
import pytest

from logic.io.errors import UserError
from logic.wad.catalogue import read_pictures
from logic.wad.level import read_level
from logic.wad.mapfile.changes import Address, Changes, MapThing
from logic.wad.mapfile.document import Document
from logic.wad.mapfile.textures import Texture
from logic.wad.pictures import read_palette
from logic.wad.stack import Wad, WadStack, bundled_file, pack_wad
from tests.rooms import IMP, SHOTGUN, ZOMBIE, room_text, write_rooms

SHARED = Path(__file__).parents[4] / "shared/maps"
NAMES = ("freedoom_e2m2", "freedoom_cw_e3m2", "attic_entry043", "dfp_d3_battle", "levdoom_seek")
OTHERS = [*(SHARED / f"{name}.wad" for name in NAMES), *sorted(bundled_file("scenarios").glob("*.wad"))]
LIGHT, FLAT, WALL = Address("sectors", 0, "light"), Address("sectors", 0, "floor_flat"), Address("sides", 0, "middle")


def stack(path):
    if not path.exists():
        pytest.skip(f"needs {path.name} from the shared maps")
    return WadStack(path)


def reopened(folder, data):
    (path := folder / "saved.wad").write_bytes(data)
    return WadStack(path)


def differing(before, after):
    assert [name for name, _ in before.lumps] == [name for name, _ in after.lumps]
    return [name for (name, old), (_, new) in zip(before.lumps, after.lumps, strict=True) if old != new]


@pytest.mark.parametrize("path", [*OTHERS, bundled_file("freedoom1.wad")], ids=lambda path: path.stem)
def test_every_map_is_saved_unchanged_byte_for_byte(path):
    wads, original = stack(path), path.read_bytes()
    for name in wads.wads[-1].maps:
        assert Document(wads, name).saved(Changes()) == original


def test_each_map_of_an_iwad_is_saved_alone_with_its_own_lumps(tmp_path):
    wads, path = WadStack(iwad="freedoom1.wad"), tmp_path / "alone.wad"
    assert len(wads.iwad.maps) == 36
    for name, lumps in wads.iwad.maps.items():
        path.write_bytes(Document(wads, name).saved(Changes()))
        assert Wad(path).lumps == [(name, b""), *lumps.items()] and path.read_bytes()[:4] == b"PWAD"


@pytest.mark.parametrize("path", OTHERS, ids=lambda path: path.stem)
def test_changes_are_read_back_and_no_other_lump_differs(path, tmp_path):
    wads = stack(path)
    document, before = Document(wads, None), read_level(wads, None)
    things = {0: replace(document.things[0], x=-40, angle=90), len(document.things): MapThing(8, 16, 45, IMP)}
    saved = reopened(tmp_path, document.saved(Changes(things, {LIGHT: 77, FLAT: "FLAT14", WALL: "BRICK1"})))
    after = read_level(saved, None)
    assert (after.sectors["light"][0], after.flats[0][0], after.walls[0][2]) == (77, "FLAT14", "BRICK1")
    assert after.things[0].item()[:3] == (-40, before.things[0]["y"], 90)
    assert after.things[-1].item() == (8, 16, 45, IMP, 0b111110, False, 0, 0)
    assert after.things[1:-1].tolist() == before.things[1:].tolist() and (after.lines == before.lines).all()
    assert after.sectors[1:].tolist() == before.sectors[1:].tolist() and after.walls[1:] == before.walls[1:]
    assert differing(wads.wads[-1], saved.wads[-1]) in (["TEXTMAP"], ["THINGS", "SIDEDEFS", "SECTORS"])


def test_udmf_keeps_its_comments_unknown_fields_and_line_endings(tmp_path):
    text = room_text([(ZOMBIE, 64, 0), (SHOTGUN, 96, 0)]).replace("lightlevel = 192;", 'user_a = "}"; /* dim; */')
    text = "\ufeff//\r\n" + text.replace("\n", "\r\n") + " // the end"
    document = Document(WadStack(write_rooms(tmp_path / "a.wad", text)), None)
    saved = reopened(tmp_path, document.saved(Changes({1: None, 3: MapThing(1, 2, 0, IMP)}, {LIGHT: 96})))
    written, level = dict(saved.wads[1].lumps)["TEXTMAP"].decode(), read_level(saved, None)
    assert written.startswith(text[: text.index("special = 0")]) and written.endswith("// the end")
    assert "\n" not in written.replace("\r\n", "")
    assert level.things["type"].tolist() == [1, SHOTGUN, IMP] and level.sectors["light"][0] == 96


def test_only_the_chosen_map_changes_and_odd_names_stay_as_spelled(tmp_path):
    room = [("TEXTMAP", room_text().encode()), ("ENDMAP", b"")]
    lumps = [("PP_START", b""), ("MAP01", b""), *room, ("hall", b"x"), *room, ("notes\0ab", b"\xff")]
    (path := tmp_path / "a.wad").write_bytes(pack_wad(lumps))
    data = Document(WadStack(path), "Hall").saved(Changes(values={LIGHT: 100}))
    lumps[5] = "TEXTMAP", room_text().replace("lightlevel = 192", "lightlevel = 100").encode()
    assert data == pack_wad(lumps)


def test_a_map_from_a_pk3_is_saved_under_the_name_that_it_was_played_by(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.pk3", "w") as archive:
        archive.write(write_rooms(tmp_path / "a.wad", lumps=[("NOTES", b"kept")]), "maps/hall.wad")
    saved = reopened(tmp_path, Document(WadStack(tmp_path / "a.pk3"), None).saved(Changes(values={LIGHT: 5})))
    assert read_level(saved, "HALL").sectors["light"][0] == 5 and saved.lumps["NOTES"] == b"kept"


def test_a_binary_map_refuses_a_name_that_it_cannot_hold(wads):
    with pytest.raises(UserError, match="eight letters"):
        Document(wads, None).saved(Changes(values={WALL: "NINELETTERS"}))


def test_added_textures_are_read_here_and_by_omgifol(wads, tmp_path):
    palette = read_palette(wads)
    colours = palette[np.random.default_rng(0).integers(256, size=(64, 64))]
    path = write_rooms(tmp_path / "a.wad")
    for wall, flat in (("WALL_A", "FLAT_A"), ("WALL_B", "FLAT_B")):  # the second pair extends the first one's lists
        textures = [Texture("wall", wall, colours, 3), Texture("flat", flat, colours, 4)]
        path.write_bytes(Document(WadStack(path), None).saved(Changes(), textures))
    pictures, other = read_pictures(saved := WadStack(path)), omg.WAD(str(path))
    for key in (("wall", "WALL_A"), ("wall", "WALL_B"), ("flat", "FLAT_A"), ("flat", "FLAT_B")):
        assert (palette[pictures[key].indices] == colours).all()
    assert saved.lumps["PINNED"] == b"wall WALL_A 3\nflat FLAT_A 4\nwall WALL_B 3\nflat FLAT_B 4\n"
    assert list(other.flats) == ["FLAT_A", "FLAT_B"] and struct.unpack_from("<I", saved.lumps["TEXTURE2"]) == (2,)
    assert [patch.dimensions for patch in other.patches.values()] == [(64, 64)] * 2
