"""Times `hybrid-doom play` from its start to its window and to its first frame, on a display that is not there."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from logic.io.errors import UserError

# The title bar names the grounding level once the game is being shown.
_PLAY = """
import pygame
pygame.display.get_driver = lambda: "a real one"
pygame.display.flip = lambda: print("frame" if " at " in pygame.display.get_caption()[0] else "window", flush=True)
from hybrid.cli import main
main()
"""
_REPEATS = 3


def time_launches() -> dict[str, dict[str, float]]:
    """In seconds. The first launch has empty caches, and the figures of later ones are medians."""
    with tempfile.TemporaryDirectory() as folder:
        (actions := Path(folder, "actions.jsonl")).write_text("{}\n" * 10)
        own = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"), folder)
        first, *later = (_time_launch(actions, own) for _ in range(1 + _REPEATS))
    medians = {name: _median([each[name] for each in later]) for name in first}
    return {"first launch, s": first, "later launches, s": medians | {"import torch alone": _time_torch()}}


def _time_launch(actions: Path, variables: dict[str, str]) -> dict[str, float]:
    command, shown = [sys.executable, "-c", _PLAY, "play", "--actions", str(actions)], dict[str, float]()
    variables = os.environ | variables | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as child:
        for line in child.stdout or ():
            shown.setdefault(line.strip(), time.perf_counter() - start)
    if "frame" not in shown:
        raise UserError("A launch ended before its first frame.")
    return {"to the window": shown["window"], "to the first frame": shown["frame"]}


def _time_torch() -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import torch"], check=True)
        return time.perf_counter() - start

    return _median([once() for _ in range(_REPEATS)])


def _median(values: list[float]) -> float:
    return sorted(values)[len(values) // 2]
