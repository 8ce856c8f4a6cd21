"""Editing a game's folder, and the PK3 that is packed from it."""

import zipfile
from contextlib import ExitStack, closing

import pygame_gui
import pytest

from hybrid import Action, UserError
from hybrid.frontends.editor.app import Editor
from hybrid.frontends.editor.fields import fields_of
from hybrid.frontends.editor.saving import Saver
from hybrid.frontends.editor.selection import THE_PLAYER, Selection, place_thing
from hybrid.frontends.editor.workspace import Workspace
from hybrid.game.packing import pack_game
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from tests.hybrid.frontends.editor.test_wiring import fill
from tests.hybrid.frontends.test_window import wait_until
from tests.rooms import room_text, write_rooms

ROOM, MAP_SPOT = Selection("sector", 0), 9001
RULES = '[player]\nhealth = 77\n[ammo.nails]\n[weapons.nailgun]\nlike = "chaingun"\nammo = "nails"\n'
SPAWN = '[[triggers]]\nmap = "map01"\non = "timer"\nafter = 1\ndo = [{ spawn = "shotgun", at = 5 }]\n'


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "My Game").joinpath("maps").mkdir(parents=True)
    for name in ("MAP01", "MAP02"):
        write_rooms(folder / f"maps/{name}.wad")
    (folder / "rules.toml").write_text(RULES)
    (folder / "README.txt").write_text("Have fun.")
    return folder


@pytest.fixture
def open_editor(open_game, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with ExitStack() as stack:
        yield lambda game: stack.enter_context(closing(Editor(open_game(game))))


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def light_of(game, map="MAP01"):
    return read_level(WadStack(game), map).sectors["light"][0]


def answer(editor, text):
    wait_until(lambda: editor.update() or editor.ui.dialog)
    editor.ui.dialog.buttons[text].on_self_event(pygame_gui.UI_BUTTON_PRESSED, {})


def until_told(editor, notice):
    editor.ui.say("")
    wait_until(lambda: editor.update() or editor.ui.notice)
    assert editor.ui.notice == notice


def test_a_folder_gets_its_map_back_after_one_question(open_editor, open_game, folder):
    editor, before = open_editor(folder), contents(folder)
    assert {"nails", "nailgun"} <= {each.label for each in fields_of(editor.workspace, THE_PLAYER)}
    fill(editor.workspace, ROOM, light=64)
    editor.files.save()
    answer(editor, "Cancel")
    assert contents(folder) == before
    editor.files.save()
    answer(editor, "Replace")
    fill(editor.workspace, ROOM, light=96)
    editor.files.save()
    after, state = contents(folder), open_game(folder).state
    assert [name for name in after if after[name] != before.get(name)] == ["maps/MAP01.wad"]
    assert (state.sectors[0].light, state.player.health) == (96, 77) and not editor.ui.dialog


def test_a_folder_is_watched_without_losing_changes(open_editor, folder):
    editor = open_editor(folder)
    workspace, game = editor.workspace, editor.workspace.game
    editor.files.save()
    answer(editor, "Replace")
    fill(workspace, place_thing(workspace, MAP_SPOT, 96, -64), id=5)
    (folder / "rules.toml").write_text(RULES + SPAWN)
    until_told(editor, "Reloaded rules.toml")
    workspace.step(Action())
    assert [(each.kind, each.x, each.y) for each in game.state.actors][-1] == ("shotgun", 96, -64)

    write_rooms(folder / "maps/MAP02.wad", room_text(size=512))
    answer(editor, "Save")
    assert editor.ui.notice == "Reloaded MAP02.wad" and game.wads.files[1:] == [folder]
    assert workspace.draft.thing(1).id == 5 and editor.files.saver.target == folder / "maps/MAP01.wad"


def test_nothing_else_in_a_folder_is_replaced_or_added(open_game, folder):
    saver, before = Saver(workspace := Workspace(open_game(folder))), contents(folder)
    fill(workspace, ROOM, light=64)
    with pytest.raises(UserError, match="one of this run's inputs"):
        saver.save(folder / "maps/MAP02.wad")
    assert saver.rescue() == folder.parent / "My Game-map01-rescued.wad" and contents(folder) == before


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_map_of_the_iwad_is_added_to_the_game(open_game, tmp_path, is_packed):
    (game := tmp_path / "game").mkdir()
    (game / "rules.toml").write_text(RULES)
    if is_packed:
        pack_game(game, game := tmp_path / "game.pk3")
    saver = Saver(workspace := Workspace(open_game(game)))
    fill(workspace, ROOM, light=7)
    assert not saver.would_replace(path := saver.target or saver.suggest("edited"))
    saver.save(path)
    assert light_of(path if is_packed else game) == 7 and (is_packed or path == game / "maps/MAP01.wad")


def test_a_pk3_is_saved_as_a_whole_copy(open_editor, folder, tmp_path):
    pack_game(folder, pk3 := tmp_path / "game.pk3")
    editor, original, copy = open_editor(pk3), pk3.read_bytes(), tmp_path / "game-edited.pk3"
    saver, game = editor.files.saver, editor.workspace.game
    fill(editor.workspace, ROOM, light=64)
    with pytest.raises(UserError, match="one of this run's inputs"):
        saver.save(pk3)
    editor.files.save()
    answer(editor, "OK")
    with zipfile.ZipFile(copy) as archive:
        held, before = {name: archive.read(name) for name in archive.namelist()}, contents(folder)
    assert held.keys() == before.keys() and [name for name in held if held[name] != before[name]] == ["maps/MAP01.wad"]
    assert light_of(copy) == 64 and pk3.read_bytes() == original

    (folder / "rules.toml").write_text(RULES.replace("77", "55"))
    pack_game(folder, copy, overwrite=True)
    until_told(editor, "Reloaded game-edited.pk3")
    assert game.wads.files[1:] == [copy] and game.state.player.health == 55 and not saver.target
    assert "the map alone. Its rules and art are still in" in saver.save(tmp_path / "map.wad")
