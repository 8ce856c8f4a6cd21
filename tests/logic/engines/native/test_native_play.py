"""Figures here are Doom's published ones. test_rules_suite.py compares with ViZDoom itself."""

import pytest

from logic.engines.native.engine import NativeEngine
from logic.wad.level import read_level
from logic.world.edits import Edit
from tests.worlds import FIRE, USE, WAIT, WALK, of_kind, run
from training.evaluation.rules.arenas import Arena, Room, special
from training.evaluation.rules.scripts import thing


def door(fields, things=(), namespace="doom"):
    return Arena([Room(100), Room(16, ceiling=0, entry=fields), Room(256)], things, namespace=namespace)


def test_slime_takes_5_health_every_32_tics(native):
    engine = native(Arena([Room(128, sector={"special": 7})]))
    assert engine.state.player.health == 95  # as under ViZDoom, the level's first tic hurts
    run(engine, WAIT, 320)
    assert engine.state.player.health == 45


@pytest.mark.parametrize(
    ("fields", "namespace", "wrong", "right"),
    [
        (special(26), "doom", "redcard", "blueskull"),
        (special(0x3800 + 7 + (2 << 6)), "doom", "blueskull", "bluecard"),  # Boom tells a card from a skull
        (
            {"special": 13, "arg1": 16, "arg3": 129, "playeruse": True, "repeatspecial": True},
            "zdoom",
            "bluecard",
            "redskull",
        ),
        ({"special": 11, "arg1": 16, "locknumber": 3, "playeruse": True}, "zdoom", "redcard", "yellowcard"),
    ],
)
def test_a_locked_door_opens_only_to_its_key(native, fields, namespace, wrong, right):
    engine = native(door(fields, namespace=namespace))
    for key, height in ((wrong, 0), (right, 124)):
        engine.edit([Edit(set=f"player.keys.{key}", to=True)])
        events = run(engine, USE, 1) + run(engine, WAIT, 70)
        assert engine.state.sectors[1].ceiling == height
        assert ("locked" in [event.type for event in events]) == (not height)


@pytest.mark.parametrize(
    ("namespace", "opening", "lift", "leaving"),
    [
        ("doom", special(0x3C00 + 7 + (1 << 3)), special(0x3400 + 7 + (1 << 3) + (1 << 6)), special(52)),
        (
            "zdoom",
            {"special": 12, "arg1": 32, "arg2": 150, "playeruse": True, "repeatspecial": True},
            {"special": 62, "arg1": 32, "arg2": 105, "playeruse": True, "repeatspecial": True},
            {"special": 243, "playercross": True},
        ),
    ],
    ids=["Boom", "UDMF"],
)
def test_a_door_a_lift_and_an_exit_lead_out_of_a_map(native, namespace, opening, lift, leaving):
    rooms = [Room(100), Room(16, ceiling=0, entry=opening), Room(128, ceiling=256), Room(64, 96, 256, entry=lift)]
    engine = native(Arena([*rooms, Room(64, 96, 256), Room(64, 96, 256, entry=leaving)], namespace=namespace))
    for _ in range(2):
        run(engine, WALK, 60)
        assert not engine.state.outcome
        run(engine, USE, 1)
        run(engine, WALK, 240)
    assert (engine.state.outcome, engine.state.player.z) == ("exited", 96)


def test_a_monster_with_its_back_turned_wakes_to_a_shot_unless_a_door_is_shut(native):
    for ceiling, wakes in ((128, True), (0, False)):
        engine = native(Arena([Room(100), Room(16, ceiling=ceiling), Room(512)]))
        engine.edit([Edit(spawn="demon", x=400, y=90, angle=0)])
        run(engine, WAIT, 40)
        assert of_kind(engine, "demon")[0].x == 400
        run(engine, FIRE, 40)
        assert (of_kind(engine, "demon")[0].x != 400) == wakes


def test_a_monster_that_is_shot_by_another_fights_back(native):
    pens = [Room(200), Room(64, entry={"blocking": True}), Room(64)]
    engine = native(
        Arena(pens, [thing("baronofhell", 162), thing("chaingunguy", 230)], width=52), "player.health = 999"
    )
    run(engine, WAIT, 600)
    assert not of_kind(engine, "chaingunguy")[0].alive


def test_a_dead_zombie_drops_half_a_clip(native):
    engine = native(Arena([Room(512)], [thing("zombieman", 100)]))
    engine.edit([Edit(set=f"actors.{engine.state.actors[0].id}.health", to=0)])
    run(engine, WAIT, 30)
    run(engine, WALK, 40)
    assert (engine.state.kills, engine.state.player.ammo["bullets"]) == (1, 55)


def test_the_last_mancubus_of_map07_lowers_the_walls(native):
    engine = native("MAP07", "player.health = 999")
    tagged = (engine.level.sectors["tag"] == 666).nonzero()[0][0]
    before = engine.state.sectors[tagged].floor
    for boss in of_kind(engine, "fatso"):
        assert engine.state.sectors[tagged].floor == before
        engine.edit([Edit(set=f"actors.{boss.id}.health", to=0), Edit(set="player.health", to=999)])
    run(engine, WAIT, 100)
    assert engine.state.sectors[tagged].floor < before


def test_the_easiest_skill_halves_damage_and_doubles_ammo(native):
    engine = native(Arena([Room(128, sector={"special": 5})], [thing("clip")]), skill=1)
    run(engine, WALK, 64)
    assert (engine.state.player.health, engine.state.player.ammo["bullets"]) == (85, 70)


def test_what_is_not_known_is_named(native):
    engine = native(Arena([Room(128, sector={"special": 21}), Room(64, entry=special(273))], [(7777, 9, 9)] * 2))
    assert engine.ignored == ["line special 273", "sector special 21", "thing type 7777"]


@pytest.mark.parametrize("name", ["MAP07", "MAP15", "MAP30"])
def test_freedoom_uses_nothing_unknown(wads, art, name):
    assert NativeEngine(art, read_level(wads, name)).ignored == []
