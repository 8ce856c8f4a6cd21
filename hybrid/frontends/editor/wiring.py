"""Specials, tags and the ids of things are fixed in a `Level`, so a change to one gives the game another level."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from hybrid.frontends.editor.draft import Draft
from hybrid.game.game import Game
from logic.engines.native.engine import NativeEngine
from logic.io.errors import UserError
from logic.wad.level import Level, read_level
from logic.wad.mapfile.changes import Address, Changes, MapThing

_KEPT_LEVELS = 8  # so that undoing and scrubbing seldom parse the map again

Wiring = frozenset[tuple[Address, Any]]
Marked = tuple[tuple[int, MapThing | None], ...]  # by place, the changed things that have an id or had one


class Levels:
    """The level that each draft of one map is played on. Heights, materials and other things stay as opened."""

    def __init__(self, opened: Draft) -> None:
        self._opened = opened
        self._wired = lru_cache(_KEPT_LEVELS)(self._read)
        self._marked = lru_cache(_KEPT_LEVELS)(self._with_things)

    def of(self, draft: Draft) -> Level:
        wiring = frozenset(draft.wiring.items())
        if draft.document.format == "Doom":  # its things have no ids
            return self._wired(wiring)
        marked = tuple(
            (place, thing)
            for place, thing in sorted(draft.changes.things.items())
            if any(each and each.id for each in (thing, self._opened.thing(place)))
        )
        return self._marked(wiring, marked, draft.free_place)

    def _read(self, wiring: Wiring) -> Level:
        document, opened = self._opened.document, self._opened.level
        return read_level(document.wads_with(Changes(values=dict(wiring))), opened.name) if wiring else opened

    def _with_things(self, wiring: Wiring, marked: Marked, count: int) -> Level:
        """The engine finds an actor's id by its place, so each new thing has a row. `mirror` spawns its actor."""
        level = self._wired(wiring)
        if not marked and count == len(level.things):
            return level
        things = np.concatenate([level.things, np.zeros(count - len(level.things), level.things.dtype)])
        for place, thing in marked:
            for name in ("x", "y", "angle", "id") if thing else ("id",):
                things[name][place] = getattr(thing, name, 0)
        things.flags.writeable = False
        return replace(level, things=things)


def name_level(game: Game, level: Level) -> None:
    """The game's next restore or restart builds its world on this level."""
    engine = game.engine
    assert isinstance(engine, NativeEngine)
    engine.level = engine.world.level = level
    engine.state = replace(engine.state, level=level)


def rewire(game: Game, level: Level) -> None:
    """Goes on playing on this level. If the rules name a tag or an id that it lacks, the game is as it was."""
    before = game.state.level
    if level is before:
        return
    name_level(game, level)
    if level.lines is before.lines and set(level.things["id"].tolist()) == set(before.things["id"].tolist()):
        return  # as in a drag, which would be slow if it built the world again
    try:
        game.restore(game.snapshot())
    except UserError as error:
        name_level(game, before)
        raise UserError(f"The rules would no longer fit the map. Change them first. {error}") from error
    world = game.engine.editable_world()
    for mover in world.movers.values():
        if mover.effect not in world.effects:  # a Hexen line's effect goes with its arguments
            mover.effect = ""
