import pytest

from logic.io.errors import UserError
from logic.wad.level import read_level
from logic.wad.order import map_after
from logic.wad.stack import WadStack, pack_wad
from tests.rooms import room_text, write_rooms


def test_a_missing_wad_is_named_and_not_created(tmp_path):
    with pytest.raises(UserError, match="gone.wad: cannot read this WAD"):
        WadStack(tmp_path / "gone.wad")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kept", [6, 40, -1])
def test_a_cut_off_wad_says_so(tmp_path, kept):
    path = write_rooms(tmp_path / "room.wad")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UserError, match="cut off"):
        WadStack(path)


def test_an_unknown_map_lists_those_there_are(wads):
    with pytest.raises(UserError, match="no map 'E1M1'. The maps are: MAP01, MAP02, .*MAP32"):
        read_level(wads, "E1M1")
    assert read_level(wads, " map07 ").name == "MAP07"


def test_a_map_needs_a_player_start(tmp_path):
    with pytest.raises(UserError, match="MAP01 has no player start"):
        read_level(WadStack(write_rooms(tmp_path / "room.wad", room_text(start=False))), None)


def test_udmf_is_read_however_an_editor_spells_it(tmp_path):
    odd = "\ufeff//\r\n" + room_text().replace("true", "True").replace("x = 0.0", "x = -0").replace("256.0", "2.56e02")
    clean, respelt = (
        read_level(WadStack(write_rooms(tmp_path / "room.wad", text)), None) for text in (room_text(), odd)
    )
    assert respelt.lines.tobytes() == clean.lines.tobytes()
    assert respelt.things.tolist() == clean.things.tolist() and len(clean.things) == 1


def test_an_unclosed_marker_hides_no_map(tmp_path):
    lumps = [("P_START", b""), ("MAP05", b""), ("TEXTMAP", room_text().encode()), ("ENDMAP", b"")]
    (tmp_path / "room.wad").write_bytes(pack_wad(lumps))
    assert len(read_level(WadStack(tmp_path / "room.wad"), None).lines) == 4


@pytest.mark.parametrize(("name", "after"), [("MAP01", "MAP02"), ("MAP30", None), ("MAP31", "MAP16")])
def test_an_exit_leads_on_in_dooms_order(wads, name, after):
    assert map_after(wads, name) == after


@pytest.mark.parametrize(
    ("iwad", "name", "sky"),
    [
        ("freedoom1.wad", "E2M2", "SKY2"),
        ("freedoom2.wad", "E2M2", "SKY1"),
        ("freedoom1.wad", "MAP15", "SKY1"),
        ("freedoom2.wad", "MAP15", "SKY2"),
        ("freedoom2.wad", "MAP40", "SKY1"),
    ],
)
def test_a_maps_name_chooses_its_sky_only_in_its_own_game(tmp_path, iwad, name, sky):
    (tmp_path / "mine.wad").write_bytes(pack_wad([(name, b""), ("TEXTMAP", room_text().encode()), ("ENDMAP", b"")]))
    assert read_level(WadStack(tmp_path / "mine.wad", iwad), None).info.sky == sky
