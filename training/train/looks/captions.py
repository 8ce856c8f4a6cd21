"""Captions for recorded moments, which describe a look and sometimes the place."""

from collections.abc import Mapping

import numpy as np

from logic.language.names import spoken
from logic.wad.surfaces import SKY_FLAT
from logic.world.look_phrases import NO_LOOK, PHRASES
from logic.world.state import WorldState

FAINT = 0.5  # the strength that the words below ask for
_FAINTLY = ("a little {}", "slightly {}", "light {}", "a hint of {}", "faint {}", "a bit of {}", "thin {}")
_REQUESTS = ("{}", "{}", "{}", "make it {}", "let there be {}", "i want {}", "add {}", "change the weather to {}")
_IN_SIGHT = 600.0


def facts_of(state: WorldState) -> list[str]:
    """Phrases about the place. None of them affects the look, so they teach the text head what to ignore."""
    player, actors = state.player, state.actors.columns
    is_near = np.hypot(actors["x"] - player.x, actors["y"] - player.y) < _IN_SIGHT
    monsters = actors["kind"][is_near & actors["monster"] & actors["alive"]]
    room = state.sectors[player.sector]
    place = "in a tall hall" if room.ceiling - room.floor > 160 else "in a corridor"
    return [
        "in a courtyard" if state.level.flats[player.sector][1] == SKY_FLAT else place,
        f"holding a {spoken(player.weapon_kind)}",
        f"with a {spoken(monsters[0].decode())} nearby" if len(monsters) else "with no one around",
    ]


def caption(strengths: Mapping[str, float], facts: list[str], random: np.random.Generator) -> str:
    parts = [
        random.choice(_FAINTLY if strength <= FAINT else ["{}"]).format(random.choice(PHRASES[name]))
        for name, strength in (strengths or {NO_LOOK: 1}).items()
    ]
    text = random.choice(_REQUESTS).format(str(random.choice([" and ", ", ", " with "])).join(parts))
    return f"{text} {random.choice(facts)}" if random.random() < 0.4 else text
