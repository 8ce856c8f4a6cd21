"""Files as people really have them. Each plays in both engines."""

import io
import struct
import tempfile
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from hybrid.cli.port_flags import translate
from logic.engines.native.engine import NativeEngine
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.engines.vizdoom.process import Process
from logic.io.errors import UserError
from logic.wad.art import Art
from logic.wad.catalogue import read_pictures
from logic.wad.level import read_level
from logic.wad.order import map_after
from logic.wad.pictures import read_palette
from logic.wad.stack import WadStack, pack_wad
from logic.world.action import Action
from renderer.gbuffer.rasterizer import Rasterizer
from tests.rooms import IMP, PLAYER, SHOTGUN, room_text, write_rooms, zipped

DEATHMATCH = 11
ZERO_LENGTH = "vertex { x = 64.0; y = 64.0; } linedef { v1 = 4; v2 = 4; sidefront = 0; }"
both_engines = pytest.mark.parametrize("engine", ["native", "vizdoom"])


@pytest.fixture
def walk(art):
    """Where the player starts, and the state after a walk."""

    def walk(engine, wads, name=None):
        level = read_level(wads, name)
        with closing(NativeEngine(art, level) if engine == "native" else VizdoomEngine(wads, art, level)) as running:
            start = running.state.player
            state = [running.step(Action(forward=1, attack=True)) for _ in range(20)][-1]
        assert abs(state.player.x - start.x) > 50
        assert (Rasterizer(art).draw(state).pixels["material"][:208] > 0).mean() > 0.9
        return (start.x, start.y), state

    return walk


def udmf(name, text):
    return [(name, b""), ("TEXTMAP", text.encode()), ("ENDMAP", b"")]


@both_engines
@pytest.mark.parametrize(
    ("lumps", "start"),
    [
        ([("PP_START", b""), ("PATCH", b"1234"), *udmf("MAP01", room_text())], (0, 0)),
        ([("FF_START", b""), *udmf("e1m1", room_text())], (0, 0)),
        (udmf("my_hall", "\ufeff//\r\n" + room_text().replace("true", "True").replace("x = 0.0", "x = 1e-05")), (0, 0)),
        (udmf("MAP01", "\n".join(line for line in room_text().splitlines() if "v1 = 3;" not in line)), (0, 0)),
        (udmf("MAP01", room_text() + ZERO_LENGTH), (0, 0)),
        (udmf("MAP01", room_text([(IMP, 9000, 0), (SHOTGUN, 0, -9000)])), (0, 0)),
        (udmf("MAP01", room_text([(PLAYER, 0, 40 * n - 200) for n in range(10)], start=False)), (0, 160)),
        (udmf("MAP01", room_text([(DEATHMATCH, 32, 64), (DEATHMATCH, 0, 0)], start=False)), (32, 64)),
    ],
    ids=["no PP_END", "no FF_END", "spelling", "unclosed", "zero length", "outside", "ten starts", "deathmatch"],
)
def test_an_odd_map_plays(walk, tmp_path, engine, lumps, start):
    (path := tmp_path / "Größe é + 1.WAD").write_bytes(pack_wad(lumps))
    path.chmod(0o444)
    assert walk(engine, WadStack(path))[0] == pytest.approx(start, abs=0.001)


@both_engines
def test_a_deathmatch_map_in_dooms_format_starts_at_a_deathmatch_start(walk, wads, tmp_path, engine):
    lumps = wads.iwad.maps["MAP01"] | {"THINGS": struct.pack("<5h", -192, -128, 0, DEATHMATCH, 7)}
    (tmp_path / "duel.wad").write_bytes(pack_wad([("MAP01", b""), *lumps.items()]))
    assert walk(engine, WadStack(tmp_path / "duel.wad"))[0] == (-192, -128)


