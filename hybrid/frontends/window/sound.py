"""All that the window plays: effects and music, or nothing where there is no audio device."""

import sys

import pygame

from hybrid.frontends.window.effects import EffectsPlayer
from hybrid.frontends.window.music import MusicPlayer
from hybrid.frontends.window.settings import Settings
from logic.audio.music import TITLE, tunes_at
from logic.rules.schema import Rules
from logic.wad.stack import WadStack
from logic.world.state import WorldState


class Sound:
    """Plays a game's effects and music, or nothing where there is no audio device."""

    def __init__(self, wads: WadStack, settings: Settings) -> None:
        self._wads = wads
        try:
            self._players: tuple[EffectsPlayer, MusicPlayer] | None = (
                EffectsPlayer(wads),
                MusicPlayer(settings.sound_font),
            )
        except pygame.error as error:
            self._players = None
            print(f"Playing without sound: {error}", file=sys.stderr)

    def play(self, wads: WadStack, state: WorldState, rules: Rules, settings: Settings, is_title: bool) -> None:
        if not self._players:
            return
        if wads is not self._wads:
            self._wads, self._players = wads, (EffectsPlayer(wads), self._players[1])
        effects, music = self._players
        effects.play(state, settings.sound_volume, rules)
        tunes = TITLE if is_title else tunes_at(state)
        music.play(wads, tunes, settings.music_volume)
