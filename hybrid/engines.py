"""The two engines that can run a game's world, and what differs between them."""

from pathlib import Path
from typing import Any

from logic.native.engine import NATIVE, NativeEngine
from logic.native.terrain import Terrain, turn_between
from logic.rules.loader import RulesFile, load_rules
from logic.tracker.engine import VizdoomEngine
from logic.tracker.inventory import carrying_commands
from logic.tracker.replay import export_engine, restore_engine
from logic.world.action import Action
from logic.world.art import Art
from logic.world.errors import UserError
from logic.world.level import Level
from logic.world.state import Player
from logic.world.wad import WadStack

Engine = NativeEngine | VizdoomEngine
VIZDOOM = "vizdoom"


def choose_rules(engine: str | None, rules: str | Path | RulesFile | None) -> RulesFile | None:
    """The rules that the native engine is to play by, or None for ViZDoom."""
    name = str(engine or (VIZDOOM if rules is None else NATIVE)).strip().lower()
    if name not in (VIZDOOM, NATIVE):
        raise UserError(f'There is no engine {engine!r}. The engines are "{VIZDOOM}" and "{NATIVE}".')
    if name == VIZDOOM:
        if rules is not None:
            raise UserError(f'The rules of "{VIZDOOM}" are compiled in. A rules file needs the engine "{NATIVE}".')
        return None
    file = rules if isinstance(rules, RulesFile) else RulesFile() if rules is None else RulesFile.read(rules)
    load_rules(file)  # so that a mistake is reported before the model is loaded
    return file


def start(
    wads: WadStack, art: Art, level: Level, skill: int, seed: int, rules: RulesFile | None, carried: Player | None
) -> Engine:
    if rules:
        return NativeEngine(art, level, skill, seed, rules, carried)
    return VizdoomEngine(wads, art, level, skill, seed, carrying_commands(carried) if carried else ())


def start_again(old: Engine, wads: WadStack, art: Art, level: Level, rules: RulesFile | None) -> Engine:
    """A fresh start of a level that has been changed, with the player where `old` had them and as they were."""
    player = None if old.state.outcome else old.state.player
    if isinstance(old, NativeEngine):
        fresh = NativeEngine(art, level, old.skill, old.seed, rules)
        if player:
            fresh.take_over(old)
        return fresh
    engine = start(wads, art, level, old.skill, old.seed, None, player)
    if player and isinstance(engine, VizdoomEngine):
        commands, turn = [f"give {key}" for key in player.keys], 0.0
        if Terrain(level).sector_at(player.x, player.y):
            commands.append(f"warp {player.x:.0f} {player.y:.0f}")
            turn = turn_between(engine.state.player.angle, player.angle)
        engine.step(Action(turn=turn), commands)
        engine.step(Action())  # the eye is on the floor for the tic of a warp
    return engine


def export(engine: Engine) -> dict[str, Any]:
    return engine.export() if isinstance(engine, NativeEngine) else export_engine(engine)


def saved_rules(world: dict[str, Any]) -> RulesFile | None:
    return RulesFile(**world["rules"]) if world.get("engine") == NATIVE else None


def restore(wads: WadStack, art: Art, level: Level, world: dict[str, Any]) -> Engine:
    return NativeEngine.restored(art, level, world) if saved_rules(world) else restore_engine(wads, art, world)
