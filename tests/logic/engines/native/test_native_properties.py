"""What holds whatever is played. Every run is seeded."""

import hashlib
import itertools
import json
import math
import subprocess
import sys
from random import Random

import pytest

from logic.engines.native.engine import NativeEngine
from logic.world.action import Action
from logic.world.edits import Edit
from tests.worlds import FIRE, WAIT, WALK, of_kind, run
from training.evaluation.rules.arenas import Arena, Room
from training.evaluation.rules.scripts import thing
from training.evaluation.rules.whole_maps import random_actions

PUSHABLE = "[actors.explosivebarrel]\npushable = true\nmass = 30\nhealth = 200\n"
HEAP = [thing("explosivebarrel", 60 + 21 * row, 21 * column) for row in range(3) for column in (-1, 0, 1)]
CROWD = [thing(kind, 300, 90 * n - 180) for n, kind in enumerate(("doomimp", "revenant", "painelemental", "archvile"))]
ELSEWHERE = """
import hashlib, itertools, json, sys
from logic.engines.native.engine import NativeEngine
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from training.evaluation.rules.whole_maps import random_actions
saved, wads = json.load(sys.stdin), WadStack(sys.argv[1:])
engine = NativeEngine.restored(Art(wads), read_level(wads, saved["map"]), saved)
states = "".join(engine.step(action).to_json() for action in itertools.islice(random_actions(2), 100))
print(hashlib.sha256(states.encode()).hexdigest())
"""


def actions(seed, count):
    return list(itertools.islice(random_actions(seed), count))


@pytest.mark.parametrize("where", ["MAP11", Arena([Room(512)], HEAP + CROWD, width=512)], ids=["MAP11", "barrels"])
def test_a_restored_world_goes_on_identically_here_and_in_another_process(native, art, tmp_path, where):
    engine = native(where, PUSHABLE + "[player]\nhealth = 999", skill=4, seed=5)
    for action in [WALK] * 25 + actions(1, 40):
        engine.step(action)
    saved = json.dumps(engine.export())
    copy = NativeEngine.restored(art, engine.level, json.loads(saved))
    assert copy.state.to_json() == engine.state.to_json()
    original, restored = ([each.step(action).to_json() for action in actions(2, 100)] for each in (engine, copy))
    assert restored == original and not engine.state.outcome
    line = [sys.executable, "-c", ELSEWHERE, *tmp_path.glob("*.wad")]
    printed = subprocess.run(line, input=saved, capture_output=True, text=True, check=True).stdout
    assert printed.strip() == hashlib.sha256("".join(original).encode()).hexdigest()


@pytest.mark.parametrize("seed", range(4))
def test_counters_never_go_below_zero(native, seed):
    rules = """
        [player]
        armor = 7
        health = 300
        weapons = ["fist", "supershotgun", "chaingun", "rocketlauncher", "plasmarifle", "bfg9000"]
        ammo = { bullets = 3, shells = 3, rockets = 1, cells = 41 }
        [[triggers]]
        on = "timer"
        every = 90
        do = [{ set = "player.ammo.cells", by = -30 }, { set = "player.armor", by = -5 }]
    """
    engine = native(Arena([Room(512)], CROWD, width=512), rules, seed=seed)
    for action in actions(seed, 1500):
        player = engine.step(action).player
        assert min(player.health, player.armor, *player.ammo.values()) >= 0
    assert player.health == 0


@pytest.mark.parametrize("name", ["MAP01", "MAP12"])
def test_at_200_units_a_tic_the_player_passes_through_no_wall_or_corner(native, name):
    engine, random = native(name, "[teleports]\ndestination = 'gibs'\n[world]\nfriction = 1.0", skill=1), Random(0)
    world, travelled = engine.world, 0.0
    for thing_ in [each for each in world.things.values() if each.kind.monster]:
        world.remove(thing_)
    walls = [line for line in world.terrain.lines if not line.back]
    for _ in range(1500):
        player = world.player
        # Half of the time straight at the end of a wall that is near, which is a corner.
        corner = min(random.sample(walls, 40), key=lambda line: math.hypot(line.x - player.x, line.y - player.y))
        angle = random.choice([math.atan2(corner.y - player.y, corner.x - player.x), random.uniform(0, math.tau)])
        player.vx, player.vy, player.health, world.outcome = 200 * math.cos(angle), 200 * math.sin(angle), 100, None
        start = player.x, player.y
        engine.step(WAIT)
        travelled += math.dist(start, (player.x, player.y))
        assert world.terrain.sector_at(player.x, player.y)
        assert all(line.back for line in world.terrain.lines_in_box(player.x, player.y, player.radius - 0.1))
    assert travelled > 50_000


@pytest.mark.parametrize("angle", [-50, -20, 0, 1, 45])
def test_at_200_units_a_tic_the_player_stays_on_this_side_of_a_thin_door(native, angle):
    engine = native(Arena([Room(256), Room(1, ceiling=0), Room(512)]))
    for _ in range(10):
        velocity = {"vx": 200 * math.cos(math.radians(angle)), "vy": 200 * math.sin(math.radians(angle))}
        engine.edit([Edit(set=f"player.{name}", to=speed) for name, speed in velocity.items()])
        engine.step(WAIT)
    assert 175 < engine.state.player.x <= 192 - 16


def test_a_lighter_barrel_is_shoved_further_and_a_plain_one_not_at_all(native):
    places = []
    for rules in ("", PUSHABLE.replace("30", "900"), PUSHABLE):
        engine = native(Arena([Room(1024)], [thing("explosivebarrel", 60)]), rules)
        run(engine, WALK, 50)
        places.append(of_kind(engine, "explosivebarrel")[0].x)
    assert 60 == places[0] < places[1] - 5 < places[2] - 50


def test_a_blast_throws_a_pushable_barrel_up_and_not_through_the_wall(native):
    engine = native(Arena([Room(400)], [thing("explosivebarrel", 200), thing("explosivebarrel", 240)]), PUSHABLE)
    engine.edit([Edit(set=f"actors.{engine.state.actors[0].id}.health", to=0)])
    path = [engine.step(WAIT) and of_kind(engine, "explosivebarrel")[-1] for _ in range(80)]
    assert max(barrel.z for barrel in path) > 10 and 300 < max(barrel.x for barrel in path) <= 336 - 10


def test_one_shot_sets_off_a_chain_of_barrels(native):
    engine = native(Arena([Room(1024)], [thing("explosivebarrel", x) for x in range(200, 800, 80)]))
    run(engine, FIRE, 60)
    run(engine, Action(), 250)
    assert not of_kind(engine, "explosivebarrel")
