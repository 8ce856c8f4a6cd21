"""Saves a tracked game and brings it back exactly.

ViZDoom's own saves lose two tics, so the seed and the actions are replayed instead. Most of the replay is undrawn,
which is far quicker but shows the tracker nothing: its ids and estimates are saved too. `bob.py` says how much of
the end is drawn, and why.
"""

import copy
import re
from dataclasses import asdict
from typing import Any

import numpy as np

from logic.engines.vizdoom.actors import ESTIMATE
from logic.engines.vizdoom.bob import BobHistory
from logic.engines.vizdoom.engine import Log, Progress, VizdoomEngine
from logic.engines.vizdoom.inventory import Inventory
from logic.engines.vizdoom.weapon import WeaponEstimate
from logic.io.errors import UserError
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.decor import Decor
from logic.world.state import ACTOR, SECTOR, Actor, Player, Sector, Table, WorldState

_UNSETTLED_TICS = 700  # drawn at the end of a save that does not say when the weapon's bob last settled
# Saves are passed around, and ViZDoom's console has commands that write files.
_HARMLESS = re.compile(r"(printinv|give|take|use|warp|summon|remove|kill|god|buddha|notarget)( [\w.-]+)*")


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
    estimates["engine_id"] = engine.object_places()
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
        "bob": asdict(engine.bob),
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
        _restore_tracker(engine, log, saved)
        engine.replay(saved["estimates"]["engine_id"], progress)
    except BaseException:
        engine.close()
        raise
    return engine


def _restore_tracker(engine: VizdoomEngine, log: Log, saved: dict[str, Any]) -> None:
    tracker = engine.actors
    tracker.actors, tracker.estimates = saved["actors"].astype(ACTOR), saved["estimates"].astype(ESTIMATE)
    tracker.next_id = saved["next_id"]
    engine.weapon.estimate = WeaponEstimate(**saved["weapon"])
    engine.bob = BobHistory(**saved.get("bob", {"settled_tic": len(log) - _UNSETTLED_TICS}))
    engine.inventory = Inventory(**copy.deepcopy(saved["inventory"]))
    engine.log, engine.switches, engine.asks_inventory = log, dict(saved["switches"]), saved["asks_inventory"]
    tables = Table(tracker.actors, Actor), Table(saved["sectors"].astype(SECTOR), Sector)
    player = Player.from_dict(saved["player"])
    engine.state = WorldState(
        engine.level, len(log), saved["clock"], saved["outcome"], player, *tables, tuple(engine.switches)
    )
    engine.redecorate(Decor.from_dict(saved.get("decor"), engine.level.sizes))
