"""The editor's window, worked with a real mouse and keyboard on a virtual screen."""

import itertools
import os
from contextlib import ExitStack, closing

import numpy as np
import pygame
import pytest
from PIL import ImageGrab

from hybrid.frontends.editor.app import Editor
from hybrid.frontends.editor.event_log import describe, just_fired
from hybrid.frontends.editor.selection import Selection
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from tests.hybrid.frontends.test_window import display, wait_until, xdotool  # noqa: F401
from tests.rooms import IMP, SHOTGUN, room_text, write_rooms
from training.benchmarks.edits import time_edits

RULES = '[[triggers]]\nname = "<b>{}</b> & 100%"\non = "enter"\nsector = 0\ndo = [{{ say = "hello" }}]\n'


class User:
    def __init__(self, editor):
        self.editor, self.game = editor, editor.workspace.game
        editor.frame()
        self.window = pygame.display.get_wm_info()["window"]
        self.do("windowfocus", "--sync", self.window)

    def do(self, *arguments):
        xdotool(*arguments)
        for _ in range(3):  # a widget answers an event with another
            self.editor.frame()

    def until(self, happened):
        wait_until(lambda: self.editor.frame() or happened())

    def point(self, pixel, *then):
        self.do("mousemove", "--window", self.window, *map(round, pixel), *then)

    def click(self, target, button=1):
        self.point(target if isinstance(target, tuple) else target.rect.center, "click", button)

    def drag(self, start, end, button=1):
        self.point(start, "mousedown", button)
        self.point(np.add(start, end) / 2)
        self.point(end, "mouseup", button)

    def enter(self, text):
        self.do("type", "--delay", 0, text)
        self.do("key", "Return")

    def fill(self, label, text):
        self.click(self.editor.inspector.widget(label))
        self.enter(text)

    def answer(self, text):
        self.until(lambda: self.editor.ui.dialog)
        self.click(self.editor.ui.dialog.buttons[text])

    def sees(self):
        view = self.editor.ui.layout.view.move(pygame.display.get_window_position())
        return np.asarray(ImageGrab.grab((*view.topleft, *view.bottomright), xdisplay=os.environ["DISPLAY"]), float)


@pytest.fixture
def sit_down(display, open_game):  # noqa: F811
    pygame.quit()  # another test may have left the dummy driver running
    with ExitStack() as stack:
        yield lambda out=None, **given: User(stack.enter_context(closing(Editor(open_game(**given), out))))


def test_a_map_is_edited_and_saved_with_mouse_and_keys(sit_down, tmp_path):
    user = sit_down()
    editor, game, plan, original = user.editor, user.game, user.editor.plan, (tmp_path / "room.wad").read_bytes()
    before = plan.to_screen(128, 64), plan.to_screen(0, 0)
    user.click(before[0], button=5)
    assert np.allclose(plan.to_screen(128, 64), before[0], atol=1) and plan.to_screen(0, 0)[0] > before[1][0] + 10
    user.drag(corner := plan.to_screen(-100, 200), (corner[0] + 30, corner[1]))
    assert plan.to_screen(128, 64)[0] == pytest.approx(before[0][0] + 30, abs=2)

    user.do("key", "t")
    user.enter("imp")
    user.click(plan.to_screen(96, -32))
    user.do("key", "Escape")
    user.drag(plan.to_screen(128, 64), plan.to_screen(160, 128))
    user.click(plan.to_screen(-160, -96))
    user.do("key", "Delete")
    assert [(each.kind, each.x, each.y) for each in game.state.actors] == [("shotgun", 160, 128), ("doomimp", 96, -32)]

    view, bright = editor.ui.layout.view, user.sees()[:380].mean()
    user.click((view.x + 60, view.y + 380))
    user.fill("light", "abc")
    assert editor.ui.notice == "light should be a number, not 'abc'."
    user.fill("light", "96")
    user.point(view.center, "click", 4)
    assert user.sees()[:380].mean() < 0.7 * bright and game.state.sectors[0].floor == 8
    user.do("key", "ctrl+z")
    user.click((view.centerx - 60, view.y + 170))
    assert editor.pointer.selection.what == "line"
    user.click(editor.inspector.widget("middle"))
    user.enter("brick1")

    user.do("key", "ctrl+q")
    user.answer("Cancel")
    assert not editor.is_closed and xdotool("getwindowname", user.window).endswith("*")
    user.do("key", "ctrl+q")
    user.answer("Save")
    user.enter("room.wad")
    user.answer("Cancel")
    user.do("key", "ctrl+q")
    user.answer("Save")
    user.answer("OK")
    level = read_level(WadStack(tmp_path / "room-edited.wad"), None)
    assert level.things[["type", "x", "y"]].tolist() == [(1, 0, 0), (SHOTGUN, 160, 128), (IMP, 96, -32)]
    assert level.sectors[0].item()[:3] == (0, 128, 96) and level.walls[2][2] == "BRICK1"
    assert editor.is_closed and (tmp_path / "room.wad").read_bytes() == original


