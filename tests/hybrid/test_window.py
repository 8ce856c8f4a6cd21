import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pygame
import pytest
from PIL import ImageGrab

from hybrid.window.controls import Controls
from hybrid.window.speaker import Speaker, load_sound
from logic.world.action import Action
from tests.rooms import room_text, write_rooms


@pytest.fixture
def display(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24"], stdout=subprocess.PIPE) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        yield os.environ["DISPLAY"]
        server.terminate()


def xdotool(*arguments):
    return subprocess.run(["xdotool", *map(str, arguments)], capture_output=True, text=True, timeout=120).stdout.strip()


def wait_until(happened):
    deadline = time.monotonic() + 60
    while not (found := happened()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def test_the_real_window_answers_real_keys(display, tmp_path, home):
    wad, trace = write_rooms(tmp_path / "room.wad", room_text()), tmp_path / "t.jsonl"

    def players():
        lines = next(tmp_path.glob(".t.*")).read_text().split("\n")[:-1]
        return [json.loads(line)["player"] for line in lines]

    def hold(key, until):
        xdotool("keydown", key)
        wait_until(lambda: any(map(until, players())))
        xdotool("keyup", key)

    def has_guide_panel():
        screen = np.asarray(ImageGrab.grab(xdisplay=display)).astype(int)
        return ((screen[..., 1] > screen[..., 0] + 40) & (screen[..., 1] > screen[..., 2] + 40)).sum() > 3000

    player = subprocess.Popen([sys.executable, "-m", "hybrid", "play", "--wad", wad, "--trace", trace])
    try:
        wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob(".t.*")))
        window = xdotool("search", "--onlyvisible", "--class", ".+")
        xdotool("windowfocus", "--sync", window)
        hold("w", lambda state: state["x"] > 20)
        hold("d", lambda state: state["y"] < -20)
        hold("Control_L", lambda state: state["ammo"]["bullets"] < 50)
        wait_until(lambda: xdotool("mousemove_relative", 40, 0) or any(180 < each["angle"] < 359 for each in players()))
        assert not has_guide_panel()
        xdotool("key", "Tab", "windowsize", window, 1100, 600)
        wait_until(has_guide_panel)
        xdotool("key", "F5")
        wait_until((home / "data/hybrid-doom/quick.save").exists)
        for key, title in (("g", "at geometry"), ("n", "geometry, dream"), ("F9", "at materials")):
            xdotool("key", key)
            wait_until(lambda title=title: title in xdotool("getwindowname", window))
        xdotool("key", "Escape", "Up", "Return")
        assert player.wait(60) == 0 and trace.exists()
    finally:
        player.terminate()
        player.wait()


def test_a_tap_within_one_tic_counts_once():
    controls = Controls()
    for kind in (pygame.KEYDOWN, pygame.KEYUP):
        controls.feed(pygame.Event(kind, scancode=pygame.KSCAN_3))
    controls.feed(pygame.Event(pygame.MOUSEMOTION, rel=(-20, 5)))
    assert [controls.action(), controls.action()] == [Action(turn=3, weapon=3), Action()]


def test_a_shot_plays_the_wads_sound_at_its_own_length(wads, start):
    engine, speaker = start(room=room_text()), Speaker(wads)
    try:
        while engine.state.player.ammo["bullets"] == 50:
            assert not pygame.mixer.get_busy()
            speaker.play(engine.step(Action(attack=True)))
        lump = wads.lumps["DSPISTOL"]
        seconds = (len(lump) - 8) / int.from_bytes(lump[2:4], "little")
        assert pygame.mixer.Channel(0).get_sound().get_length() == pytest.approx(seconds, abs=0.01)
        assert load_sound(b"no sound at all") is None
    finally:
        pygame.mixer.quit()
