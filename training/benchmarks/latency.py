"""From a key press to the frame that shows it, through the real window's loop."""

import os
import threading
import time
from contextlib import closing
from unittest.mock import patch

import numpy as np
import pygame

from hybrid.frontends.window.window import Window
from hybrid.game.game import Game
from logic.world.action import TICS_PER_SECOND


def time_key_presses(game: Game, presses: int) -> dict[str, float]:
    """In tics, until the frame is handed to a display that is not there: a real one adds its own delay."""
    random, pressed, delays = np.random.default_rng(0), [], []

    def tap() -> None:
        pressed.append(time.perf_counter())
        for kind in (pygame.KEYDOWN, pygame.KEYUP):
            pygame.event.post(pygame.Event(kind, key=pygame.K_LEFT, scancode=pygame.KSCAN_LEFT))

    with (
        patch.dict(os.environ, SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy"),
        closing(Window(game, False)) as window,
    ):
        for _ in range(presses):
            if game.state.outcome:
                game.restart()
            timer, angle = threading.Timer(random.uniform(2, 3) / TICS_PER_SECOND, tap), game.state.player.angle
            timer.start()
            while (action := window.next_action()) is not None and not game.state.outcome:
                if window.play(action) and game.state.player.angle != angle:
                    delays.append((time.perf_counter() - pressed[-1]) * TICS_PER_SECOND)
                    break
            timer.join()
    return {"median": float(np.median(delays)), "worst": max(delays)} if delays else {}