def test_several_things_are_selected_changed_and_undone_together(sit_down):
    user = sit_down(things=[(SHOTGUN, 128, 64), (IMP, 128, 128), (IMP, -128, 128), (IMP, -128, -128)])
    editor, at = user.editor, user.editor.plan.to_screen

    def actors():
        return [(each.kind, round(each.x / 8), round(each.y / 8)) for each in user.game.state.actors]

    user.do("keydown", "shift")
    user.drag(at(200, 32), at(-200, 200))
    assert editor.pointer.selection.places == (1, 2, 3)
    user.click(at(-128, 128))
    user.click(at(-128, -128))
    user.do("keyup", "shift")
    assert editor.pointer.selection.places == (1, 2, 4) and editor.inspector.widget("type").text == "mixed"
    user.drag(at(128, 128), at(160, 112))
    assert actors() == [("shotgun", 20, 6), ("doomimp", 20, 14), ("doomimp", -16, 16), ("doomimp", -12, -18)]
    user.fill("id", "5")
    assert user.game.state.level.things["id"].tolist() == [0, 5, 5, 0, 5]
    user.do("key", "Delete")
    assert actors() == [("doomimp", -16, 16)]
    user.do("key", "ctrl+z", "ctrl+z", "ctrl+z")
    assert actors()[1:] == [("shotgun", 16, 8), ("doomimp", 16, 16), ("doomimp", -16, -16)]
    assert editor.files.saver.is_saved


def test_a_special_is_found_by_its_words_and_given_to_a_line(sit_down):
    user = sit_down()
    user.click(user.editor.plan.to_screen(0, 256))
    user.click(user.editor.inspector.widget("specials"))
    user.enter("raise door")
    user.fill("tag", "3")
    user.click(user.editor.inspector.widget("activation"))
    user.enter("shot")
    level = user.game.state.level
    assert level.lines["special"][1] == 12 and level.line_actions["arguments"][1].tolist() == [3, 16, 150, 0, 0]
    assert user.editor.workspace.world.specials[1].by == "shot"