@both_engines
@pytest.mark.parametrize("inner", ["room.wad", "Maps/Map01.WAD", "deep/down/room.wad"])
def test_a_pk3_plays_and_a_later_file_wins(walk, tmp_path, engine, inner):
    moved = pack_wad(udmf("MAP01", room_text([(PLAYER, 0, 99)], start=False)))
    pk3 = zipped(tmp_path / "mine.pk3", {inner: moved, "__MACOSX/._room.wad": b"\0\5", "readme.txt": b"hello"})
    room = write_rooms(tmp_path / "first.wad")
    assert walk(engine, WadStack([room, pk3]))[0] == (0, 99)
    assert walk(engine, WadStack([pk3, room]))[0] == (0, 0)


@pytest.mark.parametrize("name", ["A;KILL", "-TEST", "+QUIT", "É1", "ÿß", 'A" B ', "$X", "*", "FILE:A", "S_START", ""])
def test_a_map_of_any_name_is_the_one_that_plays(art, tmp_path, name):
    (tmp_path / "mine.wad").write_bytes(pack_wad(udmf(name, room_text([(SHOTGUN, 99, 99)]))))
    wads = WadStack(tmp_path / "mine.wad")
    with closing(VizdoomEngine(wads, art, read_level(wads, name))) as engine:
        state = engine.step(Action())
    assert (state.map, state.player.health, [actor.kind for actor in state.actors]) == (name, 100, ["shotgun"])
    assert map_after(wads, name, secret=True) is None


def test_a_name_saved_as_utf_8_is_found_as_it_is_typed(tmp_path):
    (tmp_path / "mine.wad").write_bytes(pack_wad(udmf("É1".encode().decode("latin-1"), room_text())))
    wads = WadStack(tmp_path / "mine.wad")
    assert wads.find_map("é1")[1] is wads.find_map(wads.map_names[0])[1] is wads.wads[1]


def test_a_map_with_an_odd_name_keeps_its_mapinfo(art, tmp_path):
    def sky(name, texture):
        info = f'map "{name}" "Title" {{ sky1 = "{texture}" }}'.encode()
        room = room_text().replace("CEIL3_5", "F_SKY1")
        (tmp_path / "mine.wad").write_bytes(pack_wad([("MAPINFO", info), *udmf(name, room)]))
        wads = WadStack(tmp_path / "mine.wad")
        with closing(VizdoomEngine(wads, art, read_level(wads, name))) as engine:
            return engine.reference_frame()[:30].tobytes()

    assert sky("A;B", "SKY3") == sky("HALL", "SKY3") != sky("HALL", "SKY1")


def test_an_iwad_and_a_demo_play_from_folders_of_any_name(art, wads, tmp_path, monkeypatch):
    (folder := tmp_path / ('-é; "kill" $x\n' + "long" * 40)).mkdir()
    (folder / "my\\game").symlink_to(wads.iwad.path)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    own, demo = WadStack(iwad=folder / "my\\game"), folder / "a; b.lmp"
    with closing(Process(own, "MAP01", 3, 0)) as process:
        process.game.new_episode(f"{tmp_path}/walk.lmp")
        for _ in range(40):
            process.advance(Action(forward=1))
        walked = process.number("POSITION_X")
        process.game.new_episode()
    (tmp_path / "walk.lmp").rename(demo)
    with closing(VizdoomEngine(own, art, read_level(own, "MAP01"), demo=demo)) as engine:
        places = [engine.step(Action()).player.x for _ in range(25)]
    assert places[0] != places[-1] == walked


def test_a_pk3s_maps_are_named_by_their_files_and_follow_one_another(tmp_path):
    room = pack_wad([("DECORATE", b"//"), *udmf("MAP01", room_text())])
    wads = WadStack(zipped(tmp_path / "mine.pk3", {"maps/hall2.wad": room, "maps/hall1.wad": room}))
    assert (wads.find_map(None)[0], map_after(wads, "hall1")) == ("HALL1", "HALL2")


