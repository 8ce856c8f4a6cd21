"""The end of a level in figures."""

import numpy as np

from hybrid.game import engines
from logic.engines.native.engine import NativeEngine
from logic.world.action import TICS_PER_SECOND

_SECRET, _SECRET_BIT = 9, 4


def tally(engine: engines.Engine) -> dict[str, str]:
    """Monsters that were bred or brought in raise the total once they outnumber the map's own."""
    state, level = engine.state, engine.level
    kinds = {kind.number: kind for kind in engines.rules_of(engine).actors.values()}
    placed = [
        kinds[number]
        for number in level.things["type"][level.things["skills"] >> engine.skill & 1 > 0]
        if number in kinds
    ]
    if isinstance(engine, NativeEngine):
        counts = [engine.world.kills, engine.world.items, engine.world.secrets]
    else:
        counts = [int(engine.process.number(name)) for name in ("KILLCOUNT", "ITEMCOUNT", "SECRETCOUNT")]
        placed = [kind for kind in placed if kind.name != "lostsoul"]  # which ViZDoom does not count
    totals = {
        "Kills": sum(kind.monster for kind in placed),
        "Items": sum(bool(kind.gives and kind.gives.counted) for kind in placed),
        "Secrets": int(np.sum((level.sector_specials == _SECRET) | (level.sector_flags & _SECRET_BIT > 0))),
    }
    minutes, seconds = divmod(state.tic // TICS_PER_SECOND, 60)
    rows = {
        name: f"{count} of {max(total, count)}" for (name, total), count in zip(totals.items(), counts, strict=True)
    }
    return rows | {"Time": f"{minutes}:{seconds:02}"}
