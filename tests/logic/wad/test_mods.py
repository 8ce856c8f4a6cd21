"""A mod's text lumps, its namespaces, and what is said of all that nothing reads."""

import struct

import numpy as np
import pytest

from logic.audio.music import read_tune, tunes_for
from logic.io.errors import UserError
from logic.wad.art import Art
from logic.wad.catalogue import read_pictures
from logic.wad.level import read_level
from logic.wad.mod.decorate import definitions_of
from logic.wad.order import map_after, start_after_the_end
from logic.wad.stack import WadStack, pack_wad
from logic.world.state import Guise, Style
from tests.rooms import room_text, write_rooms, zipped
from training.evaluation.fuzzing.mod_texts import MOD_TEXTS

# The same text as editors on other systems save it.
SAVED_AS = [
    str.encode,
    lambda text: ("\ufeff\n" + text.replace("\n", "\r\n\r\n")).encode(),
    lambda text: text.upper().encode(),
]


@pytest.fixture
def mod(tmp_path):
    def mod(maps=("MAP01",), room=None, **lumps):
        rooms = [((name, b""), ("TEXTMAP", (room or room_text()).encode()), ("ENDMAP", b"")) for name in maps]
        texts = [(name, each.encode() if isinstance(each, str) else each) for name, each in lumps.items()]
        (tmp_path / "mod.wad").write_bytes(pack_wad([*(lump for each in rooms for lump in each), *texts]))
        return WadStack(tmp_path / "mod.wad")

    return mod


MAP_INFOS = {
    "MAPINFO": 'map MAP01 "YARD"\nsky1 SKY3 0\nmusic d_tense\nnext 3\nsecretnext MAP02\nmap MAP03 "X"\nnext EndGameC',
    "ZMAPINFO": """map map01 "YARD" { sky1 = "sky3" music = "$MUSIC_TENSE" next = "MAP03"
        secretnext = "MAP02" } map MAP03 "X" { next = endgame { cast } }""",
    "UMAPINFO": """map MAP01 { levelname = "YARD" skytexture = "SKY3" music = "D_TENSE"
        next = "MAP03" nextsecret = "MAP02" } map MAP03 { endcast = true }""",
}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize(("lump", "text"), MAP_INFOS.items(), ids=MAP_INFOS)
def test_each_kind_of_mapinfo_gives_title_sky_music_and_exits(mod, lump, text, saved):
    wads = mod(("MAP01", "MAP02", "MAP03", "MAP04"), **{lump: saved(text)})
    level = read_level(wads, "MAP01")
    assert (level.title, level.info.sky, level.unread.undrawn) == ("YARD", "SKY3", ())
    assert read_tune(wads, tunes_for(level)) == read_tune(wads, ("D_TENSE",)) != read_tune(wads, ("D_RUNNIN",))
    assert [map_after(wads, "MAP01"), map_after(wads, "MAP01", True), map_after(wads, "MAP03")] == [
        "MAP03",
        "MAP02",
        None,
    ]


def test_maps_follow_in_their_natural_order_and_the_last_ends_the_game(mod):
    wads = mod(("HALL10", "HALL2", "HALL1"))
    assert [map_after(wads, name) for name in ("HALL1", "HALL2", "HALL10")] == ["HALL2", "HALL10", None]
    assert start_after_the_end(wads, "HALL10") == "HALL1"
    assert start_after_the_end(WadStack(iwad="freedoom1.wad"), "E1M8") == "E2M1"


def test_a_map_takes_a_title_from_its_own_mod_and_not_from_the_map_that_it_replaces(mod, wads):
    assert [read_level(each, "MAP01").title for each in (wads, mod())] == ["Hydroelectric Plant", "MAP01"]
    assert read_level(mod(DEHACKED="[STRINGS]\nHUSTR_1 = level 1: Mine\n"), None).title == "Mine"
    named = mod(MAPINFO='map MAP01 lookup "OWN" {}', LANGUAGE='[fr]\nOWN = "Non";\n[enu default]\nOWN = "\\cgCaf" "é";')
    assert read_level(named, None).title == "Café"


