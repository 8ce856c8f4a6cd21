"""The window's menus, settings and captures, driven by events on a display that is not there."""

import io
import itertools
import struct
import threading
import time
import zipfile
from contextlib import closing

import imageio_ffmpeg
import numpy as np
import pretty_midi
import pygame
import pytest
from PIL import Image

from hybrid import Action, UserError
from hybrid.frontends.playing import _steered
from hybrid.frontends.window.controls import Controls
from hybrid.frontends.window.music import MusicPlayer
from hybrid.frontends.window.screen import CHOSEN, Screen
from hybrid.frontends.window.settings import change_settings, read_settings, settings_path
from hybrid.frontends.window.window import Window
from hybrid.session.jobs import track
from logic.audio.music import read_tune, tunes_for
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from tests.rooms import write_rooms
from training.evaluation.metrics import psnr


@pytest.fixture
def window(game, own_home):
    with closing(Window(game, has_title=True)) as window:
        yield window


def press(window, keys):
    """Then one tic is played, so the keys must leave the menus."""
    for key in keys.split():
        for kind in (pygame.KEYDOWN, pygame.KEYUP):
            pygame.event.post(pygame.Event(kind, scancode=getattr(pygame, f"KSCAN_{key.upper()}"), key=0))
    pygame.time.set_timer(pygame.QUIT, 60_000, 1)
    window.play(action := window.next_action(), may_skip=False)
    return action


def test_a_new_game_has_the_chosen_skill_and_engine(window):
    press(window, "down return down down right down down left down return")
    game = window.session.game
    assert (game.engine.skill, game.rules, game.state.tic) == (4, None, 1)


def test_a_slot_is_saved_and_loaded_from_the_pause_menu(window):
    game = window.session.game
    press(window, "return escape down down return down return")
    game.edit({"set": "player.health", "to": 5})
    press(window, "escape down down down return down down down return")
    assert game.state.player.health == 100


def test_options_and_keys_are_kept_for_the_next_launch(window):
    press(window, "down down down return down right right escape down return return i escape escape")
    assert press(window, "i").forward == 1 and press(window, "w").forward == 0
    assert (read_settings().mouse_sensitivity, read_settings().keys["forward"]) == (1.2, ["i"])


def test_changing_a_setting_keeps_comments_the_link_and_later_edits(window, tmp_path):
    text = (
        '# Mine\r\nMouse_Sensitivity = 1.0  # slow\r\nmusic_volume = 0.1\r\n\r\n[Keys]\r\nfire = "f"  # left hand\r\n'
    )
    (dotfile := tmp_path / "dotfile.toml").write_bytes(text.encode())
    settings_path().parent.mkdir(parents=True)
    settings_path().symlink_to(dotfile)
    press(window, "down down down return down right escape escape")
    assert settings_path().is_symlink() and dotfile.read_bytes() == text.replace("1.0", "1.1").encode()
    change_settings(lambda settings: settings.changing(fullscreen=True).binding("use", "q"))
    assert read_settings().fullscreen and read_settings().keys["use"][0] == "q" and "left hand" in dotfile.read_text()


def test_a_settings_file_that_was_broken_since_launch_is_left_alone(window):
    settings_path().parent.mkdir(parents=True)
    settings_path().write_text("half = ")
    press(window, "down down down return down right escape escape")
    assert window.settings.mouse_sensitivity == 1.1 and settings_path().read_text() == "half = "


def test_the_mouse_that_a_menu_frees_chooses_nothing(window):
    window.show()
    pygame.event.post(pygame.Event(pygame.MOUSEMOTION, pos=(480, 350), rel=(9, 9)))
    assert press(window, "return") == Action()


def test_a_screenshot_a_clip_and_a_demo_go_to_the_data_folder(window, own_home):
    for keys in ("return f8", "", "f8 f12 f10"):
        press(window, keys)
    window.captures.finish()
    assert Image.open(next(own_home.glob("screenshot-*.png"))).size == (960, 720) and any(own_home.glob("*.demo"))
    assert imageio_ffmpeg.count_frames_and_secs(next(own_home.glob("clip-*.mp4")))[0] == 2


def test_a_key_that_is_held_goes_on_working(window):
    pygame.event.post(pygame.Event(pygame.KEYDOWN, scancode=pygame.KSCAN_W, key=0))
    window.resume()
    assert [action.forward for action in itertools.islice(_steered(window), 3)] == [1, 1, 1]


def test_the_window_goes_on_showing_progress_while_vizdoom_replays_and_a_second_press_asks_for_nothing(
    window, monkeypatch
):
    shown, replays = [], []

    def slowly(tics):
        replays.append(tics)
        for tic in track("Replaying", tics):
            time.sleep(0.2)
            yield tic

    monkeypatch.setattr(Screen, "progress", lambda _, title, share: shown.append((title, share)))
    window.session.restart(engine="vizdoom")
    window.session.game.replay_progress = slowly
    for keys in ("return", "", "", "", "f5 f9 f9"):
        press(window, keys)
    assert {("Replaying", 0.5), ("Replaying", 0.75)} <= set(shown) and len(replays) == 1


