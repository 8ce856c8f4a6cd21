"""Specials, tags and the ids of things, in each format of map."""

import struct

import pytest

from hybrid import Action, Game, UserError
from hybrid.frontends.editor.fields import fields_of
from hybrid.frontends.editor.saving import Saver
from hybrid.frontends.editor.selection import Selection, move, place_thing
from hybrid.frontends.editor.workspace import Workspace
from logic.wad.level import read_level
from logic.wad.stack import WadStack, pack_wad
from tests.rooms import SHOTGUN, room_text, write_rooms

EAST, ROOM, GUN = Selection("line", 2), Selection("sector", 0), Selection("thing", 1)
DOOM_FLOOR_UP_24, HEXEN_FLOOR_UP, HEXEN_TELEPORT, DESTINATION = 15, 23, 70, 14
SIZE = 48  # so that the player can use the east wall from the start


def write_room(path, format):
    """A room with no specials, and a shotgun in a corner."""
    if format.startswith("UDMF"):
        text = room_text([(SHOTGUN, -40, -40)], size=SIZE).replace("special = 243; playeruse = true;", "")
        return write_rooms(path, text.replace("zdoom", format.split()[1]))
    things, ends = [(0, 0, 1), (-40, -40, SHOTGUN)], [(n, (n + 1) % 4) for n in range(4)]
    if format == "Hexen":
        packed = [struct.pack("<7h6x", 0, x, y, 0, 0, type, 0x7E7) for x, y, type in things]
        lines = [struct.pack("<3h6x2h", start, end, 1, start, -1) for start, end in ends]
    else:
        packed = [struct.pack("<5h", x, y, 0, type, 7) for x, y, type in things]
        lines = [struct.pack("<7h", start, end, 1, 0, 0, start, -1) for start, end in ends]
    lumps = {"MAP01": b"", "THINGS": b"".join(packed), "LINEDEFS": b"".join(lines)}
    lumps["SIDEDEFS"] = struct.pack("<4x8s8s8s2x", b"-", b"-", b"STARTAN2") * 4
    lumps["VERTEXES"] = struct.pack("<8h", -SIZE, -SIZE, -SIZE, SIZE, SIZE, SIZE, SIZE, -SIZE)
    lumps |= dict.fromkeys(("SEGS", "SSECTORS", "NODES"), b"")
    lumps["SECTORS"] = struct.pack("<2h8s8s3h", 0, 128, b"FLOOR4_8", b"CEIL3_5", 192, 0, 0)
    lumps |= dict.fromkeys(("REJECT", "BLOCKMAP"), b"")
    if format == "Hexen":
        lumps["BEHAVIOR"] = b"ACS\0" + struct.pack("<3i", 8, 0, 0)
    path.write_bytes(pack_wad(list(lumps.items())))
    return path


def fill(workspace, selection, **values):
    for label, value in values.items():
        next(each for each in fields_of(workspace, selection) if each.label == label.replace("_", " ")).change(value)


def make_switch(workspace):
    """Using the east wall then raises the floor by 24."""
    fill(workspace, ROOM, tag=7)
    if workspace.draft.level.doom_numbering:
        fill(workspace, EAST, special=DOOM_FLOOR_UP_24, tag=7)
    else:
        fill(workspace, EAST, special=HEXEN_FLOOR_UP, tag=7, height=24)


def floor_after_use(game, step, tics=50):
    for action in [Action(), Action(use=True)] + [Action()] * tics:
        step(action)
    return game.state.sectors[0].floor