def test_a_png_is_read_in_the_palettes_colours_with_its_holes(wads, tmp_path):
    pixels = np.full((16, 8, 4), 255, np.uint8)
    pixels[:, :4], pixels[0] = (0, 0, 0, 255), 0
    Image.fromarray(pixels).save(file := io.BytesIO(), "png")
    own = WadStack(zipped(tmp_path / "mine.pk3", {"textures/stone/half.png": file.getvalue()}))
    indices = read_pictures(own)["wall", "HALF"].indices
    assert (indices[0] < 0).all() and np.array_equal(read_palette(wads)[indices[1:]], pixels[1:, :, :3])


def test_slopes_and_code_are_named(art, tmp_path):
    text = room_text().replace("special = 243", "special = 181")
    lumps = [("DEHACKED", b"Patch"), ("DECORATE", b"//"), *udmf("MAP01", text)[:2], ("BEHAVIOR", b"ACS" * 40)]
    (tmp_path / "mine.wad").write_bytes(pack_wad([*lumps, ("ENDMAP", b"")]))
    engine = NativeEngine(art, read_level(WadStack(tmp_path / "mine.wad"), None))
    assert engine.ignored == ["slopes", "ACS", "DEHACKED", "DECORATE"]


def test_what_is_past_a_limit_is_refused(tmp_path):
    with (huge := tmp_path / "huge.wad").open("wb") as file:
        file.truncate(600 << 20)
    directory = struct.pack("<ii8s", 0, 1 << 20, b"SAME") * 70_000
    (overlapping := tmp_path / "overlapping.wad").write_bytes(struct.pack("<4sii", b"PWAD", 70_000, 12) + directory)
    crowded = write_rooms(tmp_path / "crowded.wad", room_text() + "Thing{}" * 40_000)
    vast = struct.pack("<4hI", 4096, 4096, 0, 0, 19_000).ljust(20_000, b"\xff")
    pictures = write_rooms(tmp_path / "vast.wad", lumps=[("S_START", b""), *[("VASTA0", vast)] * 30, ("S_END", b"")])
    for path, what in ((huge, "bytes"), (overlapping, "bytes of lumps"), (crowded, "things"), (pictures, "texels")):
        with pytest.raises(UserError, match=f"{path.name}.* {what}.*, and the limit is"):
            Art((wads := WadStack(path), read_level(wads, None))[0])


def test_a_map_too_large_for_vizdoom_names_the_native_engine(art, tmp_path):
    wads = WadStack(write_rooms(tmp_path / "mine.wad", room_text([(SHOTGUN, 99, 99)] * 4100)))
    with pytest.raises(UserError, match='4,101 things.*"native"'):
        VizdoomEngine(wads, art, read_level(wads, None))


def test_a_level_that_outgrows_vizdoom_in_play_says_so(art, tmp_path):
    things = [(SHOTGUN, -900 + n % 64 * 12, -900 + n // 64 * 12) for n in range(4094)]
    wads = WadStack(write_rooms(tmp_path / "mine.wad", room_text(things, size=1024)))
    with closing(VizdoomEngine(wads, art, read_level(wads, None))) as engine:
        with pytest.raises(UserError, match='reached 4,096 things.*"native"'):
            engine.step(Action(), ["summon clip"] * 2)
        assert len(engine.state.actors) == 4094


def test_a_damaged_pk3_says_so(tmp_path):
    path = zipped(tmp_path / "mine.pk3", {"room.wad": pack_wad(udmf("MAP01", room_text()))})
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(UserError, match="mine.pk3: this PK3 cannot be unpacked"):
        WadStack(path)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (
            "-iwad d.wad -skill 4 -file a.wad b.pk3 -warp 07",
            "play --iwad d.wad --skill 4 --wad a.wad --wad b.pk3 --map MAP07",
        ),
        ("play --engine native -FILE a.wad -warp 2 3 --tics 5", "play --engine native --wad a.wad --map E2M3 --tics 5"),
        ("play -file a.wad +map HALL", "play --wad a.wad --map HALL"),
        ("check a.wad", "check a.wad"),
    ],
)
def test_a_ports_flags_become_ours(typed, meant):
    assert translate(typed.split()) == meant.split()
