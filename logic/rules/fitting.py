"""Checks rules against the WADs that they are played with. `play` and `check` both do."""

from collections.abc import Iterator

import numpy as np

from logic.io.errors import UserError, suggest
from logic.rules.campaign import THE_END
from logic.rules.kinds import Animated
from logic.rules.loader import RulesFile, load_rules
from logic.rules.schema import Rules
from logic.wad.art import Art
from logic.wad.stack import WadStack


def check_fit(file: RulesFile, wads: WadStack, art: Art) -> None:
    rules, maps = load_rules(file), [name.lower() for name in wads.map_names]
    sounds = [name.lower() for name in wads.lumps]
    faults = [
        *(
            f"{key} names {name!r}, which is not a map here.{suggest(name, maps)}"
            for key, name in _maps(rules)
            if name not in maps
        ),
        *(
            f"{key} names {name!r}, which is not a sound here. Its file is such as sounds/{name[:8]}.wav."
            for key, name in _sounds(rules)
            if name not in sounds
        ),
        *_missing_sprites(rules, art),
    ]
    if faults:
        raise UserError(f"{file.name}: {faults[0]}")


def maps_with_rules(rules: Rules) -> set[str]:
    """Those that a trigger, a readout or a text is for."""
    return {*rules.maps, *(each.map for each in rules.triggers), *(each.map for each in rules.hud.values())} - {""}


def _maps(rules: Rules) -> Iterator[tuple[str, str]]:
    named = [(f"triggers[{number}].map", each.map) for number, each in enumerate(rules.triggers, 1)]
    named += [(f"hud.{name}.map", each.map) for name, each in rules.hud.items()] + [
        ("maps", name) for name in rules.maps
    ]
    ahead = [(f"maps.{name}.next", each.next) for name, each in rules.maps.items()]
    ahead += [(f"triggers[{n}]", edit.next or "") for n, each in enumerate(rules.triggers, 1) for edit in each.do]
    return ((key, name) for key, name in (*named, *(each for each in ahead if each[1] != THE_END)) if name)


def _sounds(rules: Rules) -> Iterator[tuple[str, str]]:
    named = [(f"weapons.{name}.sound", each.sound) for name, each in rules.weapons.items()]
    named += [
        (f"actors.{name}.sounds.{cue}", own) for name, each in rules.actors.items() for cue, own in each.sounds.items()
    ]
    named += [(f"triggers[{n}]", edit.play or "") for n, each in enumerate(rules.triggers, 1) for edit in each.do]
    return ((key, name) for key, name in named if name)


def _missing_sprites(rules: Rules, art: Art) -> Iterator[str]:
    """The default rules' own are not asked for, since one IWAD lacks some monsters of another."""
    defaults = load_rules(RulesFile())
    usual = {sprite for each in (*defaults.actors.values(), *defaults.weapons.values()) for sprite in _sprites(each)}
    for group, named in (("actors", rules.actors), ("weapons", rules.weapons)):
        for name, each in named.items():
            own = sorted(_sprites(each) - usual)
            for sprite, row in zip(own, art.frames(np.array(own, "S8")), strict=True):
                if not row:
                    fault = f"{group}.{name} shows frame {sprite[4:]} of the sprite {sprite[:4]}, which no WAD has."
                    yield f"{fault} Its file is such as sprites/{sprite}0.png."


def _sprites(animated: Animated) -> set[str]:
    return {frame.sprite for frames in animated.frames.values() for frame in frames} - {""}
