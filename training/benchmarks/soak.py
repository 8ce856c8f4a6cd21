"""Unattended play through the real window, on a display that is not there. Any error ends it."""

import itertools
import os
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil
import pygame

from hybrid.frontends.window.settings import Settings
from hybrid.frontends.window.window import Window
from hybrid.game.game import Game
from hybrid.session.commands import run_command
from hybrid.session.slots import NUMBERED
from logic.bots.explorer import Explorer
from logic.world.action import Action
from logic.world.looks import LOOKS
from logic.world.materials import SUBSTANCES

_ACTIVITY_TICS = 105  # tics between one activity and the next
_SETTLING = 1 / 6  # of the run: ten minutes of an hour
_KEYS = ("camera", "automap", "side_by_side", "screenshot", "clip", "demo", "quick_save", "quick_load", "help")
_PROMPTS = (
    "put three imps behind me",
    "a giant green demon",
    "give me a chaingun",
    "lights out",
    "/undo",
    "/do find the exit",
)


def soak(minutes: float) -> dict[str, Any]:
    """Memory is this process's and ViZDoom's, sampled at each activity."""
    quiet = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, quiet),
        patch("hybrid.home.user_data_path", lambda name: Path(home)),  # the player's own saves are left alone
        patch("hybrid.frontends.window.window.read_settings", Settings),
        Game() as game,
        closing(Window(game)) as window,
    ):
        player, start, samples = _Player(window), time.monotonic(), []
        while (now := (time.monotonic() - start) / 60) < minutes:
            player.play(_ACTIVITY_TICS)
            player.do_something()
            samples.append((now / minutes, _megabytes()))
    when, memory = np.array(samples).T
    settled, last = (
        float(np.median(memory[np.argsort(abs(when - at))[: max(len(when) // 30, 1)]])) for at in (_SETTLING, 1)
    )
    figures = {
        "minutes": minutes,
        "MB once settled": round(settled),
        "MB at the end": round(last),
        "MB at most": round(memory.max()),
    }
    curve = [round(float(np.median(part))) for part in np.array_split(memory, min(12, len(memory)))]
    return figures | {
        "growth, %": round(100 * (last / settled - 1), 1),
        "MB by twelfths": curve,
        "done": dict(player.done),
    }


class _Player:
    """Plays as the explorer, and now and then uses another feature of the window."""

    def __init__(self, window: Window) -> None:
        self._window, self._game, self._random, self._explorer = window, window.session.game, Random(0), Explorer(0)
        self.done = Counter[str]()
        activities = (
            self._new_map,
            self._edit,
            self._key,
            self._prompt,
            self._key,
            self._save,
            self._rewind,
            self._restyle,
        )
        self._activities = itertools.cycle((*activities, self._key, self._prompt, self._end, self._key, self._dream))

    def play(self, tics: int) -> None:
        for _ in range(tics):
            if outcome := self._game.state.outcome:
                self.done[outcome] += 1
                self._window.session.go_on()
            steered = self._window.next_action()
            self._window.play(steered if steered and steered != Action() else self._explorer.act(self._game.state))
            self.done["tics"] += 1

    def do_something(self) -> None:
        activity = next(self._activities)
        if not self._game.state.outcome:
            activity()
            self.done[activity.__name__.strip("_").replace("_", " ")] += 1

    def _new_map(self) -> None:
        engine = ("native", "vizdoom")[self.done["new map"] % 2]
        self._window.session.restart(
            self._random.choice(list(self._game.wads.iwad.maps)), self._random.randint(1, 5), engine
        )

    def _edit(self) -> None:
        player = self._game.state.player
        if self._game.rules:
            self._game.edit({"set": "player.health", "to": 100}, {"set": f"sectors.{player.sector}.light", "to": 255})
        self._game.edit({"light": "mine", "x": player.x, "y": player.y, "z": player.eye_z, "colour": "orange"})

    def _key(self) -> None:
        self._press(self._random.choice(_KEYS), pygame.KEYDOWN, pygame.KEYUP)

    def _prompt(self) -> None:
        run_command(self._window.session, "prompt", _PROMPTS[self.done["prompt"] % len(_PROMPTS)])

    def _save(self) -> None:
        self._window.save(slot := self._random.choice(NUMBERED))
        self.play(20)
        self._window.load(self._window.session.slots.path(slot))

    def _rewind(self) -> None:
        self._press("rewind", pygame.KEYDOWN)
        letting_go = threading.Timer(1, self._press, ("rewind", pygame.KEYUP))
        letting_go.start()
        self.play(1)  # which waits for as long as the key is held
        letting_go.join()

    def _restyle(self) -> None:
        look, substance = self._random.choice([*LOOKS, "", ""]), self._random.choice([*SUBSTANCES, ""])
        self._game.edit({"set": "look", "to": look}, {"set": "materials.walls", "to": substance})

    def _end(self) -> None:
        if self._game.rules:
            self._game.edit({"end": self._random.choice(["win", "lose"])})
        else:
            self._game.engine.step(Action(), ["kill"])  # type: ignore[call-arg]

    def _dream(self) -> None:
        self._game.dream = 7 if self.done["dream"] % 8 == 0 else None

    def _press(self, control: str, *kinds: int) -> None:
        code = getattr(pygame, f"KSCAN_{Settings().keys[control][0].upper()}")
        for kind in kinds:
            pygame.event.post(pygame.Event(kind, scancode=code, key=0))


def _megabytes() -> float:
    own, total = psutil.Process(), 0
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_info().rss * ("ffmpeg" not in process.name())
    return total / 1e6