def test_play_is_paused_stepped_scrubbed_and_shows_what_fires(sit_down, tmp_path):
    (rules := tmp_path / "rules.toml").write_text(RULES.format("bell"))
    user = sit_down(rules=rules, things=[(IMP, -200, 200)])
    editor, game = user.editor, user.game
    user.fill("health", "42")
    user.drag(editor.plan.to_screen(208, 0), editor.plan.to_screen(250, 0), button=3)
    user.click(editor.plan.to_screen(-200, 200))
    user.fill("health", "7")
    user.do("key", "period", "period", "period", "comma")
    player = game.state.player
    assert (game.state.tic, player.health, game.state.actors[0].health, round(player.x / 8)) == (2, 42, 7, 26)
    user.do("key", "p", "keydown", "e")
    user.until(lambda: game.state.outcome == "exited")
    user.do("keyup", "e")
    told = [describe(event) for _, event in editor.workspace.timeline.events(game.state.tic, 99)]
    assert "trigger <b>bell</b> & 100%" in told and any(each.startswith("activate") for each in told)
    assert {(type(part).__name__, part.index) for part in just_fired(editor.workspace)} == {("Line", 2), ("Sector", 0)}
    bar = editor.ui.layout.scrubber
    user.drag(bar.center, bar.midleft)
    assert game.state.tic == 0 and not game.state.outcome and not editor.is_playing
    user.do("windowsize", user.window, 1000, 620)
    user.until(lambda: editor.ui.layout.view.right <= 1000)
    user.click(editor.buttons["Play"])
    assert 0 < game.state.tic == editor.workspace.timeline.last
    view, angle = editor.ui.layout.view, game.state.player.angle
    user.drag(view.center, (view.centerx - 100, view.centery))
    assert (game.state.player.angle - angle) % 360 == pytest.approx(30, abs=0.1)


@pytest.mark.filterwarnings("ignore:MAP01 uses textures")
def test_what_another_program_saves_is_taken_in_without_losing_changes(sit_down, tmp_path):
    (rules := tmp_path / "rules.toml").write_text(RULES.format("bell"))
    user = sit_down(out := tmp_path / "out.wad", rules=rules, east="NOWHERE")
    editor, game = user.editor, user.game
    user.click(editor.plan.to_screen(256, 100))
    first = user.sees()
    user.click(editor.inspector.widget("dream 0"))
    user.click(editor.inspector.widget("pinned"))
    assert editor.pointer.selection == Selection("line", 2) and np.abs(user.sees() - first).mean() > 0.5
    draft = editor.workspace.draft

    rules.write_text("[[triggers")
    user.until(lambda: "last good version" in editor.ui.notice)
    rules.write_text(RULES.format("gong"))
    user.until(lambda: editor.ui.notice == "Reloaded rules.toml")
    assert "gong" in editor.workspace.world.rules.triggers[0].name and editor.workspace.draft is draft and game.rerolls

    write_rooms(tmp_path / "room.wad", room_text(size=512))
    user.answer("Cancel")
    user.do("key", "ctrl+s")
    assert WadStack(out).lumps["PINNED"] == b"wall NOWHERE 1\n"
    write_rooms(tmp_path / "room.wad", room_text(size=384))
    user.until(lambda: game.state.level.lines["x1"].max() == 384)

    user.do("key", "ctrl+s")
    user.enter("next.wad")
    write_rooms(tmp_path / "next.wad", room_text(size=320))
    user.until(lambda: game.state.level.lines["x1"].max() == 320)
    assert "PINNED" in WadStack(out).lumps


def test_an_interrupt_leaves_unsaved_changes_in_a_file(open_game, tmp_path):
    with closing(Editor(open_game())) as editor, pytest.raises(KeyboardInterrupt):
        editor.pointer.selection = Selection("thing", 2)
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_DELETE, mod=0, scancode=0, unicode=""))
        frames, frame = itertools.count(), editor.frame

        def interrupted():
            if next(frames):
                raise KeyboardInterrupt
            frame()

        editor.frame = interrupted
        editor.run()
    assert read_level(WadStack(tmp_path / "room-rescued.wad"), None).things["type"].tolist() == [1, SHOTGUN]


def test_without_a_display_the_command_says_so(command):
    result = command("edit")
    assert result.returncode == 2 and result.stderr.startswith("error: The editor needs a display")


def test_the_benchmark_times_every_kind_of_edit():
    figures = time_edits(["MAP01"], 1, {"device": "cpu"})["MAP01"]
    assert {"place a thing", "material", "undo", "reroll a dream"} <= figures.keys()
    assert all(0 < each["median_ms"] <= each["worst_ms"] for each in figures.values())
