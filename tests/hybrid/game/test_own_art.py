"""A mod's art and text, as a player meets them: with no command first."""

import io
import json
import warnings
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from hybrid import Action, Game
from hybrid.game.add_ons import all_learned, read_embedding
from hybrid.game.render_stream import RenderStream
from hybrid.session.session import Session
from logic.wad.art import Art, hash_with_palette
from logic.wad.catalogue import Catalogue
from logic.wad.stack import WadStack, pack_wad
from renderer.appearance.add_ons import write_add_on
from renderer.appearance.embedding import TexelEmbedding
from tests.rooms import room_text, write_rooms, zipped
from training.evaluation.metrics import psnr

TEAL, WALL = (0, 160, 160), np.s_[60:100, 100:220]


@pytest.fixture
def teal(tmp_path):
    Image.new("RGB", (64, 64), TEAL).save(picture := io.BytesIO(), "png")
    room = pack_wad([("MAP01", b""), ("TEXTMAP", room_text(east="TEAL", size=64).encode()), ("ENDMAP", b"")])
    return zipped(tmp_path / "mine.pk3", {"maps/map01.wad": room, "textures/teal.png": picture.getvalue()})


def test_own_art_is_given_in_true_colour_at_materials_and_to_no_other_level(teal, monkeypatch):
    with warnings.catch_warnings(action="error", category=UserWarning), Game(wad=teal, engine="native") as game:
        assert abs(game.step(Action())[WALL].mean((0, 1)) - TEAL).max() < 6
        assert not game.stream.appearance.pictures  # nothing was dreamed
        with pytest.warns(UserWarning, match="painter has not learned TEAL"):
            game.grounding = "geometry"
        assert abs(game.step(Action())[WALL].mean((0, 1)) - TEAL).max() > 50
        game.grounding = "materials"
        assert abs(game.step(Action())[WALL].mean((0, 1)) - TEAL).max() < 6


def test_another_iwad_plays_with_its_own_status_bar(wads, tmp_path):
    palette = np.frombuffer(wads.lumps["PLAYPAL"], np.uint8).reshape(-1, 3)[:, ::-1].tobytes()
    lumps = [(name, palette if name == "PLAYPAL" else data) for name, data in wads.iwad.lumps]
    (tmp_path / "other.wad").write_bytes(b"IWAD" + pack_wad(lumps)[4:])
    with warnings.catch_warnings(action="error", category=UserWarning), Game(iwad=tmp_path / "other.wad") as game:
        frame = [game.step(Action(forward=1, turn=1.3, attack=tic == 0)) for tic in range(22)][-1]
        truth, counters = game.reference_frame(), np.s_[208:, :140]
    assert psnr(frame, truth) > 30 and abs(frame[counters].astype(int) - truth[counters]).mean() < 2


def test_an_add_on_that_was_learned_under_a_changed_palette_still_serves(wads, tmp_path):
    palette, flat = (
        bytearray(wads.lumps["PLAYPAL"]),
        [("FF_START", b""), ("MINE", bytes(range(64)) * 64), ("FF_END", b"")],
    )
    palette[-3 + 768 : 768] = 0, 255, 255
    own = WadStack(write_rooms(tmp_path / "mine.wad", lumps=[("PLAYPAL", bytes(palette)), *flat]))
    catalogue, base, codes = Catalogue(own), read_embedding(None), np.full(4096, 7, np.uint8)
    older = hash_with_palette(catalogue.pictures["flat", "MINE"], catalogue.palette)
    write_add_on(tmp_path / "mine.learned", TexelEmbedding.of({older: codes}, base.colours))
    identity = int((art := Art(own, catalogue)).hashes[art.ids["flat", "MINE"]])
    assert identity != older and np.array_equal(all_learned(base, own, art).by_hash()[identity], codes)


def test_the_painter_shows_coloured_light_too(tmp_path):
    room = room_text().replace("lightlevel", "lightcolor = 255; lightlevel")
    with Game(wad=write_rooms(tmp_path / "blue.wad", room), engine="native", grounding="geometry") as game:
        red, green, blue = game.step(Action())[WALL].mean((0, 1))
    assert red == green == 0 and blue > 10


def test_a_message_is_written_over_the_picture_and_stays_out_of_its_history(game):
    state = game.state
    plain = game.redraw()
    written = RenderStream.draw([game.stream], [replace(state, message="Trouvé!\n" + "a long line " * 9)], [Action()])[
        0
    ]
    rows = np.flatnonzero((abs(written.astype(int) - plain).max(2) > 80).any(1))
    assert 55 < rows[0] < rows[-1] < 110 and rows[-1] - rows[0] > 24
    assert abs(game.step(Action()).astype(int) - plain)[55:110].max() < 80


def test_what_a_mod_has_that_is_ignored_is_named_once_and_the_game_ends(tmp_path):
    info = b'map MAP01 "First" { next = "MAP02" } map MAP02 "Last" { next = "EndGameC" doublesky }'
    path = write_rooms(tmp_path / "a.wad", *[room_text(size=48)] * 2, lumps=[("ZSCRIPT", b"class"), ("MAPINFO", info)])
    headings = []
    with warnings.catch_warnings(record=True, action="always") as said, Game(wad=path, engine="native") as game:
        session = Session(game)
        for _ in range(2):
            game.edit({"set": "player.armor", "by": 10})
            session.play(Action(use=True))
            headings.append((session.screen().heading, game.state.player.armor))
            session.go_on()
        assert session.screen().heading == "You win" and game.state.map == "MAP02"
        session.go_on()
        assert (game.state.map, game.state.player.armor) == ("MAP01", 0)
    assert headings == [("First finished", 10), ("Last finished", 20)]
    assert [str(each.message) for each in said if each.category is UserWarning] == [
        "MAP01 has what the native engine ignores: ZScript.",
        "MAP02 has what the native engine ignores: MAPINFO property doublesky.",
    ]


def test_check_compare_points_at_what_we_draw_wrongly(command, teal):
    found = json.loads(command("check", teal, "--compare", "--json", "--picture", "a.png").stdout)["maps"][0][
        "comparison"
    ]
    assert found["worst"][0]["mostly"] == "the wall TEAL of line 2"  # ViZDoom has only its palette, which has no teal
    assert found["worst"][0]["psnr"] < found["psnr"] and Image.open(command.folder / "a.png").width == 960
