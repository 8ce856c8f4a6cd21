import itertools

from logic.world.action import Action
from logic.world.edits import read_edit
from tests.worlds import of_kind
from training.evaluation.rules.arenas import Arena, Room
from training.evaluation.rules.scripts import thing

YARD = Arena([Room(512), Room(512, sector={"id": 5})], [(9001, 300, 0), thing("zombieman", 200, 100)], width=512)


def after(engine, tics):
    return [engine.step(Action()) for _ in range(tics)][-1]


def test_a_wave_arrives_awake_and_apart_at_a_spot_and_in_a_sector_and_the_tally_counts_it(native):
    waves = '{ spawn = "demon", at = 1, count = 7 }, { spawn = "doomimp", at = 5, count = 5, awake = false }'
    twice = ", ".join(['{ spawn = "spectre", x = 400, y = -200 }'] * 2)
    engine = native(YARD, f'triggers = [{{ on = "timer", after = 1, do = [{waves}, {twice}] }}]')
    after(engine, 1)
    things = [each for each in engine.world.things.values() if each.kind.monster and each.kind.name != "zombieman"]
    assert all(max(abs(a.x - b.x), abs(a.y - b.y)) >= a.radius + b.radius for a, b in itertools.combinations(things, 2))
    assert all((each.target == 0) == (each.kind.name != "doomimp") for each in things)
    assert {each.sector for each in of_kind(engine, "doomimp")} == {1}
    assert all(abs(each.x - 300) < 140 for each in of_kind(engine, "demon")) and engine.tally().kills == (0, 15)


def test_a_trigger_knows_its_events_place_and_actor(native):
    loot = '{ spawn = "medikit", x = "event.x", y = "event.y" }, { say = "{event.actor} at {actors.event.y}" }'
    engine = native(YARD, f'triggers = [{{ on = "kill", do = [{loot}, {{ remove = "event.actor" }}] }}]')
    (zombie,) = of_kind(engine, "zombieman")
    engine.edit([read_edit({"set": f"actors.{zombie.id}.health", "to": 0})])
    assert after(engine, 1).message == f"{zombie.id} at {zombie.y:.1f}" and not of_kind(engine, "zombieman")
    assert [(each.x, each.y) for each in of_kind(engine, "medikit")] == [(zombie.x, zombie.y)]


def test_random_numbers_follow_the_seed_through_a_save_and_cover_their_range(native):
    rules = "variables.die = 0\n"
    rules += 'triggers = [{ on = "timer", every = 1, do = [{ set = "variables.die", to = "random(1, 6)" }] }]'
    one, same, other = (native(YARD, rules, seed=seed) for seed in (1, 1, 2))
    same = type(same).restored(same.world.art, same.level, same.export())
    rolls = [[after(engine, 1).variables["die"] for _ in range(60)] for engine in (one, same, other)]
    assert rolls[0] == rolls[1] != rolls[2] and set(rolls[0]) == {1, 2, 3, 4, 5, 6}