def settle(window, keys=""):
    press(window, keys)
    while window.errands.job:
        press(window, "")


def test_play_goes_on_while_a_dream_is_made_and_asking_twice_makes_one(window, monkeypatch):
    game, may_finish, seeds = window.session.game, threading.Event(), set()

    def tile(_, seed, material):
        assert may_finish.wait(120)
        seeds.add(seed)
        return np.full((128, 128, 3), 99, np.uint8)

    monkeypatch.setattr("renderer.appearance.dreams.Dreams.tile", tile)
    start = game.state.tic
    for keys in ("return n", "n", "w"):
        press(window, keys)
    assert game.state.tic == start + 3 and game.dream is None
    may_finish.set()
    settle(window)
    assert seeds == {game.dream}


def test_the_title_offers_two_levels_side_by_side_and_a_key_ends_that(window):
    settle(window, "up up return")
    for _ in range(8):
        press(window, "left")
    (ours, level, figures), (other, beside, _) = window.session.side_by_side.panes()
    assert (level, beside) == ("state", "history") and (ours != other).any()
    truth = window.session.game.stream.started(window.session.game.state, 0)
    truth.grounding = "materials"
    (sharpest,) = truth.draw([truth], [window.session.game.state], [Action()])
    assert float(figures.split()[0]) == pytest.approx(psnr(ours, sharpest), abs=3)
    press(window, "x")
    assert not window.session.side_by_side


def test_a_picture_that_is_dropped_restyles_the_level(window, tmp_path):
    Image.new("RGB", (64, 64), "red").save(tmp_path / "red.png")
    pygame.event.post(pygame.Event(pygame.DROPFILE, file=str(tmp_path / "red.png")))
    press(window, "return")
    assert len(window.session.game.state.decor.materials) == 3


def test_a_gamepad_moves_turns_and_fires():
    controls = Controls()
    tilts = {"LEFTY": -32768, "LEFTX": 2000, "RIGHTX": 32767, "TRIGGERRIGHT": 30000}
    for name, value in tilts.items():
        axis = getattr(pygame, f"CONTROLLER_AXIS_{name}")
        controls.feed(pygame.Event(pygame.CONTROLLERAXISMOTION, axis=axis, value=value))
    assert controls.action() == Action(forward=1, turn=-7, attack=True)
    controls.feed(pygame.Event(pygame.CONTROLLERDEVICEREMOVED))
    assert controls.action() == Action()


def test_settings_as_people_type_them(tmp_path):
    (path := tmp_path / "settings.toml").write_bytes(
        b'\xef\xbb\xbfFullscreen = true\r\n\r\n[Keys]\r\nfire = "F, Mouse  Left"'
    )
    assert read_settings(path).fullscreen and read_settings(path).keys["fire"] == ["f", "mouse left"]
    for text, cause in (('keys.fire = "spcae"', "Did you mean space"), ("format_version = 2", "Upgrade")):
        path.write_text(text)
        with pytest.raises(UserError, match=f"settings.toml: .*{cause}"):
            read_settings(path)


def test_dooms_own_music_format_keeps_its_notes_and_time(tmp_path):
    score = bytes([0x90, 0x80 | 60, 100, 70, 0x00, 60, 0x60])  # middle C for 70 of 140 ticks a second
    lump = struct.pack("<4s6H", b"MUS\x1a", len(score), 16, 1, 0, 0, 0) + score
    wads = WadStack(write_rooms(tmp_path / "a.wad", lumps=[("D_STALKS", lump)]))
    tune = read_tune(wads, tunes_for(read_level(wads, "MAP02")))
    (note,) = pretty_midi.PrettyMIDI(io.BytesIO(tune)).instruments[0].notes
    assert (note.pitch, note.velocity, note.end) == (60, 100, pytest.approx(0.5))


def test_a_pk3_brings_its_own_music(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.pk3", "w") as archive:
        archive.writestr("Music/d_runnin.ogg", b"OggS")
    wads = WadStack(tmp_path / "a.pk3")
    assert read_tune(wads, tunes_for(read_level(wads, "MAP01"))) == b"OggS"


def test_a_maps_tune_plays(wads):
    pygame.mixer.init()
    try:
        MusicPlayer().play(wads, tunes_for(read_level(wads, "MAP01")), 0.5)
        assert pygame.mixer.music.get_busy()
    finally:
        pygame.mixer.quit()


def test_always_run_the_crosshair_and_brightness_are_obeyed(window):
    window.resume()
    assert not press(window, "w").run
    plain = pygame.surfarray.array3d(pygame.display.get_surface())
    window.change_settings(lambda settings: settings.changing(always_run=True, crosshair=True, brightness=1.5))
    assert press(window, "w").run and not press(window, "lshift").run
    shown = pygame.surfarray.array3d(pygame.display.get_surface())
    assert shown.mean() > 1.3 * plain.mean() and tuple(shown[481, 313]) == CHOSEN != tuple(plain[481, 313])
