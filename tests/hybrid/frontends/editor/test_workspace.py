from dataclasses import replace

import numpy as np
import pytest

from hybrid import Action, Game, UserError
from hybrid.frontends.editor.dreaming import dream_at, new_dream, rerolled, with_pin
from hybrid.frontends.editor.saving import Saver
from hybrid.frontends.editor.selection import Selection, delete, move, place_thing, revised, select_things, shifted
from hybrid.frontends.editor.workspace import Workspace
from hybrid.worlds import generate
from logic.wad.catalogue import read_pictures
from logic.wad.mapfile.changes import Address
from logic.wad.stack import WadStack, bundled_file
from tests.rooms import IMP, room_text, write_rooms

FLOOR, CEILING, LIGHT, FLAT = (Address("sectors", 0, name) for name in ("floor", "ceiling", "light", "floor_flat"))
EAST = Address("sides", 2, "middle")


def actors(game):
    return sorted((actor.kind, actor.x, actor.y) for actor in game.state.actors)


def set_value(workspace, address, value):
    workspace.change(workspace.draft.with_value(address, value))


def play(workspace, tics, **action):
    for _ in range(tics):
        workspace.step(Action(**action))
    return workspace.game.state.to_json()


def test_edits_show_at_once_undo_in_order_and_reach_vizdoom(open_game, tmp_path):
    workspace = Workspace(game := open_game())
    saver, opened = Saver(workspace), actors(game)
    place_thing(workspace, IMP, 96, -32)
    for x in (136, 144, 152):
        move(workspace, Selection("thing", 1), x, 64, gesture="one drag")
    delete(workspace, Selection("thing", 2))
    set_value(workspace, CEILING, 400)
    set_value(workspace, FLOOR, 200)
    edited = [("doomimp", 96, -32), ("shotgun", 152, 64)]
    assert actors(game) == edited and game.state.player.z == 200
    for _ in range(5):
        workspace.undo()
    assert actors(game) == opened and game.state.sectors[0].ceiling == 128 and saver.is_saved
    with pytest.raises(UserError, match="nothing to undo"):
        workspace.undo()
    for _ in range(5):
        workspace.redo()
    workspace.restart()  # which raises the floor past where the ceiling was
    assert actors(game) == edited and (game.state.sectors[0].floor, game.state.sectors[0].ceiling) == (200, 400)
    saver.save(tmp_path / "out.wad")
    with Game(wad=tmp_path / "out.wad", engine="vizdoom", device="cpu") as other:
        assert actors(other) == edited and other.state.player.z == 200


def test_a_refused_edit_changes_nothing(open_game):
    workspace = Workspace(game := open_game())
    before, draft = game.state.to_json(), workspace.draft
    mistakes = {
        "above its ceiling": lambda: set_value(workspace, FLOOR, 129),
        "from 0 to 255": lambda: set_value(workspace, LIGHT, 256),
        "outside MAP01": lambda: place_thing(workspace, IMP, 999, 0),
        "needs a start": lambda: delete(workspace, Selection("thing", 0)),
        "from -32768": lambda: workspace.change(shifted(draft, [1], 40_000, 0)),
        "from 0 to": lambda: workspace.edit({"set": "player.health", "to": -1}),
        "nothing to undo": workspace.undo,
    }
    for message, mistake in mistakes.items():
        with pytest.raises(UserError, match=message):
            mistake()
    assert game.state.to_json() == before and workspace.draft is draft


def test_several_things_move_together_or_not_at_all(open_game):
    workspace = Workspace(game := open_game())
    both, opened = select_things([1, 2]), actors(game)
    with pytest.raises(UserError, match=r"\(-288, -96\) is outside"):
        move(workspace, both, 0, 64)
    with pytest.raises(UserError, match="needs a start"):
        delete(workspace, select_things([0, 1, 2]))
    assert actors(game) == opened
    move(workspace, both, 136, 0)
    assert actors(game) == [("shotgun", 136, 0), ("zombieman", -152, -160)]
    workspace.undo()
    assert actors(game) == opened


def test_scrubbing_gives_each_tic_exactly_and_play_goes_on_from_there(open_game):
    workspace = Workspace(game := open_game())
    states = [game.state.to_json()] + [play(workspace, 1, forward=0.3, turn=2, attack=True) for _ in range(40)]
    workspace.edit({"set": "player.armor", "to": 9})
    states[40] = game.state.to_json()
    states += [play(workspace, 1, strafe=1) for _ in range(3)]
    for tic in (0, 43, 35, 12, 40, 39):
        workspace.seek(tic)
        assert game.state.to_json() == states[tic]
    branch = play(workspace, 2, forward=-1)
    assert workspace.timeline.last == 41 and game.state.player.armor == 0
    workspace.seek(3)
    workspace.seek(99)
    assert game.state.to_json() == branch
    workspace.timeline.seconds = 0
    workspace.look_from(angle=5)
    workspace.seek(0)
    assert game.state.tic == 35


