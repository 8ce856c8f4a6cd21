"""The two engines that can run a game's world, and what differs between them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from logic.engines.native.engine import NATIVE, NativeEngine
from logic.engines.native.terrain import Terrain, turn_between
from logic.engines.vizdoom import exits
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.engines.vizdoom.inventory import carrying_commands
from logic.engines.vizdoom.replay import Progress, export_engine, restore_engine
from logic.io.errors import UserError
from logic.rules.loader import RulesFile, load_rules
from logic.rules.schema import Rules
from logic.wad.art import Art
from logic.wad.level import Level
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.decor import is_decor
from logic.world.edits import Edit
from logic.world.state import Player
from logic.world.validation import validate_state

Engine = NativeEngine | VizdoomEngine
VIZDOOM = "vizdoom"


class NotEditable(UserError):
    """The engine is ViZDoom, and the edit is to more than the picture."""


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


def name_for(rules: RulesFile | None) -> str:
    return NATIVE if rules else VIZDOOM


def needs_native(rules: RulesFile | None) -> bool:
    """A designer's own rules would be lost under ViZDoom."""
    return bool(rules and rules.text)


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


def restore(wads: WadStack, art: Art, level: Level, world: dict[str, Any], progress: Progress = iter) -> Engine:
    is_native = saved_rules(world)
    engine = NativeEngine.restored(art, level, world) if is_native else restore_engine(wads, art, world, progress)
    with closed_on_error(engine):
        validate_state(engine.state)
    return engine


def show_replay(tics: range) -> Iterable[int]:
    return tqdm(tics, "replaying", unit="tic", leave=False, delay=0.5)


def editable(engine: Engine) -> NativeEngine:
    if not isinstance(engine, NativeEngine):
        raise NotEditable('The world of "vizdoom" cannot be edited. Start the game with the engine "native".')
    return engine


def edit(engine: Engine, edits: list[Edit]) -> None:
    """Decor touches nothing that an engine runs, so either takes it, and even once the level has ended."""
    if edits and all(map(is_decor, edits)) and (engine.state.outcome or not isinstance(engine, NativeEngine)):
        engine.redecorate(engine.state.decor.after(edits, engine.level.sizes))
    else:
        editable(engine).edit(edits)


def triggered_edits(engine: Engine) -> list[Edit]:
    """All that this level's triggers may make."""
    triggers = rules_of(engine).triggers
    return [edit for each in triggers if each.map in ("", engine.level.name.lower()) for edit in each.do]


def took_secret_exit(engine: Engine) -> bool:
    return engine.world.secret_exit if isinstance(engine, NativeEngine) else exits.took_secret_exit(engine.state)


@contextmanager
def closed_on_error(engine: Engine) -> Iterator[Engine]:
    try:
        yield engine
    except BaseException:
        engine.close()
        raise


def rules_of(engine: Engine) -> Rules:
    """The defaults are ViZDoom's own."""
    return engine.world.rules if isinstance(engine, NativeEngine) else load_rules(RulesFile())
