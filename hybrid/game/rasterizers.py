"""Which rasteriser a game uses. Run as a program, it times both on this machine and prints the quicker one's name."""

import platform
import subprocess
import sys
import timeit
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from logic.engines.native.engine import NativeEngine
from logic.io.errors import UserError
from logic.io.files import make_folder, replacing
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from renderer.gbuffer.gl.context import is_software
from renderer.gbuffer.gl.rasterizer import GlRasterizer
from renderer.gbuffer.pixels import PixelClass
from renderer.gbuffer.rasterizer import Rasterizer
from renderer.trial_scene import trial_state

RASTERIZERS = {each.name: each for each in (Rasterizer, GlRasterizer)}
_MAX_SECONDS = 120
_MIN_AGREEMENT = 0.9  # the share of pixels; a sound driver differs only along edges


def open_rasterizer(name: str, art: Art) -> Rasterizer:
    if (name := str(name).strip().lower()) in RASTERIZERS:
        return RASTERIZERS[name](art)
    if name != "auto":
        raise UserError(f"There is no rasteriser {name!r}. Choose from: auto, {', '.join(RASTERIZERS)}.")
    if _quicker() == GlRasterizer.name:
        try:
            return _checked_opengl(art)
        except Exception as error:  # moderngl raises its own class, and may not be installed
            warnings.warn(f'Using the rasteriser "numba" instead of "moderngl". {error}', stacklevel=1)
    return Rasterizer(art)


def _checked_opengl(art: Art) -> GlRasterizer:
    """Raises unless it draws this game's own art as numba does. Sprites cover few pixels, so they are judged apart."""
    opengl, state = GlRasterizer(art), trial_state(art)
    drawn, expected = opengl.draw(state).pixels, Rasterizer(art).draw(state).pixels
    same = np.all([drawn[name] == expected[name] for name in ("kind", "material", "u", "v", "shade")], 0)
    sprites = np.where(expected["kind"] == PixelClass.ACTOR, expected["material"], -1)
    if (agreement := min(same[sprites == each].mean() for each in np.unique(sprites))) < _MIN_AGREEMENT:
        raise UserError(f"In part of a trial frame, only {agreement:.0%} of its pixels were right.")
    return opengl


def _quicker() -> str:
    """The quicker rasteriser's name. It is timed once, so that a seed keeps its frames, and in another process.

    A broken driver may crash that process.
    """
    path = user_cache_path("hybrid-doom") / f"rasterizer-{platform.node()}.txt"
    with suppress(OSError):
        return path.read_text(errors="replace").strip()
    name = Rasterizer.name
    with suppress(subprocess.SubprocessError):
        command, root = [sys.executable, "-m", __name__], Path(__file__).parents[2]
        run = subprocess.run(command, capture_output=True, text=True, check=True, cwd=root, timeout=_MAX_SECONDS)
        name = run.stdout.splitlines()[-1]
    with suppress(OSError, UserError), replacing(make_folder(path.parent) / path.name) as temporary:
        temporary.write_text(name)
    return name


def _time_both() -> str:
    if is_software():  # it is several times slower, and a first launch need not wait to see that
        return Rasterizer.name
    art = Art(wads := WadStack())
    both, state = (GlRasterizer(art), Rasterizer(art)), NativeEngine(art, read_level(wads, None)).state
    return min(both, key=lambda each: min(timeit.repeat(lambda: each.draw(state), number=2, repeat=10))).name


if __name__ == "__main__":
    print(_time_both())
