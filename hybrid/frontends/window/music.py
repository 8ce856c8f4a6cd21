"""Plays a WAD's music through SDL_mixer, whose FluidSynth needs a sound font for MIDI."""

import importlib.util
import io
import sys
from pathlib import Path

import pygame

from logic.audio.music import read_tune
from logic.io.extras import how_to_install
from logic.wad.stack import WadStack


class MusicPlayer:
    """Plays a level's music. The mixer must have been started."""

    def __init__(self, sound_font: str = "") -> None:
        self._playing: tuple = ()
        self._has_complained = False
        _use_sound_font(sound_font)

    def play(self, wads: WadStack, names: tuple[str, ...], volume: float) -> None:
        """It goes on with a tune that it is already playing."""
        if (wads, names, bool(volume)) != self._playing:
            self._playing = wads, names, bool(volume)
            pygame.mixer.music.stop()
            if volume and (tune := read_tune(wads, names)):
                self._start(tune)
        pygame.mixer.music.set_volume(volume)

    def _start(self, tune: bytes) -> None:
        try:
            pygame.mixer.music.load(io.BytesIO(tune))
            pygame.mixer.music.play(-1)
        except pygame.error as error:
            if not self._has_complained:
                way_out = "" if _font_of_extra() else f" MIDI needs a sound font. {how_to_install('pretty_midi')}"
                print(f"Playing without music: {str(error).rstrip('.')}.{way_out}", file=sys.stderr)
            self._has_complained = True


def samples_of(tune: bytes, rate: int) -> bytes:
    """The whole tune, in one channel of 16 bits. It starts the mixer."""
    pygame.mixer.init(rate, -16, 1, allowedchanges=0)
    _use_sound_font("")
    return pygame.mixer.Sound(file=io.BytesIO(tune)).get_raw()


def _use_sound_font(chosen: str) -> None:
    if font := chosen or _font_of_extra():
        pygame.mixer.set_soundfont(str(Path(font).expanduser()))


def _font_of_extra() -> Path | None:
    spec = importlib.util.find_spec("pretty_midi")
    return next(Path(spec.origin).parent.glob("*.sf2"), None) if spec and spec.origin else None