def test_the_map_keeps_its_changes_through_time_and_death(open_game):
    workspace = Workspace(game := open_game())
    play(workspace, 3)
    place_thing(workspace, IMP, 200, 200)
    workspace.edit({"set": "player.health", "to": 0})
    set_value(workspace, LIGHT, 64)
    with pytest.raises(UserError, match="Scrub back"):
        workspace.step(Action())
    workspace.seek(1)
    assert ("doomimp", 200, 200) in actors(game) and game.state.sectors[0].light == 64 and not game.state.outcome


def test_undo_brings_back_an_actor_that_an_edit_killed(open_game):
    workspace = Workspace(game := open_game())
    before = play(workspace, 2)
    workspace.edit({"set": "actors.2.health", "to": 0})
    after = play(workspace, 2)
    assert not game.state.actors[1].alive and Saver(workspace).is_saved
    workspace.undo()
    assert game.state.to_json() == before
    workspace.redo()
    assert game.state.to_json() == after


def test_a_thing_leaves_the_game_with_its_skill_and_the_player_follows_the_start(open_game):
    workspace = Workspace(game := open_game())
    workspace.change(revised(workspace.draft, [2], lambda thing: replace(thing, skills=frozenset({4, 5}))))
    place_thing(workspace, 1, 32, 48)
    assert actors(game) == [("shotgun", 128, 64)] and (game.state.player.x, game.state.player.y) == (32, 48)
    assert len(list(workspace.draft.things())) == 3


@pytest.mark.filterwarnings("ignore:MAP01 uses textures")
@pytest.mark.parametrize("east", ["-", "NOWHERE"])
def test_a_pinned_dream_is_saved_and_looks_the_same_when_reopened(open_game, tmp_path, east):
    workspace = Workspace(game := open_game(east=east))
    art, saver = game.stream.art, Saver(workspace)
    set_value(workspace, FLAT, new_dream(art, workspace.draft, "flat"))
    wall, flat = (dream_at(art, workspace.draft, address) for address in (EAST, FLAT))
    first = game.stream.appearance.picture(art.ids[wall])
    workspace.change(with_pin(with_pin(rerolled(game, workspace.draft, wall), wall, True), flat, True))
    with pytest.raises(UserError, match="pinned"):
        rerolled(game, workspace.draft, wall)
    workspace.draw()
    pictures = [game.stream.appearance.picture(art.ids[dream]) for dream in (wall, flat)]
    assert (pictures[0] != first).any()
    saver.save(tmp_path / "out.wad")
    saver.export(tmp_path / "art.wad")
    with Game(wad=tmp_path / "out.wad", engine="vizdoom", device="cpu") as other:
        level, art = other.state.level, other.stream.art
        names = ("wall", level.walls[2][2]), ("flat", level.flats[0][0])
        assert not art.missing_from(level) and (east == "-" or names[0][1] == east)
        assert all(
            (other.stream.appearance.picture(art.ids[name]) == each).all()
            for name, each in zip(names, pictures, strict=True)
        )
        ours, theirs = (frame[90:110, 100:220].astype(int) for frame in (other.step(Action()), other.reference_frame()))
        assert np.abs(ours - theirs).mean() < 6  # so ViZDoom draws the exported picture on that wall
    assert set(names) <= read_pictures(WadStack(tmp_path / "art.wad")).keys()


def test_saving_refuses_what_would_lose_a_file(open_game, tmp_path):
    (art := tmp_path / "art.wad").write_bytes(b"PWAD" + bytes(8))
    source = write_rooms(tmp_path / "carte éè.wad", room_text())
    source.chmod(0o444)
    original, saver = source.read_bytes(), Saver(workspace := Workspace(open_game([art, source])))
    set_value(workspace, LIGHT, 0)
    mistakes = {
        source: "read-only",
        art: "one of this run's inputs",
        bundled_file("freedoom2.wad"): "one of this run's inputs",
        tmp_path / "rules.toml": "end in .wad",
        tmp_path / "no/such.wad": "cannot be written",
        tmp_path / f"{'n' * 300}.wad": "cannot be written",
    }
    for path, message in mistakes.items():
        with pytest.raises(UserError, match=message):
            saver.would_replace(path) or saver.save(path)
    assert not saver.is_saved and source.read_bytes() == original
    saver.save(path := saver.suggest("edited"))
    assert path.name == "carte éè-edited.wad" and saver.suggest("edited").name == "carte éè-edited-2.wad"
    assert not saver.would_replace(path)
    path.write_bytes(original)
    assert saver.would_replace(path) and saver.is_saved
    path.unlink()
    assert not saver.is_saved


def test_a_generated_level_keeps_its_look_through_the_editor(open_game, tmp_path):
    workspace = Workspace(open_game(generate(tmp_path / "foggy.wad", "tiny and foggy")))
    set_value(workspace, LIGHT, 99)
    Saver(workspace).save(tmp_path / "edited.wad")
    state = open_game(tmp_path / "edited.wad").state
    assert (state.look, state.sectors[0].light) == ("fog", 99)