@pytest.mark.parametrize("format", ["Doom", "Hexen", "UDMF doom", "UDMF zdoom"])
def test_a_new_switch_works_at_once_is_undone_and_works_in_vizdoom(open_game, tmp_path, format):
    workspace = Workspace(game := open_game(write_room(tmp_path / "room.wad", format)))
    opened, play = workspace.draft, workspace.timeline.play
    assert floor_after_use(game, play, 5) == 0
    make_switch(workspace)
    assert game.state.tic == 7 and workspace.timeline.first == 0 and floor_after_use(game, play) == 24
    Saver(workspace).save(tmp_path / "out.wad")
    workspace.restart()
    assert floor_after_use(game, play) == 24
    while workspace.draft != opened:
        workspace.undo()
    assert floor_after_use(game, play) == 24
    workspace.restart()
    assert floor_after_use(game, play) == 0
    with Game(wad=tmp_path / "out.wad", engine="vizdoom", device="cpu") as other:
        assert floor_after_use(other, other.skip) == 24


@pytest.mark.parametrize("format", ["Hexen", "UDMF zdoom"])
def test_a_line_teleports_to_a_new_thing_by_its_id(open_game, tmp_path, format):
    workspace = Workspace(game := open_game(write_room(tmp_path / "room.wad", format)))
    pad = place_thing(workspace, DESTINATION, 0, 8)
    fill(workspace, pad, id=9)
    fill(workspace, GUN, id=300)
    move(workspace, pad, 8, 24)
    fill(workspace, EAST, special=HEXEN_TELEPORT, to_id=9, repeats=True, activation="impact")
    assert floor_after_use(game, workspace.timeline.play, 1) == 0 == game.state.player.y
    fill(workspace, EAST, activation="playeruse")
    floor_after_use(game, workspace.timeline.play, 1)
    assert (game.state.player.x, game.state.player.y) == (8, 24)
    Saver(workspace).save(tmp_path / "out.wad")
    for level in (read_level(WadStack(tmp_path / "out.wad"), None), game.state.level):
        assert level.things[["id", "x", "y"]].tolist() == [(0, 0, 0), (300, -40, -40), (9, 8, 24)]
        assert level.lines["repeats"][2] and level.line_actions["player"][2].tolist() == [1, 0, 0, 0, 0]


def test_the_past_is_replayed_with_the_specials_that_it_had(open_game, tmp_path):
    workspace = Workspace(game := open_game(write_room(tmp_path / "room.wad", "Hexen")))
    make_switch(workspace)
    assert floor_after_use(game, workspace.timeline.play, 3) == 8  # four tics, at 16 eighths of a unit each
    fill(workspace, EAST, special=0)
    workspace.seek(4)
    assert game.state.sectors[0].floor == 6 and not workspace.world.specials
    assert floor_after_use(game, workspace.timeline.play) == 24


def test_a_tag_that_the_rules_name_cannot_be_taken_away(open_game, tmp_path):
    (rules := tmp_path / "rules.toml").write_text("")
    workspace = Workspace(game := open_game(rules=rules))
    fill(workspace, ROOM, tag=7)
    rules.write_text(
        '[[triggers]]\nmap = "map01"\non = "timer"\nafter = 2\ndo = [{ set = "sectors.tag.7.light", to = 32 }]'
    )
    workspace.reload_rules()
    draft = workspace.draft
    for mistake in (lambda: fill(workspace, ROOM, tag=8), workspace.undo, workspace.undo):
        with pytest.raises(UserError, match="no longer fit.*no sector with tag 7"):
            mistake()
    floor_after_use(game, workspace.timeline.play, 1)
    assert workspace.draft is draft and game.state.sectors[0].light == 32


@pytest.mark.parametrize(
    "format, selection, values, message",
    [
        ("Doom", GUN, {"id": 1}, "Doom format cannot give a thing an id"),
        ("Doom", ROOM, {"tag": -1}, "from 0 to 32767"),
        ("Hexen", EAST, {"tag": 256}, "from 0 to 255"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(open_game, tmp_path, format, selection, values, message):
    workspace = Workspace(open_game(write_room(tmp_path / "room.wad", format)))
    with pytest.raises(UserError, match=message):
        fill(workspace, selection, **values)
    assert Saver(workspace).is_saved
