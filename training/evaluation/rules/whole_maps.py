"""The native engine alone on Freedoom 2: played to the exit, played at random, and timed."""

import time
from collections.abc import Iterator
from random import Random

from logic.bots.explorer import Explorer
from logic.engines.native.engine import NativeEngine
from logic.rules.loader import RulesFile
from logic.wad.art import Art
from logic.wad.level import Level
from logic.world.action import Action, read_actions
from logic.world.state import WorldState
from training.evaluation.rules.record_routes import MAPS, SEED, SKILL, route_file

EXIT_MAPS, TIMED_MAPS = MAPS, ("MAP01", "MAP12")
_CHECK_EVERY = 10


def replay_to_exit(art: Art, level: Level, rules: RulesFile | None) -> WorldState:
    engine = NativeEngine(art, level, SKILL, SEED, rules)
    for action in read_actions(route_file(level.name)):
        engine.step(action)
    return engine.state


def random_actions(seed: int) -> Iterator[Action]:
    """Each is held for a while, or the player would tremble on the spot."""
    random = Random(seed)
    while True:
        forward, strafe, turn = random.choice((1, 1, 1, 0, -1)), random.choice((0, 0, 1, -1)), random.gauss(0, 4)
        attack, run, weapon = random.random() < 0.3, random.random() < 0.7, random.choice((0, 0, random.randint(1, 7)))
        for tic in range(random.randint(3, 30)):
            yield Action(forward, strafe, turn, attack, tic % 8 == 0, run, 0 if tic else weapon)


def count_escaped_things(art: Art, level: Level, rules: RulesFile | None, tics: int) -> int:
    """Things that began inside the map and were found outside it. The player cannot die, so as to get far."""
    engine, found = NativeEngine(art, level, 4, 0, rules), set[int]()
    world = engine.world
    placed_outside = {each.id for each in world.things.values() if not world.terrain.sector_at(each.x, each.y)}
    for tic, action in zip(range(1, tics + 1), random_actions(0), strict=False):
        world.player.health, world.outcome = 999, None
        engine.step(action)
        for thing in world.things.values() if tic % _CHECK_EVERY == 0 else [world.player]:
            # Smoke, fog and fire are drawn where they fall, and the boss's cubes fly through walls by design.
            is_body = thing.kind.is_tangible or (thing.in_flight and not thing.kind.ghost)
            if is_body and not world.terrain.sector_at(thing.x, thing.y):
                found.add(thing.id)
    return len(found - placed_outside)


def tics_a_second(art: Art, level: Level, rules: RulesFile | None, tics: int) -> float:
    """The engine's speed while the explorer fights, with a whole state built each tic. Only the engine is timed."""
    engine, explorer, spent = NativeEngine(art, level, 3, 0, rules), Explorer(0), 0.0
    for _ in range(tics):
        engine.world.player.health, engine.world.status.ammo["bullets"], engine.world.outcome = 100, 50, None
        action, start = explorer.act(engine.state), time.thread_time()
        engine.step(action)
        spent += time.thread_time() - start
    return tics / spent
