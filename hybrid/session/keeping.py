"""Writes what has been prompted into a rules file, as a trigger that makes it true whenever the level starts."""

import re
from pathlib import Path
from typing import Any

import tomlkit

from hybrid.game.game import Game
from hybrid.home import new_in_data_folder
from logic.engines.native.engine import NativeEngine
from logic.io.errors import UserError
from logic.io.files import replacing
from logic.rules.loader import RulesFile


def keep_prompts(game: Game) -> Path:
    """Adds to the game's own rules file. A game with none, or with one inside a PK3, gets a new file."""
    if not game.prompted:
        raise UserError("Nothing has been prompted on this level.")
    own = game.rules.path if game.rules else None
    path, before = (
        own or new_in_data_folder("rules", ".toml"),
        RulesFile.read(own) if own else game.rules or RulesFile(),
    )
    document, edits = tomlkit.parse(before.text), tomlkit.array().multiline(True)
    edits.extend(map(_inline, game.prompted))
    trigger = {"name": "prompted", "map": game.state.map, "on": "start", "do": edits}
    triggers = document.setdefault(
        next((key for key in document if key.lower() == "triggers"), "triggers"), tomlkit.aot()
    )
    triggers.append(trigger)
    after, engine = RulesFile(str(path), tomlkit.dumps(document)), game.engine
    at_start = NativeEngine(game.stream.art, engine.level, engine.skill, engine.seed, before).state
    placed = {(actor.id, actor.kind) for actor in at_start.actors}
    if not {(number, game.prompted_kinds.get(number)) for number in _ids_in(game.prompted)} <= placed:
        raise UserError("A prompt changed an actor that is not there when the level starts, so it cannot be kept.")
    NativeEngine(game.stream.art, engine.level, engine.skill, engine.seed, after)  # it raises if they do not load
    with replacing(path) as temporary:
        temporary.write_text(after.text, encoding="utf-8")
    game.prompted = ()
    return path


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    (table := tomlkit.inline_table()).update({key: _inline(each) for key, each in value.items()})
    return table


def _ids_in(edits: tuple[dict[str, Any], ...]) -> set[int]:
    named = (re.match(r"actors\.(\d+)\.", edit.get("set", "")) for edit in edits)
    return {int(found[1]) for found in named if found} | {
        each["remove"] for each in edits if isinstance(each.get("remove"), int)
    }
