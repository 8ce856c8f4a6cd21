"""Plays a WAD's sound effects."""

import io

import numpy as np
import pygame

from logic.audio.sounds import Listener, read_samples
from logic.rules.schema import Rules
from logic.wad.stack import WadStack
from logic.world.state import WorldState

_RATE, _CHANNELS = 44_100, 16
_LOUDNESS = 128  # half of full scale, so that a few sounds at once do not clip


class EffectsPlayer:
    """Plays sound effects. It raises `pygame.error` where there is no audio device."""

    def __init__(self, wads: WadStack) -> None:
        pygame.mixer.init(_RATE, -16, 2, buffer=512, allowedchanges=0)
        pygame.mixer.set_num_channels(_CHANNELS)
        self._lumps, self._listener = wads.lumps, Listener(wads)
        self._sounds: dict[str, pygame.mixer.Sound | None] = {}

    def play(self, state: WorldState, volume: float = 1.0, rules: Rules | None = None) -> None:
        for heard in self._listener.hear(state, rules):
            if heard.lump not in self._sounds:
                self._sounds[heard.lump] = load_sound(self._lumps.get(heard.lump, b""))
            if (sound := self._sounds[heard.lump]) and (channel := pygame.mixer.find_channel(True)):
                channel.play(sound)
                channel.set_volume(volume * heard.left, volume * heard.right)


def load_sound(lump: bytes) -> pygame.mixer.Sound | None:
    """None for a lump that is missing or is no sound: that effect stays silent."""
    if not (sound := read_samples(lump)):
        try:
            return pygame.mixer.Sound(io.BytesIO(lump))  # later ports allow WAV and Ogg
        except pygame.error:
            return None
    rate, samples = sound[0], np.frombuffer(sound[1], np.uint8) - 128.0
    resampled = np.interp(np.arange(0, len(samples), rate / _RATE), np.arange(len(samples)), samples)
    return pygame.mixer.Sound(buffer=(resampled * _LOUDNESS).astype(np.int16).repeat(2).tobytes())
