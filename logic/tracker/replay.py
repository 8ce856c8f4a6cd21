"""Saves a tracked game and brings it back exactly.

ViZDoom's own saves lose two tics, so the seed and the actions are replayed instead. The replay is undrawn, which is
fifty times quicker but shows the tracker nothing: its ids and estimates are saved too.
"""

import copy
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from logic.tracker.actors import ESTIMATE
from logic.tracker.engine import VizdoomEngine
from logic.tracker.inventory import Inventory
from logic.tracker.weapon import WeaponEstimate
from logic.world.action import Action
from logic.world.art import Art
from logic.world.decor import Decor
from logic.world.errors import UserError
from logic.world.level import read_level
from logic.world.state import ACTOR, SECTOR, Actor, Player, Sector, Table, WorldState
from logic.world.wad import WadStack

_DRAWN_TICS = 2  # at the end of a replay: the console answers a tic late
# Saves are passed around, and ViZDoom's console has commands that write files.
_HARMLESS = re.compile(r"(printinv|give|take|use|warp|summon|remove|kill|god|buddha|notarget)( [\w.-]+)*")

Log = list[tuple[Action, tuple[str, ...]]]
Progress = Callable[[range], Iterable[int]]  # hands the tics back, showing how far the replay has come


def export_engine(engine: VizdoomEngine) -> dict[str, Any]:
    """Arrays, and values that JSON can hold."""
    return export_tracker(engine) | export_log(engine.log)


def export_log(log: Log) -> dict[str, Any]:
    return {
        "actions": np.array([tuple(vars(action).values()) for action, _ in log], np.float64).reshape(-1, 7),
        "commands": [[tic, list(commands)] for tic, (_, commands) in enumerate(log) if commands],
    }


def export_tracker(engine: VizdoomEngine) -> dict[str, Any]:
    """All but the log, which grows with the game."""
    state, estimates = engine.state, engine.actors.estimates.copy()
    # An undrawn replay numbers ViZDoom's objects differently, but lists them in the same order.
    places = {engine_id: place for place, engine_id in enumerate(engine.seen.objects["id"].tolist())}
    estimates["engine_id"] = [places[engine_id] for engine_id in estimates["engine_id"].tolist()]
    return {
        "map": state.map,
        "skill": engine.skill,
        "seed": engine.seed,
        "setup": list(engine.setup),
        "clock": state.clock,
        "outcome": state.outcome,
        "player": state.player.to_dict(),
        "actors": state.actors.columns,
        "sectors": state.sectors.columns,
        "switches": list(engine.switches.items()),
        "estimates": estimates,
        "next_id": engine.actors.next_id,
        "weapon": asdict(engine.weapon.estimate),
        "inventory": asdict(engine.inventory),
        "asks_inventory": engine.asks_inventory,
        "decor": state.decor.to_dict(),
    }


def restore_engine(wads: WadStack, art: Art, saved: dict[str, Any], progress: Progress = iter) -> VizdoomEngine:
    commands = dict(saved["commands"])
    for command in (*saved["setup"], *(command for each in commands.values() for command in each)):
        if not _HARMLESS.fullmatch(command):
            raise UserError(f"This save holds the console command {command!r}, which no game of ours gives.")
    log = [(Action(*row), tuple(commands.get(tic, ()))) for tic, row in enumerate(saved["actions"].tolist())]
    engine = VizdoomEngine(wads, art, read_level(wads, saved["map"]), saved["skill"], saved["seed"], saved["setup"])
    try:
        # The tic of an outcome cannot be observed.
        _replay(engine, log[:-1] if saved["outcome"] else log, saved, progress)
        _restore_tracker(engine, log, saved)
    except BaseException:
        engine.close()
        raise
    return engine


def _replay(engine: VizdoomEngine, log: Log, saved: dict[str, Any], progress: Progress) -> None:
    diverged = UserError("This save's actions no longer lead to its state. Was it made with another ViZDoom?")
    for tic in progress(range(len(log))):
        engine.process.advance(*log[tic], draw=tic >= len(log) - _DRAWN_TICS)
        if engine.process.outcome():
            raise diverged
    engine.observe()
    objects, places = engine.seen.objects, saved["estimates"]["engine_id"]
    if len(objects) != len(places) + 1 or any((objects[axis][places] != saved["actors"][axis]).any() for axis in "xyz"):
        raise diverged


def _restore_tracker(engine: VizdoomEngine, log: Log, saved: dict[str, Any]) -> None:
    tracker = engine.actors
    tracker.actors, tracker.estimates = saved["actors"].astype(ACTOR), saved["estimates"].astype(ESTIMATE)
    tracker.estimates["engine_id"] = engine.seen.objects["id"][tracker.estimates["engine_id"]]
    tracker.next_id = saved["next_id"]
    engine.weapon.estimate = WeaponEstimate(**saved["weapon"])
    engine.inventory = Inventory(**copy.deepcopy(saved["inventory"]))
    engine.log, engine.switches, engine.asks_inventory = log, dict(saved["switches"]), saved["asks_inventory"]
    tables = Table(tracker.actors, Actor), Table(saved["sectors"].astype(SECTOR), Sector)
    player = Player.from_dict(saved["player"])
    engine.state = WorldState(
        engine.level, len(log), saved["clock"], saved["outcome"], player, *tables, tuple(engine.switches)
    )
    engine.redecorate(Decor.from_dict(saved.get("decor"), engine.level.sizes))
