"""Starts and restores engines. This is the only module that chooses between them."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from logic.engines.engine import NATIVE, VIZDOOM, Engine, Progress, closed_on_error
from logic.engines.native.engine import NativeEngine
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.engines.vizdoom.inventory import carrying_commands
from logic.io.errors import UserError
from logic.rules.fitting import check_fit, maps_with_rules
from logic.rules.loader import RulesFile, load_rules
from logic.wad.art import Art
from logic.wad.game_folder import RULES, rules_in
from logic.wad.level import Level, read_level
from logic.wad.stack import WadStack
from logic.world.state import Player
from logic.world.validation import validate_state

ENGINE_NAMES = VIZDOOM, NATIVE


def choose_rules(engine: str | None, rules: str | Path | RulesFile | None) -> RulesFile | None:
    """The rules file that the native engine is to play by, or None for ViZDoom."""
    name = str(engine or name_for(rules)).strip().lower()
    if name not in ENGINE_NAMES:
        raise UserError(f'There is no engine {engine!r}. The engines are "{VIZDOOM}" and "{NATIVE}".')
    if name == VIZDOOM:
        if rules is not None:
            raise UserError(f'The rules of "{VIZDOOM}" are compiled in. A rules file needs the engine "{NATIVE}".')
        return None
    file = rules if isinstance(rules, RulesFile) else RulesFile() if rules is None else RulesFile.read(rules)
    load_rules(file)  # so that a mistake is reported before the model is loaded
    return file


def rules_of(wads: WadStack) -> RulesFile | None:
    """The rules that come with a game's folder or PK3. The last add-on's win."""
    for wad in reversed(wads.wads[1:]):
        if wad.path.is_dir() and (path := rules_in(wad.path)):
            return RulesFile.read(path)
        if (data := wad.files.get(PurePosixPath(RULES))) is not None:
            return RulesFile.unpacked(wad.path.absolute() / RULES, data)
    return None


def read_rules_again(rules: RulesFile, wads: WadStack) -> RulesFile:
    """As they now are in their own file, or in the game that they came with. The default rules yield to a game's."""
    if rules.path:
        return RulesFile.read(rules.path)
    packed = rules_of(wads)
    return packed if packed and (packed.name == rules.name or not rules.text) else rules


def check_rules(file: RulesFile | None, wads: WadStack, art: Art) -> None:
    """Finds now what would otherwise stop the game at a later map."""
    if file and file.text:
        check_fit(file, wads, art)
        for name in sorted(maps_with_rules(load_rules(file))):
            NativeEngine(art, read_level(wads, name), rules=file)


def name_for(rules: str | Path | RulesFile | None) -> str:
    """The name of the engine that plays by these rules."""
    return VIZDOOM if rules is None else NATIVE


def start_engine(
    wads: WadStack,
    art: Art,
    level: Level,
    skill: int = 3,
    seed: int = 0,
    rules_file: RulesFile | None = None,
    carried: Player | None = None,
    inherited: Mapping[str, float] | None = None,
) -> Engine:
    """`rules_file` is what `choose_rules` gave. `carried` is the player who left the level before."""
    if rules_file:
        return NativeEngine(art, level, skill, seed, rules_file, carried, inherited)
    return VizdoomEngine(wads, art, level, skill, seed, carrying_commands(carried) if carried else ())


def saved_rules(saved: dict[str, Any]) -> RulesFile | None:
    """The `rules_file` of the engine that exported `saved`."""
    return RulesFile(**saved["rules"]) if saved.get("engine") == NATIVE else None


def restore_engine(wads: WadStack, art: Art, level: Level, saved: dict[str, Any], progress: Progress = iter) -> Engine:
    """The engine that exported `saved`. A damaged save raises `ValueError`, or whatever reading it runs into."""
    engine: Engine
    name = saved.get("engine", VIZDOOM)
    if name == NATIVE:
        engine = NativeEngine.restored(art, level, saved)
    elif name == VIZDOOM:
        engine = VizdoomEngine.restored(wads, art, level, saved, progress)
    else:
        raise ValueError(f"it names the unknown engine {name!r:.40}")
    with closed_on_error(engine):
        validate_state(engine.state)
    return engine