@pytest.mark.parametrize("saved", SAVED_AS)
def test_animdefs_gives_cycles_and_switches(mod, saved):
    art = Art(mod(ANIMDEFS=saved(MOD_TEXTS["ANIMDEFS"]), SWITCHES=struct.pack("<9s9sh", b"STONE2", b"STONE3", 1)))

    def shown(key, clock):
        return art.names[art.cycles.at(clock)[art.cycles.materials.tolist().index(art.ids[key])]][1]

    assert [shown(("flat", "NUKAGE2"), clock)[-1] for clock in range(0, 16, 4)] == ["2", "3", "1", "2"]
    assert [shown(("wall", "STARTAN2"), clock)[-1] for clock in (7, 8, 15, 16)] == ["2", "3", "3", "2"]
    pressed = [art.names[art.switched(art.ids["wall", name])][1] for name in ("BRICK1", "BRICK2", "STONE3", "SW1COMP")]
    assert pressed == ["BRICK2", "BRICK1", "STONE2", "SW2COMP"]


def test_a_name_means_one_picture_in_each_namespace(wads, tmp_path):
    patch = wads.lumps["WALL00_3"]
    names = [wads.lumps["PNAMES"][at : at + 8].rstrip(b"\0").decode() for at in range(4, len(wads.lumps["PNAMES"]), 8)]
    names = [name for name in names if name in wads.lumps]
    flats = [("FF_START", b""), *((name, bytes(4096)) for name in (*names, "PLAYPAL")), ("F_END", b"")]
    lumps = [*flats, ("TX_START", b""), ("FLOOR4_8", patch), ("TX_END", b"")]
    before, after = read_pictures(wads), read_pictures(WadStack(write_rooms(tmp_path / "a.wad", lumps=lumps)))
    assert all(np.array_equal(each.indices, after[key].indices) for key, each in before.items() if key[0] == "wall")
    assert after["flat", "FLOOR4_8"].indices.shape == struct.unpack_from("<2h", patch)[::-1]


def test_a_changed_colour_makes_new_art_only_of_the_pictures_that_use_it(mod, wads, art):
    palette = bytearray(wads.lumps["PLAYPAL"])
    palette[3 * 200 : 3 * 201] = 0, 255, 255
    own, uses_it = (
        Art(mod(PLAYPAL=bytes(palette))),
        [(each.indices == 200).any() for each in read_pictures(wads).values()],
    )
    assert (own.hashes != art.hashes)[1:][: len(uses_it)].tolist() == uses_it and 0 < sum(uses_it) < len(uses_it) / 4


@pytest.mark.parametrize("saved", SAVED_AS)
def test_decorate_is_read_through_its_includes(tmp_path, saved):
    files = {"DECORATE.txt": saved('#include "Actors/Visitor.dec"'), "actors/visitor.dec": saved(MOD_TEXTS["DECORATE"])}
    found = definitions_of(WadStack(zipped(tmp_path / "mod.pk3", files | {"more1.txt": b"// nothing"})))
    kind, translation = found.kind("visitor"), ("48:79=112:127", "16:47=%[0,0,0]:[0.5,1.0,2.0]")
    assert (kind.scale, kind.style, kind.guise, kind.is_monster) == (
        1.5,
        Style.TRANSLUCENT,
        Guise(1, translation, 0.4),
        True,
    )
    walk = [found.steps[step] for step in found.sequence(kind.labels["see"])[:6]]
    assert [(step.sprite[4], step.tics) for step in walk] == [*zip("AABBBA", (3, 3, 3, 3, 0, 3), strict=True)]
    assert found.weapon_slots(found.kind("doomplayer"))["blaster"] == 3


def test_dehacked_changes_frames_sprites_and_looks(mod, wads):
    found = definitions_of(mod(DEHACKED=MOD_TEXTS["DEHACKED"].replace("\n", "\r\n")))
    imp = found.kind("doomimp")
    first, second = (found.steps[step] for step in found.sequence(imp.labels["spawn"])[:2])
    assert (first.sprite, first.tics, first.bright, second.sprite, second.action) == (
        "PLAYB",
        7,
        True,
        "POSSA",
        "a_chase",
    )
    assert (found.sprites[imp.labels["see"]], imp.guise) == (b"SARGA", Guise(1, ("0",), 0.66))
    stock = definitions_of(wads)
    assert stock.sprites[stock.kind("doomimp").labels["spawn"]] == b"TROOA"


