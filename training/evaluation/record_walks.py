"""Writes the action files that the drift study replays on the home map: `python -m training.evaluation.record_walks`.

Their seeds give play that no recording has. They are committed, so that no model is measured on walks made after it.
"""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from logic.bots.tourist import Tourist
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.rules.loader import RulesFile, load_rules
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from logic.world.action import TICS_PER_SECOND, Action, write_actions
from training.record.console_events import keep_alive_commands

HOME_MAP = "MAP01"
WALK_MINUTES = (10, 1, 1, 1, 1)


def walk_file(number: int) -> Path:
    return Path(__file__).with_name("actions") / f"home-{HOME_MAP}-{number}.jsonl"


def _walk(wads: WadStack, art: Art, seed: int, tics: int) -> Iterator[Action]:
    with closing(VizdoomEngine(wads, art, read_level(wads, HOME_MAP))) as engine:
        tourist = Tourist(seed, art, load_rules(RulesFile()), engine.state)
        for _ in range(tics):
            yield (action := tourist.act(engine.state))
            if outcome := engine.step(action, keep_alive_commands(engine.state)).outcome:
                raise RuntimeError(f"The tourist {outcome} at tic {engine.state.tic} with the seed {seed}.")


def main() -> None:
    art = Art(wads := WadStack())
    for number, minutes in enumerate(WALK_MINUTES):
        write_actions(walk_file(number), _walk(wads, art, number, minutes * 60 * TICS_PER_SECOND))


if __name__ == "__main__":
    main()
