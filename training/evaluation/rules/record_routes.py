"""Records the actions that play MAP01 to MAP03 to their exits. Run it again after a change to the default rules."""

import sys
from collections.abc import Sequence
from pathlib import Path

from logic.bots.pilot import play_to_exit
from logic.engines.native.engine import NativeEngine
from logic.wad.art import Art
from logic.wad.level import Level, read_level
from logic.wad.stack import WadStack
from logic.world.action import Action, write_actions

MAPS = ("MAP01", "MAP02", "MAP03")
SKILL, SEED = 4, 0
_PILOTS = 8  # each has its own seed; the game's stays the same


def route_file(name: str) -> Path:
    return Path(__file__).parents[1] / "actions" / f"exit-{name}.jsonl"


def replay(art: Art, level: Level, actions: Sequence[Action]) -> NativeEngine:
    """From a pistol start, under the default rules."""
    engine = NativeEngine(art, level, SKILL, SEED)
    for action in actions:
        engine.step(action)
    return engine


def record_route(art: Art, level: Level) -> list[Action]:
    for pilot in range(_PILOTS):
        actions = play_to_exit(replay(art, level, ()), pilot)
        if actions and replay(art, level, actions).state.outcome == "exited":
            return actions
    raise SystemExit(f"None of {_PILOTS} pilots got to the exit of {level.name} at skill {SKILL}.")


def main(names: Sequence[str]) -> None:
    wads = WadStack()
    art = Art(wads)
    for name in names:
        level = read_level(wads, name)
        write_actions(route_file(level.name), actions := record_route(art, level))
        print(f"Wrote {route_file(level.name)}: {len(actions)} tics.", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or MAPS)