@pytest.mark.parametrize(
    ("lumps", "message"),
    [
        ({"TEXTURES": "\ntexture A, 64 {"}, "TEXTURES, line 2: expected a number"),
        ({"TEXTURES": "texture A, 64, 64 { patch B, 0, 0"}, "expected a closing brace"),
        ({"MAPINFO": 'map MAP01 "Open {'}, "MAPINFO, line 1: a quotation mark is never closed"),
        ({"MAPINFO": 'include "A"', "A": 'include "MAPINFO"'}, "MAPINFO: A, line 1: .* includes itself"),
        ({"ANIMDEFS": "flat A pic 1 8"}, 'expected "tics" or "rand"'),
        ({"DECORATE": '\n#include "NOWHERE"'}, "line 2: it includes 'NOWHERE', which does not exist"),
        (
            {"DECORATE": '#include "A0"'} | {f"A{n}": f'#include "A{n + 1}"\n' * 9 for n in range(20)} | {"A20": " "},
            "limit",
        ),
        ({"DECORATE": "actor A { states { Spawn: TROO A } }"}, "is not a sprite, its frames and their duration"),
        ({"DEHACKED": "Text 4 900\nTROO"}, "longer than what is left"),
        ({"DEHACKED": "Frame 5\nDuration = soon"}, "its duration is 'soon', not a number"),
    ],
)
def test_a_damaged_text_lump_gets_one_error_that_says_where(mod, lumps, message):
    with pytest.raises(UserError, match=f"mod.wad: .*{message}"):
        definitions_of(mod(**lumps))


def test_all_that_nothing_reads_is_named_unless_it_is_harmless(mod):
    room = room_text().replace("lightlevel", "xscrollfloor = 1.0; user_mine = 3; lightlevel")
    room = room.replace("v1 = 0;", "v1 = 0; midtex3d = true; dontdraw = true; future = false;")
    texts = {
        "ZSCRIPT": "class",
        "SBARINFO": "base Doom;",
        "CREDITS": "Me",
        "LOCKDEFS": "//",
        "ANIMDEFS": "warp flat LAVA1",
    }
    wads = mod(room=room, **texts, MAPINFO='map MAP01 "A" { doublesky gravity = 100 par = 9 next = "MAP77" }')
    unread = read_level(wads, None).unread
    assert unread.undrawn == (
        *(
            "sector field xscrollfloor",
            "MAPINFO property doublesky",
            "ANIMDEFS keyword warp",
            "ZScript",
            "lump SBARINFO",
        ),
        "the next map MAP77, which does not exist",
    )
    assert unread.unplayed == ("linedef field midtex3d", "MAPINFO property gravity", "lump LOCKDEFS")


def test_zdooms_fields_are_named_in_a_namespace_that_lacks_them(mod):
    level = read_level(
        mod(room=room_text().replace("zdoom", "hexen").replace("lightlevel", "lightcolor = 9; lightlevel")), None
    )
    assert level.unread.undrawn == ('sector field lightcolor outside the namespace "zdoom"',)
    assert level.surfaces.rooms["colour"].tolist() == [0xFFFFFF]


def test_a_hexen_line_can_be_used_through_and_lines_that_share_a_side_keep_their_own_contrast(tmp_path):
    corners = struct.pack("<8h", -64, -64, -64, 64, 64, 64, 64, -64)
    lines = b"".join(struct.pack("<3H6B2H", n, (n + 1) % 4, 6 << 10, 243, 0, 0, 0, 0, 0, 0, 0xFFFF) for n in range(4))
    lumps = {"MAP01": b"", "THINGS": struct.pack("<5h2H6x", 0, 0, 0, 0, 0, 1, 0x7E7), "LINEDEFS": lines}
    lumps |= {"SIDEDEFS": struct.pack("<4x8s8s8sH", b"-", b"-", b"wall+1", 0), "VERTEXES": corners}
    lumps |= {"SECTORS": struct.pack("<2h8s8s3h", 0, 128, b"FLAT1", b"FLAT1", 160, 0, 0), "BEHAVIOR": b"ACS\0"}
    (tmp_path / "a.wad").write_bytes(pack_wad(list(lumps.items())))
    level = read_level(WadStack(tmp_path / "a.wad"), None)
    assert level.lines["usable"].all() and level.line_actions["passes_use"].all() and not level.lines["blocking"].any()
    assert (level.walls[0][2], level.lines["contrast"][:, 0].tolist()) == ("WALL+1", [16, -16, 16, -16])
