"""How long the window stands still at the first use of each feature. As a program, it prints that as JSON."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from unittest.mock import patch

import numpy as np
import pygame

from hybrid.frontends.window.window import Window
from hybrid.game.game import Game
from hybrid.session.kernels import FEATURES, load_kernels
from logic.bots.explorer import Explorer
from logic.io.errors import UserError
from logic.world.action import TICS_PER_SECOND, Action

# Each is a command and its text. What is asked later is no longer slowed by what an earlier one has loaded.
_USES = {
    "rewind": ("", ""),
    "level: geometry": ("grounding", "geometry"),
    "level: state": ("grounding", "state"),
    "level: history": ("grounding", "history"),
    "level: materials": ("grounding", "materials"),
    "camera: third": ("camera", "third"),
    "camera: isometric": ("camera", "isometric"),
    "camera: first": ("camera", "first"),
    "dream": ("dream", "new"),
    "look": ("prompt", "a foggy night"),
    "prompt": ("prompt", "put three imps behind me"),
    "instruction": ("prompt", "/do find the exit"),
}
_LEAD_IN, _AFTERMATH, _HELD_SECONDS = 10 * TICS_PER_SECOND, TICS_PER_SECOND, 1


def time_first_uses() -> dict[str, dict[str, float]]:
    """In a new process, since this one has used them. The kernels have been compiled, and the dream is a new one."""
    for feature in FEATURES:
        load_kernels(feature)
    with tempfile.TemporaryDirectory() as folder:
        own = {"XDG_CONFIG_HOME": folder}  # the default keys
        variables = os.environ | own | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
        run = subprocess.run([sys.executable, "-m", __name__], stdout=subprocess.PIPE, text=True, env=variables)
    if run.returncode:
        raise UserError("The first uses could not be timed.")
    return json.loads(run.stdout.splitlines()[-1])


def time_use(window: Window, command: str, text: str) -> dict[str, float]:
    """From the asking until a second after it is done. With no command, the rewind key is held for a second."""
    shown, played, flip = [time.perf_counter()], [time.perf_counter()], pygame.display.flip

    def note_flip() -> None:
        flip()
        shown.append(time.perf_counter())

    with patch("pygame.display.flip", note_flip):
        if command:
            window.ask(command, text)
        else:
            _press_rewind(pygame.KEYDOWN)
            threading.Timer(_HELD_SECONDS, _press_rewind, [pygame.KEYUP]).start()
            played[0] += _HELD_SECONDS
        explorer, left = Explorer(0), _AFTERMATH
        while left:
            _play_tic(window, explorer)
            played.append(time.perf_counter())
            left -= not window.errands.job
    return {
        "longest frame, ms": 1000 * float(np.diff(shown).max()),
        "longest tic, ms": 1000 * float(np.diff(played).max()),
        "ready after, s": played[-_AFTERMATH] - played[0],
    }


def _play_tic(window: Window, explorer: Explorer) -> None:
    steered = window.next_action()
    window.play(steered if steered and steered != Action() else explorer.act(window.session.game.state))


def _press_rewind(kind: int) -> None:
    pygame.event.post(pygame.Event(kind, scancode=pygame.KSCAN_R, key=0))


def _time_all() -> dict[str, dict[str, float]]:
    with Game(skill=1) as game, patch("hybrid.session.session.Session.autosave", return_value=None):
        game.stream.draw_trial(game.state)
        with closing(Window(game)) as window:
            explorer = Explorer(0)
            for _ in range(_LEAD_IN):
                _play_tic(window, explorer)
            figures = {}
            for name, use in _USES.items():
                game.engine.keep_alive()
                figures[name] = time_use(window, *use)
    return figures


if __name__ == "__main__":
    print(json.dumps(_time_all()))
