"""`instructions`: each is made from a map's own things, followed from its start, and judged from the states alone."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from random import Random

import numpy as np

from logic.bots.follower import follow
from logic.engines.engine import Engine
from logic.engines.native.terrain import turn_between
from logic.engines.registry import start_engine
from logic.io.errors import UserError
from logic.language.names import KEY_COLOURS, spoken
from logic.rules.loader import RulesFile
from logic.wad.art import Art
from logic.wad.level import LOCKED_LINES, read_level
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.state import KEYS, WorldState
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

INSTRUCTIONS, ALL = "instructions", "all"
CALM, HOSTILE = "% done, ViZDoom, monsters off", "% done, native, monsters on"
# What a fresh player always has use for.
_ALWAYS_TAKEN: tuple[str, ...] = (
    *KEYS,
    "shotgun",
    "supershotgun",
    "chaingun",
    "rocketlauncher",
    "plasmarifle",
    "chainsaw",
    "backpack",
)
_ALWAYS_TAKEN += (
    "greenarmor",
    "bluearmor",
    "healthbonus",
    "armorbonus",
    "soulsphere",
    "berserk",
    "shellbox",
    "clipbox",
)
_DOORS = (1, 2, 4, 29, 31, 46, 61, 63, 86, 90, 103, 105, 106, 108, 109, 111, 112, 114, 115, 117, 118)

Test = Callable[[WorldState], bool]


@dataclass(frozen=True)
class Task:
    """An instruction, and the tests of the state that say whether it was followed."""

    sort: str
    text: str
    tests: tuple[Test, ...]  # which must come true in this order
    needs_monsters: bool = False


def run(config: EvalConfig, map_name: str) -> Scores:
    scores, art = Scores(map_name), Art(wads := WadStack())
    level = read_level(wads, map_name)
    start = start_engine(wads, art, level, 3, 0, RulesFile(), None).state
    monsters = sorted({actor.kind for actor in start.actors if actor.monster})
    for task in list(tasks_on(start))[:: round(1 / config.share)]:
        for measure in (CALM, HOSTILE):
            with closing(
                start_engine(wads, art, level, 3, 0, RulesFile() if measure == HOSTILE else None, None)
            ) as engine:
                if measure == CALM and not task.needs_monsters:
                    engine.step(Action(), [f"remove {kind}" for kind in monsters])  # type: ignore[call-arg]
                is_done = carry_out(task, engine, art)
            for row in (ALL, task.sort):
                scores.add(INSTRUCTIONS, row, measure, 100 * is_done)
    return scores


def carry_out(task: Task, engine: Engine, art: Art) -> bool:
    """True if the agent passes the task's tests in order, and then stops by itself with the last still true."""
    left = list(task.tests)
    with suppress(UserError):
        for action in follow(task.text, art, engine.rules, lambda: engine.state):
            state = engine.step(action)
            while len(left) > 1 and left[0](state):
                left.pop(0)
        return len(left) == 1 and left[0](engine.state)
    return False


def tasks_on(start: WorldState) -> Iterator[Task]:
    """Things are drawn from all of the map, whether or not a player can get to them."""
    random, player = Random(start.map), start.player
    kinds = {actor.kind for actor in start.actors if actor.alive}
    gifts = [kind for kind in _ALWAYS_TAKEN if kind in kinds]
    sights = sorted({actor.kind for actor in start.actors if actor.pickup and actor.kind not in gifts}) or gifts
    foes = sorted((a for a in start.actors if a.monster), key=lambda a: math.hypot(a.x - player.x, a.y - player.y))
    specials = start.level.lines["special"]
    colours = [colour for colour in KEY_COLOURS if np.isin(specials, LOCKED_LINES[colour]).any()]

    def turn() -> Task:
        text, degrees = random.choice(
            [("turn around", 180), ("turn left", 90), ("look right", -90), ("turn 45 degrees to the right", -45)]
        )
        return Task("turn", text, (lambda state: abs(turn_between(player.angle + degrees, state.player.angle)) < 3,))

    def take() -> Task:
        kind = random.choice(gifts)
        return Task(
            "pick up", f"{random.choice(['pick up', 'grab', 'get'])} the {spoken(kind)}", (_fewer(start, kind),)
        )

    def go() -> Task:
        places = start.actors.columns[start.actors.columns["kind"] == (kind := random.choice(sights)).encode()]
        return Task(
            "go to",
            f"go to the {spoken(kind)}",
            (lambda s: np.hypot(places["x"] - s.player.x, places["y"] - s.player.y).min() < 112,),
        )

    def door() -> Task:
        colour = random.choice([*colours, *colours, ""])
        return Task(
            "open",
            f"open the {colour or 'nearest'} door",
            (_opened(start, LOCKED_LINES.get(colour, (*_DOORS, *sum(LOCKED_LINES.values(), ())))),),
        )

    def kill() -> Task:
        kind = random.choice(foes[:3]).kind
        return Task("kill", f"kill the nearest {spoken(kind)}", (_fewer(start, kind),), needs_monsters=True)

    def press() -> Task:
        return Task("press", "press a switch", (lambda state: bool(state.switches),))

    def leave() -> Task:
        return Task("exit", "find the exit", (lambda state: state.outcome == "exited",))

    def both(first: Task, second: Task) -> Task:
        return Task("two steps", f"{first.text}, then {second.text}", first.tests + second.tests)

    yield from (each() for each in (turn, turn, *[take] * 5, *[go] * 3, *[door] * 3, kill, kill, press, leave))
    yield from (both(take(), leave()), both(turn(), take()), both(door(), go()))


def _fewer(start: WorldState, kind: str) -> Test:
    def count(state: WorldState) -> int:
        return int(((state.actors.columns["kind"] == kind.encode()) & state.actors.columns["alive"]).sum())

    return lambda state: count(state) < count(start)


def _opened(start: WorldState, specials: tuple[int, ...]) -> Test:
    lines, sectors = start.level.lines[np.isin(start.level.lines["special"], specials)], start.level.sectors
    is_door = np.isin(sectors["tag"], lines["tag"][lines["tag"] > 0]) | np.isin(
        np.arange(len(sectors)), lines["back_sector"]
    )
    is_door &= sectors["ceiling"] - sectors["floor"] < 56
    return lambda state: bool((state.sectors.columns["ceiling"] - state.sectors.columns["floor"] >= 56)[is_door].any())
