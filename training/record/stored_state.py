"""A state as a recording keeps it: its tables of actors and sectors, and the rest as plain values."""

import json
from dataclasses import astuple
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logic.wad.level import Level
from logic.world.state import ACTOR, SECTOR, Actor, Guise, Player, Sector, Table, WorldState


def plain_parts(state: WorldState) -> dict[str, Any]:
    """What only a mod brings about is left out where there is none of it."""
    modded = {"scales": dict(state.scales), "scrolled": list(state.scrolled.items()), "message": state.message}
    modded["guises"] = {kind: astuple(guise) for kind, guise in state.guises.items()}
    moment = {"tic": state.tic, "clock": state.clock, "outcome": state.outcome, "switches": state.switches}
    return moment | {"player": state.player.to_dict()} | {name: value for name, value in modded.items() if value}


def state_of(level: Level, known: dict[str, Any], actors: NDArray[np.void], sectors: NDArray[np.void]) -> WorldState:
    moment, guises = (level, known["tic"], known["clock"], known["outcome"]), dict(known.get("guises", {})).items()
    return WorldState(
        *moment,
        Player.from_dict(known["player"]),
        Table(actors, Actor),
        Table(sectors, Sector),
        tuple(known["switches"]),
        scales=known.get("scales", {}),
        guises={kind: Guise(width, tuple(map(str, ranges)), alpha) for kind, (width, ranges, alpha) in guises},
        scrolled=dict(known.get("scrolled", ())),
        message=str(known.get("message", "")),
    )


def as_text(state: WorldState) -> str:
    """All of it as JSON, with each table as a list for each of its columns."""
    tables = {name: _lists(getattr(state, name).columns) for name in ("actors", "sectors")}
    return json.dumps(plain_parts(state) | tables, separators=(",", ":"))


def from_text(level: Level, text: str) -> WorldState:
    known = json.loads(text)
    return state_of(level, known, _table(known["actors"], ACTOR), _table(known["sectors"], SECTOR))


def _lists(table: NDArray[np.void]) -> dict[str, list[Any]]:
    columns = {name: table[name] for name in table.dtype.names or ()}
    return {
        name: (np.strings.decode(each, "latin-1") if each.dtype.kind == "S" else each).tolist()
        for name, each in columns.items()
    }


def _table(lists: dict[str, list[Any]], record: np.dtype) -> NDArray[np.void]:
    names = record.names or ()
    table = np.zeros(len(lists[names[0]]), record)
    for name in names:
        table[name] = [each.encode("latin-1") for each in lists[name]] if record[name].kind == "S" else lists[name]
    return table
