import json
import os
import shutil
import signal
import subprocess
import sys
import time

import imageio_ffmpeg
import numpy as np
import pygame
import pytest
from PIL import ImageGrab

from hybrid import Game
from hybrid.frontends.window.controls import Controls
from hybrid.frontends.window.effects import EffectsPlayer, load_sound
from hybrid.session.demos import read_demo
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

    def has_gbuffer_panel():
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
        assert not has_gbuffer_panel()
        xdotool("key", "v", "windowsize", window, 1100, 600)
        wait_until(has_gbuffer_panel)
        xdotool("key", "F5")
        wait_until(lambda: any(home.glob("data/hybrid-doom/saves/room-*/quick.save")))
        for key, title in (("g", "at geometry"), ("n", "geometry, dream"), ("F9", "at materials")):
            xdotool("key", key)
            wait_until(lambda title=title: title in xdotool("getwindowname", window))
        xdotool("key", "Escape", "Up", "Return")
        assert player.wait(60) == 0 and trace.exists()
    finally:
        player.terminate()
        player.wait()


def test_a_closed_terminal_keeps_the_autosave_demo_video_and_trace(display, tmp_path, own_home):
    flags = ["--trace", "t.jsonl", "--video", "v.mp4", "--record-demo", "d.demo"]
    line = [sys.executable, "-m", "hybrid", "play", "--wad", write_rooms(tmp_path / "room.wad"), *flags]
    with subprocess.Popen(line, cwd=tmp_path, start_new_session=True) as player:
        try:
            wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob(".t.*")))
        finally:
            os.killpg(player.pid, signal.SIGHUP)  # ViZDoom gets it too
        assert player.wait(60) == 130
    states = (tmp_path / "t.jsonl").read_text().splitlines()
    assert len(read_demo(tmp_path / "d.demo")[0].actions) == len(states)
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "v.mp4")[0] == len(states)
    with Game.load(next(own_home.glob("saves/*/auto.save"))) as game:
        assert game.state.to_json() == states[-1]


def test_a_tap_within_one_tic_counts_once():
    controls = Controls()
    for kind in (pygame.KEYDOWN, pygame.KEYUP):
        controls.feed(pygame.Event(kind, scancode=pygame.KSCAN_3))
    controls.feed(pygame.Event(pygame.MOUSEMOTION, rel=(-20, 5)))
    assert [controls.action(), controls.action()] == [Action(turn=3, weapon=3), Action()]


def test_a_shot_plays_the_wads_sound_at_its_own_length(wads, start):
    engine, effects = start(room=room_text()), EffectsPlayer(wads)
    try:
        while engine.state.player.ammo["bullets"] == 50:
            assert not pygame.mixer.get_busy()
            effects.play(engine.step(Action(attack=True)))
        lump = wads.lumps["DSPISTOL"]
        seconds = (len(lump) - 8) / int.from_bytes(lump[2:4], "little")
        assert pygame.mixer.Channel(0).get_sound().get_length() == pytest.approx(seconds, abs=0.01)
        assert load_sound(b"no sound at all") is None
    finally:
        pygame.mixer.quit()
